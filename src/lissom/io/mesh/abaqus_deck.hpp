// The syntax of an Abaqus input file: keywords, parameters, data lines and included files.
#pragma once

#include <functional>
#include <map>

#include "lissom/io/mesh/scanner.hpp"

namespace lissom::mesh_io {

using Fields = std::vector<std::string_view>;

/// A keyword line and the data lines under it.
struct Card {
  Scanner place;        ///< of the keyword line
  std::string keyword;  ///< in lower case and without blanks, like the parameters' names
  std::map<std::string, std::string> parameters;
  std::vector<Scanner> data;  ///< runs of lines, which may lie in several files

  bool has(const std::string& parameter) const { return parameters.contains(parameter); }
  /// Throws Defect if the parameter or its value is missing.
  const std::string& value(const std::string& parameter) const;

  /// Calls `read(fields, continues)` for each data line. `continues` says that it ends in a comma.
  /// A Defect becomes an InputError with the line's place.
  void for_each_line(const std::function<void(const Fields&, bool)>& read) const;
};

/// The cards of a file, with those of the files that it includes in their place.
std::vector<Card> read_deck(const Scanner& file);

}  // namespace lissom::mesh_io
