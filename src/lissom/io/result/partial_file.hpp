#pragma once

#include <string>
#include <vector>

#include "lissom/io/result/file.hpp"

namespace lissom {

/// The frames of a run that is under way, in OUTPUT.partial. Holding it is the right to replace OUTPUT.
///
/// The file has a line with its version, a line with the size of a payload, and then the records. A record is
/// a payload that only the output's format understands, a row's width in uint64, and that row of read-outs
/// in float64. Rows widen as read-outs join, and read as zero beyond their width.
class PartialFile {
 public:
  /// Takes the place of one that a killed run left. Throws InputError if a live run holds the file, or if
  /// the name belongs to something else.
  PartialFile(const std::filesystem::path& output, std::size_t payload_size);

  /// The records alone, in a temporary file that needs no `remove`.
  explicit PartialFile(std::size_t payload_size);

  const std::filesystem::path& path() const { return file_.path(); }
  std::size_t frames() const { return starts_.size() - 1; }

  void append(std::span<const double> row, std::string_view payload);

  /// Reads may come from several threads at once.
  void read_row(std::size_t frame, std::size_t first_column, std::span<double> values) const;
  std::vector<double> row(std::size_t frame) const;  ///< as wide as the widest
  void read_payload(std::size_t frame, std::size_t offset, std::span<char> bytes) const;

  /// Deletes the file, which otherwise outlives the object.
  void remove();

 private:
  File file_;
  bool has_name_ = true;
  std::size_t row_width_ = 0, payload_size_;
  std::vector<std::uint64_t> starts_;  ///< of each record, and of the next
};

}  // namespace lissom
