// The bytes of a file: unpacked, and converted to UTF-8 if an encoding is named.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct archive;
struct z_stream_s;

namespace command {

class Source {
 public:
  // "-" is standard input. `encoding` is a name that iconv knows, or empty.
  Source(const std::string& path, const std::string& encoding);
  Source(const Source&) = delete;  // libarchive holds its address.
  Source& operator=(const Source&) = delete;
  ~Source() = default;

  // The next bytes, which last until the next call. Empty at the end.
  std::string_view read();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] uint64_t stored_bytes() const { return stored_bytes_; }  // So far.
  [[nodiscard]] uint64_t plain_size() const { return plain_size_; }      // 0 if it is not known.

 private:
  static constexpr unsigned chunk_bytes = 1U << 16;

  bool read_stored();
  std::string_view inflate_stored();
  std::string_view unpack();
  std::string_view next_bytes();
  std::string_view convert(std::string_view bytes);
  const char* next_member();
  [[noreturn]] void refuse_damage() const;

  std::string name_;
  std::string encoding_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> inflater_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::unique_ptr<void, void (*)(void*)> converter_;
  std::vector<char> stored_ = std::vector<char>(chunk_bytes);
  std::vector<char> inflated_ = stored_;
  std::vector<char> unpacked_ = stored_;
  std::string_view unread_;  // Of `stored_`.
  const char* damage_ = nullptr;
  std::string ahead_;  // Unpacked before it was asked for.
  size_t ahead_given_ = 0;
  std::string unconverted_;  // A character that a chunk has cut in two.
  std::string converted_;
  std::string member_;
  uint64_t stored_bytes_ = 0;
  uint64_t supplied_bytes_ = 0;  // To libarchive.
  uint64_t unpacked_bytes_ = 0;
  uint64_t converted_bytes_ = 0;
  uint64_t plain_size_ = 0;
  bool ended_ = false;
};

}  // namespace command
