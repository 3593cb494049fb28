#include "lissom/contact/lumping.hpp"

#include "lissom/math/lists.hpp"

namespace lissom {
namespace {

// The lower of the two vertices that weigh most on either side, and the sign of its weight.
std::pair<Index, double> anchor_of(const Link& link) {
  const auto weights = std::span(link.weights).first(link.count);
  const auto [least, most] = std::ranges::minmax_element(weights);
  const Index first = link.vertices[most - weights.begin()], second = link.vertices[least - weights.begin()];
  if (*least >= 0 || (*most > 0 && first < second)) return {first, 1};
  return {second, -1};
}

// `sign` is -1 if the two have their sides the other way round.
bool are_alike(const Link& lump, const Link& link, double sign) {
  if (lump.kind != Link::Kind::contact || link.kind != Link::Kind::contact) return false;
  const double range = lump.barrier.range;
  if (std::abs(link.gap - lump.gap) > 0.3 * std::min(lump.gap, std::abs(range - lump.gap)) ||
      std::abs(link.barrier.range - range) > 0.02 * range || sign * dot(link.normal, lump.normal) < 0.99)
    return false;
  const double give = lump.friction.give;
  if (squared_norm(sign * link.slip - lump.slip) > 0.1 * std::max(give * give, squared_norm(lump.slip)))
    return false;
  double shared = 0, whole = 0;
  for (int i = 0; i < link.count; ++i) {
    const double weight = sign * link.weights[i];
    whole += std::abs(weight);
    for (int k = 0; k < lump.count; ++k) {
      if (lump.vertices[k] == link.vertices[i] && weight * lump.weights[k] > 0)
        shared += std::min(std::abs(weight), std::abs(lump.weights[k]));
    }
  }
  return shared > 0.9 * whole;
}

void add_forces(const Link& link, double sign, Field& forces) {
  const Vec3 force = -sign * link.respond<false>({}).gradient;
  for (int i = 0; i < link.count; ++i) forces[link.vertices[i]] += link.weights[i] * force;
}

}  // namespace

void lump_links(std::span<const Link> links, Index vertex_count, std::vector<Link>& lumps,
                std::vector<std::pair<Index, Vec3>>& loose_forces) {
  lumps.clear();
  loose_forces.clear();
  std::vector<Index> anchors;
  std::vector<double> signs, lump_signs;
  for (const Link& link : links) {
    const auto [vertex, sign] = anchor_of(link);
    anchors.push_back(vertex);
    signs.push_back(sign);
  }
  const Lists at_vertex = Lists::by_label(vertex_count, anchors);
  Field missing(vertex_count);
  for (Index vertex = 0; vertex < vertex_count; ++vertex) {
    const std::size_t first = lumps.size();
    for (const Index index : at_vertex[vertex]) {
      const Link& link = links[index];
      add_forces(link, 1, missing);
      std::size_t lump = first;
      while (lump < lumps.size() && !are_alike(lumps[lump], link, signs[index] * lump_signs[lump])) ++lump;
      if (lump < lumps.size()) {
        lumps[lump].barrier.force += link.barrier.force;
        lumps[lump].friction.limit += link.friction.limit;
      } else {
        lumps.push_back(link);
        lump_signs.push_back(signs[index]);
      }
    }
  }
  if (2 * lumps.size() > links.size()) return lumps.clear();
  for (const Link& lump : lumps) add_forces(lump, -1, missing);
  for (Index vertex = 0; vertex < vertex_count; ++vertex) {
    if (missing[vertex] != Vec3()) loose_forces.emplace_back(vertex, missing[vertex]);
  }
}

}  // namespace lissom
