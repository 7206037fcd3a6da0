#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "options.hpp"

namespace command {
namespace {

void declare(CLI::App& verb, const Option& option) {
  CLI::Option* declared = nullptr;
  if (option.type.empty()) {
    declared = verb.add_flag_callback(
        option.names, [&option] { option.set(""); }, option.help);
    declared->disable_flag_override();
  } else {
    const auto set_each = [&verb, &option](const CLI::results_t& values) {
      for (const std::string& value : values) {
        if (value.substr(0, 2) == "--" && verb.get_option_no_throw(value) != nullptr) {
          throw Failure(Exit::usage, option.names, " needs a value before ", value);
        }
        option.set(value);
      }
      return true;
    };
    declared = verb.add_option(option.names, set_each, option.help);
    declared->type_name(option.type)->take_all()->required(option.required);
    if (option.takes_many) declared->expected(1, -1)->allow_extra_args();
  }
  declared->group(option.group);
}

// Last first, as CLI11 takes them. It would give "--name=" the next argument for its value.
std::vector<std::string> arguments_of(int argc, char** argv) {
  std::vector<std::string> arguments;
  for (int index = argc - 1; index > 0; --index) {
    std::string argument = argv[index];
    if (argument.substr(0, 2) == "--" && argument.find('=') == argument.size() - 1) {
      argument.pop_back();
      arguments.emplace_back();
    }
    arguments.push_back(argument);
  }
  return arguments;
}

}  // namespace

std::optional<size_t> parse_command_line(const Usage& program, const std::vector<Usage>& verbs,
                                         const std::string& version, int argc, char** argv) {
  CLI::App app(program.summary, program.name);
  app.set_version_flag("--version", version);
  app.require_subcommand(0, 1);
  app.footer(program.examples);
  app.get_formatter()->label("SUBCOMMAND", "VERB");
  for (const Usage& usage : verbs) {
    CLI::App* const verb = app.add_subcommand(usage.name, usage.summary);
    verb->group("Verbs")->footer("Examples:\n" + usage.examples);
    for (const Option& option : usage.options.all()) declare(*verb, option);
  }
  try {
    app.parse(arguments_of(argc, argv));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw Failure(Exit::usage, error.what(), "; see ", program.name, " ",
                  chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help");
  }
  for (size_t verb = 0; verb < verbs.size(); ++verb) {
    if (app.got_subcommand(verbs[verb].name)) return verb;
  }
  std::cerr << app.help();
  throw Failure(Exit::usage, "a verb is required");
}

}  // namespace command
