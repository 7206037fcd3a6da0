// Saved models, and the way between their rows and the user's ids.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lorank.h"
#include "readers/data.hpp"
#include "session.hpp"

namespace command {

// A model with its image, which lies in memory, so that nothing that happens to a file can reach
// it.
class Model : public lorank_model {
 public:
  Model(const std::string& file, uint32_t wanted_isa);  // It is verified.
  explicit Model(const lorank_model& model, const lorank_image_options* options = nullptr);

  [[nodiscard]] std::string_view image() const {
    return {image_.as<char>(), size_t(image_.size())};
  }
  // At byte 16 of an image: docs/format.md.
  [[nodiscard]] uint32_t format_version() const { return image_.as<uint32_t>()[4]; }
  [[nodiscard]] bool is_topics() const { return kind == LORANK_PLSA; }
  void require_topics(bool wanted) const;
  void save(const Session& session, const std::string& file) const;

  [[nodiscard]] uint32_t find(uint32_t side, std::string_view name) const;  // Or LORANK_NONE.
  [[nodiscard]] uint32_t row(uint32_t side, std::string_view name) const;   // Or a Failure.

  // What `data` calls the rows of a side. Without ids they are positions, which Matrix Market
  // counts from 1. Text knows terms by their labels only where the ids are mere numbers. An id
  // takes the readers' spelling, unless another has that.
  [[nodiscard]] Strings names_for(uint32_t side, const Data& data) const;
  lorank_id_list rename(uint32_t side, const Data& data);  // Takes those as ids, and lists them.

  std::string path;

 private:
  Buffer image_;
  std::array<Strings, 2> names_;
};

inline const lorank_table& table_of(const lorank_model& model, uint32_t side) {
  return side == LORANK_USERS ? model.users : model.items;
}

struct Name {
  std::string id;
  std::string label;

  [[nodiscard]] const std::string& shown() const { return label.empty() ? id : label; }
};

Name name_of(const lorank_model& model, uint32_t side, uint32_t row);

// Lists what each part of the score weighs, if the model has a mix.
void report_mix(const lorank_model& model, Report& report);

// Attaches an empty overlay with room for that many items and retirements, and returns its memory.
Buffer open_overlay(lorank_model& model, size_t item_count, size_t retired_count);

// The items that an option's values name, as ids or in files, in their order and with repeats. The
// result is never at a null address, which would mean "no list".
std::vector<uint32_t> items_named(const Words& values, const Model& model, bool must_exist = false);

// The model with a catalogue's labels, and with a vector for each of its items, from those that are
// most like it. Items that were retired stay so.
Model with_new_items(Session& session, const Model& model, Data catalogue);

// A lorank_list with its arrays.
class Lists : public lorank_list {
 public:
  Lists(size_t list_count, uint32_t length)
      : rows_(list_count * length), counts_(list_count), scores_(rows_.size()) {
    static_cast<lorank_list&>(*this) = {length, rows_.data(), scores_.data(), counts_.data()};
  }
  Lists(Lists&&) = default;

  [[nodiscard]] uint32_t row(size_t list, uint32_t place) const {
    return rows[list * capacity + place];
  }
  [[nodiscard]] float score(size_t list, uint32_t place) const {
    return scores[list * capacity + place];
  }

 private:
  std::vector<uint32_t> rows_, counts_;
  std::vector<float> scores_;
};

}  // namespace command
