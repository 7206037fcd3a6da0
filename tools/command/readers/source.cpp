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
#include <iomanip>
#include <new>
#include <utility>

#include "failure.hpp"
#include "readers/limits.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

void close_converter(void* converter) { iconv_close(static_cast<iconv_t>(converter)); }

void close_inflater(z_stream* inflater) {
  inflateEnd(inflater);
  delete inflater;
}

// Such as the "._name" that macOS adds to an archive for each file.
bool is_hidden(std::string_view path) { return starts_with(path.substr(path.rfind('/') + 1), "."); }

}  // namespace

// libarchive could unpack gzip too, but it skips the checksum. gzread stops in silence at a member
// whose start is damaged.
Source::Source(const std::string& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path),
      encoding_(encoding),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"),
            std::fclose),
      inflater_(nullptr, close_inflater),
      archive_(nullptr, archive_read_free),
      converter_(nullptr, close_converter) {
  if (!file_) throw Failure(Exit::bad_input, name_, ": ", std::strerror(errno));
  if (!encoding.empty()) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    require(reinterpret_cast<intptr_t>(converter) != -1, Exit::usage, excerpt(encoding),
            " is no encoding; iconv --list names them");
    converter_.reset(converter);
  }
  if (read_stored() && starts_with(unread_, "\x1f\x8b")) {
    constexpr int gzip_window = 16 + MAX_WBITS;
    inflater_.reset(new z_stream{});
    if (inflateInit2(inflater_.get(), gzip_window) != Z_OK) throw std::bad_alloc();
  }
  archive_.reset(archive_read_new());
  if (!archive_) throw std::bad_alloc();
  for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                             archive_read_support_filter_zstd, archive_read_support_format_zip,
                             archive_read_support_format_tar, archive_read_support_format_raw,
                             archive_read_support_format_empty}) {
    support(archive_.get());
  }
  // So that it reads on past a tar's end mark, to the checksum of the packing around it.
  archive_read_set_options(archive_.get(), "tar:read_concatenated_archives");
  const auto supply = [](archive* /*reader*/, void* self, const void** bytes) -> la_ssize_t {
    Source& source = *static_cast<Source*>(self);
    const std::string_view chunk = source.inflate_stored();
    *bytes = chunk.data();
    source.supplied_bytes_ += chunk.size();
    return source.damage_ == nullptr ? static_cast<la_ssize_t>(chunk.size()) : -1;
  };
  if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) {
    refuse_damage();
  }
  const char* const member = next_member();
  ended_ = member == nullptr;
  if (!ended_) member_ = member;

  // A file that unpacks without end, or to several files, is refused before any work is done.
  const bool is_packed = inflater_ || archive_filter_count(archive_.get()) > 1 ||
                         archive_format(archive_.get()) != ARCHIVE_FORMAT_RAW;
  if (struct stat status{}; !is_packed && stat(path.c_str(), &status) == 0)
    plain_size_ = status.st_size;
  while (is_packed && !ended_ && ahead_.size() <= limits::free_bytes) ahead_ += unpack();
}

// Whether there are unread bytes.
bool Source::read_stored() {
  if (!unread_.empty()) return true;
  unread_ = {stored_.data(), std::fread(stored_.data(), 1, chunk_bytes, file_.get())};
  stored_bytes_ += unread_.size();
  if (std::ferror(file_.get()) != 0) damage_ = std::strerror(errno);
  return !unread_.empty();
}

// libarchive calls this, so it notes damage and does not throw. Only zeros may pad a gzip member.
std::string_view Source::inflate_stored() {
  while (damage_ == nullptr && read_stored()) {
    if (!inflater_) return std::exchange(unread_, {});
    z_stream& zip = *inflater_;
    if (zip.total_in == 0) {
      unread_.remove_prefix(std::min(unread_.find_first_not_of('\0'), unread_.size()));
      if (unread_.empty()) continue;
    }
    zip.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(unread_.data()));
    zip.avail_in = static_cast<uInt>(unread_.size());
    zip.next_out = reinterpret_cast<Bytef*>(inflated_.data());
    zip.avail_out = chunk_bytes;
    const int status = inflate(&zip, Z_NO_FLUSH);
    unread_.remove_prefix(unread_.size() - zip.avail_in);
    if (status == Z_STREAM_END) inflateReset(&zip);
    if (status != Z_STREAM_END && status != Z_OK) damage_ = "it is damaged";
    if (zip.avail_out < chunk_bytes) return {inflated_.data(), chunk_bytes - zip.avail_out};
  }
  if (damage_ == nullptr && inflater_ && inflater_->total_in > 0) damage_ = "it is cut short";
  return {};
}

// The name of the next file in the archive, or null.
const char* Source::next_member() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) break;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) refuse_damage();
    const char* const path = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    if (path == nullptr || !is_hidden(path)) return path == nullptr ? "" : path;
  }
  // libarchive takes a damaged member of bzip2 for the end, and leaves a zip's directory unread.
  const bool has_rest = uint64_t(archive_filter_bytes(archive_.get(), -1)) < supplied_bytes_;
  if (has_rest && archive_filter_count(archive_.get()) > 1) refuse_damage();
  while (!inflate_stored().empty()) continue;
  if (damage_ != nullptr) refuse_damage();
  return nullptr;
}

void Source::refuse_damage() const {
  const char* const cause = damage_ != nullptr ? damage_ : archive_error_string(archive_.get());
  throw Failure(Exit::bad_input, name_, " cannot be read: ", cause ? cause : "it is damaged");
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
  require(unpacked_bytes_ <= std::max(limits::free_bytes, limits::packing_ratio * stored_bytes()),
          Exit::limit, name_, ": the unpacked size is past the limit of ", limits::free_bytes >> 20,
          " MiB or ", limits::packing_ratio,
          " times the packed size; if the file is sound, unpack it first");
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
  require(result != SIZE_MAX || (errno == EINVAL && !bytes.empty()), Exit::bad_input, name_,
          ": byte ", converted_bytes_ - in_left + 1, " is not ", std::quoted(encoding_),
          " text; check --encoding");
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
