// The bytes of a file, unpacked if it is gzipped.
#pragma once

#include <zlib.h>

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace command {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// "-" is standard input.
File open_file(const std::string& path);

// This calls inflate, not gzread, which cannot say how much it has taken from a pipe.
class Source {
 public:
  Source(std::string name, File file);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  // Returns the number of bytes read: 0 at the end.
  size_t read(char* bytes, uint32_t capacity);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] uint64_t stored_bytes() const { return stored_bytes_; }  // So far.

 private:
  bool has_input();
  size_t unpack(char* bytes, uint32_t capacity);

  std::string name_;
  File file_;
  std::vector<unsigned char> input_;
  z_stream stream_{};
  bool gzipped_ = false;
  bool inside_member_ = false;  // A gzip file may be several, end to end.
  uint64_t stored_bytes_ = 0;
  uint64_t unpacked_bytes_ = 0;
};

}  // namespace command
