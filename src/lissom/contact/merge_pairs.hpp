#pragma once

#include <bit>
#include <bitset>
#include <numeric>

#include "lissom/contact/pair.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {

/// What each task of a search has found.
template <class Result>
using Parts = std::vector<std::vector<Result>>;

/// A pair's place in their order, as one number that compares without a branch.
inline __uint128_t rank_of(const Pair& pair) {
  const auto& [a, b, c, d] = pair.points;
  const Index last = pair.kind == Pair::Kind::vertex_wall ? pair.wall : d;
  const std::uint64_t high = std::uint64_t(pair.kind) << 62 | std::uint64_t(a) << 31 | std::uint64_t(b);
  return __uint128_t(high) << 64 | std::uint64_t(c) << 32 | std::uint64_t(last);
}

/// Joins the parts in the order of their pairs. Buckets by kind and first point
/// leave little to compare.
template <class Result>
void merge_pairs(const Parts<Result>& parts, std::size_t point_count, std::vector<Result>& results) {
  // Up to so many, counting the lower ones is faster than a sort, whose branches cannot be predicted.
  constexpr std::size_t few = 64;
  std::size_t count = 0;
  for (const auto& part : parts) count += part.size();
  results.resize(count);
  if (count == 0) return;
  const int shift = int(std::bit_width(point_count / count));
  const std::size_t per_kind = (point_count >> shift) + 1;
  const auto bucket_of = [&](const Pair& pair) {
    return std::size_t(pair.kind) * per_kind + (pair.points[0] >> shift);
  };
  std::vector<std::size_t> first(3 * per_kind + 1);
  for (const auto& part : parts) {
    for (const Result& result : part) ++first[bucket_of(result.pair)];
  }
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<const Result*> dealt(count);
  for (const auto& part : parts) {
    for (const Result& result : part) dealt[--first[bucket_of(result.pair)]] = &result;
  }
  parallel_for(3 * per_kind, light_grain, [&](std::size_t bucket) {
    const std::span own = std::span(dealt).subspan(first[bucket], first[bucket + 1] - first[bucket]);
    Result* const sorted = results.data() + first[bucket];
    if (own.size() > few) {
      std::ranges::sort(own, {}, [](const Result* result) { return rank_of(result->pair); });
      for (std::size_t i = 0; i < own.size(); ++i) sorted[i] = *own[i];
      return;
    }
    std::array<__uint128_t, few> ranks;
    for (std::size_t i = 0; i < own.size(); ++i) ranks[i] = rank_of(own[i]->pair);
    std::bitset<few> is_taken;
    for (std::size_t i = 0; i < own.size(); ++i) {
      std::size_t lower = 0;
      for (std::size_t j = 0; j < own.size(); ++j) lower += std::size_t(ranks[j] < ranks[i]);
      while (is_taken[lower]) ++lower;  // a mesh may have a face twice
      is_taken[lower] = true;
      sorted[lower] = *own[i];
    }
  });
}

}  // namespace lissom
