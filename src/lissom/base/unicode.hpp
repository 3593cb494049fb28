// Between bytes and text. libmagic names an encoding, and iconv converts it.
#pragma once

#include <string>
#include <string_view>

namespace lissom {

/// Text in UTF-8, from UTF-8, UTF-16, UTF-32 or Windows-1252. Bytes that are no text stay as they are.
std::string decoded(std::string bytes);

/// The characters of UTF-8, with a question mark for each byte that is malformed.
std::u32string characters_of(std::string_view text);

/// The way back.
std::string utf8_of(std::u32string_view characters);

bool is_utf8(std::string_view text);

/// Whether every result format can hold the text: valid UTF-8 without the characters that XML forbids or
/// that break a line.
bool is_plain_text(std::string_view text);

}  // namespace lissom
