// Arrays that are made a piece at a time while they are written, so that none is ever whole in memory.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lissom/io/result/file.hpp"
#include "lissom/math/vector.hpp"
#include "lissom/model/options.hpp"

namespace lissom {

enum class Scalar : std::uint8_t { boolean, uint8, int32, float32, float64, text };

std::size_t size_of(Scalar type);

inline Scalar real_type(Precision precision) {
  return precision == Precision::float32 ? Scalar::float32 : Scalar::float64;
}

/// Appends the values to `bytes` as numbers of the given type.
void append_as(Scalar type, std::span<const double> values, std::string& bytes);

inline std::span<const double> coordinates_of(std::span<const Vec3> points) {
  return {reinterpret_cast<const double*>(points.data()), 3 * points.size()};
}

/// Little-endian, with the last axis running fastest.
struct Array {
  std::string name;
  Scalar type = Scalar::float64;
  std::vector<std::size_t> shape;
  std::size_t pieces = 0;
  std::function<void(std::size_t piece, std::string& bytes)>
      append_piece;             ///< called for each piece in order
  std::size_t text_length = 1;  ///< the characters of each text, in UTF-32, padded with zeros

  std::uint64_t byte_count() const;
};

/// Fills in `values`, which is one row.
using RowMaker = std::function<void(std::size_t row, std::span<double> values)>;

/// An array of `width` values a row, on the last axis unless the width is 1. `outer` is the shape of the
/// other axes. The rows are made in parallel.
Array computed_array(std::string name, Scalar type, std::vector<std::size_t> outer, std::size_t width,
                     RowMaker make_row);

/// Likewise, of the rows that lie one after another in `values`.
Array value_array(std::string name, Scalar type, std::vector<std::size_t> outer, std::size_t width,
                  std::vector<double> values);

/// A view of points, which must outlive it.
Array point_array(std::string name, Scalar type, std::span<const Vec3> points);

/// A view of indices, which must outlive it.
Array index_array(std::string name, std::vector<std::size_t> shape, std::string_view bytes);

/// An array of texts. With an empty shape it is one text.
Array text_array(std::string name, std::vector<std::size_t> shape, const std::vector<std::string>& texts);

/// Arrays of the same type and of the shape of `like`, along a new first axis.
Array stacked_array(const Array& like, std::size_t count, std::function<Array(std::size_t)> layer);

}  // namespace lissom
