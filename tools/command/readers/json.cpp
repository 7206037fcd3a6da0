#include "readers/json.hpp"

#include <nlohmann/json.hpp>

#include "readers/text.hpp"

namespace command {
namespace {

using Json = nlohmann::json;

// Receives the parser's events, so that a number keeps its spelling and no tree is built.
class Flattener : public nlohmann::json_sax<Json> {
 public:
  explicit Flattener(Members& members) : members_(members) {}

  bool null() override { return add(""); }
  bool boolean(bool truth) override { return add(truth ? "true" : "false"); }
  bool number_integer(int64_t number) override { return add(std::to_string(number)); }
  bool number_unsigned(uint64_t number) override { return add(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return add(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  // An escape can spell a separate accent, or a NUL.
  bool string(std::string& text) override {
    std::replace(text.begin(), text.end(), '\0', ' ');
    return add(normalise(text).value_or(text));
  }

  bool start_object(size_t /*size*/) override {
    if (!key_starts_.empty()) path_ += '.';
    key_starts_.push_back(path_.size());
    return true;
  }
  bool key(std::string& name) override {
    path_.resize(key_starts_.back());
    path_ += name;
    return path_.size() <= longest_path;
  }
  bool end_object() override {
    path_.resize(std::max<size_t>(key_starts_.back(), 1) - 1);
    key_starts_.pop_back();
    return true;
  }
  bool start_array(size_t /*size*/) override { return !key_starts_.empty(); }
  bool end_array() override { return true; }
  bool parse_error(size_t /*place*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr size_t longest_path = 1024;  // Each member holds a copy of its own.

  bool add(const std::string& value) {
    if (!members_.empty() && members_.back().first == path_) {
      members_.back().second += json_list_separator + value;
    } else {
      members_.emplace_back(path_, value);
    }
    return !key_starts_.empty();
  }

  Members& members_;
  std::string path_;
  std::vector<size_t> key_starts_;  // In `path_`, for each open object.
};

}  // namespace

bool parse_members(std::string_view line, Members& members) {
  members.clear();
  Flattener flattener(members);
  return Json::sax_parse(line.begin(), line.end(), &flattener);
}

}  // namespace command
