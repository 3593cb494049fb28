#include "lissom/io/mesh/text.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "lissom/base/unicode.hpp"
#include "lissom/io/mesh/limits.hpp"

namespace lissom::mesh_io {
namespace {

template <class Number>
bool parse(std::string_view text, Number& value) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

}  // namespace

std::string_view unquoted(std::string_view text) {
  text = trimmed(text);
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? text.substr(1, text.size() - 2)
                                                                       : text;
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 60;
  return '"' + as_utf8(text.substr(0, longest)) + (text.size() > longest ? "...\"" : "\"");
}

std::string as_utf8(std::string_view text) {
  std::string bytes(text);
  std::ranges::replace_if(
      bytes, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, '?');
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) return bytes;
  // One byte alone is no text to the library.
  return utf8_of(characters_of(decoded(' ' + bytes))).substr(1);
}

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

std::string listed(const std::vector<std::int64_t>& numbers) {
  constexpr std::ptrdiff_t most = 10;
  if (std::ssize(numbers) <= most) return fmt::format("{}", fmt::join(numbers, ", "));
  return fmt::format("{} and {} more", fmt::join(numbers.begin(), numbers.begin() + most, ", "),
                     std::ssize(numbers) - most);
}

std::int64_t to_integer(std::string_view text) {
  if (std::int64_t value = 0; parse(text, value) && value >= -max_integer && value <= max_integer)
    return value;
  if (double value = 0; parse(text, value) && value == std::floor(value) && std::abs(value) < 1e15) {
    return std::int64_t(value);
  }
  reject("expected a whole number, found {}", text.empty() ? "nothing" : shown(text));
}

double to_real(std::string_view text) {
  double value = 0;
  if (parse(text, value)) return value;
  std::string fortran = lower_case(text);
  std::ranges::replace(fortran, 'd', 'e');
  if (parse(fortran, value)) return value;
  reject("expected a number, found {}{}", text.empty() ? "nothing" : shown(text),
         text.find(',') == std::string_view::npos ? "" : "; write a decimal point and no commas");
}

}  // namespace lissom::mesh_io
