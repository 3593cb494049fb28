#include "lissom/terms/bond/cohesive_zone.hpp"

#include <fmt/format.h>

#include <numbers>

#include "lissom/model/topology.hpp"

namespace lissom {
namespace {

constexpr double least_edges = 3;  // in a zone

// The length over which the force falls from the strength to nothing, at a vertex of a soft body.
double zone_length(const Model& model, const Topology& topology, const Bond& bond, Index vertex,
                   double strength) {
  constexpr double quarter_wave = std::numbers::pi / 2;
  const double opening = 2 * bond.toughness / strength, compliance = opening / strength;
  const Body& body = model.body_of(vertex);
  const double in_bulk = std::max(opening, topology.material_at(model, vertex).young() * compliance / 2);
  if (body.kind == Body::Kind::solid) return in_bulk;
  // Torn across its plane, a film's lips part so quickly that no edge may be longer than the opening.
  if (bond.is_seam) return std::min(in_bulk, least_edges * opening);
  // A film that is peeled upright has a tension of about the toughness, which spreads the zone as bending
  // does.
  const double sliding = quarter_wave * std::sqrt(body.film.stretch_stiffness() * compliance);
  const double taut = quarter_wave * std::sqrt(bond.toughness * compliance);
  const double bent = quarter_wave * std::pow(body.film.rigidity() * compliance, 0.25);
  return std::min(sliding, std::max(taut, bent));
}

double edge_at(const Model& model, const Topology& topology, const Bond& bond, const BondPoint& point) {
  const Index vertex = point.vertices[0];
  if (bond.is_seam) return point.area / model.body_of(vertex).film.thickness;
  // The shortest, since a mesh may be fine along the peel alone.
  double shortest = forever;
  for (const Index other : topology.neighbours[vertex]) {
    if (other != vertex) shortest = std::min(shortest, norm(model.rest[other] - model.rest[vertex]));
  }
  return shortest;
}

}  // namespace

std::vector<Warning> coarse_bond_warnings(const Model& model, std::span<const Bond> bonds) {
  std::vector<Warning> warnings;
  if (bonds.empty()) return warnings;
  const Topology topology(model);
  for (const Bond& bond : bonds) {
    std::vector<std::pair<double, Index>> edges;
    for (const BondPoint& point : bond.points) {
      if (model.body_of(point.vertices[0]).kind != Body::Kind::rigid)
        edges.emplace_back(edge_at(model, topology, bond, point), point.vertices[0]);
    }
    if (edges.empty()) continue;
    std::ranges::sort(edges);
    const double edge = edges[edges.size() / 2].first;
    const Index vertex = edges[edges.size() / 2].second;
    const auto zone_at = [&](double strength) {
      return zone_length(model, topology, bond, vertex, strength);
    };
    const double zone = zone_at(bond.strength);
    if (zone >= least_edges * edge) continue;
    double strength = bond.strength;
    while (zone_at(strength) < 1.05 * least_edges * edge) strength *= 0.95;
    warnings.push_back(
        {.kind = "coarse_bond",
         .body = model.body_of(vertex).name,
         .message = fmt::format(
             "{}: the mesh is too coarse for the cohesive zone of bond '{}', which is {:.3g} long where "
             "edges are {:.3g}, so it fails in jerks and may take more than its toughness; refine the "
             "edges to {:.2g}, or lower the strength from {:g} to {:.2g}, on which a steady peel or tear "
             "does not depend",
             bond.origin, bond.name, zone, edge, 0.95 * zone / least_edges, bond.strength, strength)});
  }
  return warnings;
}

}  // namespace lissom
