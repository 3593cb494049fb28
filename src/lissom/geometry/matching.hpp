// Finding the edges, faces or cells that have the same corners.
#pragma once

#include <array>
#include <bit>
#include <numeric>

#include "lissom/math/vector.hpp"

namespace lissom {

/// The corners in ascending order.
template <std::size_t N>
inline std::array<Index, N> sorted(std::array<Index, N> corners) {
  // A fixed network of minima and maxima: there is no branch to mispredict.
#pragma GCC unroll 4
  for (std::size_t i = 1; i < N; ++i) {
#pragma GCC unroll 4
    for (std::size_t j = i; j > 0; --j) {
      const Index a = corners[j - 1], b = corners[j];
      corners[j - 1] = a < b ? a : b;
      corners[j] = a < b ? b : a;
    }
  }
  return corners;
}

/// Equality, without the call to memcmp that == makes.
template <std::size_t N>
inline bool same(const std::array<Index, N>& a, const std::array<Index, N>& b) {
  Index difference = 0;
  for (std::size_t k = 0; k < N; ++k) difference |= a[k] ^ b[k];
  return difference == 0;
}

/// Calls `repeat(item, first)` for each item in [0, count) with the same corners, in any order, as an
/// earlier one, `first` being the earliest. `corners(item)` is an array of indices below `vertex_count`.
/// Takes linear time, and four bytes for each item and vertex.
template <class Corners, class Repeat>
void for_each_repeat(Index count, Index vertex_count, const Corners& corners, const Repeat& repeat) {
  // Items are dealt out by their lowest corner, so that those to compare fit a table that stays in cache.
  std::vector<Index> ends(std::size_t(vertex_count) + 1), items(count);
  for (Index item = 0; item < count; ++item) ++ends[sorted(corners(item))[0] + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (Index item = 0; item < count; ++item) items[ends[sorted(corners(item))[0]]++] = item;

  using Key = decltype(corners(0));
  constexpr Index batch = 512;
  std::array<Key, batch> keys;
  struct Slot {
    Key key{-1};  // free unless it starts with the vertex at hand
    Index item = 0;
  };
  std::vector<Slot> table;
  for (Index vertex = 0, begin = 0; vertex < vertex_count; begin = ends[vertex++]) {
    const std::size_t size = std::bit_ceil(std::max<std::size_t>(256, 2 * std::size_t(ends[vertex] - begin)));
    if (table.size() < size) table.resize(size);
    for (Index i = begin; i < ends[vertex]; ++i) {
      if (i % batch == 0) {
        // Fetched in a loop of their own, the corners' cache misses overlap.
        for (Index k = 0; k < std::min(batch, count - i); ++k) keys[k] = corners(items[i + k]);
      }
      const Key key = sorted(keys[i % batch]);
      std::uint64_t hash = 0;
      for (std::size_t k = 1; k < key.size(); ++k) hash = (hash + key[k]) * 0x9E3779B97F4A7C15;
      std::size_t slot = hash >> std::countl_zero(size - 1);
      while (table[slot].key[0] == vertex && !same(table[slot].key, key)) slot = (slot + 1) & (size - 1);
      if (table[slot].key[0] == vertex) {
        repeat(items[i], table[slot].item);
      } else {
        table[slot] = {key, items[i]};
      }
    }
  }
}

}  // namespace lissom
