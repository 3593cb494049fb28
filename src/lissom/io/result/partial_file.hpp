#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "lissom/base/archive.hpp"
#include "lissom/io/result/file.hpp"

namespace lissom {

/// What a run makes of the partial file that an earlier one has left.
enum class Start : std::uint8_t { afresh, resume };

/// The frames and the checkpoints of a run that is under way, in OUTPUT.partial. Holding it is the right to
/// replace OUTPUT. docs/results.md has its layout.
///
/// A frame is a row of read-outs and a payload that only the output's format understands. Rows widen as
/// read-outs join, and read as zero beyond their width. A checkpoint lies in a room among the frames, and
/// counts only if its own checksum and that of the frames before it are right. Rooms are used in turn, so
/// the last checkpoint stands while the next is written.
class PartialFile {
 public:
  /// Takes the place of one that a killed run left. To resume, it finds that one's last checkpoint and the
  /// frames up to there, and changes nothing until `roll_back`; without a checkpoint it starts afresh.
  /// Throws InputError if a live run holds the file, or if the name belongs to something else.
  PartialFile(const std::filesystem::path& output, std::size_t payload_size, Start start = Start::afresh);

  /// The records alone, in a temporary file that needs no `remove`.
  explicit PartialFile(std::size_t payload_size);

  /// The last checkpoint of the one beside an output, or nothing. It changes no file.
  static std::string peek_checkpoint(const std::filesystem::path& output);

  const std::filesystem::path& path() const { return file_.path(); }
  std::size_t frames() const { return frames_.size(); }
  std::size_t payload_size() const { return payload_size_; }
  std::size_t row_width() const { return row_width_; }

  void append(std::span<const double> row, std::string_view payload);
  /// Forgets all but the first so many frames, of a file that has no checkpoints.
  void keep_frames(std::size_t count);

  /// Reads may come from several threads at once.
  void read_row(std::size_t frame, std::size_t first_column, std::span<double> values) const;
  std::vector<double> row(std::size_t frame) const;  ///< as wide as the widest
  void read_payload(std::size_t frame, std::size_t offset, std::span<char> bytes) const;

  /// `serialise` is called twice, and must write the same both times.
  void write_checkpoint(const std::function<void(Archive&)>& serialise);
  bool has_checkpoint() const { return last_.has_value(); }
  /// Whether there were checkpoints to resume from, and none was whole.
  bool was_damaged() const { return was_damaged_; }
  /// The last, or nothing.
  std::string read_checkpoint() const;

  /// Drops what the killed run wrote after its last checkpoint.
  void roll_back();

  /// Deletes the file, which otherwise outlives the object.
  void remove();

 private:
  struct FramePlace {
    std::uint64_t row, width;
    std::uint64_t payload() const { return row + width * sizeof(double); }
  };
  struct Room {
    std::uint64_t start, capacity;
  };
  struct Label;

  explicit PartialFile(File file) : file_(std::move(file)), payload_size_(0) {}

  bool read_header();
  bool find_checkpoint();
  std::vector<std::uint64_t> scan_records();
  Label label_in(const Room& room) const;
  std::uint64_t checksum_at(std::uint64_t start, std::uint64_t size, std::uint64_t before) const;
  std::size_t free_room(std::uint64_t size);

  File file_;
  bool has_name_ = true, was_damaged_ = false;
  std::size_t row_width_ = 0, payload_size_;
  std::vector<FramePlace> frames_;
  std::vector<Room> rooms_;
  std::optional<std::size_t> last_, synced_;  // the rooms of two checkpoints, which are not to be overwritten
  std::uint64_t end_ = 0, frames_checksum_ = 0, serial_ = 0;
  std::chrono::steady_clock::time_point synced_at_ = std::chrono::steady_clock::now();
};

}  // namespace lissom
