#include "lissom/io/mesh/vtu_data.hpp"

#include <array>

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>

#include "lissom/io/mesh/limits.hpp"

namespace lissom::mesh_io {
namespace {

constexpr auto base64_digits = [] {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<int, 256> digits{};
  digits.fill(-1);
  for (int i = 0; i < 64; ++i) digits[static_cast<unsigned char>(alphabet[i])] = i;
  return digits;
}();

// Stored bytes, raw or in base64. Headers and data may be padded separately or run together.
class ByteSource {
 public:
  ByteSource(std::string_view stored, bool base64) : stored_(stored), base64_(base64) {}

  std::string take(std::int64_t count) {
    if (count < 0 || count > std::ssize(stored_)) reject_short(count);
    std::string bytes;
    if (!base64_) {
      bytes = stored_.substr(0, count);
      stored_.remove_prefix(count);
      return bytes;
    }
    bytes.reserve(count);
    while (std::ssize(bytes) < count) {
      if (stored_.empty()) reject_short(count);
      decode_next(bytes);
    }
    return bytes;
  }

 private:
  void decode_next(std::string& bytes) {
    const char next = stored_[0];
    if (const int digit = base64_digits[static_cast<unsigned char>(next)]; digit >= 0) {
      bits_ = bits_ << 6 | digit;
      bit_count_ += 6;
    } else if (next == '=') {
      bit_count_ = 0;
    } else if (!is_space(next)) {
      reject("expected base64, found {}", shown(stored_.substr(0, 8)));
    }
    stored_.remove_prefix(1);
    if (bit_count_ < 8) return;
    bit_count_ -= 8;
    bytes += char(bits_ >> bit_count_);
  }

  [[noreturn]] static void reject_short(std::int64_t count) {
    reject("the header promises {} bytes, but fewer follow; the file is cut short or damaged", count);
  }

  std::string_view stored_;
  bool base64_;
  std::uint32_t bits_ = 0;
  int bit_count_ = 0;
};

std::vector<std::int64_t> take_sizes(ByteSource& source, std::int64_t count, const VtuEncoding& encoding) {
  if (count < 0 || count > max_items) reject("the header promises {} compressed blocks", count);
  Scanner header({}, source.take(count * encoding.header_type.bytes));
  header.use_binary(encoding.order);
  std::vector<std::int64_t> sizes(count);
  for (std::int64_t& size : sizes) size = header.integer(encoding.header_type);
  return sizes;
}

// zlib's and liblzma's streams have the same members, and `step` gives either's status.
static_assert(Z_OK == int(LZMA_OK) && Z_STREAM_END == int(LZMA_STREAM_END));
template <class Stream, class Step>
void unpack(Stream& stream, std::string_view block, std::int64_t size, std::string& bytes, const Step& step) {
  stream.next_in = reinterpret_cast<const std::uint8_t*>(block.data());
  stream.avail_in = block.size();
  std::array<std::uint8_t, 1 << 14> chunk;
  int state = Z_OK;
  while (state == Z_OK && std::int64_t(stream.total_out) <= size) {
    stream.next_out = chunk.data();
    stream.avail_out = chunk.size();
    state = step();
    bytes.append(reinterpret_cast<const char*>(chunk.data()), chunk.size() - stream.avail_out);
  }
  if (state != Z_STREAM_END || std::int64_t(stream.total_out) != size) {
    reject("a compressed block does not unpack to the {} bytes that its header promises; the file is damaged",
           size);
  }
}

void unpack_zlib(std::string_view block, std::int64_t size, std::string& bytes) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> release(&stream, inflateEnd);
  unpack(stream, block, size, bytes, [&] { return inflate(&stream, Z_NO_FLUSH); });
}

void unpack_lzma(std::string_view block, std::int64_t size, std::string& bytes) {
  constexpr std::uint64_t most_memory = 128 << 20;  // twice what the strongest preset needs
  lzma_stream stream = LZMA_STREAM_INIT;
  if (lzma_auto_decoder(&stream, most_memory, 0) != LZMA_OK) throw std::bad_alloc();
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> release(&stream, lzma_end);
  unpack(stream, block, size, bytes, [&] { return int(lzma_code(&stream, LZMA_FINISH)); });
}

std::string take_compressed(ByteSource& source, const VtuEncoding& encoding, std::int64_t size) {
  // Deflate cannot pack more than 1032 to 1, nor LZMA more than about 7000 to 1.
  const std::int64_t best_ratio = encoding.compressor == Compressor::zlib ? 1032 : 8000;
  const std::vector<std::int64_t> header = take_sizes(source, 3, encoding);
  const std::vector<std::int64_t> packed = take_sizes(source, header[0], encoding);
  std::string bytes;
  for (std::size_t i = 0; i < packed.size() && std::ssize(bytes) < size; ++i) {
    const std::int64_t unpacked = i + 1 == packed.size() && header[2] != 0 ? header[2] : header[1];
    if (unpacked > size - std::ssize(bytes) || unpacked / best_ratio > packed[i]) {
      reject("the header promises that {} compressed bytes hold {}, in an array of {}; the file is damaged",
             packed[i], unpacked, size);
    }
    (encoding.compressor == Compressor::zlib ? unpack_zlib : unpack_lzma)(source.take(packed[i]), unpacked,
                                                                          bytes);
  }
  return bytes;
}

}  // namespace

std::string decode_array(std::string_view stored, bool base64, const VtuEncoding& encoding,
                         std::int64_t size) {
  if (size > max_file_bytes) reject("{} bytes are over the limit of {}", size, max_file_bytes);
  ByteSource source(stored, base64);
  std::string bytes = encoding.compressor == Compressor::none
                          ? source.take(take_sizes(source, 1, encoding)[0])
                          : take_compressed(source, encoding, size);
  if (std::ssize(bytes) < size)
    reject("the piece's counts promise {} bytes, but the array holds {}", size, bytes.size());
  bytes.resize(size);
  return bytes;
}

}  // namespace lissom::mesh_io
