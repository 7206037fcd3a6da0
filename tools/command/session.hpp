// What every verb needs to run the library's jobs: threads, scratch, progress and a report.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <type_traits>

#include "library.hpp"
#include "lorank_threads.h"
#include "options.hpp"
#include "report.hpp"

namespace command {

struct KeptThreads {
  explicit KeptThreads(lorank_executor made) : executor(made) { lorank_threads_keep(&executor, 1); }
  KeptThreads(const KeptThreads&) = delete;
  KeptThreads& operator=(const KeptThreads&) = delete;
  ~KeptThreads() { lorank_threads_keep(&executor, 0); }

  lorank_executor executor;
};

// One stage of a verb's work, on standard error: a bar if that is a terminal, and then the time.
class Stage {
 public:
  Stage(const char* title, bool quiet);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  void show(uint64_t done, uint64_t total);

 private:
  [[nodiscard]] double seconds() const;

  const char* title_;
  bool quiet_;
  bool has_bar_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double last_shown_ = 0;
};

struct Finished {
  Buffer state;
  lorank_progress progress{};
};

class Session {
 public:
  // Adds the options of every verb, and reads the command line.
  void parse(Options& options, const char* examples);

  [[nodiscard]] uint32_t isa() const { return isa_; }
  [[nodiscard]] Stage stage(const char* title) const { return {title, quiet_}; }
  [[nodiscard]] lorank_executor executor() const;

  // A line on standard error about what was done.
  void note(const std::string& text) const;
  static void warn(const std::string& text);  // The same, even with --quiet.

  // As `call`, for a function that takes a workspace before the error.
  template <typename Function, typename... Arguments>
  void serve(Function function, Arguments... arguments) {
    KeptThreads kept(executor());
    const lorank_executor& threads = kept.executor;
    for (lorank_error error{};; scratch_ = Buffer(error.needed)) {
      const lorank_workspace workspace{scratch_.as(), scratch_.size(), &threads, nullptr};
      const int32_t status = function(arguments..., &workspace, &error);
      if (status != LORANK_SHORT_BUFFER || error.needed <= scratch_.size())
        return check(status, error);
    }
  }

  // Takes a long job from `measure` to its last step. `start` is what `init` takes after the input.
  template <typename Job, typename Measure, typename Init, typename JobOptions, typename Input,
            typename... Start>
  Finished run(const char* title, Measure measure, Init init,
               int32_t (*step)(Job*, const Input*, uint64_t, const lorank_workspace*,
                               lorank_progress*, lorank_error*),
               JobOptions options, const std::common_type_t<Input>& input, Start... start) const {
    options.isa = isa_;
    KeptThreads kept(executor());
    const lorank_executor& threads = kept.executor;
    lorank_sizes sizes{};
    call(measure, &options, &input, threads.worker_count, &sizes);
    Finished job{Buffer(sizes.state)};
    const Buffer scratch(sizes.scratch);
    const lorank_workspace workspace{scratch.as(), scratch.size(), &threads, nullptr};
    Stage bar = stage(title);
    call(init, job.state.as<Job>(), sizes.state, &options, &input, start..., &workspace);
    while (job.progress.finished == 0) {
      call(step, job.state.as<Job>(), &input, LORANK_ONE_PASS, &workspace, &job.progress);
      bar.show(job.progress.pass_count, job.progress.pass_limit);
    }
    return job;
  }

  // The same for a job that has only `step`. The result may borrow the scratch until the next call.
  template <typename Result, typename Step, typename JobOptions, typename Input>
  Result finish(const char* title, Step step, const JobOptions& options, const Input& input) {
    Stage bar = stage(title);
    Result result{};
    for (lorank_progress progress{}; progress.finished == 0;) {
      serve(step, &options, &input, LORANK_ONE_PASS, &progress, &result);
      bar.show(progress.pass_count, progress.pass_limit);
    }
    return result;
  }

  Report report;

 private:
  bool quiet_ = false;
  uint32_t thread_count_ = 0;
  uint32_t isa_ = LORANK_ISA_BEST;
  Buffer scratch_;
};

}  // namespace command
