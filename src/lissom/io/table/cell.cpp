#include "lissom/io/table/cell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <regex>

#include "lissom/base/text.hpp"

namespace lissom::table {
namespace {

constexpr std::string_view no_break_space = "\u00A0", narrow_space = "\u202F", minus_sign = "\u2212";

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

bool take(std::string_view& text, std::string_view start) {
  const bool is_there = text.starts_with(start);
  if (is_there) text.remove_prefix(start.size());
  return is_there;
}

bool is_among(std::string_view word, std::string_view list) {
  return !word.empty() && fmt::format(" {} ", list).find(fmt::format(" {} ", word)) != std::string::npos;
}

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
  const char* const last = plain.data() + plain.size();
  double value = 0, fraction = 0;
  const auto [end, error] = std::from_chars(plain.data(), last, value);
  if (error != std::errc() || end != last) return {};
  // A time stamp has more digits than a double, and libc++ reads no long double.
  std::int64_t whole = 0;
  const char* const point = std::from_chars(plain.data(), last, whole).ptr;
  if (whole < 1'000'000 || !cell.empty()) return value;
  std::from_chars(point, last, fraction);
  return static_cast<long double>(whole) + fraction;
}

std::optional<long double> clock_time_in(std::string_view cell) {
  static const std::regex form(
      R"((?:(\d{4})[-/](\d\d?)[-/](\d\d?)[T ])?(\d{1,4}):(\d\d?):(\d+)(?:[.,](\d*))?)"
      R"( *(?:Z|([-+])(\d\d):?(\d\d)?)?)");
  std::cmatch parts;
  if (cell.size() > 64 || !std::regex_match(cell.data(), cell.data() + cell.size(), parts, form)) return {};
  const auto field = [&](int i) { return parts[i].matched ? std::stoi(parts[i]) : 0; };
  const std::chrono::year_month_day date = std::chrono::year(field(1)) / field(2) / field(3);
  if (parts[1].matched && !date.ok()) return {};
  const long double days = parts[1].matched ? std::chrono::sys_days(date).time_since_epoch().count() : 0;
  const int zone = (parts[8] == "-" ? -1 : 1) * (60 * field(9) + field(10));
  return 86400 * days + 60 * (60 * field(4) + field(5) - zone) +
         number_in(parts.format("$6.$7"), Decimal::point).value_or(0);
}

bool is_value(std::string_view cell) {
  return number_in(cell, Decimal::point) || number_in(cell, Decimal::comma) || clock_time_in(cell);
}

}  // namespace lissom::table
