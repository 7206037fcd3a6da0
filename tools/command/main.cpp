#include <unistd.h>

#include <array>
#include <cstdio>
#include <new>

#include "verbs/verbs.hpp"

namespace command {
namespace {

void run(int argc, char** argv) {
  const Usage program{"lorank",
                      "Topic models and recommenders.",
                      "Examples:\n"
                      "  lorank topics documents.txt --topics 20\n"
                      "  lorank train ratings.csv -o model.lorank --hold-out 0.2\n"
                      "  lorank recommend model.lorank --user 42\n"
                      "  lorank train --help\n\n"
                      "A data file may be compressed, and - is standard input.",
                      {}};
  const std::array verbs{topics_verb(),    information_verb(), infer_verb(),    train_verb(),
                         recommend_verb(), similar_verb(),     evaluate_verb(), cocluster_verb(),
                         info_verb(),      export_verb()};
  Session session;
  std::vector<Usage> usages;
  for (const std::unique_ptr<Verb>& verb : verbs) {
    session.declare(usages.emplace_back(verb->usage()).options);
  }
  const std::optional<size_t> chosen =
      parse_command_line(program, usages, concat("lorank ", library().version), argc, argv);
  if (!chosen) return;

  Report report = verbs[*chosen]->run(session);
  if (session.json()) {
    print_json(std::move(report));
  } else {
    print_text(std::move(report), isatty(STDOUT_FILENO) != 0);
  }
}

int stop(Exit code, const char* message) {
  std::fprintf(stderr, "lorank: %s\n", printable(message).c_str());
  return static_cast<int>(code);
}

}  // namespace
}  // namespace command

int main(int argc, char** argv) {
  using command::Exit;
  try {
    command::run(argc, argv);
    return 0;
  } catch (const command::Failure& failure) {
    return command::stop(failure.code(), failure.what());
  } catch (const std::bad_alloc&) {
    return command::stop(Exit::limit, "out of memory: the job is past the limit of this process");
  } catch (const std::exception& error) {
    return command::stop(Exit::failed, error.what());
  }
}
