#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <string_view>

namespace lissom {

struct Character {
  char32_t code;
  std::size_t length;  ///< in bytes
};

/// The character with which a text starts, or nothing if it is not valid UTF-8 there. The text is not empty.
inline std::optional<Character> first_character(std::string_view text) {
  constexpr char32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = lead < 0x80 ? 1 : std::countl_one(lead);
  if ((lead & 0xC0) == 0x80 || length > 4 || length > text.size()) return std::nullopt;
  char32_t code = length == 1 ? lead : lead & (0x7F >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return std::nullopt;
    code = code << 6 | (next & 0x3F);
  }
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  if (code < least_of_length[length] || code > 0x10FFFF || is_surrogate) return std::nullopt;
  return Character{code, length};
}

/// The characters of a text, or nothing if it is not valid UTF-8.
inline std::optional<std::u32string> decode_utf8(std::string_view text) {
  std::u32string characters;
  while (!text.empty()) {
    const std::optional<Character> first = first_character(text);
    if (!first) return std::nullopt;
    characters += first->code;
    text.remove_prefix(first->length);
  }
  return characters;
}

/// A code that is no character becomes U+FFFD.
inline void append_utf8(std::string& text, char32_t code) {
  if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) code = 0xFFFD;
  const int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  constexpr char32_t lead[] = {0x00, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(lead[tail] | code >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

/// Whether every result format can hold the text: valid UTF-8 without the characters that XML forbids or
/// that break a line.
inline bool is_plain_text(std::string_view text) {
  const std::optional<std::u32string> characters = decode_utf8(text);
  return characters && std::ranges::none_of(*characters, [](char32_t code) {
           return code < 0x20 || code == 0xFFFE || code == 0xFFFF;
         });
}

}  // namespace lissom
