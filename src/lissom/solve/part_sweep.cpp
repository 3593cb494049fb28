#include "lissom/solve/part_sweep.hpp"

#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

// A velocity of the origin, then an angular velocity times the part's size; or the loads that work on those.
using Twist = std::array<double, 6>;
using Matrix6 = std::array<double, 36>;

Twist twist_of(const Vec3& a, const Vec3& b) { return {a.x, a.y, a.z, b.x, b.y, b.z}; }
double dot(const Twist& a, const Twist& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

// The twists that held axes forbid.
class HeldTwists {
 public:
  Twist allowed(Twist twist) const {
    for (int i = 0; i < count_; ++i) {
      const double along = dot(twist, basis_[i]);
      for (int k = 0; k < 6; ++k) twist[k] -= along * basis_[i][k];
    }
    return twist;
  }

  // False if that was held already. The arm is over the part's size.
  bool hold(const Vec3& arm, int axis) {
    const Vec3 along = Mat3::identity()[axis];
    Twist row = allowed(twist_of(along, cross(arm, along)));
    const double length = std::sqrt(dot(row, row));
    if (count_ == 6 || length < 1e-4) return false;
    for (double& entry : row) entry /= length;
    basis_[count_++] = allowed(row);
    return true;
  }

  // Newton's step among the allowed twists.
  Twist step(const Twist& gradient, Matrix6 hessian) const {
    double size = 0;
    for (int i = 0; i < 6; ++i) size += hessian[7 * i];
    for (int side = 0; side < 2; ++side) {
      const Matrix6 last = hessian;
      for (int i = 0; i < 6; ++i) {
        Twist row{};
        std::copy_n(&last[6 * i], 6, row.begin());
        row = allowed(row);
        for (int k = 0; k < 6; ++k) hessian[6 * k + i] = row[k];
      }
    }
    for (int i = 0; i < 6; ++i) hessian[7 * i] += 1e-9 * size;  // in statics, nothing else may resist
    Twist step = allowed(gradient);
    solve_small(hessian, step);
    for (double& entry : step) entry = -entry;
    return allowed(step);
  }

 private:
  std::array<Twist, 6> basis_{};
  int count_ = 0;
};

// Moves the point at the arm r by shift + bend r.
struct Move {
  Vec3 shift;
  Mat3 bend;

  // Along the screw, so that a hinge stays where it is.
  Move then(const Vec3& velocity, const Vec3& turn) const {
    const double angle = norm(turn);
    if (angle == 0) return {shift + velocity, bend};
    const Mat3 across = cross_matrix(turn / angle);
    const double sine = std::sin(angle), versine = 2 * std::pow(std::sin(angle / 2), 2);
    const Mat3 more = sine * across + versine * (across * across);
    const Vec3 curl = across * (versine / angle * velocity + (1 - sine / angle) * (across * velocity));
    return {shift + more * shift + velocity + curl, bend + more + more * bend};
  }
};

// The energy of one part's moves. Lengths are over its size.
class Block {
 public:
  Block(const Vec3& origin, double size) : origin_(origin), size_(size) {}

  Vec3 arm_of(const Vec3& place) const { return (place - origin_) / size_; }

  void add_inertia(const Vec3& place, double stiffness, const Vec3& gradient) {
    const Vec3 arm = arm_of(place);
    stiffness_ += size_ * stiffness;
    moment_ += size_ * stiffness * arm;
    spread_ += outer(size_ * stiffness * arm, arm);
    pull_ += gradient;
    pull_moment_ += outer(gradient, arm);
  }

  void add_constraint(const Constraint& constraint, const Vec3& offset, double weight, const Vec3& arm) {
    ends_.push_back({&constraint, offset, arm, weight});
  }
  bool has_constraints() const { return !ends_.empty(); }

  Move least(const HeldTwists& held_twists) const {
    constexpr int most_steps = 6, most_trials = 12;
    constexpr double most_turn = 0.1;  // in a step; beyond it, the frozen normals mean little
    Move move;
    double energy = energy_of(move), first_gain = 0;
    for (int round = 0; round < most_steps; ++round) {
      Matrix6 hessian{};
      const Twist gradient = slopes_at(move, hessian), step = held_twists.step(gradient, hessian);
      const Vec3 velocity{step[0], step[1], step[2]}, turn{step[3], step[4], step[5]};
      const double gain = -dot(gradient, step);
      if (!(gain > std::max(1e-12 * std::abs(energy), 1e-3 * first_gain))) break;
      first_gain = std::min(gain, round == 0 ? forever : first_gain);
      const double longest = std::min(most_turn / norm(turn), 1 / norm(velocity));
      const Move from = move;
      const auto is_lower = [&](double size) {
        const Move trial = from.then(size * velocity, size * turn);
        const double there = energy_of(trial);
        if (!(there < energy)) return false;
        move = trial;
        energy = there;
        return true;
      };
      double size = std::min(1.0, longest);
      int trials = 0;
      while (!is_lower(size) && ++trials < most_trials) size /= 3;
      if (trials == most_trials || size == longest) break;
      // From a tight gap, Newton's step would only double it.
      while (trials == 0 && 3 * size < longest && is_lower(3 * size)) size *= 3;
    }
    return move;
  }

 private:
  struct End {
    const Constraint* constraint;
    Vec3 offset, arm;
    double weight;
  };

  Vec3 moved(const End& end, const Move& move) const { return end.weight * move.shift + move.bend * end.arm; }

  double energy_of(const Move& move) const {
    const auto& [shift, bend] = move;
    double energy = dot(shift, pull_ + stiffness_ / 2 * shift + bend * moment_) +
                    trace(transposed(bend) * (pull_moment_ + 0.5 * (bend * spread_)));
    for (const End& end : ends_)
      energy += end.constraint->respond<false>(end.offset + size_ * moved(end, move)).energy / size_;
    return energy;
  }

  // The Hessian is Gauss and Newton's.
  Twist slopes_at(const Move& move, Matrix6& hessian) const {
    const auto& [shift, bend] = move;
    Vec3 force = pull_ + stiffness_ * shift + bend * moment_, torque = cross(shift, force);
    const Mat3 moments = pull_moment_ + outer(shift, moment_) + bend * spread_,
               turn = bend + Mat3::identity();
    for (int axis = 0; axis < 3; ++axis) torque += cross(turn[axis], moments[axis]);
    Mat3 linear = Mat3::diagonal(stiffness_), mixed = cross_matrix(moment_),
         angular = Mat3::diagonal(trace(spread_)) - spread_;
    for (const End& end : ends_) {
      const Response response = end.constraint->respond(end.offset + size_ * moved(end, move));
      const Mat3 lever = cross_matrix(end.arm + moved(end, move)), stiffness = size_ * response.hessian;
      force += end.weight * response.gradient;
      torque += lever * response.gradient;
      linear += end.weight * end.weight * stiffness;
      mixed += end.weight * (lever * stiffness);
      angular += lever * stiffness * transposed(lever);
    }
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        hessian[6 * i + j] = linear(i, j);
        hessian[6 * (3 + i) + j] = hessian[6 * j + 3 + i] = mixed(i, j);
        hessian[6 * (3 + i) + 3 + j] = angular(i, j);
      }
    }
    return twist_of(force, torque);
  }

  Vec3 origin_;
  double size_;
  double stiffness_ = 0;
  Vec3 moment_, pull_;
  Mat3 spread_, pull_moment_;
  std::vector<End> ends_;
};

}  // namespace

PartSweep::PartSweep(const Model& model, const Topology& topology, const InertiaTerm& inertia)
    : topology_(topology), inertia_(inertia) {
  for (Index part = 0; part < topology.parts.size(); ++part) {
    Bounds bounds;
    bool has_block = false;
    for (const Index vertex : topology.parts[part]) {
      bounds.include(model.rest[vertex]);
      has_block = has_block || topology.block_of(model, vertex) >= 0;
    }
    if (has_block && !topology.is_articulated[part]) parts_.push_back({part, norm(bounds.size())});
  }
}

void PartSweep::begin_step(const Field& start) {
  for (Part& part : parts_) {
    part.holds.clear();
    HeldTwists held_twists;
    const std::span<const Index> vertices = topology_.parts[part.index];
    for (const Index vertex : vertices) {
      for (int axis = 0; axis < 3 && part.holds.size() < 6; ++axis) {
        if (inertia_.free[vertex][axis] == 0 &&
            held_twists.hold((start[vertex] - start[vertices.back()]) / part.size, axis))
          part.holds.push_back({vertex, axis});
      }
    }
  }
}

void PartSweep::relax(std::span<const Constraint> constraints, const Field& force, Field& position) const {
  if (parts_.empty()) return;
  const Lists constraints_of = Lists::collect(topology_.parts.size(), [&](const auto& add) {
    for (Index index = 0; index < Index(constraints.size()); ++index) {
      const Constraint& constraint = constraints[index];
      if (constraint.count == 0) continue;
      const Index first = topology_.part_of[constraint.vertices[0]],
                  last = topology_.part_of[constraint.vertices[constraint.count - 1]];
      add(first, index);
      if (last != first) add(last, index);
    }
  });
  for (const Part& part : parts_) {
    if (part.holds.size() == 6) continue;
    const std::span<const Index> vertices = topology_.parts[part.index];
    Block block(position[vertices.back()], part.size);
    for (const Index index : constraints_of[part.index]) {
      const Constraint& constraint = constraints[index];
      double weight = 0;
      Vec3 arm;
      for (int i = 0; i < constraint.count; ++i) {
        if (topology_.part_of[constraint.vertices[i]] != part.index) continue;
        weight += constraint.weights[i];
        // A lever's end is carried by the triangle below it, and is where the bonded vertex would rest.
        const bool is_lever = constraint.has_lever && i > 0;
        arm += constraint.weights[i] *
               block.arm_of(is_lever ? position[constraint.vertices[0]] -
                                           constraint.slip_at(constraint.offset_at(position))
                                     : position[constraint.vertices[i]]);
      }
      // The weights of a part's contact with itself cancel.
      if (std::abs(weight) > 1e-6 || constraint.kind != Constraint::Kind::contact)
        block.add_constraint(constraint, constraint.offset_at(position), weight, arm);
    }
    if (!block.has_constraints()) continue;
    for (const Index vertex : vertices) {
      const double stiffness = inertia_.stiffness[vertex];
      block.add_inertia(position[vertex], stiffness,
                        stiffness * (position[vertex] - inertia_.target[vertex]) - force[vertex]);
    }
    HeldTwists held_twists;
    for (const auto& [vertex, axis] : part.holds) held_twists.hold(block.arm_of(position[vertex]), axis);
    const Move move = block.least(held_twists);
    for (const Index vertex : vertices) {
      position[vertex] +=
          part.size * times(inertia_.free[vertex], move.shift + move.bend * block.arm_of(position[vertex]));
    }
  }
}

}  // namespace lissom
