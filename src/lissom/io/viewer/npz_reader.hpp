// Reads NumPy's .npz archives. Every fault is an InputError that names the file and the array.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct zip;
struct zip_file;

namespace lissom {

/// One array, read from front to back. Its shape has been checked against the bytes that the archive holds,
/// and its checksum is verified on reading the last value. It must not outlive its NpzReader.
class NpyArray {
 public:
  static constexpr std::int64_t any = -1;                ///< in a wanted shape: any length
  static constexpr std::int64_t largest_read = 1 << 27;  ///< values or characters in one call

  const std::vector<std::int64_t>& shape() const { return shape_; }

  /// The next `count` values in row-major order, whether stored as floats, integers or booleans.
  std::vector<double> numbers(std::int64_t count);
  std::vector<double> numbers() { return numbers(left_); }
  /// All values, which must be integers from 0 to `limit` - 1.
  std::vector<std::int32_t> indices(std::int64_t limit);
  /// All values of a unicode array, as UTF-8.
  std::vector<std::string> strings();

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  friend class NpzReader;
  NpyArray(zip_file* file, std::string label, std::uint64_t size);
  void parse_header(std::string_view header);
  std::string bytes(std::int64_t count);
  std::string items(std::int64_t count);

  std::shared_ptr<zip_file> file_;
  std::string label_;
  std::vector<std::int64_t> shape_;
  char kind_ = 0;           // NumPy's letter: f, i, u, b or U
  std::int64_t width_ = 0;  // bytes of a number or of a character
  std::int64_t item_size_ = 0;
  std::int64_t left_ = 0;
  bool swapped_ = false;
  bool column_major_ = false;
  std::string reordered_;  // all of a column-major array, which cannot be streamed by rows
};

/// An archive whose entries are stored or deflated.
class NpzReader {
 public:
  explicit NpzReader(const std::filesystem::path& path);

  bool has(const std::string& name) const;
  /// What follows the prefix in each array name that starts with it, in the archive's order.
  std::vector<std::string> names_under(std::string_view prefix) const;
  /// Refuses an array that is missing or of another shape.
  NpyArray open(const std::string& name, std::initializer_list<std::int64_t> shape) const;

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  std::filesystem::path path_;
  std::shared_ptr<zip> archive_;
};

}  // namespace lissom
