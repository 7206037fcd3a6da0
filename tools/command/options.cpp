#include "options.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace command {

void Options::parse(const std::string& footer) const {
  CLI::App app(summary_, name_);
  app.footer(footer + "\n");
  for (const Option& option : all_) {
    const auto set_each = [&](const CLI::results_t& values) {
      for (const std::string& value : values) {
        require(!starts_with(value, "--") || app.get_option_no_throw(value) == nullptr, Exit::usage,
                option.names, " needs a value before ", value);
        option.set(value);
      }
      return true;
    };
    CLI::Option* const declared = app.add_option(option.names, set_each, option.help);
    declared->type_name(option.type)->take_all()->required(option.required)->group(option.group);
    if (option.type.empty()) declared->expected(0)->disable_flag_override();
    if (option.takes_many) declared->expected(1, -1)->allow_extra_args();
  }

  // Last first, as CLI11 takes them. It would give "--name=" the next argument for its value.
  std::vector<std::string> reversed;
  for (auto word = arguments_.rbegin(); word != arguments_.rend(); ++word) {
    const bool is_empty = starts_with(*word, "--") && word->find('=') == word->size() - 1;
    if (is_empty) reversed.emplace_back();
    reversed.push_back(word->substr(0, word->size() - (is_empty ? 1 : 0)));
  }
  try {
    app.parse(reversed);
  } catch (const CLI::Success& request) {
    std::exit(app.exit(request));
  } catch (const CLI::ParseError& error) {
    throw Failure(Exit::usage, error.what(), "; see ", name_, " --help");
  }
}

}  // namespace command
