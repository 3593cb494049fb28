#include "lissom/base/text.hpp"

#include <cstdint>

namespace lissom {

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c;
  return lower;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  char* next = text.data();
  const auto encode = [&](std::string_view group) {
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) bits |= std::uint8_t(group[i]) << (16 - 8 * i);
    for (std::size_t i = 0; i <= group.size(); ++i) *next++ = digits[bits >> (18 - 6 * i) & 63];
  };
  const std::size_t whole = bytes.size() / 3 * 3;
  for (std::size_t at = 0; at < whole; at += 3) encode({bytes.data() + at, 3});
  if (whole < bytes.size()) encode(bytes.substr(whole));
  return text;
}

}  // namespace lissom
