// How the command stops: an exit code and a message that names the cause.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace command {

enum class Exit { failed = 1, usage = 2, bad_input = 3, not_found = 4, limit = 5, not_written = 6 };

template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

class Failure : public std::runtime_error {
 public:
  template <typename... Parts>
  [[gnu::cold, gnu::noinline]] explicit Failure(Exit code, const Parts&... parts)
      : std::runtime_error(concat(parts...)), code_(code) {}

  [[nodiscard]] Exit code() const { return code_; }

 private:
  Exit code_;
};

template <typename... Parts>
void require(bool holds, Exit code, const Parts&... parts) {
  if (!holds) throw Failure(code, parts...);
}

// The user's text as a message shows it: in quotes, and cut short.
inline std::string excerpt(std::string_view text) {
  constexpr size_t longest = 60;
  return concat('"', text.substr(0, longest), text.size() > longest ? "...\"" : "\"");
}

// "1 row", "2 rows".
inline std::string counted(uint64_t count, const char* noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace command
