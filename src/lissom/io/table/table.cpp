#include "lissom/io/table/table.hpp"

#include <fmt/ranges.h>

#include "lissom/io/mesh/scanner.hpp"
#include "lissom/io/mesh/text.hpp"
#include "lissom/io/table/cell.hpp"

namespace lissom {
namespace {

using mesh_io::shown;
using table::Decimal;
using table::Record;

constexpr std::size_t most_bytes = std::size_t{256} << 20, most_rows = 2'000'000;

std::size_t value_count(const Record& record) {
  return record.is_comment ? 0 : std::ranges::count_if(record.cells, table::is_value);
}

/// The median count of values in a row that has several; 0 if none has.
std::size_t usual_value_count(std::span<const Record> records) {
  std::vector<std::size_t> counts;
  for (std::size_t i = 0; i < records.size(); i += 1 + records.size() / 1000) {
    if (const std::size_t count = value_count(records[i]); count >= 2) counts.push_back(count);
  }
  std::ranges::sort(counts);
  return counts.empty() ? 0 : counts[counts.size() / 2];
}

/// Beside units it has blanks, dashes, brackets and ratios. Below a header it may also have unknown words.
bool is_units_row(const Record& record, bool is_below_header) {
  const auto is_unit = [](const std::string& cell) { return !table::kind_of(cell).empty(); };
  const bool may_have_words = is_below_header && std::ranges::any_of(record.cells, is_unit);
  const auto is_heading = [&](const std::string& cell) {
    // A ratio has its slash in or beside its first word, as "N/mm2" has and "Stress N/mm2" has not.
    const std::size_t slash = cell.find('/'), space = std::min(cell.find(' '), cell.size());
    if (cell.empty() || is_unit(cell) || cell.find_first_of("-([") == 0 ||
        (slash < cell.size() && (slash <= space + 1 || space < 3)))
      return false;
    return !may_have_words || !table::heading_of(cell).part.empty() || !table::heading_of(cell).kind.empty();
  };
  return value_count(record) == 0 && std::ranges::none_of(record.cells, is_heading);
}

/// The last row of words before the data: one that names about as many columns, else a comment that names
/// exactly as many, else one that names too few, as it does where decimal commas have split the numbers.
const Record* find_header(std::span<const Record> before, std::size_t values, std::size_t width) {
  const Record* header = nullptr;
  int best = 1;
  for (const Record& record : before) {
    const std::size_t named = record.cells.size() - std::ranges::count(record.cells, "");
    const int rank = record.is_comment ? 2 * int(record.cells.size() == width) : named + 1 < values ? 1 : 3;
    if (named < 2 || rank < best || std::ranges::any_of(record.cells, table::is_value)) continue;
    if (is_units_row(record, best > 1 && header + 1 == &record) ||
        (best > 1 && record.cells == header->cells))
      continue;
    best = rank;
    header = &record;
  }
  return header;
}

/// Spreadsheets and testing machines put such rows below the data.
bool is_statistic(const Record& record) {
  std::string label = lower_case(record[0]);
  std::erase_if(label, [](char letter) { return !is_digit(letter) && (letter < 'a' || letter > 'z'); });
  return table::is_among(label,
                         "total sum mean average median max maximum min minimum sd std stdev stddev "
                         "standarddeviation summe gesamt mittelwert standardabweichung");
}

/// That of the column's first number that can be read in one way only.
std::optional<Decimal> mark_in(std::span<const Record> rows, std::size_t column) {
  for (const Record& row : rows) {
    if (row[column].find_first_of(".,") == std::string_view::npos) continue;
    const bool by_point = table::number_in(row[column], Decimal::point).has_value();
    if (by_point != table::number_in(row[column], Decimal::comma).has_value())
      return by_point ? Decimal::point : Decimal::comma;
  }
  return {};
}

/// The first dozen labels of all columns but those in `skipped`.
std::string labels_of(std::span<const TextTable::Column> columns,
                      const std::map<std::size_t, std::string>& skipped) {
  std::vector<std::string> labels;
  for (const TextTable::Column& column : columns) {
    if (!skipped.contains(column.index) && labels.size() < 12) labels.push_back(column.label);
  }
  const std::size_t more = columns.size() - skipped.size() - labels.size();
  return fmt::format("{}{}", fmt::join(labels, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

TextTable::TextTable(const std::filesystem::path& file) : file_(file.string()) {
  const mesh_io::Scanner scanner = mesh_io::Scanner::open(file);
  const std::string_view text = scanner.rest();
  const auto refuse = [&](const std::string& problem) { throw InputError(file_ + ": " + problem); };
  if (text.starts_with("PK\x03\x04") || text.find('\0') != std::string_view::npos)
    refuse("this is not text; save the table as CSV");
  if (text.size() > most_bytes)
    refuse(fmt::format("it is over the limit of {} MiB; export fewer rows or columns", most_bytes >> 20));
  const char delimiter = table::delimiter_of(text);
  std::vector<Record> records = table::records_of(text, delimiter, most_rows + 1);
  if (records.size() > most_rows)
    refuse(fmt::format("it is over the limit of {} rows; export fewer", most_rows));
  if (usual_value_count(records) == 0)
    refuse(
        "no row has two numbers; part the columns with commas, semicolons, tabs or spaces, and leave units "
        "out of the cells");
  take_rows(std::move(records));
  // A remark may follow a row, but a further number means that its cells have slipped.
  for (const Record& row : rows_) {
    if (row.cells.size() > columns_.size() &&
        std::any_of(row.cells.begin() + std::ssize(columns_), row.cells.end(), table::is_value))
      fail(row, "this row has {} cells, but the {} has {}; give each column a heading{}", row.cells.size(),
           has_header() ? "header" : "first", columns_.size(),
           delimiter == ',' ? ", and beside decimal commas part the cells with semicolons" : "");
  }
}

void TextTable::take_rows(std::vector<Record> records) {
  const std::size_t values = usual_value_count(records);
  const Record* usual = &*std::ranges::find(records, values, value_count);
  const Record* header = find_header({records.data(), usual}, values, usual->cells.size());
  const Record *first = header != nullptr ? header + 1 : records.data(), *last = &records.back();
  while (header == nullptr && value_count(*first) < std::max<std::size_t>(2, values / 2 + 1)) ++first;
  while (value_count(*last) == 0 || (is_statistic(*last) && !is_statistic(*usual))) --last;
  if (header != nullptr) header_ = *header;
  const Record units = header != nullptr && is_units_row(*first, true) ? *first : Record();

  std::vector<std::int64_t> passed;
  for (Record& record : records) {
    if (record.is_comment || record.line == header_.line || record.line == units.line) continue;
    if (&record < first || &record > last || record.cells == header_.cells || record.cells == units.cells)
      passed.push_back(record.line);
    else
      rows_.push_back(std::move(record));
  }
  if (!passed.empty())
    note(fmt::format("passed over text that is no row of the table, on line{} {}",
                     passed.size() > 1 ? "s" : "", mesh_io::listed(passed)));
  name_columns({records.data(), header != nullptr ? header : records.data()}, units);
}

void TextTable::name_columns(std::span<const Record> titles, const Record& units) {
  std::string above, length_unit;
  for (const Record& title : titles) {  // as OptiTrack's Motive writes them
    const auto key = std::ranges::find(title.cells, "Length Units");
    if (title.cells.end() - key > 1) length_unit = key[1];
  }
  for (std::size_t i = 0; i < (has_header() ? header_ : rows_[0]).cells.size(); ++i) {
    // A row above tells repeated headings apart: Rotation X, Y, Z and W from Position X, Y and Z.
    if (i > 0 && !titles.empty() && !titles.back()[i].empty()) above = titles.back().cells[i] + " ";
    std::string text(header_[i]);
    const bool is_own = !text.empty() && std::ranges::count(header_.cells, text) == 1;
    if (text == "W" || (!is_own && !text.empty())) text.insert(0, above);
    Column& column = columns_.emplace_back(Column{table::heading_of(text, units[i]), i});
    column.label = is_own ? shown(text) : std::to_string(i + 1);
    column.is_clock = table::clock_time_in(rows_[0][i]).has_value();
    if (column.kind == "time" && column.is_clock) column.unit = "s";
    if (!column.unit.empty()) continue;
    if (table::is_among(column.part, "x y z")) column.unit = length_unit;
    // rostopic stamps in whole nanoseconds, and begins the other headings with `field`.
    if (column.kind == "time" && header_[1].starts_with("field") &&
        std::ranges::all_of(rows_.back()[i], is_digit))
      std::tie(column.part, column.unit) = std::pair("stamp", "ns");
  }
}

const TextTable::Column& TextTable::find(std::string_view name) const {
  const std::string word = lower_case(trimmed(name));
  std::vector<std::size_t> by_text, by_name;
  for (const Column& column : columns_) {
    const std::size_t number = column.index + 1;
    if (lower_case(column.text) == word || word == std::to_string(number)) by_text.push_back(number);
    if (lower_case(column.name) == word) by_name.push_back(number);
  }
  const std::vector<std::size_t>& found = by_text.empty() ? by_name : by_text;
  if (found.empty())
    fail("there is no column {}; give a number from 1, or one of {}", shown(name), labels_of(columns_, {}));
  if (found.size() > 1)
    fail("{} may be the columns {}; give the number of one", shown(name), fmt::join(found, " and "));
  return columns_[found[0] - 1];
}

void TextTable::note_reading(const std::map<std::size_t, std::string>& readings) {
  std::string text;
  for (const auto& [index, reading] : readings)
    text += (text.empty() ? "read column " : ", ") + columns_.at(index).label + " as " + reading;
  note(readings.size() < columns_.size() ? text + "; not needed: " + labels_of(columns_, readings) : text);
}

std::vector<long double> TextTable::values(const Column& column, const RowFilter& is_wanted) const {
  constexpr long double day = 86400;
  std::optional<Decimal> mark = mark_in(rows_, column.index);
  for (std::size_t other = 0; !mark && other < columns_.size(); ++other) mark = mark_in(rows_, other);
  std::vector<long double> values;
  for (const Record& row : rows_) {
    if (is_wanted && !is_wanted(row)) {
      values.push_back(NAN);
      continue;
    }
    const std::string_view text = row[column.index];
    const std::optional<long double> value =
        column.is_clock ? table::clock_time_in(text) : table::number_in(text, mark.value_or(Decimal::point));
    if (!value)
      fail(row, "column {} holds {}, where {} belongs; mend the cell, or delete the row", column.label,
           text.empty() ? "nothing" : shown(text),
           column.is_clock          ? "a time like that of the first row"
           : !table::is_value(text) ? "a number"
           : mark == Decimal::comma ? "a number with a decimal comma, as the others have"
                                    : "a number with a decimal point, as the others have");
    if (!mark && !column.is_clock && text.find(',') != std::string_view::npos)
      fail(row,
           "the comma in {} may set off decimals or thousands; save the table with decimal points and "
           "without thousands marks",
           shown(text));
    // A clock without a date that falls by over half a day has passed midnight.
    const bool may_wrap = column.is_clock && *value < day && !values.empty();
    values.push_back(*value +
                     (may_wrap ? day * std::max(0.0L, std::round((values.back() - *value) / day)) : 0));
  }
  return values;
}

}  // namespace lissom
