// What a verb takes on the command line, as plain data. Only command_line.cpp sees CLI11.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "failure.hpp"
#include "readers/text.hpp"

namespace command {

struct Option {
  using Setter = std::function<void(const std::string&)>;

  std::string names;  // "-o,--output", or without dashes a positional argument.
  std::string type;   // Empty for a flag.
  std::string help;
  Setter set;  // Called for each use.
  std::string group;
  bool required = false;
  bool takes_many = false;
};

class Options {
 public:
  // The heading in the help of the options that follow.
  void group(std::string name) { group_ = std::move(name); }

  Option& add(std::string names, std::string type, std::string help, Option::Setter set) {
    return all_.emplace_back(
        Option{std::move(names), std::move(type), std::move(help), std::move(set), group_});
  }

  // `target` starts empty, which stands for "not given".
  Option& text(const char* names, const char* type, std::string& target, const char* help) {
    return add(names, type, help, [&target, names](const std::string& value) {
      if (value.empty()) throw Failure(Exit::usage, names, " is empty");
      if (!target.empty()) throw Failure(Exit::usage, names, " can be given only once");
      target = value;
    });
  }

  template <typename Value>
  void flag(const char* names, Value& target, const char* help, Value value = Value{true}) {
    add(names, "", help, [&target, value](const std::string& /*unused*/) { target = value; });
  }

  // What `target` holds is shown as the default, if it could have been typed.
  template <typename Number>
  void number(const char* names, Number& target, const char* help, int least = 0) {
    const bool has_default = target >= static_cast<Number>(least);
    add(names, "N", has_default ? concat(help, " [", target, "]") : help,
        [&target, names, least](const std::string& value) {
          target = to_number<Number>(names, value, least);
        });
  }

  template <typename Number>
  void number(const char* names, std::optional<Number>& target, const char* help, int least = 0) {
    add(names, "N", help, [&target, names, least](const std::string& value) {
      target = to_number<Number>(names, value, least);
    });
  }

  template <typename Target, typename Value = Target>
  void choice(const char* names, Target& target, std::vector<std::pair<std::string, Value>> choices,
              const char* help) {
    std::string all;
    for (const auto& one : choices) all += (all.empty() ? "" : "|") + one.first;
    add(names, all, help, [&target, names, all, choices](const std::string& word) {
      for (const auto& [name, value] : choices) {
        if (name != word) continue;
        target = value;
        return;
      }
      throw Failure(Exit::usage, names, " takes ", all, ", not ", excerpt(word));
    });
  }

  template <typename Number>
  static Number to_number(const char* names, std::string_view text, int least) {
    constexpr Number most = std::numeric_limits<Number>::max();
    const std::optional<Number> number = parse<Number>(text);
    if (number && *number >= static_cast<Number>(least) && *number <= most) return *number;
    throw Failure(Exit::usage, names, " takes a ",
                  std::numeric_limits<Number>::is_integer ? "whole " : "", "number from ", least,
                  " up, not ", excerpt(text));
  }

  [[nodiscard]] const std::vector<Option>& all() const { return all_; }

 private:
  std::vector<Option> all_;
  std::string group_ = "Options";
};

// The parts of "a,b,c" that are not empty.
inline std::vector<std::string> comma_list(std::string_view text) {
  const std::vector<std::string_view> parts = parts_of(text, ',');
  return {parts.begin(), parts.end()};
}

struct Usage {
  std::string name;
  std::string summary;
  std::string examples;
  Options options;
};

// Calls the setters, and returns the verb that was chosen: none after printing help or the version.
std::optional<size_t> parse_command_line(const Usage& program, const std::vector<Usage>& verbs,
                                         const std::string& version, int argc, char** argv);

}  // namespace command
