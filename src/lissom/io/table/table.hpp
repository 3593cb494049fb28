// Tables of measurements, as robots, testing machines and spreadsheets save them.
#pragma once

#include <filesystem>
#include <optional>

#include "lissom/base/error.hpp"
#include "lissom/io/table/cell.hpp"
#include "lissom/io/table/records.hpp"

namespace lissom {

/// The encoding, the delimiter, the decimal mark and the header are found from the text. A cell is read only
/// when its column is asked for, so the others may hold anything. Every fault is an InputError that names the
/// file, and the line where there is one.
class TextTable {
 public:
  struct Column {
    std::string heading;             ///< as it is written; empty without a header
    std::vector<std::string> words;  ///< of the heading, in lower case and without the unit
    std::string unit;   ///< from the heading or a row below it, as `table::unit_in` gives it, or empty
    std::string below;  ///< its cell in the row of units, as it is written
  };

  /// Notes the rows that it passes over, but for comments.
  TextTable(const std::filesystem::path& file, Notes& notes);

  const std::filesystem::path& file() const { return file_; }
  bool has_header() const { return header_line_ > 0; }
  const std::vector<Column>& columns() const { return columns_; }
  std::size_t row_count() const { return rows_.size(); }

  /// The column that a user names, by its heading in any case or by its number from 1.
  std::optional<std::size_t> find(std::string_view name) const;
  /// For a message: its heading in quotes, or its number.
  std::string label(std::size_t column) const;
  std::string_view cell(std::size_t row, std::size_t column) const;

  std::vector<long double> numbers(std::size_t column) const;
  /// In seconds, if the column holds clock times.
  std::optional<std::vector<long double>> clock_times(std::size_t column) const;

  [[noreturn]] void fail(std::size_t row, std::string_view problem) const;
  /// At the header's line, or else the first row's.
  [[noreturn]] void fail_header(std::string_view problem) const;

 private:
  void take_rows(std::vector<table::Record> records, Notes& notes);
  void name_columns(const table::Record* header, const table::Record* units);
  std::optional<table::Decimal> mark_in(std::size_t column) const;
  std::optional<table::Decimal> mark_for(std::size_t column) const;
  [[noreturn]] void fail_cell(std::size_t row, std::size_t column, std::string_view expected) const;

  std::filesystem::path file_;
  char delimiter_ = ',';
  int header_line_ = 0;
  std::vector<Column> columns_;
  std::vector<table::Record> rows_;
};

}  // namespace lissom
