#pragma once

#include <array>

#include "lissom/math/aligned.hpp"
#include "lissom/math/lists.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {

/// The second derivatives of one energy among its `N` vertices.
template <int N>
struct Stencil {
  std::array<Index, N> vertices;
  std::array<std::array<Mat3, N>, N> blocks;  ///< [row][column]
};

/// A sparse matrix of 3x3 blocks, zero at first.
class BlockMatrix {
 public:
  /// `pattern` lists each row's columns, ascending. It must be symmetric and outlive the matrix.
  explicit BlockMatrix(const Lists& pattern) : pattern_(&pattern), blocks_(pattern.items.size()) { clear(); }

  void clear() {
    parallel_for(blocks_.size(), 8 * light_grain, [&](std::size_t i) { blocks_[i] = {}; });
  }

  const Lists& pattern() const { return *pattern_; }
  Index size() const { return pattern_->size(); }

  /// A row's blocks, in the order of its columns.
  Mat3* row(Index index) { return blocks_.data() + pattern_->first[index]; }
  const Mat3* row(Index index) const { return blocks_.data() + pattern_->first[index]; }

  /// The block must be in the pattern.
  Mat3& operator()(Index index, Index column) {
    const std::span<const Index> columns = (*pattern_)[index];
    return row(index)[std::lower_bound(columns.begin(), columns.end(), column) - columns.begin()];
  }

  /// product += this x vector
  void add_product(const Field& vector, Field& product) const {
    parallel_for(size(), 128, [&](std::size_t index) {
      const Mat3* block = row(Index(index));
      Vec3 sum;
      for (const Index column : (*pattern_)[Index(index)]) sum += *block++ * vector[column];
      product[index] += sum;
    });
  }

  /// this += scale x other, which has the same pattern
  void add_scaled(double scale, const BlockMatrix& other) {
    parallel_for(blocks_.size(), 1024, [&](std::size_t i) { blocks_[i] += scale * other.blocks_[i]; });
  }

  /// Takes a row of a matrix whose pattern this one's includes.
  void copy_row(Index index, const BlockMatrix& narrow) {
    const std::span<const Index> columns = narrow.pattern()[index];
    Mat3* block = row(index);
    std::size_t place = 0;
    for (const Index column : (*pattern_)[index])
      *block++ = place < columns.size() && columns[place] == column ? narrow.row(index)[place++] : Mat3();
  }

  /// Adds the stencils that `make(i, stencil)` fills in whole, for i in [0, count), in that order.
  template <int N, class Make>
  void add_stencils(std::size_t count, const Make& make) {
    const std::size_t round_length =
        (N > 4 ? 64 : 256) * std::max<std::size_t>(thread_count(), 2);  // for the caches
    BareVector<Stencil<N>> stencils;
    for (std::size_t first = 0; first < count; first += round_length) {
      stencils.resize(std::min(round_length, count - first));
      parallel_for(stencils.size(), 64, [&](std::size_t i) { make(first + i, stencils[i]); });
      // Each thread owns some of the rows, dealt out in short runs.
      constexpr std::size_t hands = 16, run = 16;
      parallel_ranges(hands, stencils.size() < 128 ? hands : 1, [&](std::size_t begin, std::size_t end) {
        for (const Stencil<N>& stencil : stencils) {
          const auto is_own = [&](Index vertex) { return vertex / run % hands - begin < end - begin; };
          if (std::ranges::none_of(stencil.vertices, is_own)) continue;
          const std::array<int, N> order = ascending_order(stencil.vertices);
          for (int i = 0; i < N; ++i) {
            if (!is_own(stencil.vertices[i])) continue;
            std::size_t place = pattern_->first[stencil.vertices[i]];
            for (const int j : order) {
              while (pattern_->items[place] != stencil.vertices[j]) ++place;
              blocks_[place] += stencil.blocks[i][j];
            }
          }
        }
      });
    }
  }

 private:
  // By counting, which does not branch.
  template <std::size_t N>
  static std::array<int, N> ascending_order(const std::array<Index, N>& vertices) {
    std::array<int, N> order{};
    for (std::size_t i = 0; i < N; ++i) {
      int rank = 0;
      for (std::size_t j = 0; j < N; ++j) rank += int(vertices[j] < vertices[i] + Index(j < i));
      order[rank] = int(i);
    }
    return order;
  }

  const Lists* pattern_;
  BareVector<Mat3> blocks_;
};

}  // namespace lissom
