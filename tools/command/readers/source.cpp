#include "readers/source.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <utility>

#include "readers/failure.hpp"
#include "readers/limits.hpp"

namespace command {

File open_file(const std::string& path) {
  if (path == "-") return {stdin, [](std::FILE*) { return 0; }};
  File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw Failure(Exit::bad_input, path, ": ", std::strerror(errno));
  return file;
}

Source::Source(std::string name, File file)
    : name_(std::move(name)), file_(std::move(file)), input_(size_t{1} << 16) {
  gzipped_ = has_input() && stream_.avail_in >= 2 && input_[0] == 0x1F && input_[1] == 0x8B;
  constexpr int gzip_wrapper = 16;
  if (gzipped_ && inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
}

Source::~Source() {
  if (gzipped_) inflateEnd(&stream_);
}

bool Source::has_input() {
  if (stream_.avail_in > 0) return true;
  stream_.next_in = input_.data();
  stream_.avail_in = static_cast<uInt>(std::fread(input_.data(), 1, input_.size(), file_.get()));
  if (std::ferror(file_.get()) != 0) {
    throw Failure(Exit::bad_input, name_, ": ", std::strerror(errno));
  }
  stored_bytes_ += stream_.avail_in;
  return stream_.avail_in > 0;
}

size_t Source::unpack(char* bytes, uint32_t capacity) {
  stream_.next_out = reinterpret_cast<Bytef*>(bytes);
  stream_.avail_out = capacity;
  while (stream_.avail_out == capacity && (has_input() || inside_member_)) {
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw Failure(Exit::bad_input, name_, ": the gzip data is ",
                    status == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    inside_member_ = status == Z_OK;
    if (!inside_member_) inflateReset(&stream_);
  }
  return capacity - stream_.avail_out;
}

size_t Source::read(char* bytes, uint32_t capacity) {
  size_t size = 0;
  if (gzipped_) {
    size = unpack(bytes, capacity);
  } else if (has_input()) {
    size = std::min<size_t>(capacity, stream_.avail_in);
    std::memcpy(bytes, stream_.next_in, size);
    stream_.next_in += size;
    stream_.avail_in -= static_cast<uInt>(size);
  }
  unpacked_bytes_ += size;
  if (unpacked_bytes_ > std::max(limits::gzip_free_bytes, limits::gzip_ratio * stored_bytes_)) {
    throw Failure(Exit::limit, name_, ": the unpacked size is past the limit of ",
                  limits::gzip_free_bytes >> 20, " MiB or ", limits::gzip_ratio,
                  " times the packed size; if the file is sound, unpack it first");
  }
  if (unpacked_bytes_ > limits::file_bytes) {
    throw Failure(Exit::limit, name_, ": the unpacked size is past the limit of ",
                  limits::file_bytes >> 30, " GiB");
  }
  return size;
}

}  // namespace command
