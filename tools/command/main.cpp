#include <cstdio>
#include <iomanip>
#include <new>

#include "verbs/verbs.hpp"

namespace command {
namespace {

struct Verb {
  const char* name;
  void (*run)(Options&, Session&);
  const char* summary;
};

constexpr std::initializer_list<Verb> verbs{
    {"topics", topics, "Find topics, and the share of the information that they explain"},
    {"information", information, "Show how much of the mutual information each rank explains"},
    {"infer", infer, "Give the topic mixture of each new document"},
    {"train", train, "Train a recommender"},
    {"recommend", recommend, "List the best items for a user, or for a new one's history"},
    {"similar", similar, "List the items, users, terms or documents that are most like one"},
    {"evaluate", evaluate, "Score a recommender on test data, beside five simple rules"},
    {"cocluster", cocluster, "Group users with their items, or documents with their terms"},
    {"info", info, "Describe a model, a data file, or this build"},
    {"export", export_model, "Write a model for a device: smaller, or as a C array"}};

void run(const Words& arguments) {
  std::string footer = "Verbs:\n";
  for (const Verb& verb : verbs) {
    footer += concat("  ", std::left, std::setw(14), verb.name, verb.summary, '\n');
    if (arguments.empty() || arguments[0] != verb.name) continue;
    Options options("lorank " + arguments[0], verb.summary,
                    {arguments.begin() + 1, arguments.end()});
    Session session;
    verb.run(options, session);
    return session.report.finish();
  }
  Options options("lorank", "Topic models and recommenders.", arguments);
  bool shows_version = false;
  options.flag("--version", shows_version, "Print the version");
  footer +=
      "\nlorank VERB --help has its options and examples. A data file may be compressed, and - is "
      "standard input.";
  options.parse(footer);
  if (shows_version) return print(concat("lorank ", library().version, '\n'));
  std::fprintf(stderr, "%s\n", footer.c_str());
  throw Failure(Exit::usage, "a verb is required");
}

int stop(Exit code, const char* message) {
  Session::warn(concat("lorank: ", message));
  return static_cast<int>(code);
}

}  // namespace
}  // namespace command

int main(int argc, char** argv) {
  using command::Exit;
  try {
    command::run({argv + 1, argv + argc});
    return 0;
  } catch (const command::Failure& failure) {
    return command::stop(failure.code(), failure.what());
  } catch (const std::bad_alloc&) {
    return command::stop(Exit::limit, "out of memory: the job is past the limit of this process");
  } catch (const std::exception& error) {
    return command::stop(Exit::failed, error.what());
  }
}
