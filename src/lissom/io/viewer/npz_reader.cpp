#include "lissom/io/viewer/npz_reader.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "lissom/base/error.hpp"
#include "lissom/base/unicode.hpp"

namespace lissom {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view suffix = ".npy";
constexpr std::int64_t longest_header = 1 << 16;
constexpr std::uint64_t best_deflate_ratio = 1032;

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

double load_number(char kind, std::int64_t width, const char* bytes) {
  if (kind == 'f') return width == 4 ? load<float>(bytes) : load<double>(bytes);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, width);
  if (kind != 'i') return static_cast<double>(bits);
  const auto unused = 64 - 8 * width;
  return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The text from a key's value onward, in a header such as {'descr': '<f8', 'shape': (2, 3)}.
std::string_view value_of(std::string_view header, std::string_view key) {
  const auto at = header.find(key);
  return at == std::string_view::npos ? "" : skip(header.substr(at + key.size()), "'\": ");
}

/// Takes a whole number off the front of the text; negative if there is none.
std::int64_t take_count(std::string_view& text) {
  std::int64_t count = -1;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), count).ptr - text.data());
  return count;
}

std::string describe(const std::vector<std::int64_t>& shape) {
  std::string text;
  for (const auto length : shape) {
    text += (text.empty() ? "" : ", ") + (length == NpyArray::any ? "any" : std::to_string(length));
  }
  return "(" + text + ")";
}

std::string to_row_major(const std::string& bytes, const std::vector<std::int64_t>& shape,
                         std::int64_t size) {
  std::string result(bytes.size(), 0);
  for (std::size_t from = 0; from * size < bytes.size(); ++from) {
    std::size_t to = 0, rest = from;
    for (const auto length : shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    std::memcpy(&result[to * size], &bytes[from * size], size);
  }
  return result;
}

}  // namespace

NpyArray::NpyArray(zip_file* file, std::string label, std::uint64_t size)
    : file_(file, zip_fclose), label_(std::move(label)) {
  const std::string start = bytes(8);
  if (!start.starts_with("\x93NUMPY") || start[6] < 1 || start[6] > 3) refuse("is not in NumPy's format");
  const int length_width = start[6] == 1 ? 2 : 4;
  const auto length = static_cast<std::int64_t>(load_number('u', length_width, bytes(length_width).data()));
  if (length > longest_header) refuse(fmt::format("is damaged: its header claims {} bytes", length));
  parse_header(bytes(length));

  const std::uint64_t held = size - std::min<std::uint64_t>(size, 8 + length_width + length);
  std::int64_t promised = item_size_;
  bool overflow = false;
  for (const auto extent : shape_) overflow |= __builtin_mul_overflow(promised, extent, &promised);
  if (overflow || promised != held) {
    refuse(fmt::format("is damaged: its shape {} does not fit its {} bytes", describe(shape_), held));
  }
  left_ = promised / item_size_;
}

void NpyArray::parse_header(std::string_view header) {
  std::string_view type = value_of(header, "descr");
  type = type.substr(0, std::min<std::size_t>(type.find_first_of("'\""), 16));
  std::string_view digits = type.substr(std::min<std::size_t>(2, type.size()));
  const std::int64_t count = take_count(digits);
  kind_ = count > 0 && count <= largest_read && digits.empty() ? type[1] : '?';
  const bool whole = kind_ == 'i' || kind_ == 'u' || kind_ == 'b';
  if (!(kind_ == 'U' || (kind_ == 'f' && (count == 4 || count == 8)) ||
        (whole && count <= 8 && std::has_single_bit<std::uint64_t>(count)))) {
    refuse(fmt::format("has the type '{}'; expected float32, float64, integers, booleans or unicode", type));
  }
  width_ = kind_ == 'U' ? 4 : count;
  item_size_ = kind_ == 'U' ? 4 * count : count;
  swapped_ = type[0] == '>';
  column_major_ = value_of(header, "fortran_order").starts_with("True");

  std::string_view lengths = value_of(header, "shape");
  if (!lengths.starts_with('(')) refuse("is damaged: its header has no shape");
  for (lengths = skip(lengths, "( "); !lengths.starts_with(')'); lengths = skip(lengths, ", ")) {
    shape_.push_back(take_count(lengths));
    if (shape_.back() < 0) refuse("is damaged: its shape is not a list of lengths");
  }
}

void NpyArray::refuse(std::string_view reason) const {
  throw InputError(fmt::format("{} {}", label_, reason));
}

std::string NpyArray::bytes(std::int64_t count) {
  // The buffer grows with what arrives, so that a false size in the archive allocates nothing.
  constexpr std::int64_t chunk = 1 << 20;
  std::string result;
  for (std::int64_t done = 0; done < count; done += chunk) {
    const std::int64_t wanted = std::min(chunk, count - done);
    result.resize(done + wanted);
    if (zip_fread(file_.get(), &result[done], wanted) != wanted) refuse("is damaged: its data ends early");
  }
  return result;
}

std::string NpyArray::items(std::int64_t count) {
  if (count > left_) refuse("has too few values");
  if (count == 0) return {};
  const std::int64_t wanted = (column_major_ ? left_ : count) * item_size_;
  if (wanted / width_ > largest_read) {
    refuse(fmt::format("has the shape {}, past the limit of {} values", describe(shape_), largest_read));
  }
  if (column_major_ && reordered_.empty()) reordered_ = to_row_major(bytes(wanted), shape_, item_size_);
  std::string result =
      column_major_ ? reordered_.substr(reordered_.size() - wanted, count * item_size_) : bytes(wanted);
  left_ -= count;
  char beyond = 0;
  if (left_ == 0 && zip_fread(file_.get(), &beyond, 1) != 0) refuse("is damaged: its checksum is wrong");
  for (auto at = result.begin(); swapped_ && at != result.end(); at += width_) std::reverse(at, at + width_);
  return result;
}

std::vector<double> NpyArray::numbers(std::int64_t count) {
  if (kind_ == 'U') refuse("holds text; expected numbers");
  const std::string data = items(count);
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = load_number(kind_, width_, &data[i * width_]);
  return values;
}

std::vector<std::int32_t> NpyArray::indices(std::int64_t limit) {
  if (kind_ != 'i' && kind_ != 'u' && left_ > 0) refuse("does not hold integers");
  limit = std::min(limit, largest_read);
  const std::vector<double> values = numbers();
  for (const double value : values) {
    if (value < 0 || value >= static_cast<double>(limit)) {
      refuse(fmt::format("holds the index {:.0f}; expected 0 to {}", value, limit - 1));
    }
  }
  return {values.begin(), values.end()};
}

std::vector<std::string> NpyArray::strings() {
  if (kind_ != 'U') refuse("holds numbers; expected text");
  const std::string data = items(left_);
  std::vector<std::string> texts(data.size() / item_size_);
  for (std::size_t item = 0; item < texts.size(); ++item) {
    std::u32string characters;
    for (std::size_t at = item * item_size_; at < (item + 1) * item_size_; at += width_) {
      if (const auto code = load<std::uint32_t>(&data[at])) characters += code <= 0x10FFFF ? code : U'?';
    }
    texts[item] = utf8_of(characters);
  }
  return texts;
}

NpzReader::NpzReader(const std::filesystem::path& path) : path_(path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) {
    refuse(std::filesystem::exists(path, ignored) ? "not a regular file" : "no such file");
  }
  int code = 0;
  zip* archive = zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (archive == nullptr) {
    refuse(code == ZIP_ER_OPEN ? "cannot be opened"
                               : "not an .npz archive, or one that is damaged or cut short");
  }
  archive_.reset(archive, zip_discard);
}

void NpzReader::refuse(std::string_view reason) const {
  throw InputError(fmt::format("{}: {}", path_.string(), reason));
}

bool NpzReader::has(const std::string& name) const {
  return zip_name_locate(archive_.get(), (name + std::string(suffix)).c_str(), 0) >= 0;
}

std::vector<std::string> NpzReader::names_under(std::string_view prefix) const {
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* entry = zip_get_name(archive_.get(), i, 0);
    const std::string_view name = entry == nullptr ? "" : entry;
    if (name.starts_with(prefix) && name.substr(prefix.size()).ends_with(suffix)) {
      names.emplace_back(name.substr(prefix.size(), name.size() - prefix.size() - suffix.size()));
    }
  }
  return names;
}

NpyArray NpzReader::open(const std::string& name, std::initializer_list<std::int64_t> shape) const {
  zip_stat_t entry;
  if (zip_stat(archive_.get(), (name + std::string(suffix)).c_str(), 0, &entry) != 0) {
    refuse(fmt::format("has no array '{}'; expected a result of `lissom run` or of diff-vbd", name));
  }
  std::error_code ignored;
  if (entry.comp_size > std::filesystem::file_size(path_, ignored) ||
      entry.size > entry.comp_size * (entry.comp_method == ZIP_CM_STORE ? 1 : best_deflate_ratio)) {
    refuse(
        fmt::format("array '{}' is damaged: it claims {} bytes, more than the file holds", name, entry.size));
  }
  zip_file* file = zip_fopen_index(archive_.get(), entry.index, 0);
  if (file == nullptr)
    refuse(fmt::format("array '{}' cannot be read: {}", name, zip_strerror(archive_.get())));
  NpyArray array(file, fmt::format("{}: array '{}'", path_.string(), name), entry.size);
  const auto fits = [](auto wanted, auto length) { return wanted == NpyArray::any || wanted == length; };
  if (!std::ranges::equal(shape, array.shape(), fits)) {
    array.refuse(fmt::format("has the shape {}; expected {}", describe(array.shape()), describe(shape)));
  }
  return array;
}

}  // namespace lissom
