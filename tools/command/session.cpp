#include "session.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "lorank_threads.h"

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

void Session::parse(Options& options, const char* examples) {
  const lorank_library built = library();
  std::string isas = built.isa_names[0];
  for (uint32_t index = 1; index < built.isa_count; ++index)
    isas += concat('|', built.isa_names[index]);
  options.group("For every verb");
  options.flag("--json", report.is_json, "Print the result as one JSON object");
  options.flag("-q,--quiet", quiet_, "Print no notes or progress on standard error");
  options.number("--threads", thread_count_, "Threads to use; 0 is one for each core");
  options.choice("--isa", isas.c_str(), "Force an instruction set [the first]",
                 [&](uint32_t place) { isa_ = built.isas[place]; });
  options.parse(concat("Examples:\n", examples));
}

lorank_executor Session::executor() const { return lorank_threads_make(thread_count_); }

void Session::note(const std::string& text) const {
  if (!quiet_) warn(text);
}

void Session::warn(const std::string& text) {
  std::fprintf(stderr, "%s\n", printable(text).c_str());
}

}  // namespace command
