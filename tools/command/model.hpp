// Saved models, and the way between their rows and the user's ids.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lorank.h"
#include "readers/data.hpp"
#include "report.hpp"
#include "session.hpp"

namespace command {

// A model's file, verified. It is copied into memory, so nothing that happens to the file later can
// reach it.
class Model {
 public:
  Model(const std::string& path, uint32_t isa);
  Model(std::string path, Buffer image);  // What has been made of that file.

  [[nodiscard]] const lorank_model& view() const { return model_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] uint64_t byte_count() const { return image_.size(); }
  // At byte 16 of an image: docs/format.md.
  [[nodiscard]] uint32_t format_version() const { return image_.as<uint32_t>()[4]; }
  [[nodiscard]] bool is_topics() const { return model_.kind == LORANK_PLSA; }
  void require_topics(bool wanted) const;

  [[nodiscard]] uint32_t find(uint32_t side, std::string_view id) const;  // Or LORANK_NONE.
  [[nodiscard]] uint32_t row(uint32_t side, std::string_view id) const;   // Or a Failure.

  // What `data` calls the rows of a side. Without ids they are positions, which Matrix Market
  // counts from 1; text knows terms by their labels.
  [[nodiscard]] Strings names_for(uint32_t side, const Data& data) const;

 private:
  std::string path_;
  Buffer image_;
  lorank_model model_ = sized<lorank_model>();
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

Buffer image_of(const lorank_model& model, const lorank_image_options* options = nullptr);

lorank_model opened(const Buffer& image);

// Attaches an empty overlay with room for that many items and retirements, and returns its memory.
Buffer open_overlay(lorank_model& model, size_t item_count, size_t retired_count);

void save_image(const Session& session, const std::string& path, const lorank_model& model);

// A lorank_list with its arrays.
class Lists {
 public:
  Lists(uint32_t list_count, uint32_t capacity);

  [[nodiscard]] lorank_list view();
  [[nodiscard]] uint32_t size(uint32_t list) const { return counts_[list]; }
  [[nodiscard]] uint32_t row(uint32_t list, uint32_t place) const {
    return rows_[size_t{list} * capacity_ + place];
  }
  [[nodiscard]] float score(uint32_t list, uint32_t place) const {
    return scores_[size_t{list} * capacity_ + place];
  }

 private:
  uint32_t capacity_;
  std::vector<uint32_t> rows_;
  std::vector<float> scores_;
  std::vector<uint32_t> counts_;
};

}  // namespace command
