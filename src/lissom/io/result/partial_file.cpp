#include "lissom/io/result/partial_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "lissom/base/checksum.hpp"
#include "lissom/io/result/atomic_file.hpp"

namespace lissom {
namespace {

constexpr std::string_view signature = "lissom partial result ";
constexpr std::uint64_t format_version = 2;
constexpr std::uint64_t room_mark = std::uint64_t{1} << 63;  // in the word that starts a record
constexpr std::size_t piece_bytes = 1 << 16;
// What a power cut may cost. A killed process loses nothing that it has written.
constexpr std::chrono::seconds sync_interval(60);

File claim(const std::filesystem::path& output) {
  const std::filesystem::path path = output.string() + ".partial";
  std::optional<File> file = [&] {
    try {
      std::optional<File> created = File::create(path);
      return created ? std::move(created) : File::open(path);
    } catch (const WriteError& error) {
      throw InputError(error.what());
    }
  }();
  if (file && !file->try_lock()) {
    refuse_output(
        output,
        fmt::format("another run is writing it and holds '{}'; wait, or choose another name", path.string()));
  }
  if (!file || (file->size() > 0 && !file->starts_with(signature))) {
    refuse_output(output,
                  fmt::format("the frames go to '{}' first, and something else has that name; move it away",
                              path.string()));
  }
  return std::move(*file);
}

/// Takes "LABEL NUMBER\n" off the front of the text.
std::optional<std::uint64_t> take_line(std::string_view label, std::string_view& text) {
  const std::size_t end = text.find('\n');
  if (!text.starts_with(label) || end == std::string_view::npos) return {};
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data() + label.size(), text.data() + end, number);
  if (error != std::errc() || stop != text.data() + end) return {};
  text.remove_prefix(end + 1);
  return number;
}

template <class Value>
std::string_view bytes_in(const Value& value) {
  return bytes_of(std::span(&value, 1));
}

template <class Value>
Value value_at(const File& file, std::uint64_t offset) {
  Value value{};
  file.read_at(offset, {reinterpret_cast<char*>(&value), sizeof value});
  return value;
}

}  // namespace

/// It starts a room, and the checkpoint follows it.
struct PartialFile::Label {
  std::uint64_t serial, frames, frames_checksum, size;
  std::uint64_t checksum;  // of the checkpoint, and then the members above

  std::uint64_t checksum_after(std::uint64_t of_checkpoint) const {
    return lissom::checksum(bytes_of(std::array{serial, frames, frames_checksum, size}), of_checkpoint);
  }
};

PartialFile::PartialFile(const std::filesystem::path& output, std::size_t payload_size, Start start)
    : file_(claim(output)), payload_size_(payload_size) {
  if (start == Start::resume && read_header() && find_checkpoint()) return;
  const std::string header = fmt::format("{}{}\npayload {}\n", signature, format_version, payload_size);
  payload_size_ = payload_size;
  frames_.clear();
  rooms_.clear();
  end_ = header.size();
  file_.truncate(0);
  try {
    file_.write_at(0, header);
  } catch (const WriteError&) {
    remove();  // the next run would take half a signature for a stranger's file
    throw;
  }
}

PartialFile::PartialFile(std::size_t payload_size)
    : file_(File::temporary()), has_name_(false), payload_size_(payload_size) {}

std::string PartialFile::peek_checkpoint(const std::filesystem::path& output) {
  std::optional<File> file = File::open(output.string() + ".partial");
  if (!file) return {};
  PartialFile partial(std::move(*file));
  return partial.read_header() && partial.find_checkpoint() ? partial.read_checkpoint() : "";
}

bool PartialFile::read_header() {
  std::string start(std::min<std::uint64_t>(file_.size(), 128), '\0');
  file_.read_at(0, start);
  std::string_view text = start;
  const std::uint64_t version = take_line(signature, text).value_or(0);
  if (version > format_version) {
    throw InputError(fmt::format(
        "cannot resume from '{}': it is of version {}, but this release reads version {}; use a later Lissom",
        path().string(), version, format_version));
  }
  const std::optional<std::uint64_t> payload_size = take_line("payload ", text);
  if (version != format_version || !payload_size) return false;
  payload_size_ = *payload_size;
  end_ = start.size() - text.size();
  return true;
}

// Lists the records up to the first that is cut short. Returns the checksums of the first 0, 1... frames.
std::vector<std::uint64_t> PartialFile::scan_records() {
  std::vector<std::uint64_t> checksums{0};
  const std::uint64_t size = file_.size();
  for (std::uint64_t at = end_; size - at >= sizeof(std::uint64_t);) {
    const auto word = value_at<std::uint64_t>(file_, at);
    at += sizeof word;
    if (word >= room_mark) {
      const Room room{at, word - room_mark};
      if (room.capacity < sizeof(Label) || room.capacity > size - at) break;
      rooms_.push_back(room);
      at += room.capacity;
      continue;
    }
    if (word == 0 || word > (size - at) / sizeof(double)) break;
    const FramePlace frame{at, word};
    if (payload_size_ > size - frame.payload()) break;
    frames_.push_back(frame);
    at = frame.payload() + payload_size_;
    checksums.push_back(checksum_at(frame.row, at - frame.row, checksums.back()));
  }
  return checksums;
}

bool PartialFile::find_checkpoint() {
  const std::vector<std::uint64_t> checksums = scan_records();
  Label best{};
  for (std::size_t i = 0; i < rooms_.size(); ++i) {
    const Room& room = rooms_[i];
    const Label label = label_in(room);
    was_damaged_ = was_damaged_ || label.serial > 0;
    if (label.serial > best.serial && label.size <= room.capacity - sizeof label &&
        label.frames < checksums.size() && label.frames_checksum == checksums[label.frames] &&
        label.checksum == label.checksum_after(checksum_at(room.start + sizeof label, label.size, 0))) {
      best = label;
      last_ = i;
    }
    serial_ = std::max(serial_, label.serial % room_mark);
  }
  if (!last_) return false;
  was_damaged_ = false;
  frames_.resize(best.frames);
  frames_checksum_ = best.frames_checksum;
  for (const FramePlace& frame : frames_) row_width_ = std::max<std::size_t>(row_width_, frame.width);
  end_ = std::max(rooms_[*last_].start + rooms_[*last_].capacity,
                  frames_.empty() ? 0 : frames_.back().payload() + payload_size_);
  std::erase_if(rooms_, [&](const Room& room) { return room.start >= end_; });
  return true;
}

PartialFile::Label PartialFile::label_in(const Room& room) const {
  return value_at<Label>(file_, room.start);
}

std::uint64_t PartialFile::checksum_at(std::uint64_t start, std::uint64_t size, std::uint64_t before) const {
  std::string piece;
  for (std::uint64_t done = 0; done < size; done += piece.size()) {
    piece.resize(std::min<std::uint64_t>(piece_bytes, size - done));
    file_.read_at(start + done, piece);
    before = checksum(piece, before);
  }
  return before;
}

void PartialFile::append(std::span<const double> row, std::string_view payload) {
  const FramePlace frame{end_ + sizeof(std::uint64_t), row.size()};
  file_.write_at(end_, std::string(bytes_in(frame.width)).append(bytes_of(row)));
  file_.write_at(frame.payload(), payload);
  if (has_name_) frames_checksum_ = checksum(payload, checksum(bytes_of(row), frames_checksum_));
  frames_.push_back(frame);
  end_ = frame.payload() + payload_size_;
  row_width_ = std::max(row_width_, row.size());
}

void PartialFile::keep_frames(std::size_t count) {
  if (count >= frames_.size()) return;
  end_ = frames_[count].row - sizeof(std::uint64_t);
  frames_.resize(count);
  row_width_ = frames_.empty() ? 0 : frames_.back().width;
}

void PartialFile::read_row(std::size_t frame, std::size_t first_column, std::span<double> values) const {
  std::ranges::fill(values, 0.0);
  const std::uint64_t begin = frames_[frame].row + first_column * sizeof(double);
  const std::uint64_t end = std::min<std::uint64_t>(begin + values.size_bytes(), frames_[frame].payload());
  if (begin < end) file_.read_at(begin, {reinterpret_cast<char*>(values.data()), end - begin});
}

std::vector<double> PartialFile::row(std::size_t frame) const {
  std::vector<double> values(row_width_);
  read_row(frame, 0, values);
  return values;
}

void PartialFile::read_payload(std::size_t frame, std::size_t offset, std::span<char> bytes) const {
  file_.read_at(frames_[frame].payload() + offset, bytes);
}

std::size_t PartialFile::free_room(std::uint64_t size) {
  for (std::size_t i = 0; i < rooms_.size(); ++i) {
    if (i != last_ && i != synced_ && rooms_[i].capacity >= size) return i;
  }
  // Checkpoints grow with the contacts. What is never written takes no space on most file systems.
  const Room room{end_ + sizeof(std::uint64_t), size + size / 2};
  file_.write_at(end_, bytes_in(room_mark + room.capacity));
  file_.truncate(room.start + room.capacity);
  end_ = room.start + room.capacity;
  rooms_.push_back(room);
  return rooms_.size() - 1;
}

void PartialFile::write_checkpoint(const std::function<void(Archive&)>& serialise) {
  Label label{++serial_, frames(), frames_checksum_, 0, 0};
  Archive measuring = Archive::writing([&](std::string_view bytes) { label.size += bytes.size(); });
  serialise(measuring);
  const std::size_t room = free_room(sizeof label + label.size);

  std::uint64_t at = rooms_[room].start + sizeof label;
  std::string gathered;
  const auto write = [&](std::string_view bytes) {
    label.checksum = checksum(bytes, label.checksum);
    file_.write_at(at, bytes);
    at += bytes.size();
  };
  Archive writing = Archive::writing([&](std::string_view bytes) {
    if (gathered.size() + bytes.size() <= piece_bytes) return void(gathered += bytes);
    write(gathered);
    gathered.clear();
    write(bytes);
  });
  serialise(writing);
  write(gathered);
  label.checksum = label.checksum_after(label.checksum);
  file_.write_at(rooms_[room].start, bytes_in(label));
  last_ = room;

  if (std::chrono::steady_clock::now() < synced_at_ + sync_interval) return;
  file_.sync();
  synced_ = room;
  synced_at_ = std::chrono::steady_clock::now();
}

std::string PartialFile::read_checkpoint() const {
  if (!last_) return {};
  std::string bytes(label_in(rooms_[*last_]).size, '\0');
  file_.read_at(rooms_[*last_].start + sizeof(Label), bytes);
  return bytes;
}

void PartialFile::roll_back() {
  file_.truncate(end_);
  file_.sync();
  synced_ = last_;
}

void PartialFile::remove() {
  std::error_code ignored;
  if (has_name_) std::filesystem::remove(path(), ignored);
}

}  // namespace lissom
