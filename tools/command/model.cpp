#include "model.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "save.hpp"

namespace command {

Model::Model(std::string path, Buffer image)
    : path_(std::move(path)), image_(std::move(image)), model_(opened(image_)) {}

Model::Model(const std::string& path, uint32_t isa) : path_(path) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw Failure(Exit::bad_input, path, ": ", std::strerror(errno));
  struct stat status {};
  if (fstat(fileno(file.get()), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
    throw Failure(Exit::bad_input, path, ": a model must be a regular file that is not empty");
  }
  image_ = Buffer(status.st_size);
  const size_t size = std::fread(image_.as(), 1, image_.size(), file.get());
  if (std::ferror(file.get()) != 0)
    throw Failure(Exit::bad_input, path, ": ", std::strerror(errno));
  lorank_error error{};
  check(lorank_model_open(&model_, image_.as(), size, isa, &error), error, path);
  check(lorank_image_verify(image_.as(), size, &error), error, path);
}

void Model::require_topics(bool wanted) const {
  if (is_topics() == wanted) return;
  throw Failure(Exit::bad_input, path_, ": this needs a model from lorank ",
                wanted ? "topics, not a recommender" : "train, not a topic model");
}

uint32_t Model::find(uint32_t side, std::string_view id) const {
  // The readers store ids in normal form, but C and Python store them as they are.
  for (const std::string& spelling : {std::string(id), tidy(id)}) {
    uint32_t row = 0;
    const lorank_text text{spelling.data(), static_cast<uint32_t>(spelling.size())};
    if (lorank_model_find(&model_, side, text, &row, nullptr) == LORANK_OK) return row;
  }
  return LORANK_NONE;
}

uint32_t Model::row(uint32_t side, std::string_view id) const {
  const uint32_t found = find(side, id);
  if (found != LORANK_NONE) return found;
  const char* noun = side == LORANK_USERS ? "user" : "item";
  if (is_topics()) noun = side == LORANK_USERS ? "document" : "term";
  if (table_of(model_, side).count == 0) {
    throw Failure(Exit::not_found, path_, " holds no ", noun, "s");
  }
  throw Failure(Exit::not_found, path_, " has no ", noun, " ", excerpt(id), "; its first is ",
                excerpt(name_of(model_, side, 0).id));
}

Strings Model::names_for(uint32_t side, const Data& data) const {
  const lorank_table& table = table_of(model_, side);
  if (data.is_positional() && table.ids.offsets == nullptr)
    return Strings::numbered(1, table.count);
  Strings names;
  for (uint32_t row = 0; row < table.count; ++row) {
    const Name name = name_of(model_, side, row);
    const std::string& text = data.format == Format::text ? name.shown() : name.id;
    names.append(tidy(text));
  }
  return names;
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
  Listing listing{"mix",
                  {{"part", "part of the score"},
                   {"new", "what new"},
                   {"next", "what next"},
                   {"visitor_new", "visitor's new"},
                   {"visitor_next", "visitor's next"},
                   {"newcomer_new", "newcomer's new"},
                   {"newcomer_next", "newcomer's next"}},
                  {}};
  const lorank_mix& mix = *model.mix;
  const auto add = [&](std::string name, float lorank_weights::*part) {
    std::vector<Cell>& row = listing.rows.emplace_back(1, std::move(name));
    for (const lorank_weights* pair : {mix.known, mix.visitor, mix.newcomer}) {
      row.insert(row.end(), {double{pair[0].*part}, double{pair[1].*part}});
    }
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
  report.listings.push_back(std::move(listing));
}

Buffer image_of(const lorank_model& model, const lorank_image_options* options) {
  return call_into_buffer("", lorank_image_write, &model, options);
}

lorank_model opened(const Buffer& image) {
  auto model = sized<lorank_model>();
  call(lorank_model_open, &model, image.as(), image.size(), uint32_t{LORANK_ISA_BEST});
  return model;
}

Buffer open_overlay(lorank_model& model, size_t item_count, size_t retired_count) {
  const lorank_overlay_options room{sizeof room, static_cast<uint32_t>(item_count), 0,
                                    static_cast<uint32_t>(retired_count)};
  Buffer overlay(LORANK_OVERLAY_SIZE(model.rank, item_count, 0, retired_count));
  call(lorank_overlay_open, overlay.as<lorank_overlay>(), overlay.size(), &model, &room, nullptr,
       uint64_t{0});
  return overlay;
}

void save_image(const Session& session, const std::string& path, const lorank_model& model) {
  const Buffer image = image_of(model);
  save(path, {image.as<char>(), static_cast<size_t>(image.size())});
  session.note(concat("saved ", path, " (", image.size(), " bytes)"));
}

Lists::Lists(uint32_t list_count, uint32_t capacity)
    : capacity_(capacity),
      rows_(size_t{list_count} * capacity),
      scores_(rows_.size()),
      counts_(list_count) {}

lorank_list Lists::view() { return {capacity_, rows_.data(), scores_.data(), counts_.data()}; }

}  // namespace command
