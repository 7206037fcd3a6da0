#include "readers/source.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

#include "failure.hpp"
#include "readers/limits.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

constexpr unsigned chunk_bytes = 1U << 16;

void close_converter(void* converter) { iconv_close(static_cast<iconv_t>(converter)); }

// Such as the "._name" that macOS adds to an archive for each file.
bool is_hidden(std::string_view path) { return starts_with(path.substr(path.rfind('/') + 1), "."); }

}  // namespace

// zlib reads the file, and passes on what is not gzip. libarchive could unpack gzip too, but it
// skips the checksum, and so reads most damaged files without an error.
Source::Source(const std::string& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path),
      encoding_(encoding),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose),
      archive_(nullptr, archive_read_free),
      converter_(nullptr, close_converter) {
  if (!file_) throw Failure(Exit::bad_input, name_, ": ", std::strerror(errno));
  if (!encoding.empty()) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<intptr_t>(converter) == -1) {
      throw Failure(Exit::usage, excerpt(encoding), " is no encoding; iconv --list names them");
    }
    converter_.reset(converter);
  }
  stored_.resize(chunk_bytes);
  unpacked_.resize(chunk_bytes);
  archive_.reset(archive_read_new());
  if (!archive_) throw std::bad_alloc();
  for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                             archive_read_support_filter_zstd, archive_read_support_format_zip,
                             archive_read_support_format_tar, archive_read_support_format_raw,
                             archive_read_support_format_empty}) {
    support(archive_.get());
  }
  const auto supply = [](archive* /*reader*/, void* self, const void** bytes) -> la_ssize_t {
    const std::string_view chunk = static_cast<Source*>(self)->read_stored();
    *bytes = chunk.data();
    return chunk.data() == nullptr ? -1 : static_cast<la_ssize_t>(chunk.size());
  };
  if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) {
    refuse_damage();
  }
  const char* const member = next_member();
  ended_ = member == nullptr;
  if (!ended_) member_ = member;

  // A file that unpacks without end, or to several files, is refused before any work is spent on
  // it.
  const bool is_packed = gzdirect(file_.get()) == 0 || archive_filter_count(archive_.get()) > 1 ||
                         archive_format(archive_.get()) != ARCHIVE_FORMAT_RAW;
  if (struct stat status{}; !is_packed && stat(path.c_str(), &status) == 0)
    plain_size_ = status.st_size;
  while (is_packed && !ended_ && ahead_.size() <= limits::free_bytes) ahead_ += unpack();
}

// Null after an error.
std::string_view Source::read_stored() {
  const int size = gzread(file_.get(), stored_.data(), chunk_bytes);
  const int cause = errno;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_OK) return {stored_.data(), static_cast<size_t>(size)};
  const char* const damage = status == Z_BUF_ERROR ? "it is cut short" : "it is damaged";
  archive_set_error(archive_.get(), EIO, "%s", status == Z_ERRNO ? std::strerror(cause) : damage);
  return {};
}

// The name of the next file in the archive, or null.
const char* Source::next_member() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    if (status < ARCHIVE_WARN) refuse_damage();
    const char* const path = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    if (path == nullptr || !is_hidden(path)) return path == nullptr ? "" : path;
  }
}

void Source::refuse_damage() const {
  const char* const cause = archive_error_string(archive_.get());
  throw Failure(Exit::bad_input, name_, " cannot be read: ", cause ? cause : "it is damaged");
}

// A pipe cannot say how much gzip it has given, so there it is what zlib made of that.
uint64_t Source::stored_bytes() const {
  const z_off_t offset = gzoffset(file_.get());
  return offset > 0 ? offset : gztell(file_.get());
}

std::string_view Source::unpack() {
  if (ended_) return {};
  const la_ssize_t size = archive_read_data(archive_.get(), unpacked_.data(), chunk_bytes);
  ended_ = size <= 0;
  if (size < 0) refuse_damage();
  if (const char* const other = ended_ ? next_member() : nullptr) {
    throw Failure(Exit::bad_input, name_, " holds several files, such as ", excerpt(member_),
                  " and ", excerpt(other), "; unpack it first, or save a spreadsheet as CSV");
  }
  unpacked_bytes_ += size;
  if (unpacked_bytes_ > std::max(limits::free_bytes, limits::packing_ratio * stored_bytes())) {
    throw Failure(Exit::limit, name_, ": the unpacked size is past the limit of ",
                  limits::free_bytes >> 20, " MiB or ", limits::packing_ratio,
                  " times the packed size; if the file is sound, unpack it first");
  }
  if (unpacked_bytes_ > limits::file_bytes) {
    throw Failure(Exit::limit, name_, ": the unpacked size is past the limit of ",
                  limits::file_bytes >> 30, " GiB");
  }
  return {unpacked_.data(), static_cast<size_t>(size)};
}

std::string_view Source::next_bytes() {
  if (ahead_given_ == ahead_.size()) return unpack();
  const std::string_view bytes = std::string_view(ahead_).substr(ahead_given_, chunk_bytes);
  ahead_given_ += bytes.size();
  return bytes;
}

std::string_view Source::convert(std::string_view bytes) {
  constexpr size_t most_growth = 12;  // In TSCII, one byte can be four characters.
  unconverted_ += bytes;
  converted_bytes_ += bytes.size();
  converted_.resize(most_growth * unconverted_.size());
  char* in = unconverted_.data();
  char* out = converted_.data();
  size_t in_left = unconverted_.size();
  size_t out_left = converted_.size();
  const size_t result =
      iconv(static_cast<iconv_t>(converter_.get()), &in, &in_left, &out, &out_left);
  if (result == SIZE_MAX && (errno != EINVAL || bytes.empty())) {
    throw Failure(Exit::bad_input, name_, ": byte ", converted_bytes_ - in_left + 1, " is not ",
                  excerpt(encoding_), " text; check --encoding");
  }
  // Some encodings hold a letter back, in case an accent follows.
  if (bytes.empty()) {
    converted_.resize(out_left = most_growth);
    out = converted_.data();
    iconv(static_cast<iconv_t>(converter_.get()), nullptr, nullptr, &out, &out_left);
  }
  unconverted_.erase(0, unconverted_.size() - in_left);
  return {converted_.data(), converted_.size() - out_left};
}

std::string_view Source::read() {
  if (!converter_) return next_bytes();
  for (;;) {
    const std::string_view bytes = next_bytes();
    const std::string_view text = convert(bytes);
    if (!text.empty() || bytes.empty()) return text;
  }
}

}  // namespace command
