#include "lissom/io/table/table.hpp"

#include <fmt/format.h>

#include <cctype>
#include <span>

#include "lissom/io/mesh/scanner.hpp"
#include "lissom/io/mesh/text.hpp"

namespace lissom {
namespace {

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

/// Beside units it has blanks, dashes, brackets and ratios, and few other words.
bool is_units_row(const Record& record) {
  const auto is_unit = [](const std::string& cell) {
    constexpr std::string_view of_testing_machines =
        " kn mn cn \u00B5n \u03BCn lbf lb kgf gf g kg nm nmm pa kpa mpa gpa psi bar % min h hz v mv \u00B0c ";
    return !table::unit_in(cell).empty() ||
           of_testing_machines.find(' ' + lower_case(cell) + ' ') != std::string_view::npos;
  };
  const auto is_heading = [&](const std::string& cell) {
    return !is_unit(cell) && !cell.empty() && cell.find_first_of("-([") != 0 &&
           cell.find('/') == std::string::npos;
  };
  const auto headings = std::ranges::count_if(record.cells, is_heading);
  return value_count(record) == 0 &&
         (headings == 0 || std::ranges::count_if(record.cells, is_unit) > 2 * headings);
}

/// The last row of words before the data: one that names about as many columns, else a comment that names
/// exactly as many, else one that names too few, as it does where decimal commas have split the numbers.
const Record* find_header(std::span<const Record> before, std::size_t values, std::size_t width) {
  const Record* header = nullptr;
  int best = 1;
  for (const Record& record : before) {
    const std::size_t named = record.cells.size() - std::ranges::count(record.cells, "");
    if (named < 2 || std::ranges::any_of(record.cells, table::is_value) || is_units_row(record)) continue;
    const int rank = record.is_comment ? 2 * int(record.cells.size() == width) : named + 1 < values ? 1 : 3;
    if (rank < best) continue;
    best = rank;
    header = &record;
  }
  return header;
}

/// Split at all but letters and digits, and within `camelCase`.
std::vector<std::string> words_of(std::string_view heading) {
  std::vector<std::string> words;
  unsigned char last = ' ';
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter >= 0x80; };
  for (const unsigned char letter : heading) {
    const bool starts_word = !is_letter(last) || (std::islower(last) != 0 && std::isupper(letter) != 0);
    if (is_letter(letter) && starts_word) words.emplace_back();
    if (is_letter(letter)) words.back() += char(std::tolower(letter));
    last = letter;
  }
  return words;
}

/// Spreadsheets and testing machines put such rows below the data.
bool is_statistic(const Record& record) {
  constexpr std::string_view labels =
      "|total|sum|mean|average|median|max|maximum|min|minimum|sd|std|stdev|std dev|standard deviation|summe|"
      "gesamt|mittelwert|standardabweichung|";
  return !record.cells.empty() &&
         labels.find(fmt::format("|{}|", fmt::join(words_of(record.cells[0]), " "))) !=
             std::string_view::npos;
}

TextTable::Column column_of(const std::string& heading, std::string_view unit_below) {
  TextTable::Column column{
      .heading = heading, .unit = table::unit_in(unit_below), .below = std::string(unit_below)};
  const std::size_t bracket = heading.find_first_of("([");
  const bool has_remark =
      bracket != std::string::npos && bracket > 0 && !table::is_value(heading.substr(bracket + 1, 1));
  column.words = words_of(heading.substr(0, has_remark ? bracket : heading.size()));
  if (has_remark && column.unit.empty()) column.unit = table::unit_in(heading.substr(bracket));
  if (has_remark && column.unit.empty()) column.words = words_of(heading);
  if (column.words.size() > 1 && column.unit.empty()) {
    column.unit = table::unit_in(column.words.back());
    if (!column.unit.empty()) column.words.pop_back();
    if (!column.unit.empty() && column.words.size() > 1 && column.words.back() == "in")
      column.words.pop_back();
  }
  return column;
}

}  // namespace

TextTable::TextTable(const std::filesystem::path& file, Notes& notes) : file_(file) {
  const mesh_io::Scanner scanner = mesh_io::Scanner::open(file);
  const std::string_view text = scanner.rest();
  const auto refuse = [&](const std::string& problem) { throw InputError(file.string() + ": " + problem); };
  if (text.starts_with("PK\x03\x04") || text.find('\0') != std::string_view::npos)
    refuse("this is not text; save the table as CSV");
  if (text.size() > most_bytes)
    refuse(fmt::format("it is over the limit of {} MiB; export fewer rows or columns", most_bytes >> 20));
  delimiter_ = table::delimiter_of(text);
  std::vector<Record> records = table::records_of(text, delimiter_, most_rows + 1);
  if (records.size() > most_rows)
    refuse(fmt::format("it is over the limit of {} rows; export fewer", most_rows));
  if (usual_value_count(records) == 0)
    refuse(
        "no row has two numbers; part the columns with commas, semicolons, tabs or spaces, and leave units "
        "out of the cells");
  take_rows(std::move(records), notes);
}

void TextTable::take_rows(std::vector<Record> records, Notes& notes) {
  const std::size_t values = usual_value_count(records);
  const auto first = std::ranges::find_if(records, [&](const Record& record) {
    return value_count(record) >= std::max<std::size_t>(2, values / 2 + 1);
  });
  const Record* header = find_header({records.begin(), first}, values, first->cells.size());
  const Record* units = header != nullptr && is_units_row(header[1]) ? header + 1 : nullptr;
  const Record* begin = header != nullptr ? header + 1 : &*first;
  const Record* last = &records.back();
  while (value_count(*last) == 0 || (is_statistic(*last) && !is_statistic(*first))) --last;

  std::vector<std::int64_t> passed;
  for (Record& record : records) {
    if (record.is_comment || &record == header || &record == units) continue;
    const bool is_repeat = (header != nullptr && record.cells == header->cells) ||
                           (units != nullptr && record.cells == units->cells);
    if (&record < begin || &record > last || is_repeat)
      passed.push_back(record.line);
    else
      rows_.push_back(std::move(record));
  }
  if (!passed.empty()) {
    notes.push_back(fmt::format("{}: passed over text that is no row of the table, on line{} {}",
                                file_.string(), passed.size() > 1 ? "s" : "", mesh_io::listed(passed)));
  }
  name_columns(header, units);
}

void TextTable::name_columns(const Record* header, const Record* units) {
  columns_.resize((header != nullptr ? *header : rows_.front()).cells.size());
  for (std::size_t i = 0; header != nullptr && i < columns_.size(); ++i) {
    columns_[i] =
        column_of(header->cells[i], units != nullptr && i < units->cells.size() ? units->cells[i] : "");
  }
  header_line_ = header != nullptr ? header->line : 0;
  // A remark may follow a row, but a further number means that its cells have slipped.
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const std::vector<std::string>& cells = rows_[row].cells;
    if (cells.size() <= columns_.size() ||
        std::none_of(cells.begin() + std::ssize(columns_), cells.end(), table::is_value))
      continue;
    fail(row,
         fmt::format("this row has {} cells, but the {} has {}; give each column a heading{}", cells.size(),
                     has_header() ? "header" : "first", columns_.size(),
                     delimiter_ == ',' ? ", and beside decimal commas part the cells with semicolons" : ""));
  }
}

std::optional<std::size_t> TextTable::find(std::string_view name) const {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (lower_case(columns_[i].heading) == lower_case(name) || name == std::to_string(i + 1)) return i;
  }
  return {};
}

std::string TextTable::label(std::size_t column) const {
  const std::string& heading = columns_[column].heading;
  return heading.empty() ? std::to_string(column + 1) : mesh_io::shown(heading);
}

std::string_view TextTable::cell(std::size_t row, std::size_t column) const {
  return column < rows_[row].cells.size() ? std::string_view(rows_[row].cells[column]) : "";
}

/// That of its first number that can be read in one way only.
std::optional<Decimal> TextTable::mark_in(std::size_t column) const {
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    if (cell(row, column).find_first_of(".,") == std::string_view::npos) continue;
    const bool by_point = table::number_in(cell(row, column), Decimal::point).has_value();
    if (by_point != table::number_in(cell(row, column), Decimal::comma).has_value())
      return by_point ? Decimal::point : Decimal::comma;
  }
  return {};
}

std::optional<Decimal> TextTable::mark_for(std::size_t column) const {
  std::optional<Decimal> mark = mark_in(column);
  for (std::size_t other = 0; !mark && other < columns_.size(); ++other) mark = mark_in(other);
  return mark;
}

std::vector<long double> TextTable::numbers(std::size_t column) const {
  const std::optional<Decimal> mark = mark_for(column);
  std::vector<long double> values;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const std::string_view text = cell(row, column);
    const std::optional<long double> value = table::number_in(text, mark.value_or(Decimal::point));
    if (!value)
      fail_cell(row, column,
                !table::is_value(text)   ? "a number"
                : mark == Decimal::comma ? "a number with a decimal comma, as the others have"
                                         : "a number with a decimal point, as the others have");
    if (!mark && text.find(',') != std::string_view::npos) {
      fail(row, fmt::format("the comma in {} may set off decimals or thousands; save the table with decimal "
                            "points and without thousands marks",
                            mesh_io::shown(text)));
    }
    values.push_back(*value);
  }
  return values;
}

std::optional<std::vector<long double>> TextTable::clock_times(std::size_t column) const {
  if (!table::clock_time_in(cell(0, column))) return {};
  std::vector<long double> values;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const std::optional<long double> value = table::clock_time_in(cell(row, column));
    if (!value) fail_cell(row, column, "a time like that of the first row");
    values.push_back(*value);
  }
  return values;
}

void TextTable::fail_cell(std::size_t row, std::size_t column, std::string_view expected) const {
  const std::string_view text = cell(row, column);
  fail(row, fmt::format("column {} holds {}, where {} belongs; mend the cell, or delete the row",
                        label(column), text.empty() ? "nothing" : mesh_io::shown(text), expected));
}

void TextTable::fail(std::size_t row, std::string_view problem) const {
  throw InputError(fmt::format("{}:{}: {}", file_.string(), rows_[row].line, problem));
}

void TextTable::fail_header(std::string_view problem) const {
  throw InputError(
      fmt::format("{}:{}: {}", file_.string(), has_header() ? header_line_ : rows_[0].line, problem));
}

}  // namespace lissom
