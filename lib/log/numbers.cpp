#include "log/numbers.hpp"

#include <algorithm>
#include <cstdint>

namespace lorank {

std::optional<double> read_number(std::string_view text) {
  // Most are plain digits, as counts of seconds are.
  uint64_t whole = 0;
  bool is_plain = !text.empty() && text.size() <= 18;
  for (size_t place = 0; is_plain && place < text.size(); ++place) {
    const uint32_t digit = static_cast<uint8_t>(text[place]) - uint32_t{'0'};
    is_plain = digit <= 9;
    whole = 10 * whole + digit;
  }
  if (is_plain) return static_cast<double>(static_cast<int64_t>(whole));

  size_t place = 0;
  const auto take = [&](char byte) {
    return place < text.size() && text[place] == byte && ++place;
  };
  const auto take_sign = [&] { return take('-') ? -1 : (take('+'), 1); };
  const auto is_at_digit = [&] {
    return place < text.size() && text[place] >= '0' && text[place] <= '9';
  };
  const int sign = take_sign();
  uint64_t digits = 0;
  int64_t exponent = 0;
  const auto take_digits = [&](int step) {
    const size_t start = place;
    for (; is_at_digit(); ++place, exponent += step) {
      if (digits >= uint64_t{1000000000} * 1000000000) {
        ++exponent;
      } else {
        digits = 10 * digits + static_cast<uint64_t>(text[place] - '0');
      }
    }
    return place - start;
  };
  size_t digit_count = take_digits(0);
  if (take('.')) digit_count += take_digits(-1);
  if (take('e') || take('E')) {
    const int64_t direction = take_sign();
    if (!is_at_digit()) return {};
    int64_t power = 0;
    while (is_at_digit() && power < 1000) power = 10 * power + (text[place++] - '0');
    exponent += direction * power;
  }
  if (digit_count == 0 || place != text.size()) return {};
  for (; exponent < 0 && digits % 10 == 0; ++exponent) digits /= 10;
  double scale = 1;
  for (int64_t power = std::max(exponent, -exponent); power > 0; --power) scale *= 10;
  const double number = sign * static_cast<double>(digits);
  return exponent < 0 ? number / scale : number * scale;
}

}  // namespace lorank
