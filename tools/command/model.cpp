#include "model.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "save.hpp"

namespace command {

Model::Model(const std::string& path, uint32_t isa) : path_(path), model_(blank_model()) {
  const File file = open_file(path);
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
  for (const std::string& spelling : {std::string(id), normalise(id).value_or(std::string(id))}) {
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

Names Model::names_for(uint32_t side, const Dataset& data) const {
  const lorank_table& table = table_of(model_, side);
  if (data.is_positional() && table.ids.offsets == nullptr) return Names::numbered(table.count);
  Names names;
  for (uint32_t row = 0; row < table.count; ++row) {
    const Name name = name_of(model_, side, row);
    const std::string& text = data.format == Format::text ? name.shown() : name.id;
    names.add(normalise(text).value_or(text));
    // Labels may repeat. The later row gets a name that no line of a file can hold.
    if (names.size() == row) names.add(concat('\0', row));
  }
  return names;
}

Strings Model::labels(const std::vector<uint32_t>& items) const {
  Strings labels;
  if (model_.items.labels.offsets == nullptr) return labels;
  for (const uint32_t item : items) {
    labels.append(item == LORANK_NONE ? "" : name_of(model_, LORANK_ITEMS, item).label);
  }
  return labels;
}

lorank_table Model::read_rows(uint32_t side, const std::vector<uint32_t>& rows,
                              std::vector<float>& factors) const {
  factors.assign(rows.size() * model_.rank, 0);
  for (size_t place = 0; place < rows.size(); ++place) {
    if (rows[place] == LORANK_NONE) continue;
    call(lorank_model_read, &model_, side, rows[place], 1U, &factors[place * model_.rank]);
  }
  lorank_table table{};
  table.count = static_cast<uint32_t>(rows.size());
  table.stride = model_.rank;
  table.rows = factors.data();
  return table;
}

Name name_of(const lorank_model& model, uint32_t side, uint32_t row) {
  lorank_text id{};
  lorank_text label{};
  call(lorank_model_name, &model, side, row, &id, &label);
  const bool has_ids = table_of(model, side).ids.offsets != nullptr;
  return {has_ids ? std::string(id.bytes, id.bytes + id.size) : std::to_string(row),
          std::string(label.bytes, label.bytes + label.size)};
}

Buffer image_of(const lorank_model& model, const lorank_image_options* options) {
  lorank_error error{};
  const int32_t status = lorank_image_write(&model, options, nullptr, 0, &error);
  if (status != LORANK_SHORT_BUFFER) check(status, error);
  Buffer image(error.needed);
  call(lorank_image_write, &model, options, image.as(), image.size());
  return image;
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
