#include "log/numbers.hpp"

#include <algorithm>
#include <cstdint>

namespace lorank {

std::optional<double> read_number(std::string_view text) {
  constexpr uint64_t nineteen_digits = 1000000000000000000;
  const char* next = text.data();
  const char* const end = next + text.size();
  const auto take = [&](char byte) { return next != end && *next == byte && ++next; };
  const auto take_sign = [&] { return take('-') ? -1 : (take('+'), 1); };
  const auto is_digit = [](char byte) { return byte >= '0' && byte <= '9'; };

  const int sign = take_sign();
  const char* const first = next;
  const char* point = nullptr;
  uint64_t digits = 0;
  int64_t exponent = 0;
  for (; next != end; ++next) {
    if (!is_digit(*next)) {
      if (*next != '.' || point != nullptr) break;
      point = next;
    } else if (digits < nineteen_digits) {
      digits = 10 * digits + static_cast<uint64_t>(*next - '0');
    } else {
      ++exponent;
    }
  }
  if (next - first == (point == nullptr ? 0 : 1)) return {};
  if (point != nullptr) exponent -= next - point - 1;
  if (take('e') || take('E')) {
    const int64_t direction = take_sign();
    if (next == end) return {};
    int64_t power = 0;
    while (next != end && is_digit(*next) && power < 1000) power = 10 * power + (*next++ - '0');
    exponent += direction * power;
  }
  if (next != end) return {};
  for (; exponent < 0 && digits % 10 == 0; ++exponent) digits /= 10;
  double scale = 1;
  for (int64_t power = std::max(exponent, -exponent); power > 0; --power) scale *= 10;
  const double number = sign * static_cast<double>(digits);
  return exponent < 0 ? number / scale : number * scale;
}

}  // namespace lorank
