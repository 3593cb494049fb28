#include "lissom/io/table/cell.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "lissom/base/text.hpp"

namespace lissom::table {
namespace {

constexpr std::string_view no_break_space = "\u00A0", narrow_space = "\u202F", minus_sign = "\u2212";

bool take(std::string_view& text, std::string_view start) {
  const bool is_there = text.starts_with(start);
  if (is_there) text.remove_prefix(start.size());
  return is_there;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

/// A field of a date or a time, or -1.
int take_field(std::string_view& text) {
  const std::string_view digits = take_digits(text);
  return digits.empty() || digits.size() > 4 ? -1 : std::stoi(std::string(digits));
}

/// The seconds from 1970 to a date that `text` starts with, or 0 if it has none.
std::optional<long double> take_date(std::string_view& text) {
  if (text.size() < 5 || (text[4] != '-' && text[4] != '/')) return 0;
  const std::string_view dash = text.substr(4, 1);
  const int year = take_field(text), month = take(text, dash) ? take_field(text) : -1;
  const int day = take(text, dash) ? take_field(text) : -1;
  if (year < 0 || month < 1 || month > 12 || day < 1 || day > 31 || !(take(text, "T") || take(text, " ")))
    return {};
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return {};
  return 86400.0L * std::chrono::sys_days(date).time_since_epoch().count();
}

/// The seconds by which a zone such as `Z` or `+01:00` is ahead.
std::optional<int> zone_in(std::string_view text) {
  if (text.empty() || text == "Z") return 0;
  const int sign = take(text, "+") ? 1 : take(text, "-") ? -1 : 0;
  std::string digits(text);
  std::erase(digits, ':');
  if (digits.size() == 2) digits += "00";
  if (sign == 0 || digits.size() != 4 || !std::ranges::all_of(digits, is_digit)) return {};
  return sign * 60 * (std::stoi(digits) / 100 * 60 + std::stoi(digits) % 100);
}

}  // namespace

std::string_view trimmed(std::string_view cell) {
  for (;;) {
    cell = lissom::trimmed(cell);
    if (cell.ends_with(no_break_space))
      cell.remove_suffix(no_break_space.size());
    else if (!take(cell, no_break_space))
      return cell;
  }
}

std::optional<long double> number_in(std::string_view cell, Decimal mark) {
  const std::string_view decimal = mark == Decimal::point ? "." : ",",
                         other = mark == Decimal::point ? "," : ".";
  std::string plain;
  if (take(cell, "-") || take(cell, minus_sign))
    plain = "-";
  else
    take(cell, "+");
  const std::string_view lead = take_digits(cell);
  plain += lead;
  const bool may_group = !lead.empty() && lead.size() <= 3 && lead[0] != '0';
  while (may_group && (take(cell, other) || take(cell, " ") || take(cell, "'") || take(cell, "\u2019") ||
                       take(cell, no_break_space) || take(cell, narrow_space))) {
    const std::string_view group = take_digits(cell);
    if (group.size() != 3) return {};
    plain += group;
  }
  if (take(cell, decimal)) plain.append(".").append(take_digits(cell));
  if (!cell.empty() && cell[0] != 'e' && cell[0] != 'E') return {};
  plain += cell;
  long double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error != std::errc() || end != plain.data() + plain.size() || !std::isfinite(double(value))) return {};
  return value;
}

std::optional<long double> clock_time_in(std::string_view cell) {
  const std::optional<long double> date = take_date(cell);
  const int hours = take_field(cell), minutes = take(cell, ":") ? take_field(cell) : -1;
  if (!date || hours < 0 || minutes < 0 || !take(cell, ":")) return {};
  const std::string_view rest = cell.substr(0, cell.find_first_not_of("0123456789.,"));
  const std::optional<long double> seconds =
      number_in(rest, rest.find(',') == std::string_view::npos ? Decimal::point : Decimal::comma);
  const std::optional<int> zone = zone_in(trimmed(cell.substr(rest.size())));
  if (!seconds || !zone) return {};
  return *date + 3600 * hours + 60 * minutes + *seconds - *zone;
}

bool is_value(std::string_view cell) {
  return number_in(cell, Decimal::point) || number_in(cell, Decimal::comma) || clock_time_in(cell);
}

std::string unit_in(std::string_view cell) {
  // Each starts with its symbol.
  constexpr std::string_view spellings[]{" s sec secs second seconds ",
                                         " ms msec millis milliseconds ",
                                         " us \u00B5s \u03BCs usec micros microseconds ",
                                         " ns nsec nanoseconds ",
                                         " m meter meters metre metres ",
                                         " cm ",
                                         " mm millimeters millimetres ",
                                         " um \u00B5m \u03BCm ",
                                         " in inch inches ",
                                         " deg degree degrees \u00B0 ",
                                         " rad radian radians ",
                                         " n newton newtons "};
  cell = trimmed(cell);
  if (cell.size() >= 2 && (cell[0] == '(' || cell[0] == '[')) cell = trimmed(cell.substr(1, cell.size() - 2));
  if (cell.find(' ') != std::string_view::npos) return {};
  const std::string word = ' ' + lower_case(cell) + ' ';
  for (const std::string_view unit : spellings) {
    if (unit.find(word) != std::string_view::npos) return std::string(unit.substr(1, unit.find(' ', 1) - 1));
  }
  return {};
}

}  // namespace lissom::table
