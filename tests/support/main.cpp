#if defined(__wasi__)
#include <ostream>

// This C++ library has no files. doctest names the type for its --out option, which is not used.
template <>
class std::basic_fstream<char> : public std::ostream {
 public:
  basic_fstream() : std::ostream(nullptr) {}
  void open(const char* /*path*/, openmode /*mode*/) {}
  bool is_open() const { return false; }
  void close() {}
};
#endif

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
