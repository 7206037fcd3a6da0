#include "save.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <tuple>

#include "failure.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

Failure not_written(const std::string& path, int cause) {
  return Failure(Exit::not_written, "cannot write ", path, ": ", std::strerror(cause));
}

// Through any links, which are kept, also where the last one's target is not there yet.
fs::path target_of(const std::string& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw not_written(path, error.value());
  const fs::path link = fs::read_symlink(target, error);
  return error ? target : target_of(target.parent_path() / link);
}

// Cut so that it fits the 255 bytes of a name. Targets that share a draft only take turns.
fs::path draft_of(const fs::path& target) {
  constexpr size_t longest = 243;
  return target.parent_path() /
         ('.' + target.filename().string().substr(0, longest) + ".lorank-tmp");
}

// A pipe or a device, which a new file must not replace.
bool is_stream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

bool write_all(std::FILE* file, std::string_view bytes) {
  return file != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
         std::fflush(file) == 0;
}

// Waits for the lock of a file, and says whether `path` still names it.
bool lock(int descriptor, const fs::path& path) {
  struct stat held {};
  struct stat named {};
  flock(descriptor, LOCK_EX);  // Some file systems have no locks, which is no fault.
  return fstat(descriptor, &held) == 0 && lstat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

// Makes the draft and locks it. One that is there already is another save's, which is waited for,
// or was left by a save that was killed, and is removed.
File open_draft(const fs::path& draft, mode_t mode) {
  for (;;) {
    int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode);
    const bool is_new = descriptor >= 0;
    if (!is_new && errno == EEXIST) {
      descriptor = open(draft.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
      if (descriptor < 0 && errno == ENOENT) continue;
    }
    File file(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"), std::fclose);
    if (!file) throw not_written(draft, errno);
    if (!lock(descriptor, draft)) continue;
    if (is_new) return file;
    if (unlink(draft.c_str()) != 0) throw not_written(draft, errno);
  }
}

// As far as the user's rights and the file system allow.
void copy_access(const struct stat& old, int descriptor) {
  if (fchown(descriptor, old.st_uid, old.st_gid) != 0) {
    std::ignore = fchown(descriptor, geteuid(), old.st_gid);
  }
  fchmod(descriptor, old.st_mode & 0777);
}

// So that the new name outlasts a loss of power. Not every folder can be opened or synced.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

void replace(const std::string& path, std::string_view bytes) {
  const fs::path target = target_of(path);
  const fs::path draft = draft_of(target);
  struct stat old {};
  const bool has_old = stat(target.c_str(), &old) == 0;
  const File file = open_draft(draft, has_old ? 0600 : 0666);
  std::signal(SIGXFSZ, SIG_IGN);  // A size limit is then an error like any other.
  if (has_old) copy_access(old, fileno(file.get()));
  if (!write_all(file.get(), bytes) || fsync(fileno(file.get())) != 0 ||
      std::rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    throw not_written(path, cause);
  }
  sync_folder(target.parent_path());
}

}  // namespace

bool is_same_file(const std::string& output, const std::string& input) {
  std::error_code ignored;
  return fs::equivalent(output, input == "-" ? "/dev/stdin" : input, ignored);
}

void check_output(const std::string& path, const Words& inputs) {
  require(path != "-", Exit::usage, "--output needs a file's name");
  if (path.empty() || is_stream(path)) return;
  const fs::path target = target_of(path);
  for (const std::string& input : inputs) {
    require(!is_same_file(path, input) && !is_same_file(draft_of(target), input), Exit::usage,
            input, " is an input, and saving would replace it");
  }
  if (std::error_code ignored; fs::is_directory(target, ignored)) throw not_written(path, EISDIR);
  if (access(target.parent_path().c_str(), W_OK) != 0) throw not_written(path, errno);
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) throw not_written(path, errno);
}

void save(const std::string& path, std::string_view bytes) {
  if (!is_stream(path)) return replace(path, bytes);
  const File file(std::fopen(path.c_str(), "wb"), std::fclose);
  if (!write_all(file.get(), bytes)) throw not_written(path, errno);
}

}  // namespace command
