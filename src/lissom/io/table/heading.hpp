// The units and the headings that are known, to recorded poses and to `lissom fit` alike.
#pragma once

#include <string>
#include <string_view>

namespace lissom::table {

/// The kind of quantity that a unit measures, or empty. `wanted` decides between units of one spelling.
std::string_view kind_of(std::string_view unit, std::string_view wanted = {});
/// In SI, or 0 if it is no known unit of that kind: time, length, angle, force or torque.
long double size_of(std::string_view unit, std::string_view kind);

struct Heading {
  std::string text;       ///< as it is written; empty without a header
  std::string name;       ///< without a unit that is known or in brackets
  std::string unit;       ///< from a bracket, a row below, or the words that trail a known heading; or empty
  std::string part;       ///< what the known heading is of a pose, or empty
  std::string_view kind;  ///< that of its unit, or else of the known heading
  int axis = -1;          ///< as in Fz
  bool is_vague = false;  ///< it may mean something else, as gaze_x and Rx may
  bool is_secondary = false;  ///< it is what was commanded, or is derived from what was measured
  bool has_tail = false;      ///< unknown words part the known heading from its unit
};

/// A known heading may follow any prefix. `below` is the column's cell in a row of units.
Heading heading_of(const std::string& text, std::string_view below = {});

}  // namespace lissom::table
