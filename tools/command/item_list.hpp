// The items that an option names, as ids or in files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model.hpp"

namespace command {

class ItemList {
 public:
  // What becomes of an id that the model lacks.
  enum class Unknown { skipped, refused };

  void declare(Options& options, const char* name, const char* help);

  [[nodiscard]] bool given() const { return !uses_.empty(); }

  // As they were named, with repeats. Never at a null address, which would mean "no list".
  [[nodiscard]] std::vector<uint32_t> sequence(const Model& model,
                                               Unknown unknown = Unknown::skipped) const;
  // The same, rising and all different.
  [[nodiscard]] std::vector<uint32_t> set(const Model& model) const;

 private:
  std::vector<std::string> uses_;
};

}  // namespace command
