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

  /// A copy of a matrix whose pattern this one's includes. It may have fewer rows.
  BlockMatrix(const Lists& pattern, const BlockMatrix& narrow)
      : pattern_(&pattern), blocks_(pattern.items.size()) {
    parallel_for(narrow.size(), 128, [&](std::size_t index) { copy_row(Index(index), narrow); });
    std::fill(row(narrow.size()), row(size()), Mat3());
  }

  void clear() {
    parallel_for(blocks_.size(), 8 * light_grain, [&](std::size_t i) { blocks_[i] = {}; });
  }

  const Lists& pattern() const { return *pattern_; }
  Index size() const { return pattern_->size(); }

  /// A row's blocks, in the order of its columns.
  Mat3* row(Index index) { return blocks_.data() + pattern_->first[index]; }
  const Mat3* row(Index index) const { return blocks_.data() + pattern_->first[index]; }

  /// The block must be in the pattern.
  Mat3& operator()(Index index, Index column) { return row(index)[places_of<1>(index, {column})[0]]; }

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
    if (columns.size() == (*pattern_)[index].size()) {
      std::copy_n(narrow.row(index), columns.size(), block);
      return;
    }
    std::size_t place = 0;
    for (const Index column : (*pattern_)[index])
      *block++ = place < columns.size() && columns[place] == column ? narrow.row(index)[place++] : Mat3();
  }

  /// Calls `add(index, block)` for each row, where `block(column)` is one of that row's blocks. It suits
  /// terms whose blocks cost no more to make than to copy.
  template <class Add>
  void add_by_rows(const Add& add) {
    parallel_ranges(size(), 128, [&](std::size_t begin, std::size_t end) {
      BareVector<Index> place_of(size());
      for (auto index = Index(begin); index < Index(end); ++index) {
        for (Index place = 0; const Index column : (*pattern_)[index]) place_of[column] = place++;
        add(index, [&, blocks = row(index)](Index column) -> Mat3& { return blocks[place_of[column]]; });
      }
    });
  }

  /// Adds the stencils that `make(i, stencil)` fills in whole, for i in [0, count), in that order.
  template <int N, class Make>
  void add_stencils(std::size_t count, const Make& make) {
    add_stencil_runs<N, 1>(count, [&](std::size_t i, Stencil<N>* stencil) { make(i, *stencil); });
  }

  /// Likewise, where `make(i, stencils)` fills in a run of `Length`, as a SIMD kernel does.
  template <int N, std::size_t Length, class Make>
  void add_stencil_runs(std::size_t count, const Make& make) {
    // For the caches: a thread that is alone reads back its own, and has no others to wait for.
    const std::size_t threads = thread_count();
    const std::size_t round_length = (threads > 1 ? (N > 4 ? 64 : 256) * threads : 16) / Length;
    BareVector<Stencil<N>> stencils;
    for (std::size_t first = 0; first < count; first += round_length) {
      const std::size_t runs = std::min(round_length, count - first);
      stencils.resize(runs * Length);
      parallel_for(runs, 64 / Length, [&](std::size_t i) { make(first + i, &stencils[i * Length]); });
      // Each thread owns some of the rows, dealt out in short runs.
      constexpr std::size_t hands = 16, run = 16;
      parallel_ranges(hands, stencils.size() < 128 ? hands : 1, [&](std::size_t begin, std::size_t end) {
        for (const Stencil<N>& stencil : stencils) {
          for (int i = 0; i < N; ++i) {
            const Index vertex = stencil.vertices[i];
            if (std::size_t(vertex) / run % hands - begin >= end - begin) continue;
            const std::array<std::size_t, N> places = places_of<N>(vertex, stencil.vertices);
            Mat3* const blocks = row(vertex);
            for (int j = 0; j < N; ++j) blocks[places[j]] += stencil.blocks[i][j];
          }
        }
      });
    }
  }

 private:
  // Bisections side by side, without a branch on what they compare: its outcome is a toss-up.
  template <int N>
  std::array<std::size_t, N> places_of(Index index, const std::array<Index, N>& wanted) const {
    const std::span<const Index> columns = (*pattern_)[index];
    std::array<std::size_t, N> places{};
    for (std::size_t left = columns.size(); left > 1; left -= left / 2) {
      for (int j = 0; j < N; ++j) {
        const std::size_t middle = places[j] + left / 2;
        places[j] = columns[middle] <= wanted[j] ? middle : places[j];
      }
    }
    return places;
  }

  const Lists* pattern_;
  BareVector<Mat3> blocks_;
};

}  // namespace lissom
