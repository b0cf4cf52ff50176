#pragma once
#include <charconv>
#include <ios>
#include <locale>
#include <string>
#include <vector>

namespace stanforge {

// A stream formats each number through its locale and then printf. It writes nothing, and gives
// false, if the stream has any setting but a precision.
template <typename Stream>
bool write_draw(Stream& output, const std::vector<double>& values) {
  constexpr int MOST_DIGITS = 18, MOST_BYTES = MOST_DIGITS + sizeof "-.e-308";
  const bool is_plain = output.flags() == (std::ios::skipws | std::ios::dec) && !output.width() &&
                        output.getloc() == std::locale::classic();
  const std::streamsize digits = output.precision();
  if (!is_plain || digits < 0 || digits > MOST_DIGITS || values.empty()) return false;
  std::string text(values.size() * MOST_BYTES, 0);
  char* end = text.data();
  for (const double value : values) {
    end = std::to_chars(end, end + MOST_BYTES, value, std::chars_format::general, digits).ptr;
    *end++ = ',';
  }
  end[-1] = '\n';
  output.write(text.data(), end - text.data());
  return true;
}

}  // namespace stanforge
