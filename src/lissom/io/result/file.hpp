// Unbuffered files whose every failure is reported.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>

namespace lissom {

/// The system refused to store a result, as on a full disk (exit status 1). An earlier result stands.
class WriteError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An open file. Every member throws WriteError, with the path and the system's reason.
class File {
 public:
  /// Makes an empty file, or gives nothing if the name is taken.
  static std::optional<File> create(const std::filesystem::path& path);

  /// Makes a file without a name in the system's temporary folder. It vanishes when it is closed.
  static File temporary();

  /// Makes a file beside `target` that has no name until `link`, or gives nothing if the file system cannot.
  /// Errors name the target.
  static std::optional<File> unnamed(const std::filesystem::path& target);

  /// Opens a regular file that exists, or gives nothing. It does not follow a link.
  static std::optional<File> open(const std::filesystem::path& path);

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const;
  bool starts_with(std::string_view bytes) const;

  void write_at(std::uint64_t offset, std::string_view bytes);
  void read_at(std::uint64_t offset, std::span<char> bytes) const;
  void truncate(std::uint64_t size);

  /// Gives a name to an unnamed file. False if it is taken.
  bool link(const std::filesystem::path& path);

  /// Returns when the content is on the disk.
  void sync();

  /// Claims the file until it is closed or the process dies. False if another has claimed it, or has
  /// removed it since it was opened.
  bool try_lock();

 private:
  File(int descriptor, std::filesystem::path path) : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  std::filesystem::path path_;
};

/// The bytes of an array of plain values.
template <class Array>
std::string_view bytes_of(const Array& values) {
  return {reinterpret_cast<const char*>(std::data(values)), std::size(values) * sizeof(*std::data(values))};
}

}  // namespace lissom
