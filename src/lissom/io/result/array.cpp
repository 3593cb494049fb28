#include "lissom/io/result/array.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "lissom/base/unicode.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

static_assert(std::endian::native == std::endian::little, "results are stored as they lie in memory");
static_assert(sizeof(Vec3) == 3 * sizeof(double));

/// Enough to share among threads, and small enough to stay in the cache.
constexpr std::size_t rows_per_piece = 4096;

template <class Stored>
void append_converted(std::span<const double> values, std::string& bytes) {
  const std::size_t start = bytes.size();
  bytes.resize(start + values.size() * sizeof(Stored));
  char* const target = bytes.data() + start;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = static_cast<Stored>(values[i]);
    std::memcpy(target + i * sizeof(Stored), &value, sizeof(Stored));
  }
}

std::size_t product(const std::vector<std::size_t>& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

std::size_t pieces_of(std::size_t rows) { return (rows + rows_per_piece - 1) / rows_per_piece; }

}  // namespace

std::size_t size_of(Scalar type) {
  if (type == Scalar::boolean || type == Scalar::uint8) return 1;
  return type == Scalar::float64 ? 8 : 4;
}

void append_as(Scalar type, std::span<const double> values, std::string& bytes) {
  switch (type) {
    case Scalar::boolean: return append_converted<bool>(values, bytes);
    case Scalar::uint8: return append_converted<std::uint8_t>(values, bytes);
    case Scalar::int32: return append_converted<std::int32_t>(values, bytes);
    case Scalar::float32: return append_converted<float>(values, bytes);
    case Scalar::float64: return append_converted<double>(values, bytes);
    case Scalar::text: return append_converted<char32_t>(values, bytes);
  }
}

std::uint64_t Array::byte_count() const { return product(shape) * size_of(type) * text_length; }

Array computed_array(std::string name, Scalar type, std::vector<std::size_t> outer, std::size_t width,
                     RowMaker make_row) {
  const std::size_t rows = product(outer);
  if (width > 1) outer.push_back(width);
  auto append_piece = [=, make_row = std::move(make_row)](std::size_t piece, std::string& bytes) {
    const std::size_t first = piece * rows_per_piece;
    const std::size_t count = std::min(rows_per_piece, rows - first);
    std::vector<double> values(count * width);
    parallel_for(count, 512,
                 [&](std::size_t i) { make_row(first + i, std::span(values).subspan(i * width, width)); });
    append_as(type, values, bytes);
  };
  return {std::move(name), type, std::move(outer), pieces_of(rows), std::move(append_piece)};
}

Array value_array(std::string name, Scalar type, std::vector<std::size_t> outer, std::size_t width,
                  std::vector<double> values) {
  return computed_array(std::move(name), type, std::move(outer), width,
                        [all = std::move(values)](std::size_t row, std::span<double> one) {
                          std::copy_n(&all[row * one.size()], one.size(), one.begin());
                        });
}

Array point_array(std::string name, Scalar type, std::span<const Vec3> points) {
  return computed_array(std::move(name), type, {points.size()}, 3,
                        [points](std::size_t row, std::span<double> values) {
                          for (int axis = 0; axis < 3; ++axis) values[axis] = points[row][axis];
                        });
}

Array index_array(std::string name, std::vector<std::size_t> shape, std::string_view bytes) {
  constexpr std::size_t piece_size = rows_per_piece * sizeof(Index);
  return {
      std::move(name), Scalar::int32, std::move(shape), pieces_of(bytes.size() / sizeof(Index)),
      [bytes](std::size_t piece, std::string& out) { out += bytes.substr(piece * piece_size, piece_size); }};
}

Array text_array(std::string name, std::vector<std::size_t> shape, const std::vector<std::string>& texts) {
  std::vector<std::u32string> wide;
  std::size_t length = 1;
  for (const std::string& text : texts) {
    length = std::max(length, wide.emplace_back(characters_of(text)).size());
  }
  for (std::u32string& text : wide) text.resize(length);
  return {std::move(name),
          Scalar::text,
          std::move(shape),
          texts.size(),
          [wide](std::size_t piece, std::string& bytes) { bytes += bytes_of(wide[piece]); },
          length};
}

Array stacked_array(const Array& like, std::size_t count, std::function<Array(std::size_t)> layer) {
  Array stack = like;
  stack.shape.insert(stack.shape.begin(), count);
  stack.pieces = count * like.pieces;
  stack.append_piece = [layer = std::move(layer), pieces = like.pieces, current = Array()](
                           std::size_t piece, std::string& bytes) mutable {
    if (piece % pieces == 0) current = layer(piece / pieces);
    current.append_piece(piece % pieces, bytes);
  };
  return stack;
}

}  // namespace lissom
