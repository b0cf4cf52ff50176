#pragma once
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <ios>
#include <locale>
#include <vector>

namespace stanforge {

// As printf's %g with 1 to 8 digits, where that has no exponent. It may write 24 bytes. It gives
// null for other numbers, and for those so near a tie that one product cannot tell how they round.
inline char* write_short(char* out, double value, int digits) {
  static constexpr double TENS[] = {1,   1e1, 1e2, 1e3,  1e4,  1e5, 1e6,
                                    1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
  static constexpr double FROM[] = {1e-4, 1e-3, 1e-2, 0.1, 1,   10, 1e2,
                                    1e3,  1e4,  1e5,  1e6, 1e7, 1e8};
  const double size = std::abs(value);
  if (!(size >= FROM[0] && size < TENS[digits])) return nullptr;
  const int bits = (__builtin_bit_cast(std::uint64_t, size) >> 52) - 1023;
  int exponent = bits * 1233 >> 12;  // times log10(2)
  exponent += size >= FROM[exponent + 5];
  const double scaled = size * TENS[digits - 1 - exponent];
  const std::uint32_t rounded = scaled + 0.5;
  if (std::abs(scaled - rounded) > 0.4999 || rounded >= TENS[digits]) return nullptr;

  // Eight digits in the bytes of one word, by halves.
  const std::uint32_t whole = rounded * std::uint32_t(TENS[8 - digits]);
  std::uint64_t word = whole / 10000 | std::uint64_t(whole % 10000) << 32;
  std::uint64_t high = word * 10486 >> 20 & 0x0000007F'0000007F;
  word = high | (word - 100 * high) << 16;
  high = word * 103 >> 10 & 0x000F'000F'000F'000F;
  word = high | (word - 10 * high) << 8;
  const int used = 8 - __builtin_clzll(word) / 8;
  word |= 0x30303030'30303030;

  *out = '-';
  out += value < 0;
  const bool is_small = exponent < 0;
  const int before = is_small ? 0 : exponent + 1, start = is_small ? 1 - exponent : before + 1;
  const std::uint64_t head = is_small ? 0x30303030'30303030 : word, rest = word >> 8 * (before & 7);
  std::memcpy(out, &head, 8);
  out[is_small ? 1 : before] = '.';
  std::memcpy(out + start, &rest, 8);
  return out + (used > before ? start + used - before : before);
}

// A stream formats each number through its locale and then printf. It writes nothing, and gives
// false, if the stream has any setting but a precision.
template <typename Stream>
bool write_draw(Stream& output, const std::vector<double>& values) {
  constexpr int MOST_DIGITS = 18, MOST_BYTES = MOST_DIGITS + sizeof "-.e-308";
  const bool is_plain = output.flags() == (std::ios::skipws | std::ios::dec) && !output.width() &&
                        output.getloc() == std::locale::classic();
  const std::streamsize digits = output.precision();
  if (!is_plain || digits < 0 || digits > MOST_DIGITS || values.empty()) return false;
  char text[1 << 16], *end = text;
  for (const double value : values) {
    if (end + MOST_BYTES >= std::end(text)) {
      output.write(text, end - text);
      end = text;
    }
    const int small = std::abs(value) < 10 ? int(value) : 0;
    if (!std::signbit(value) & (value == small)) {
      *end++ = '0' + small;
    } else if (char* own = digits >= 1 && digits <= 8 ? write_short(end, value, digits) : nullptr) {
      end = own;
    } else {
      end = std::to_chars(end, end + MOST_BYTES, value, std::chars_format::general, digits).ptr;
    }
    *end++ = ',';
  }
  end[-1] = '\n';
  output.write(text, end - text);
  return true;
}

}  // namespace stanforge
