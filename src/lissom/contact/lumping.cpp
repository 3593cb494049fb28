#include "lissom/contact/lumping.hpp"

#include "lissom/math/lists.hpp"

namespace lissom {
namespace {

// The lower of the two vertices that weigh most on either side, and the sign of its weight.
std::pair<Index, double> anchor_of(const Constraint& constraint) {
  const auto weights = std::span(constraint.weights).first(constraint.count);
  const auto [least, most] = std::ranges::minmax_element(weights);
  const Index first = constraint.vertices[most - weights.begin()],
              second = constraint.vertices[least - weights.begin()];
  if (*least >= 0 || (*most > 0 && first < second)) return {first, 1};
  return {second, -1};
}

// `sign` is -1 if the two have their sides the other way round.
bool are_alike(const Constraint& lump, const Constraint& constraint, double sign) {
  if (lump.kind != Constraint::Kind::contact || constraint.kind != Constraint::Kind::contact) return false;
  const double range = lump.barrier.range;
  if (std::abs(constraint.gap - lump.gap) > 0.3 * std::min(lump.gap, std::abs(range - lump.gap)) ||
      std::abs(constraint.barrier.range - range) > 0.02 * range ||
      sign * dot(constraint.normal, lump.normal) < 0.99)
    return false;
  const double stick_distance = lump.friction.stick_distance;
  if (squared_norm(sign * constraint.slip - lump.slip) >
      0.1 * std::max(stick_distance * stick_distance, squared_norm(lump.slip)))
    return false;
  double shared = 0, whole = 0;
  for (int i = 0; i < constraint.count; ++i) {
    const double weight = sign * constraint.weights[i];
    whole += std::abs(weight);
    for (int k = 0; k < lump.count; ++k) {
      if (lump.vertices[k] == constraint.vertices[i] && weight * lump.weights[k] > 0)
        shared += std::min(std::abs(weight), std::abs(lump.weights[k]));
    }
  }
  return shared > 0.9 * whole;
}

void add_forces(const Constraint& constraint, double sign, Field& forces) {
  const Vec3 force = -sign * constraint.respond<false>({}).gradient;
  for (int i = 0; i < constraint.count; ++i) forces[constraint.vertices[i]] += constraint.weights[i] * force;
}

}  // namespace

void lump_constraints(std::span<const Constraint> constraints, Index vertex_count,
                      std::vector<Constraint>& lumps, std::vector<std::pair<Index, Vec3>>& loose_forces) {
  lumps.clear();
  loose_forces.clear();
  std::vector<Index> anchors;
  std::vector<double> signs, lump_signs;
  for (const Constraint& constraint : constraints) {
    const auto [vertex, sign] = anchor_of(constraint);
    anchors.push_back(vertex);
    signs.push_back(sign);
  }
  const Lists at_vertex = Lists::by_label(vertex_count, anchors);
  Field missing(vertex_count);
  for (Index vertex = 0; vertex < vertex_count; ++vertex) {
    const std::size_t first = lumps.size();
    for (const Index index : at_vertex[vertex]) {
      const Constraint& constraint = constraints[index];
      add_forces(constraint, 1, missing);
      std::size_t lump = first;
      while (lump < lumps.size() && !are_alike(lumps[lump], constraint, signs[index] * lump_signs[lump]))
        ++lump;
      if (lump < lumps.size()) {
        lumps[lump].barrier.force += constraint.barrier.force;
        lumps[lump].friction.limit += constraint.friction.limit;
      } else {
        lumps.push_back(constraint);
        lump_signs.push_back(signs[index]);
      }
    }
  }
  if (2 * lumps.size() > constraints.size()) return lumps.clear();
  for (const Constraint& lump : lumps) add_forces(lump, -1, missing);
  for (Index vertex = 0; vertex < vertex_count; ++vertex) {
    if (missing[vertex] != Vec3()) loose_forces.emplace_back(vertex, missing[vertex]);
  }
}

}  // namespace lissom
