#include "lissom/io/table/records.hpp"

#include <algorithm>

#include "lissom/io/mesh/text.hpp"
#include "lissom/io/table/cell.hpp"

namespace lissom::table {
namespace {

/// What a spreadsheet writes for a formula that fails is a bad value, not a comment.
bool is_error(std::string_view text) {
  return mesh_io::starts_with_any(text, {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"});
}

class Cutter {
 public:
  Cutter(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  bool is_done() const { return text_.empty(); }

  Record record() {
    Record found{.line = line_};
    skip_spaces();
    while (!is_error(text_) && !is_percent() && (take("#") || take("%") || take("//")))
      found.is_comment = true;
    do {
      skip_spaces();
      std::string cell = text_.starts_with('"') ? quoted() : "";
      const auto* end = std::ranges::find_if(text_, [&](char letter) { return ends_cell(letter); });
      cell += lissom::trimmed({text_.begin(), end});
      found.cells.emplace_back(trimmed(mesh_io::as_utf8(cell)));
      text_ = {end, text_.end()};
    } while (take_delimiter());
    if (take("\r\n") || take("\n") || take("\r")) ++line_;
    while (!found.cells.empty() && found.cells.back().empty()) found.cells.pop_back();
    // A spreadsheet puts a comment in quotes, with its mark.
    if (!found.cells.empty() && found.cells[0].starts_with('#') && !found.is_comment &&
        !is_error(found.cells[0])) {
      found.is_comment = true;
      found.cells[0] = std::string(trimmed(std::string_view(found.cells[0]).substr(1)));
    }
    return found;
  }

 private:
  static bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
  bool is_delimiter(char letter) const {
    return letter == delimiter_ || (delimiter_ == ' ' && letter == '\t');
  }
  bool ends_cell(char letter) const { return is_delimiter(letter) || is_line_end(letter); }

  /// A unit in a cell of its own, and no mark of a comment.
  bool is_percent() const {
    return text_.size() > 1 && text_[0] == '%' && text_[1] == delimiter_ && delimiter_ != ' ';
  }

  bool take(std::string_view start) { return table::take(text_, start); }
  bool take_delimiter() { return !text_.empty() && is_delimiter(text_[0]) && take(text_.substr(0, 1)); }

  void skip_spaces() {
    while (take(" ") || (delimiter_ != '\t' && take("\t"))) continue;
  }

  /// Takes nothing if the quote is a stray one, which does not close at the end of a cell.
  std::string quoted() {
    std::string cell;
    for (std::size_t at = 1; at < text_.size(); ++at) {
      if (text_[at] != '"' || text_.substr(at++, 2) == "\"\"") {
        cell += is_space(text_[at]) ? ' ' : text_[at];
        continue;
      }
      if (at < text_.size() && !ends_cell(text_[at]) && text_[at] != ' ') break;
      line_ += int(std::ranges::count(text_.substr(0, at), '\n'));
      text_.remove_prefix(at);
      return cell;
    }
    return {};
  }

  std::string_view text_;
  char delimiter_;
  int line_ = 1;
};

bool names_delimiter(std::string_view text) { return text.size() > 4 && text.starts_with("sep="); }

}  // namespace

char delimiter_of(std::string_view text) {
  if (names_delimiter(text)) return text[4];
  constexpr std::size_t sample = 500;
  char best = ',';
  std::size_t most = 0;
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    std::size_t letters = 0;
    for (const Record& record : records_of(text, delimiter, sample)) {
      if (record.is_comment || record.cells.size() < 2) continue;
      for (const std::string& cell : record.cells)
        letters += is_value(cell) ? cell.size() - std::size_t(cell.ends_with(',')) : 0;
    }
    if (letters <= most) continue;
    most = letters;
    best = delimiter;
  }
  return best;
}

std::vector<Record> records_of(std::string_view text, char delimiter, std::size_t most) {
  std::vector<Record> records;
  Cutter cutter(text.substr(0, text.find_last_not_of('\x1A') + 1), delimiter);  // DOS's end of file
  if (names_delimiter(text)) cutter.record();
  while (!cutter.is_done() && records.size() < most) {
    Record record = cutter.record();
    if (!record.cells.empty()) records.push_back(std::move(record));
  }
  return records;
}

}  // namespace lissom::table
