// What a verb takes on the command line. Only options.cpp sees CLI11, which is slow to compile.
#pragma once

#include <algorithm>
#include <functional>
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

template <typename Number>
Number to_number(const char* names, std::string_view text, int least) {
  const std::optional<Number> number = parse<Number>(text);
  require(number >= static_cast<Number>(least), Exit::usage, names, " takes a ",
          std::is_integral_v<Number> ? "whole " : "", "number from ", least, " up, not ",
          excerpt(text));
  return *number;
}

class Options {
 public:
  Options(std::string name, const char* summary, Words arguments)
      : name_(std::move(name)), summary_(summary), arguments_(std::move(arguments)) {}

  // The heading in the help of the options that follow.
  void group(const char* name) { group_ = name; }

  Option& add(const char* names, const std::string& type, const std::string& help,
              const Option::Setter& set) {
    return all_.emplace_back(Option{names, type, help, set, group_});
  }

  // `target` starts empty, which stands for "not given".
  Option& text(const char* names, const char* type, std::string& target, const char* help) {
    return add(names, type, help, [&target, names](const std::string& value) {
      require(!value.empty(), Exit::usage, names, " is empty");
      require(target.empty(), Exit::usage, names, " can be given only once");
      target = value;
    });
  }

  // An option that may be repeated.
  Option& texts(const char* names, const char* type, Words& target, const char* help) {
    return add(names, type, help, [&target](const std::string& value) { target.push_back(value); });
  }

  void files(Words& paths, const char* help) {
    Option& option = texts("FILE", "PATH", paths, help);
    option.required = option.takes_many = true;
  }

  // The parts of "a,b,c".
  void list(const char* names, const char* type, Words& target, const char* help) {
    add(names, type, help, [&target](const std::string& value) {
      for (const std::string_view part : parts_of(value, ',')) target.emplace_back(part);
    });
  }

  template <typename Value>
  void flag(const char* names, Value& target, const char* help, Value value = Value{true}) {
    add(names, "", help, [&target, value](const std::string& /*unused*/) { target = value; });
  }

  // What `target` holds is shown as the default, if it could have been typed.
  template <typename Number>
  void number(const char* names, Number& target, const std::string& help, int least = 0) {
    add(names, "N", target >= static_cast<Number>(least) ? concat(help, " [", target, "]") : help,
        [&target, names, least](auto& value) { target = to_number<Number>(names, value, least); });
  }

  template <typename Number>
  void number(const char* names, std::optional<Number>& target, const std::string& help,
              int least = 0) {
    add(names, "N", help,
        [&target, names, least](auto& value) { target = to_number<Number>(names, value, least); });
  }

  // `words` are divided by "|", and `set` receives the place of the one that is chosen.
  void choice(const char* names, const char* words, const char* help,
              const std::function<void(uint32_t)>& set) {
    add(names, words, help, [=](const std::string& word) {
      const std::vector<std::string_view> all = parts_of(words, '|');
      const auto place =
          static_cast<uint32_t>(std::find(all.begin(), all.end(), word) - all.begin());
      require(place < all.size(), Exit::usage, names, " takes ", words, ", not ", excerpt(word));
      set(place);
    });
  }

  // Calls the setters, in the order in which they were added. After --help it ends the program.
  void parse(const std::string& footer) const;

 private:
  std::string name_;
  const char* summary_;
  Words arguments_;
  std::vector<Option> all_;
  const char* group_ = "Options";
};

}  // namespace command
