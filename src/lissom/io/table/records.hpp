// Cuts delimited text into cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lissom::table {

struct Record {
  int line = 0;             ///< from 1
  bool is_comment = false;  ///< it starts with #, % or //, which its first cell has lost
  /// Trimmed and unquoted, and without the empty ones at the end.
  std::vector<std::string> cells;

  std::string_view operator[](std::size_t i) const {
    return i < cells.size() ? cells[i] : std::string_view();
  }
};

/// Of tab, semicolon, bar, comma and space, the one that sets most numbers apart. A first line of `sep=;`
/// wins.
char delimiter_of(std::string_view text);

/// Up to `most` records that are not empty. A delimiter of ' ' stands for any run of white space.
std::vector<Record> records_of(std::string_view text, char delimiter, std::size_t most);

}  // namespace lissom::table
