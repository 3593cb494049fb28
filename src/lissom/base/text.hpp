// Operations on ASCII that no locale changes.
#pragma once

#include <string>
#include <string_view>

namespace lissom {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// Pads the last group if the length is not a multiple of three.
std::string base64(std::string_view bytes);

}  // namespace lissom
