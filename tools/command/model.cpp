#include "model.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "save.hpp"

namespace command {

Model::Model(const std::string& file, uint32_t wanted_isa)
    : lorank_model(sized<lorank_model>()), path(file) {
  const File stream(std::fopen(file.c_str(), "rb"), std::fclose);
  if (!stream) throw Failure(Exit::bad_input, file, ": ", std::strerror(errno));
  struct stat status {};
  require(
      fstat(fileno(stream.get()), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0,
      Exit::bad_input, file, ": a model must be a regular file that is not empty");
  image_ = Buffer(status.st_size);
  const size_t count = std::fread(image_.as(), 1, image_.size(), stream.get());
  require(std::ferror(stream.get()) == 0, Exit::bad_input, file, ": ", std::strerror(errno));
  lorank_error error{};
  check(lorank_model_open(this, image_.as(), count, wanted_isa, &error), error, file);
  check(lorank_image_verify(image_.as(), count, &error), error, file);
}

Model::Model(const lorank_model& model, const lorank_image_options* options)
    : lorank_model(sized<lorank_model>()),
      image_(call_into_buffer("", lorank_image_write, &model, options)) {
  call(lorank_model_open, this, image_.as(), image_.size(), model.isa);
}

void Model::require_topics(bool wanted) const {
  require(is_topics() == wanted, Exit::bad_input, path, ": this needs a model from lorank ",
          wanted ? "topics, not a recommender" : "train, not a topic model");
}

void Model::save(const Session& session, const std::string& file) const {
  command::save(file, image());
  session.note(concat("saved ", file, " (", image_.size(), " bytes)"));
}

uint32_t Model::find(uint32_t side, std::string_view name) const {
  // The readers store ids in normal form, but C and Python store them as they are.
  for (const std::string& spelling : {std::string(name), tidy(name)}) {
    uint32_t row = 0;
    if (lorank_model_find(this, side, as_text(spelling), &row, nullptr) == LORANK_OK) return row;
  }
  return LORANK_NONE;
}

uint32_t Model::row(uint32_t side, std::string_view name) const {
  const uint32_t found = find(side, name);
  if (found != LORANK_NONE) return found;
  const char* noun = side == LORANK_USERS ? "user" : "item";
  if (is_topics()) noun = side == LORANK_USERS ? "document" : "term";
  require(table_of(*this, side).count > 0, Exit::not_found, path, " holds no ", noun, "s");
  throw Failure(Exit::not_found, path, " has no ", noun, " ", excerpt(name), "; its first is ",
                excerpt(name_of(*this, side, 0).id));
}

Strings Model::names_for(uint32_t side, const Data& data) const {
  const lorank_table& table = table_of(*this, side);
  if (data.is_positional() && table.ids.offsets == nullptr)
    return Strings::numbered(1, table.count);
  const bool is_text = data.format == Format::text;
  const bool has_words = is_text && table.ids.offsets != nullptr &&
                         (tokens == LORANK_SPACES || !are_numbers(table.ids));
  Strings names;
  for (uint32_t row = 0; row < table.count; ++row) {
    const Name name = name_of(*this, side, row);
    const std::string spelt = tidy(is_text ? name.shown() : name.id);
    const bool is_taken = !is_text && spelt != name.id && find(side, spelt) != LORANK_NONE;
    names.append(has_words || is_taken ? name.id : spelt);
  }
  return names;
}

lorank_id_list Model::rename(uint32_t side, const Data& data) {
  names_[side] = names_for(side, data);
  (side == LORANK_USERS ? users : items).ids = names_[side].view();
  return names_[side].list(LORANK_FIRST);
}

Name name_of(const lorank_model& model, uint32_t side, uint32_t row) {
  lorank_text id{};
  lorank_text label{};
  call(lorank_model_name, &model, side, row, &id, &label);
  const bool has_ids = table_of(model, side).ids.offsets != nullptr;
  return {has_ids ? std::string(id.bytes, id.bytes + id.size) : std::to_string(row),
          std::string(label.bytes, label.bytes + label.size)};
}

void report_mix(const lorank_model& model, Report& report) {
  if (model.mix == nullptr) return;
  report.begin_listing("mix", {{"part", "part of the score"},
                               {"new", "what new"},
                               {"next", "what next"},
                               {"visitor_new", "visitor's new"},
                               {"visitor_next", "visitor's next"},
                               {"newcomer_new", "newcomer's new"},
                               {"newcomer_next", "newcomer's next"}});
  const auto add = [&](const char* name, float lorank_weights::*part) {
    std::vector<Cell> cells{name};
    for (const lorank_weights* pair : {model.mix->known, model.mix->visitor, model.mix->newcomer})
      cells.insert(cells.end(), {pair[0].*part, pair[1].*part});
    report.add_row(cells);
  };
  add("taste", &lorank_weights::taste);
  add("lately", &lorank_weights::lately);
  add("latest_links", &lorank_weights::latest_links);
  add("links", &lorank_weights::links);
  add("close_links", &lorank_weights::close_links);
  add("latest_habit", &lorank_weights::latest_habit);
  add("habit", &lorank_weights::habit);
  add("again", &lorank_weights::again);
  add("popularity", &lorank_weights::popularity);
  add("trend", &lorank_weights::trend);
  add("latest_trend", &lorank_weights::latest_trend);
}

Buffer open_overlay(lorank_model& model, size_t item_count, size_t retired_count) {
  const lorank_overlay_options room{sizeof room, static_cast<uint32_t>(item_count), 0,
                                    static_cast<uint32_t>(retired_count)};
  Buffer overlay(LORANK_OVERLAY_SIZE(model.rank, item_count, 0, retired_count));
  call(lorank_overlay_open, overlay.as<lorank_overlay>(), overlay.size(), &model, &room, nullptr,
       uint64_t{0});
  return overlay;
}

}  // namespace command
