#include "lissom/io/result/partial_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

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

PartialFile::PartialFile(const std::filesystem::path& output, std::size_t payload_size)
    : file_(claim(output)), payload_size_(payload_size) {
  const std::string header = fmt::format("{}{}\npayload {}\n", signature, format_version, payload_size);
  file_.truncate(0);
  file_.write_at(0, header);
  starts_.push_back(header.size());
}

PartialFile::PartialFile(std::size_t payload_size)
    : file_(File::temporary()), has_name_(false), payload_size_(payload_size), starts_{0} {}

void PartialFile::append(std::span<const double> row, std::string_view payload) {
  std::string numbers(bytes_of(std::array<std::uint64_t, 1>{row.size()}));
  numbers += bytes_of(row);
  file_.write_at(starts_.back(), payload);
  file_.write_at(starts_.back() + payload_size_, numbers);
  starts_.push_back(starts_.back() + payload_size_ + numbers.size());
  row_width_ = std::max(row_width_, row.size());
}

void PartialFile::read_row(std::size_t frame, std::size_t first_column, std::span<double> values) const {
  std::ranges::fill(values, 0.0);
  const std::uint64_t begin =
      starts_[frame] + payload_size_ + sizeof(std::uint64_t) + first_column * sizeof(double);
  const std::uint64_t end = std::min<std::uint64_t>(begin + values.size_bytes(), starts_[frame + 1]);
  if (begin < end) file_.read_at(begin, {reinterpret_cast<char*>(values.data()), end - begin});
}

std::vector<double> PartialFile::row(std::size_t frame) const {
  std::vector<double> values(row_width_);
  read_row(frame, 0, values);
  return values;
}

void PartialFile::read_payload(std::size_t frame, std::size_t offset, std::span<char> bytes) const {
  file_.read_at(starts_[frame] + offset, bytes);
}

void PartialFile::remove() {
  std::error_code ignored;
  if (has_name_) std::filesystem::remove(path(), ignored);
}

}  // namespace lissom
