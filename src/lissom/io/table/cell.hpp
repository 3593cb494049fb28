// What one cell of a table says.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace lissom::table {

enum class Decimal : std::uint8_t { point, comma };

/// Removes `start` from the text, if it is there.
bool take(std::string_view& text, std::string_view start);
/// Spaces part the words of the list.
bool is_among(std::string_view word, std::string_view list);
/// Without the spaces around it, no-break ones too.
std::string_view trimmed(std::string_view cell);

/// A finite number with that decimal mark, whose thousands may be set apart by the other mark, a space or an
/// apostrophe. It is long, to keep the nanoseconds of a time stamp.
std::optional<long double> number_in(std::string_view cell, Decimal mark);

/// The seconds of `hh:mm:ss.sss` since midnight, or of an ISO 8601 date and time since 1970.
std::optional<long double> clock_time_in(std::string_view cell);

/// Whether it is a number, under either mark, or a clock time.
bool is_value(std::string_view cell);

}  // namespace lissom::table
