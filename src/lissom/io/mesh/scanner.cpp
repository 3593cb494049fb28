#include "lissom/io/mesh/scanner.hpp"

#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>

#include "lissom/base/unicode.hpp"
#include "lissom/io/mesh/limits.hpp"

namespace lissom::mesh_io {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

std::string load(const std::filesystem::path& path) {
  const auto fail = [&](const std::string& reason) { return InputError(path.string() + ": " + reason); };
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (status.type() == std::filesystem::file_type::not_found) throw fail("no such file; check the path");
  if (!error && !is_regular_file(status)) throw fail("not a regular file; give the file itself");
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw fail("cannot be read: " + error.message());
  if (size > max_file_bytes)
    throw fail(fmt::format("{} bytes are over the limit of {}", size, max_file_bytes));
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::streamsize(size))) {
    throw fail("cannot be read: " + std::generic_category().message(errno));
  }
  return bytes;
}

}  // namespace

NumberType number_type(std::string_view name) {
  constexpr std::pair<std::string_view, NumberType> types[]{
      {" int8 char signed_char vtktypeint8 ", {NumberType::signed_integer, 1}},
      {" uint8 uchar unsigned_char vtktypeuint8 ", {NumberType::unsigned_integer, 1}},
      {" int16 short vtktypeint16 ", {NumberType::signed_integer, 2}},
      {" uint16 ushort unsigned_short vtktypeuint16 ", {NumberType::unsigned_integer, 2}},
      {" int32 int vtktypeint32 vtkidtype ", int32},
      {" uint32 uint unsigned_int vtktypeuint32 ", uint32},
      {" int64 long vtktypeint64 ", int64},
      {" uint64 unsigned_long vtktypeuint64 ", uint64},
      {" float32 float vtktypefloat32 ", float32},
      {" float64 double vtktypefloat64 ", float64}};
  const std::string padded = ' ' + lower_case(name) + ' ';
  for (const auto& [names, type] : types) {
    if (names.find(padded) != std::string_view::npos) return type;
  }
  reject("{} is not a type of number", shown(name));
}

Scanner Scanner::open(const std::filesystem::path& path) {
  std::string bytes = load(path);
  // Zero bytes are a wide encoding's, or data. Other text is decoded a name at a time, as files mix
  // encodings.
  if (std::string_view(bytes).substr(0, 1024).find('\0') != std::string::npos)
    bytes = decoded(std::move(bytes));
  Scanner scanner(path, std::move(bytes));
  if (scanner.rest().starts_with("\xEF\xBB\xBF")) scanner.bytes(3);
  return scanner;
}

Scanner::Scanner(std::filesystem::path path, std::string bytes)
    : file_(std::make_shared<File>(File{std::move(path), std::move(bytes)})),
      at_(file_->bytes.data()),
      end_(at_ + file_->bytes.size()),
      last_read_(at_) {}

Scanner Scanner::over(std::string_view part) const {
  Scanner scanner = *this;
  scanner.at_ = scanner.last_read_ = part.data();
  scanner.end_ = part.data() + part.size();
  return scanner;
}

void Scanner::use_binary(std::endian order) {
  binary_ = true;
  big_endian_ = order == std::endian::big;
}

bool Scanner::more() {
  for (;;) {
    const char* at = at_;
    while (at != end_ && is_space(*at)) ++at;
    at_ = at;
    if (at == end_) return false;
    if (*at != '#' || !comments_) return true;
    at_ = std::find_if(at, end_, is_line_end);
  }
}

bool Scanner::more_on_line() {
  while (at_ != end_ && is_space(*at_) && !is_line_end(*at_)) ++at_;
  return at_ != end_ && !is_line_end(*at_) && !(comments_ && *at_ == '#');
}

std::string_view Scanner::word() {
  if (!more()) reject("the file ends early; it may have been cut short");
  last_read_ = at_;
  at_ = std::find_if(at_, end_, [&](char c) { return is_space(c) || (comments_ && c == '#'); });
  return {last_read_, std::size_t(at_ - last_read_)};
}

bool Scanner::accept(std::string_view keyword) {
  const char* start = at_;
  if (more() && lower_case(word()) == keyword) return true;
  at_ = start;
  return false;
}

void Scanner::expect(std::string_view keyword) {
  const std::string_view found = word();
  if (lower_case(found) != lower_case(keyword)) reject("expected {}, found {}", keyword, shown(found));
}

std::string_view Scanner::line() {
  last_read_ = at_;
  at_ = std::find_if(at_, end_, is_line_end);
  const std::string_view text(last_read_, at_ - last_read_);
  if (at_ != end_) at_ += rest().starts_with("\r\n") ? 2 : 1;
  return text;
}

std::string_view Scanner::bytes(std::int64_t count) {
  last_read_ = at_;
  if (count < 0 || count > end_ - at_) reject("the file ends early; it may have been cut short");
  at_ += count;
  return {last_read_, std::size_t(count)};
}

bool Scanner::skip_past(std::string_view text) {
  const std::size_t found = rest().find(text);
  if (found == std::string_view::npos) return false;
  last_read_ = at_ + found;
  at_ = last_read_ + text.size();
  return true;
}

std::int64_t Scanner::integer() {
  more();
  // Plain digits are most of a large file. Any other spelling takes the general way.
  const char *at = at_, *const stop = at + std::min<std::ptrdiff_t>(18, end_ - at);
  std::int64_t value = 0;
  for (; at != stop && *at >= '0' && *at <= '9'; ++at) value = 10 * value + (*at - '0');
  if (at == end_ || !is_space(*at)) return to_integer(word());
  last_read_ = at_;
  at_ = at;
  return value;
}

double Scanner::real() {
  more();
  double value = 0;
  const auto [at, error] = std::from_chars(at_, end_, value);
  if (error != std::errc{} || at == end_ || !is_space(*at)) return to_real(word());
  last_read_ = at_;
  at_ = at;
  return value;
}

void Scanner::skip(std::int64_t count, NumberType type) {
  if (count < 0 || count > end_ - at_)
    reject("{} numbers are promised, but the file does not hold them", count);
  if (binary_) {
    bytes(count * type.bytes);
  } else {
    for (std::int64_t i = 0; i < count; ++i) word();
  }
}

std::int64_t Scanner::promised(std::int64_t count, std::int64_t numbers, std::string_view items) const {
  if (count < 0) reject("the count of {} is negative: {}", items, count);
  // A number takes at least a byte, and in text another to part it from the next.
  if (count > (end_ - at_ + 1) / (binary_ ? 1 : 2) / numbers) {
    reject("the header promises {} {}, but only {} bytes follow; the file is cut short or damaged", count,
           items, end_ - at_);
  }
  if (count > max_items) reject("{} {} are over the limit of {}", count, items, max_items);
  return count;
}

std::string Scanner::place() const {
  const char* start = file_->bytes.data();
  if (binary_) return fmt::format("{}: byte {}", path().string(), last_read_ - start);
  const auto line_ends = std::max(std::count(start, last_read_, '\n'), std::count(start, last_read_, '\r'));
  return fmt::format("{}:{}", path().string(), line_ends + 1);
}

std::uint64_t Scanner::binary_bits(int size) {
  const std::string_view stored = bytes(size);
  std::uint64_t bits = 0;
  for (int i = 0; i < size; ++i)
    bits = bits << 8 | static_cast<unsigned char>(stored[big_endian_ ? i : size - 1 - i]);
  return bits;
}

std::int64_t Scanner::binary_integer(NumberType type) {
  if (type.kind == NumberType::floating) return to_integer(fmt::format("{}", binary_real(type)));
  const int unused = type.kind == NumberType::signed_integer ? 64 - 8 * type.bytes : 0;
  const std::int64_t value = std::int64_t(binary_bits(type.bytes) << unused) >> unused;
  if (value < -max_integer || value > max_integer) reject("{} is too large for a count or an index", value);
  return value;
}

double Scanner::binary_real(NumberType type) {
  if (type.kind != NumberType::floating) return double(binary_integer(type));
  const std::uint64_t bits = binary_bits(type.bytes);
  return type.bytes == 4 ? std::bit_cast<float>(std::uint32_t(bits)) : std::bit_cast<double>(bits);
}

}  // namespace lissom::mesh_io
