// The read-outs as a table (RFC 4180, UTF-8), a row a frame.
#include <fmt/ranges.h>

#include "lissom/io/result/atomic_file.hpp"
#include "lissom/io/result/format.hpp"

namespace lissom {
namespace {

/// Spreadsheets that split at semicolons pay no heed to quotes in the middle of what they take for a cell,
/// so a sign that would start a formula there gets the apostrophe that marks text.
std::string cell(std::string_view text) {
  if (text.find_first_of(",;\"") == std::string_view::npos) return std::string(text);
  std::string quoted = "\"";
  bool may_start_cell = false;
  for (const char letter : text) {
    if (may_start_cell && std::string_view("=+-@").find(letter) != std::string_view::npos) quoted += '\'';
    may_start_cell = letter == ';' || (may_start_cell && (letter == ' ' || letter == '"'));
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

class CsvFormat : public Format {
 public:
  explicit CsvFormat(std::filesystem::path output) : output_(std::move(output)) {}

  std::size_t payload_size() const override { return 0; }
  void append_payload(const Frame& /*frame*/, std::string& /*payload*/) override {}

  void write(const StoredRun& run) const override {
    std::vector<std::string> names;
    std::vector<std::size_t> columns;
    for (const Readout& readout : run.readouts) {
      if (readout.is_timing) continue;
      const char* letters = readout.width == 4 ? "wxyz" : "xyz";
      for (std::size_t axis = 0; axis < readout.width; ++axis) {
        names.push_back(cell(readout.width == 1 ? readout.name : readout.name + '/' + letters[axis]));
        columns.push_back(readout.column + axis);
      }
    }
    AtomicFile file(output_);
    file.write(fmt::format("{}\n", fmt::join(names, ",")));
    std::vector<double> values(columns.size());
    for (std::size_t frame = 0; frame < run.partial.frames(); ++frame) {
      const std::vector<double> row = run.partial.row(frame);
      std::ranges::transform(columns, values.begin(), [&](std::size_t column) { return row[column]; });
      file.write(fmt::format("{}\n", fmt::join(values, ",")));
    }
    file.commit();
  }

 private:
  std::filesystem::path output_;
};

}  // namespace

std::unique_ptr<Format> csv_format(const Scene& /*scene*/, const std::filesystem::path& output) {
  return std::make_unique<CsvFormat>(output);
}

}  // namespace lissom
