#include "lissom/solve/rigid_motion.hpp"

namespace lissom {
namespace {

// Of places relative to the part's first vertex, and of their moves, weighted by mass.
struct Moments {
  Vec3 place, move, spin;
  Mat3 spread;

  void operator+=(const Moments& other) {
    place += other.place;
    move += other.move;
    spin += other.spin;
    spread += other.spread;
  }
};

// The rigid motion that fits a part's move best, to first order.
struct RigidMove {
  Vec3 center, shift, turn;
  double squared_radius;  // of gyration

  Mat3 rotation_less_identity() const { return rotation(normalized(turn), norm(turn)) - Mat3::identity(); }
};

// None for a part that a fixture holds, or that hardly turns.
std::vector<std::optional<RigidMove>> twists_of(const Potential& potential, const Field& from,
                                                const Field& to) {
  const Topology& topology = potential.topology();
  const Vec3 loose{1, 1, 1};
  std::vector<std::optional<RigidMove>> twists(topology.parts.size());
  if (std::ranges::count(potential.free_axes(), loose) == 0) return twists;
  const auto origin = [&](Index part) { return from[topology.parts[part][0]]; };
  const auto moments = topology.sum_by_part<Moments>([&](Index vertex, Moments& sum) {
    if (potential.model().mass[vertex] == 0) return;  // as most of a rigid's have
    const Vec3 place = from[vertex] - origin(topology.part_of[vertex]), move = to[vertex] - from[vertex];
    const double mass = potential.model().mass[vertex];
    sum += {mass * place, mass * move, mass * cross(place, move), outer(mass * place, place)};
  });
  for (Index part = 0; part < topology.parts.size(); ++part) {
    const auto& [place, move, spin, spread] = moments[part];
    const double mass = potential.part_masses()[part];
    const Vec3 center = place / mass;
    const Mat3 central = spread - outer(center, place);
    const Vec3 turn = inverse(Mat3::diagonal(trace(central)) - central) * (spin - cross(center, move));
    if (potential.free_axes()[part] == loose && norm(turn) > 1e-6 && norm(turn) < 1) {
      twists[part] = {origin(part) + center, move / mass, turn, trace(central) / mass};
    }
  }
  return twists;
}

}  // namespace

void bend_into_rotation(const Potential& potential, const Field& from, Field& to) {
  const std::vector<std::optional<RigidMove>> twists = twists_of(potential, from, to);
  if (std::ranges::none_of(twists, &std::optional<RigidMove>::has_value)) return;
  const std::vector<Index>& part_of = potential.topology().part_of;

  // The pivot is the centre of the stiffness that holds the part: its inertia's, its contacts' and its
  // bonds'.
  Field pulls(twists.size());
  std::vector<double> stiffness(twists.size());
  for (const Constraint& constraint : potential.constraints()) {
    const double hold = constraint.kind == Constraint::Kind::bond
                            ? constraint.cohesion.stiffness()
                            : constraint.pressing(constraint.gap).curvature;
    for (int i = 0; i < constraint.count; ++i) {
      const double fraction = std::abs(constraint.weights[i]) * hold;
      pulls[part_of[constraint.vertices[i]]] += fraction * from[constraint.vertices[i]];
      stiffness[part_of[constraint.vertices[i]]] += fraction;
    }
  }
  std::vector<Mat3> bends(twists.size());
  Field pivots(twists.size());
  for (std::size_t part = 0; part < twists.size(); ++part) {
    if (!twists[part]) continue;
    const double inertia = potential.part_masses()[part] * potential.per_mass();
    const Vec3& center = twists[part]->center;
    pivots[part] =
        stiffness[part] > 0 ? (pulls[part] + inertia * center) / (stiffness[part] + inertia) : center;
    bends[part] = twists[part]->rotation_less_identity() - cross_matrix(twists[part]->turn);
  }
  parallel_for(to.size(), light_grain, [&](std::size_t vertex) {
    // A rigid has been bent about its centre already.
    const Index rigid = potential.topology().rigid_of[vertex];
    const Vec3& place = from[rigid < 0 ? vertex : potential.model().rigids[rigid].center()];
    to[vertex] += bends[part_of[vertex]] * (place - pivots[part_of[vertex]]);
  });
}

void keep_stiff_parts_rigid(const Potential& potential, const Field& from, Field& to) {
  std::vector<std::optional<RigidMove>> twists = twists_of(potential, from, to);
  const Topology& topology = potential.topology();
  for (Index part = 0; part < topology.parts.size(); ++part) {
    if (!twists[part]) continue;
    const RigidMove& twist = *twists[part];
    // Stiff means that a shear wave crosses the part many times in a step.
    const Material material = potential.material_of_part(part);
    if (material.mu / material.density < 10 * twist.squared_radius * std::pow(potential.inverse_dt(), 2))
      continue;
    const Mat3 turn = twist.rotation_less_identity();
    for (const Index vertex : topology.parts[part])
      to[vertex] = from[vertex] + twist.shift + turn * (from[vertex] - twist.center);
  }
}

}  // namespace lissom
