// A tendon's batch, and the line through its guides.
#pragma once

#include "lissom/model/batch.hpp"
#include "lissom/terms/tendon/guide.hpp"

namespace lissom::tendon {

// An element is a segment, with the vertices of both its guides. Those that a guide lacks repeat another.
inline constexpr int segment_nodes = 2 * Guide::most_vertices;

/// The stiffness comes first. Then each guide has its weights, and its place if that is fixed.
enum Constant : std::uint8_t { stiffness, first_guide };
inline constexpr std::size_t guide_constants = Guide::most_vertices + 3;
/// The length at rest comes first. Then each guide has the count of its vertices.
enum Setting : std::uint8_t { rest_length, first_count };
enum Output : std::uint8_t { tension_out, length_out };

inline std::size_t guide_count(const Batch& batch) { return batch.element_count() + 1; }

/// Calls `use(vertex, the place of its weight among the constants)`.
void for_vertices(const Batch& batch, std::size_t guide, const auto& use) {
  const std::span<const Index> vertices =
      guide == 0 ? batch.element(0) : batch.element(guide - 1).subspan(Guide::most_vertices);
  for (std::size_t i = 0; i < std::size_t(batch.settings[first_count + guide]); ++i)
    use(vertices[i], first_guide + guide * guide_constants + i);
}

/// The straight segments from guide to guide, in doubles or on the tape.
template <class S>
struct Path {
  /// A length is sqrt(d^2 + e^2), with e this share of the whole. So two guides may be drawn together.
  static constexpr double softening = 1e-7;

  /// `at(vertex)` is a position, and `constant(i)` one of the batch's.
  Path(const Batch& batch, const auto& at, const auto& constant) {
    using std::sqrt;
    const double least = softening * batch.settings[rest_length];
    Vector3<S> before;
    for (std::size_t guide = 0; guide < guide_count(batch); ++guide) {
      const std::size_t fixed = first_guide + guide * guide_constants + Guide::most_vertices;
      Vector3<S> place{constant(fixed), constant(fixed + 1), constant(fixed + 2)};
      for_vertices(batch, guide, [&](Index vertex, std::size_t i) { place += constant(i) * at(vertex); });
      if (guide > 0) {
        lengths.push_back(sqrt(squared_norm(place - before) + least * least));
        directions.push_back((place - before) / lengths.back());
        length = length + lengths.back();
      }
      before = place;
    }
  }

  /// Calls `add(vertex, a part of the length's gradient there)`.
  void for_slopes(const Batch& batch, const auto& constant, const auto& add) const {
    for (std::size_t guide = 0; guide <= directions.size(); ++guide) {
      Vector3<S> kink;
      if (guide > 0) kink += directions[guide - 1];
      if (guide < directions.size()) kink -= directions[guide];
      for_vertices(batch, guide, [&](Index vertex, std::size_t i) { add(vertex, constant(i) * kink); });
    }
  }

  std::vector<Vector3<S>> directions;
  std::vector<S> lengths;
  S length = 0;
};

}  // namespace lissom::tendon
