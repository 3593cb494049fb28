// Tables of measurements, as robots, testing machines and spreadsheets save them.
#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <functional>
#include <map>
#include <span>

#include "lissom/base/error.hpp"
#include "lissom/io/table/heading.hpp"
#include "lissom/io/table/records.hpp"

namespace lissom {

/// The delimiter, the decimal mark and the header are found from the text. A cell is read only when its
/// column is asked for, so the others may hold anything. Every fault is an InputError with the file and line.
class TextTable {
 public:
  struct Column : table::Heading {
    std::size_t index = 0;
    std::string label;  ///< for a message: its heading in quotes, or its number if that is not its own
    bool is_clock = false;
  };

  explicit TextTable(const std::filesystem::path& file);

  const std::string& file() const { return file_; }
  bool has_header() const { return !header_.cells.empty(); }
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<table::Record>& rows() const { return rows_; }
  /// The column that a user names: by its heading, in any case and with or without the unit, or from 1.
  const Column& find(std::string_view name) const;
  using RowFilter = std::function<bool(const table::Record&)>;
  /// Its numbers, or the seconds of its clock times. A row that the filter leaves out gives NaN.
  std::vector<long double> values(const Column& column, const RowFilter& is_wanted = {}) const;

  const Notes& notes() const { return notes_; }
  void note(const std::string& remark) { notes_.push_back(file_ + ": " + remark); }
  /// Says as what the columns of these indices were read, and that the others were not needed.
  void note_reading(const std::map<std::size_t, std::string>& readings);

  template <class... Items>
  [[noreturn]] void fail(const table::Record& row, fmt::format_string<Items...> text,
                         Items&&... items) const {
    throw InputError(fmt::format("{}:{}: ", file_, row.line) +
                     fmt::format(text, std::forward<Items>(items)...));
  }
  /// At the header's line, or else the first row's.
  template <class... Items>
  [[noreturn]] void fail(fmt::format_string<Items...> text, Items&&... items) const {
    fail(has_header() ? header_ : rows_[0], text, std::forward<Items>(items)...);
  }

 private:
  void take_rows(std::vector<table::Record> records);
  void name_columns(std::span<const table::Record> titles, const table::Record& units);

  std::string file_;
  table::Record header_;
  std::vector<Column> columns_;
  std::vector<table::Record> rows_;
  Notes notes_;
};

}  // namespace lissom
