#include "session.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "lorank_threads.h"
#include "report.hpp"

namespace command {

Stage::Stage(const char* title, bool quiet)
    : title_(title), quiet_(quiet), has_bar_(!quiet && isatty(STDERR_FILENO) != 0) {}

Stage::~Stage() {
  if (last_shown_ > 0) std::fputs("\r\x1b[K", stderr);
  if (quiet_ || std::uncaught_exceptions() > 0) return;
  std::fprintf(stderr, "%s took %.3f s\n", title_, seconds());
}

double Stage::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Stage::show(uint64_t done, uint64_t total) {
  constexpr double interval = 0.1;
  constexpr uint64_t width = 30;
  if (!has_bar_ || total == 0 || (last_shown_ > 0 && seconds() < last_shown_ + interval)) return;
  last_shown_ = seconds();
  std::string bar(std::min(done, total) * width / total, '#');
  bar.resize(width, '.');
  std::fputs(concat('\r', title_, " [", bar, "] ", done, '/', total).c_str(), stderr);
}

void Session::declare(Options& options) {
  const lorank_library built = library();
  std::vector<std::pair<std::string, uint32_t>> isas;
  isas.reserve(built.isa_count);
  for (uint32_t index = 0; index < built.isa_count; ++index) {
    isas.emplace_back(built.isa_names[index], built.isas[index]);
  }
  options.group("For every verb");
  options.flag("--json", json_, "Print the result as one JSON object");
  options.flag("-q,--quiet", quiet_, "Print no notes or progress on standard error");
  options.number("--threads", thread_count_, "Threads to use; 0 is one for each core");
  options.choice("--isa", isa_, isas, "Force an instruction set [the first]");
}

lorank_executor Session::executor() const { return lorank_threads_make(thread_count_); }

void Session::note(const std::string& text) const {
  if (!quiet_) warn(text);
}

void Session::warn(const std::string& text) {
  std::fprintf(stderr, "%s\n", printable(text).c_str());
}

}  // namespace command
