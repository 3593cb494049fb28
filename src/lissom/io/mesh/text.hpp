// Small operations on the text of mesh files.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "lissom/base/text.hpp"

namespace lissom::mesh_io {

/// A fault in a file, found by code that does not know where it is reading. A caller adds the place.
class Defect : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  throw Defect(fmt::format(format, arguments...));
}

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

/// Trimmed, and without the double quotes around it.
std::string_view unquoted(std::string_view text);

/// The text in quotes, shortened and made printable, for a message.
std::string shown(std::string_view text);

/// A name or a cell of a file, as printable UTF-8.
std::string as_utf8(std::string_view text);

/// "1 tet" or "2 tets". `many` defaults to `one` with an s.
std::string counted(std::int64_t count, std::string_view one, std::string_view many = {});

/// The first few numbers, and how many more there are.
std::string listed(const std::vector<std::int64_t>& numbers);

/// These take the whole text as one number, in C's or Fortran's spelling, or throw Defect.
std::int64_t to_integer(std::string_view text);
double to_real(std::string_view text);

}  // namespace lissom::mesh_io
