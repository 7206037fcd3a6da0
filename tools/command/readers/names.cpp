#include "readers/names.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <limits>

#include "readers/failure.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

constexpr size_t longest_short_name = 7;

// Names with the same key have the same length. `readable` bytes follow the name's start.
inline uint64_t key_of(std::string_view name, size_t readable = 0) {
  if (name.size() > longest_short_name) {
    return uint64_t{1} << 63 | uint64_t{std::hash<std::string_view>{}(name)} << 32 | name.size();
  }
  const uint64_t end_mark = uint64_t{1} << 8 * name.size();
  uint64_t bytes = 0;  // Little-endian, as model images are.
  if (readable >= sizeof bytes) {
    std::memcpy(&bytes, name.data(), sizeof bytes);  // One load, and no branch on the length.
  } else {
    name.copy(reinterpret_cast<char*>(&bytes), name.size());
  }
  return end_mark | (bytes & (end_mark - 1));
}

}  // namespace

bool comes_before(std::string_view one, std::string_view other) {
  const auto digit_count = [](std::string_view id) {
    const bool is_number =
        !id.empty() && std::all_of(id.begin(), id.end(), is_digit) && (id[0] != '0' || id == "0");
    return is_number ? id.size() : SIZE_MAX;
  };
  return std::pair(digit_count(one), one) < std::pair(digit_count(other), other);
}

void Strings::append(std::string_view text) {
  if (size() == LORANK_MAX_ROWS) {
    throw Failure(Exit::limit, "there are more ids than the limit of ", LORANK_MAX_ROWS);
  }
  if (text.size() > std::numeric_limits<uint32_t>::max() - bytes_.size()) {
    throw Failure(Exit::limit, "the ids or labels take more than the limit of 4 GiB");
  }
  bytes_ += text;
  offsets_.push_back(static_cast<uint32_t>(bytes_.size()));
}

void Strings::clear() {
  offsets_.resize(1);
  bytes_.clear();
}

lorank_strings Strings::view() const {
  if (size() == 0) return {};
  return {offsets_.data(), bytes_.data(), offsets_.back()};
}

Names::Names() : slots_(16), salt_(std::chrono::steady_clock::now().time_since_epoch().count()) {}

Names Names::numbered(uint32_t count) {
  Names names;
  for (uint32_t row = 0; row < count; ++row) names.add(std::to_string(row + 1));
  return names;
}

Names Names::sorted() const {
  std::vector<std::string_view> all(size());
  for (uint32_t row = 0; row < size(); ++row) all[row] = strings_[row];
  std::sort(all.begin(), all.end(), comes_before);
  Names names;
  for (const std::string_view name : all) names.add(name);
  return names;
}

bool Names::is_numbered() const {
  for (uint32_t row = 0; row < size(); ++row) {
    if (strings_[row] != std::to_string(row + 1)) return false;
  }
  return true;
}

inline size_t Names::home_of(uint64_t key) const {
  constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  uint64_t hash = (key ^ salt_) * golden_ratio;
  hash = (hash ^ hash >> 32) * golden_ratio;
  return (hash >> 32) & (slots_.size() - 1);
}

inline size_t Names::place_of(std::string_view name, uint64_t key) const {
  for (size_t place = home_of(key);; place = (place + 1) & (slots_.size() - 1)) {
    const Slot& slot = slots_[place];
    if (slot.key == key &&
        (name.size() <= longest_short_name ||
         std::string_view(&strings_.bytes()[slot.offset], name.size()) == name)) {
      return place;
    }
    if (slot.row == LORANK_NONE) return place;
  }
}

void Names::grow() {
  PageVector<Slot> old(2 * slots_.size());
  old.swap(slots_);
  for (const Slot& slot : old) {
    if (slot.row == LORANK_NONE) continue;
    size_t place = home_of(slot.key);
    while (slots_[place].row != LORANK_NONE) place = (place + 1) & (slots_.size() - 1);
    slots_[place] = slot;
  }
}

uint32_t Names::find(std::string_view name) const {
  return slots_[place_of(name, key_of(name))].row;
}

uint32_t Names::add(std::string_view name) { return add(name, key_of(name)); }

void Names::add_each(const Strings& names, std::vector<uint32_t>& rows) {
  std::vector<uint64_t> keys(names.size());
  for (uint32_t index = 0; index < names.size(); ++index) {
    const std::string_view name = names[index];
    keys[index] = key_of(name, names.bytes().data() + names.bytes().size() - name.data());
    __builtin_prefetch(&slots_[home_of(keys[index])]);
  }
  for (uint32_t index = 0; index < names.size(); ++index) {
    if (names[index].size() <= longest_short_name) continue;
    __builtin_prefetch(&strings_.bytes()[slots_[home_of(keys[index])].offset]);
  }
  rows.resize(names.size());
  for (uint32_t index = 0; index < names.size(); ++index) {
    rows[index] = add(names[index], keys[index]);
  }
}

inline uint32_t Names::add(std::string_view name, uint64_t key) {
  Slot& slot = slots_[place_of(name, key)];
  if (slot.row != LORANK_NONE) return slot.row;
  strings_.append(name);
  slot = {key, size() - 1, static_cast<uint32_t>(strings_.bytes().size() - name.size())};
  // A second probe is a mispredicted branch, so the table is kept sparse while that costs little.
  constexpr size_t small = size_t{1} << 22;
  if (size() > slots_.size() / (slots_.size() < small ? 4 : 2)) grow();
  return size() - 1;
}

std::vector<uint32_t> Names::find_all(const Names& others) const {
  std::vector<uint32_t> rows(others.size());
  for (uint32_t row = 0; row < others.size(); ++row) rows[row] = find(others[row]);
  return rows;
}

std::vector<uint32_t> Names::add_all(const Names& others) {
  std::vector<uint32_t> rows(others.size());
  for (uint32_t row = 0; row < others.size(); ++row) rows[row] = add(others[row]);
  return rows;
}

}  // namespace command
