#include "lissom/solve/free_motions.hpp"

#include <utility>
#include "lissom/math/decompose.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

using FreeTwist = FreeMotions::Twist;

Vec3 velocity_at(const FreeTwist& twist, const Vec3& arm) { return twist.shift + cross(twist.turn, arm); }

void add_twist(double weight, const FreeTwist& more, FreeTwist& sum) {
  sum.shift += weight * more.shift;
  sum.turn += weight * more.turn;
}

// The mean of a . b over arms r, from the means of r and of r r^T.
double mean_product(const FreeTwist& a, const FreeTwist& b, const Vec3& mean, const Mat3& spread) {
  return dot(a.shift, velocity_at(b, mean)) + dot(b.shift, cross(a.turn, mean)) +
         trace(spread) * dot(a.turn, b.turn) - dot(a.turn, spread * b.turn);
}

// Takes an arm r to r + bend r + shift. The identity is left out, so that a small motion keeps its digits.
struct Screw {
  Mat3 bend;
  Vec3 shift;

  Vec3 move_of(const Vec3& arm) const { return bend * arm + shift; }
  Screw after(const Screw& first) const {
    return {bend + first.bend + bend * first.bend, first.shift + move_of(first.shift)};
  }
};

// The exponential of a twist.
Screw screw_along(const FreeTwist& twist, double amount) {
  const double angle = amount * norm(twist.turn);
  if (angle == 0) return {{}, amount * twist.shift};
  const Mat3 once = cross_matrix(normalized(twist.turn)), twice = once * once;
  const double sine = std::sin(angle), versine = 2 * std::pow(std::sin(angle / 2), 2);
  return {sine * once + versine * twice,
          amount * (twist.shift + (versine / angle * once + (1 - sine / angle) * twice) * twist.shift)};
}

// The sum of the squares of the rows that take a twist, as (shift, radius x turn), to each held motion.
struct HoldSums {
  std::array<double, 36> squares{};

  void add(const Vec3& force, const Vec3& torque) {
    const std::array row{force.x, force.y, force.z, torque.x, torque.y, torque.z};
    for (int i = 0; i < 36; ++i) squares[i] += row[i / 6] * row[i % 6];
  }
  void operator+=(const HoldSums& other) {
    for (int i = 0; i < 36; ++i) squares[i] += other.squares[i];
  }
};

struct ArmSums {
  Vec3 first;
  Mat3 second;

  void operator+=(const ArmSums& other) {
    first += other.first;
    second += other.second;
  }
};

// The directions in which a constraint resists.
std::vector<Vec3> held_directions(const Constraint& constraint) {
  const bool rubs = constraint.friction.limit > 0;
  if (constraint.kind == ConstraintKind::bond ? constraint.cohesion.stiffness() > 0
                                              : constraint.kind == ConstraintKind::contact && rubs)
    return {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  if (rubs || constraint.pressing(constraint.gap).curvature > 0) return {constraint.normal};
  return {};
}

void add_constraint_holds(const Potential& potential, const Field& position,
                          std::span<const FreeMotions::Part> parts, std::span<HoldSums> holds) {
  const std::vector<Index>& part_of = potential.topology().part_of;
  for (const Constraint& constraint : potential.constraints()) {
    const std::vector<Vec3> directions = held_directions(constraint);
    for (int first = 0; first < constraint.count; ++first) {
      const Index part = part_of[constraint.vertices[first]];
      if (first > 0 && part == part_of[constraint.vertices[first - 1]]) continue;
      for (const Vec3& direction : directions) {
        Vec3 force, torque;
        for (int i = 0; i < constraint.count; ++i) {
          if (part_of[constraint.vertices[i]] != part) continue;
          const Vec3 share = constraint.shared(i, direction);
          force += share;
          torque += cross(position[constraint.vertices[i]] - parts[part].center, share);
        }
        // A part that touches itself is not held by that.
        if (squared_norm(force) > tuning::least_hold) holds[part].add(force, torque / parts[part].radius);
      }
    }
  }
}

// The null space of the holds, made orthonormal.
std::vector<FreeTwist> twists_left_by(HoldSums holds, double radius, const Mat3& spread) {
  std::array<double, 6> values{};
  diagonalise(holds.squares, values);
  std::vector<FreeTwist> twists;
  for (std::size_t i = 0; i < 6 && values[i] <= tuning::least_hold * values[5]; ++i) {
    const double* const row = &holds.squares[6 * i];
    FreeTwist twist{{row[0], row[1], row[2]}, Vec3{row[3], row[4], row[5]} / radius};
    for (const FreeTwist& other : twists) add_twist(-mean_product(twist, other, {}, spread), other, twist);
    const double length = std::sqrt(mean_product(twist, twist, {}, spread));
    twists.push_back({twist.shift / length, twist.turn / length});
  }
  return twists;
}

// What fixtures and contacts exert on each vertex.
Field supporting_forces(const Potential& potential, const Iterate& iterate) {
  Field forces(iterate.gradient.size());
  for (std::size_t i = 0; i < forces.size(); ++i)
    forces[i] = iterate.gradient[i] - times(potential.inertia.free[i], iterate.gradient[i]);
  const std::span<const Constraint> all = potential.constraints();
  for (const Constraint& contact : all.first(all.size() - potential.ties().size())) {
    const Vec3 gradient = contact.respond<false>({}).gradient;
    for (int i = 0; i < contact.count; ++i) forces[contact.vertices[i]] -= contact.shared(i, gradient);
  }
  return forces;
}

}  // namespace

FreeMotions::FreeMotions(Potential& potential, const Iterate& iterate)
    : potential_(potential), iterate_(iterate) {
  const Topology& topology = potential.topology();
  const Field& position = iterate.position;
  const auto origin = [&](Index part) { return position[topology.parts[part][0]]; };
  const auto arms = topology.sum_by_part<ArmSums>([&](Index vertex, ArmSums& sum) {
    const Index part = topology.part_of[vertex];
    const Vec3 arm = position[vertex] - origin(part);
    const double share = potential.model().mass[vertex] / potential.part_masses()[part];
    sum += {share * arm, outer(share * arm, arm)};
  });
  const auto spread = [&](Index part) {
    return arms[part].second - outer(arms[part].first, arms[part].first);
  };
  std::vector<Part> all;
  all.reserve(topology.parts.size());
  for (Index part = 0; part < topology.parts.size(); ++part)
    all.push_back({part, origin(part) + arms[part].first, std::sqrt(trace(spread(part)))});

  auto holds = topology.sum_by_part<HoldSums>([&](Index vertex, HoldSums& sum) {
    const Part& part = all[topology.part_of[vertex]];
    for (int axis = 0; axis < 3; ++axis) {
      if (potential.inertia.free[vertex][axis] != 0) continue;
      const Vec3 direction = Mat3::identity()[axis];
      sum.add(direction, cross(position[vertex] - part.center, direction) / part.radius);
    }
  });
  add_constraint_holds(potential, position, all, holds);
  std::vector<bool> is_grounded(all.size());
  for (const Batch& batch : potential.model().batches) {
    if (batch.is_grounded()) is_grounded[topology.part_of[batch.vertices[0]]] = true;
  }
  std::vector<std::vector<FreeTwist>> free;
  for (Part& part : all) {
    std::vector<FreeTwist> twists = twists_left_by(holds[part.index], part.radius, spread(part.index));
    if (twists.empty() || is_grounded[part.index]) continue;
    part.is_supported = twists.size() < 6;
    parts_.push_back(part);
    free.push_back(std::move(twists));
  }
  if (!parts_.empty()) classify(potential, free);
}

// The stiffness among a part's twists is a central difference of their generalised forces. Internal forces
// have none, and the supports' are held as they are, so it is that of the loads alone.
void FreeMotions::classify(Potential& potential, std::span<const std::vector<FreeTwist>> free) {
  const InertiaTerm& inertia = potential.inertia;
  const Field& position = iterate_.position;
  const Field supports = supporting_forces(potential, iterate_);
  const auto swing = [](const Part& part, const FreeTwist& twist) {
    return std::max(1.0, part.radius * norm(twist.turn));
  };
  std::size_t most = 0;
  for (const std::vector<FreeTwist>& twists : free) most = std::max(most, twists.size());
  std::vector<std::array<double, 36>> stiffness(parts_.size());
  Iterate probe;
  for (std::size_t trial = 0; trial < 2 * most; ++trial) {
    const std::size_t column = trial / 2;
    const auto amount_for = [&](std::size_t i) {
      return (trial % 2 == 0 ? 1 : -1) * tuning::probing_turn * parts_[i].radius /
             swing(parts_[i], free[i][column]);
    };
    probe.position = position;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (column >= free[i].size()) continue;
      const Screw screw = screw_along(free[i][column], amount_for(i));
      for (const Index vertex : vertices_of(parts_[i]))
        probe.position[vertex] += screw.move_of(position[vertex] - parts_[i].center);
    }
    // Tethers do not count. Their lumped part is taken off below.
    const double per_mass = std::exchange(potential.inertia.per_mass, 0);
    potential.evaluate_unfiltered(probe);
    potential.inertia.per_mass = per_mass;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const std::size_t count = free[i].size();
      if (column >= count) continue;
      Vec3 force, torque;
      for (const Index vertex : vertices_of(parts_[i])) {
        const Vec3& place = probe.position[vertex];
        const Vec3 own = probe.gradient[vertex] - supports[vertex] -
                         inertia.stiffness[vertex] * (place - inertia.target[vertex]);
        force += own;
        torque += cross(place - parts_[i].center, own);
      }
      for (std::size_t row = 0; row < count; ++row) {
        const double half =
            (dot(free[i][row].shift, force) + dot(free[i][row].turn, torque)) / (4 * amount_for(i));
        stiffness[i][row * count + column] += half;
        stiffness[i][column * count + row] += half;
      }
    }
  }

  Field loads;
  potential.load_forces(position, loads);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    double forces = 0;
    for (const Index vertex : vertices_of(part))
      forces += norm(inertia.force[vertex]) + norm(loads[vertex]) + norm(supports[vertex]);
    const double least = tuning::neutral_stiffness * forces / part.radius +
                         potential.rounding_of(iterate_) / (tuning::probing_turn * part.radius * part.radius);
    const std::size_t count = free[i].size();
    std::vector<double> values(count);
    diagonalise(std::span(stiffness[i]).first(count * count), values);
    for (std::size_t mode = 0; mode < count; ++mode) {
      FreeTwist twist;
      for (std::size_t k = 0; k < count; ++k) add_twist(stiffness[i][mode * count + k], free[i][k], twist);
      if (std::abs(values[mode]) <= least * std::pow(swing(part, twist), 2)) {
        part.neutral.push_back(twist);
      } else if (values[mode] < 0) {
        part.toppling.push_back(twist);
        part.stiffness.push_back(values[mode]);
      }
    }
  }
}

// Calls use(vertices, velocity of a vertex, its share of the mass).
template <class Use>
void FreeMotions::for_twists(bool with_toppling, const Use& use) const {
  for (const Part& part : parts_) {
    for (std::size_t i = 0; i < part.neutral.size() + (with_toppling ? part.toppling.size() : 0); ++i) {
      const FreeTwist& twist =
          i < part.neutral.size() ? part.neutral[i] : part.toppling[i - part.neutral.size()];
      use(
          vertices_of(part),
          [&](Index vertex) {
            return times(potential_.inertia.free[vertex],
                         velocity_at(twist, iterate_.position[vertex] - part.center));
          },
          [&](Index vertex) {
            return potential_.model().mass[vertex] / potential_.part_masses()[part.index];
          });
    }
  }
}

void FreeMotions::project_move(Field& move, bool with_toppling) const {
  for_twists(with_toppling, [&](std::span<const Index> vertices, const auto& velocity, const auto& share) {
    double amount = 0;
    for (const Index vertex : vertices) amount += share(vertex) * dot(velocity(vertex), move[vertex]);
    for (const Index vertex : vertices) move[vertex] -= amount * velocity(vertex);
  });
}

void FreeMotions::project_force(Field& force, bool with_toppling) const {
  for_twists(with_toppling, [&](std::span<const Index> vertices, const auto& velocity, const auto& share) {
    double work = 0;
    for (const Index vertex : vertices) work += dot(velocity(vertex), force[vertex]);
    for (const Index vertex : vertices) force[vertex] -= work * share(vertex) * velocity(vertex);
  });
}

Field FreeMotions::moved(const Part& part, const FreeTwist& twist, double amount) const {
  const Screw screw = screw_along(twist, amount);
  Field position = iterate_.position;
  for (const Index vertex : vertices_of(part))
    position[vertex] += times(potential_.inertia.free[vertex], screw.move_of(position[vertex] - part.center));
  return position;
}

// Gauss-Newton on the moments of the arms u now and w at the start. Its matrix is the mean of the two
// shapes', which bounds the true one, so that it converges from any angle.
std::optional<Field> FreeMotions::nearest_to(const Field& start, double fraction) const {
  std::optional<Field> nearest;
  const Field& position = iterate_.position;
  for (const Part& part : parts_) {
    const std::size_t count = part.neutral.size();
    if (count == 0) continue;
    Vec3 mean;              // of w
    Mat3 now, then, mixed;  // of u u^T, w w^T and u w^T
    double squared_way = 0;
    for (const Index vertex : vertices_of(part)) {
      const double share = potential_.model().mass[vertex] / potential_.part_masses()[part.index];
      const Vec3 u = position[vertex] - part.center, w = start[vertex] - part.center;
      mean += share * (w - u);
      now += outer(share * u, u);
      then += outer(share * w, w);
      mixed += outer(share * u, w);
      squared_way += share * squared_norm(w - u);
    }
    const double least = fraction * std::sqrt(squared_way) +
                         std::numeric_limits<double>::epsilon() * (norm(part.center) + part.radius);
    Screw back;
    int round = 0;
    for (; round < tuning::most_fitting_rounds; ++round) {
      const Mat3 turn = Mat3::identity() + back.bend, crossed = turn * mixed + outer(back.shift, mean);
      const Mat3 spread = 0.5 * (turn * now * transposed(turn) + outer(back.shift, back.shift) + then);
      const Vec3 torque{crossed(1, 2) - crossed(2, 1), crossed(2, 0) - crossed(0, 2),
                        crossed(0, 1) - crossed(1, 0)};
      std::vector<double> matrix, amounts;
      for (const FreeTwist& twist : part.neutral) {
        amounts.push_back(dot(twist.shift, mean - back.shift) + dot(twist.turn, torque));
        for (const FreeTwist& other : part.neutral)
          matrix.push_back(mean_product(twist, other, 0.5 * (mean + back.shift), spread));
      }
      solve_small(matrix, amounts);
      if (std::ranges::all_of(amounts, [&](double amount) { return std::abs(amount) <= least; })) break;
      FreeTwist step;
      for (std::size_t k = 0; k < count; ++k) add_twist(amounts[k], part.neutral[k], step);
      back = screw_along(step, 1).after(back);
    }
    if (round == 0) continue;
    Field& result = nearest ? *nearest : nearest.emplace(position);
    for (const Index vertex : vertices_of(part))
      result[vertex] += times(potential_.inertia.free[vertex], back.move_of(position[vertex] - part.center));
  }
  return nearest;
}

// The nearest position x meets sum of m R(x0) . (x - x0) = 0 for each neutral twist R. Multipliers of those
// conditions take up the loss's derivative along R(x).
void FreeMotions::reverse(const Field& start, const Field& total, Field& by_position, Field& by_start,
                          std::span<double> by_mass) const {
  const Field& position = iterate_.position;
  const std::vector<double>& mass = potential_.model().mass;
  for (const Part& part : parts_) {
    const std::size_t count = part.neutral.size();
    if (count == 0) continue;
    std::vector<double> matrix(count * count), multipliers(count);
    for (const Index vertex : vertices_of(part)) {
      for (std::size_t row = 0; row < count; ++row) {
        const Vec3 velocity = velocity_at(part.neutral[row], position[vertex] - part.center);
        multipliers[row] += dot(velocity, total[vertex]);
        for (std::size_t k = 0; k < count; ++k)
          matrix[row * count + k] +=
              mass[vertex] * dot(velocity, velocity_at(part.neutral[k], start[vertex] - part.center));
      }
    }
    solve_small(matrix, multipliers);
    FreeTwist sum;
    for (std::size_t k = 0; k < count; ++k) add_twist(multipliers[k], part.neutral[k], sum);
    for (const Index vertex : vertices_of(part)) {
      const Vec3 at_start = velocity_at(sum, start[vertex] - part.center);
      by_position[vertex] -= mass[vertex] * at_start;
      by_start[vertex] += mass[vertex] * velocity_at(sum, position[vertex] - part.center);
      by_mass[vertex] -= dot(at_start, position[vertex] - start[vertex]);
    }
  }
}

}  // namespace lissom
