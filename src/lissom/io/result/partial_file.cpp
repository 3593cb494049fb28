#include "lissom/io/result/partial_file.hpp"

#include <fmt/core.h>

#include "lissom/base/error.hpp"

namespace lissom {
namespace {

constexpr std::string_view signature = "lissom partial result ";
constexpr int format_version = 1;

File claim(const std::filesystem::path& output) {
  const std::filesystem::path path = output.string() + ".partial";
  const auto refusal = [&](std::string_view reason) {
    return InputError(fmt::format("cannot write '{}': {}", output.string(), reason));
  };
  std::optional<File> file = [&] {
    try {
      std::optional<File> created = File::create(path);
      return created ? std::move(created) : File::open(path);
    } catch (const WriteError& error) {
      throw InputError(error.what());
    }
  }();
  if (file && !file->try_lock()) {
    throw refusal(
        fmt::format("another run is writing it and holds '{}'; wait, or choose another name", path.string()));
  }
  if (!file || (file->size() > 0 && !file->starts_with(signature))) {
    throw refusal(fmt::format("the frames go to '{}' first, and something else has that name; move it away",
                              path.string()));
  }
  return std::move(*file);
}

}  // namespace

PartialFile::PartialFile(const std::filesystem::path& output, std::size_t row_width, std::size_t payload_size)
    : file_(claim(output)), row_width_(row_width), payload_size_(payload_size) {
  const std::string header =
      fmt::format("{}{}\nrow {} payload {}\n", signature, format_version, row_width, payload_size);
  header_size_ = header.size();
  file_.truncate(0);
  file_.write_at(0, header);
}

std::uint64_t PartialFile::record_start(std::size_t frame) const {
  return header_size_ + frame * (row_width_ * sizeof(double) + payload_size_);
}

void PartialFile::append(std::span<const double> row, std::string_view payload) {
  file_.write_at(record_start(frames_), bytes_of(row));
  file_.write_at(record_start(frames_) + row.size_bytes(), payload);
  ++frames_;
}

void PartialFile::read_row(std::size_t frame, std::size_t first_column, std::span<double> values) const {
  file_.read_at(record_start(frame) + first_column * sizeof(double),
                {reinterpret_cast<char*>(values.data()), values.size_bytes()});
}

std::vector<double> PartialFile::row(std::size_t frame) const {
  std::vector<double> values(row_width_);
  read_row(frame, 0, values);
  return values;
}

void PartialFile::read_payload(std::size_t frame, std::size_t offset, std::span<char> bytes) const {
  file_.read_at(record_start(frame) + row_width_ * sizeof(double) + offset, bytes);
}

void PartialFile::remove() {
  std::error_code ignored;
  std::filesystem::remove(path(), ignored);
}

}  // namespace lissom
