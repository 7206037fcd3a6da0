#include "save.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "readers/failure.hpp"
#include "readers/source.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

Failure not_written(const std::string& path, int cause) {
  return Failure(Exit::not_written, "cannot write ", path, ": ", std::strerror(cause));
}

// Through any link, which is kept.
fs::path target_of(const std::string& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw not_written(path, error.value());
  return target;
}

// A pipe or a device, which a new file must not replace.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

mode_t mode_for(const fs::path& target) {
  struct stat old {};
  if (stat(target.c_str(), &old) == 0) return old.st_mode & 0777;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

bool write_all(std::FILE* file, std::string_view bytes) {
  return file != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
         std::fflush(file) == 0;
}

// Returns 0 or an errno.
int replace(const fs::path& target, std::string_view bytes) {
  std::string partial = target.parent_path() / ".lorank-XXXXXX";
  const int descriptor = mkstemp(partial.data());
  if (descriptor < 0) return errno;
  fchmod(descriptor, mode_for(target));  // Some file systems have no modes, which is no fault.
  const File file(fdopen(descriptor, "wb"), std::fclose);
  if (write_all(file.get(), bytes) && fsync(descriptor) == 0 &&
      std::rename(partial.c_str(), target.c_str()) == 0) {
    return 0;
  }
  const int cause = errno;
  unlink(partial.c_str());
  return cause;
}

}  // namespace

void check_output(const std::string& path, const std::vector<std::string>& inputs) {
  if (path.empty() || path == "-") throw Failure(Exit::usage, "--output needs a file's name");
  if (is_stream(path)) return;
  std::error_code ignored;
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input == "-" ? "/dev/stdin" : input, ignored)) {
      throw Failure(Exit::usage, path, " is an input, and saving would replace it");
    }
  }
  const fs::path target = target_of(path);
  if (fs::is_directory(target, ignored)) throw not_written(path, EISDIR);
  if (access(target.parent_path().c_str(), W_OK) != 0) throw not_written(path, errno);
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) throw not_written(path, errno);
}

void save(const std::string& path, std::string_view bytes) {
  if (is_stream(path)) {
    const File file(std::fopen(path.c_str(), "wb"), std::fclose);
    if (!write_all(file.get(), bytes)) throw not_written(path, errno);
    return;
  }
  const fs::path target = target_of(path);
  // A size limit becomes an error, and Ctrl-C waits, so that neither leaves a partial file behind.
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t stops;
  sigset_t before;
  sigemptyset(&stops);
  for (const int stop : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&stops, stop);
  sigprocmask(SIG_BLOCK, &stops, &before);
  const int cause = replace(target, bytes);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (cause != 0) throw not_written(path, cause);
}

}  // namespace command
