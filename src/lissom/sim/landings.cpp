#include "lissom/sim/landings.hpp"

#include "lissom/contact/contact.hpp"

#include <map>

namespace lissom {
namespace {

constexpr double fast = 0.3;            // of the greatest speed
constexpr double element_spacings = 2;  // across a quadratic element

double node_time_at(const Model& model, const Topology& topology, Index vertex) {
  if (topology.tets_at[vertex].empty() || topology.rigid_of[vertex] >= 0) return 0;
  const Material material = topology.material_at(model, vertex);
  return element_spacings * topology.spacing_at(model, vertex) *
         std::sqrt(material.density / material.young());
}

using RigidMotion = std::array<Vec3, 2>;  // its spin, and the rate of that

class Approaches {
 public:
  Approaches(const Potential& potential, const Integrator& stage, const State& start, double lag,
             const Field& position)
      : potential_(potential),
        topology_(potential.topology()),
        contact_(*contact_of(potential.filter())),
        surface_(contact_.surface()),
        start_(start),
        position_(position),
        span_(stage.span),
        lag_(lag),
        duration_(stage.duration),
        shares_(position.size()) {
    for (const Collider& collider : potential.model().contact.colliders)
      twists_.push_back(collider.motion ? collider.motion->twist_at(potential.time(), span_) : Twist());
    for (std::size_t active = 0; active < contact_.active_pairs().size(); ++active) add(active);
  }

  Landings sum() && {
    double greatest = 0;
    for (const Approach& approach : approaches_) {
      const Constraint& constraint = contact_.constraints()[approach.active];
      double compliance = 0, least_part = forever;
      for (int i = 0; i < constraint.count; ++i) {
        const Index vertex = constraint.vertices[i];
        const double part = potential_.part_masses()[topology_.part_of[vertex]],
                     mobility = mobility_of(constraint, i);
        if (mobility > 0) least_part = std::min(least_part, part);
        // A node's mass is shared among its pairs.
        compliance +=
            mobility * std::abs(constraint.weights[i]) *
            (topology_.rigid_of[vertex] >= 0 ? 1 / part
                                             : std::max(shares_[vertex], std::abs(constraint.weights[i])) /
                                                   potential_.model().mass[vertex]);
      }
      if (!(compliance > 0)) continue;
      // A pair that hardly presses has stopped nothing, nor has one whose work another gives back, as under a
      // wheel.
      const Pressing all = approach.is_hard ? hard_[topology_.part_of[constraint.vertices[0]]] : Pressing();
      const double work = approach.is_hard ? all.work : approach.work;
      if (!(work > 0)) continue;
      const double per_mass = std::pow(approach.is_hard ? work / all.impulse : approach.speed, 2) / 2,
                   energy = std::min(per_mass / compliance, 2 * work);
      if (approach.is_hard) {
        landings_.hard = std::max(landings_.hard, energy);
      } else {
        landings_.soft += energy;
        landings_.stake = std::max(landings_.stake, per_mass * least_part);
      }
      if (approach.speed > fast * fastest_) landings_.first = std::min(landings_.first, approach.fraction);
      if (energy <= greatest) continue;
      greatest = energy;
      landings_.node_time = 0;
      for (int i = 0; i < constraint.count; ++i)
        landings_.node_time = std::max(landings_.node_time,
                                       node_time_at(potential_.model(), topology_, constraint.vertices[i]));
    }
    return std::move(landings_);
  }

 private:
  struct Approach {
    std::size_t active;
    double speed, fraction, work;
    bool is_hard;
  };

  struct Pressing {
    double impulse = 0, work = 0;  // the second against the approach
  };

  // A rigid's velocities are those of its turn alone, at where the vertex has got to.
  std::array<Vec3, 2> motion_of(Index vertex) {
    const auto own = [&](Index at) {
      return std::array{start_.velocity[at],
                        start_.accelerations.empty() ? Vec3() : start_.accelerations[0][at]};
    };
    const Index index = topology_.rigid_of[vertex];
    if (index < 0) return own(vertex);
    const Rigid& rigid = potential_.model().rigids[index];
    const auto [found, is_new] = rigids_.try_emplace(index);
    if (is_new) {
      Mat3 inertia;
      RigidMotion moments;
      for (Index corner = rigid.first_control; corner < rigid.center(); ++corner) {
        const Vec3 arm = start_.position[corner] - start_.position[rigid.center()];
        inertia += Mat3::diagonal(squared_norm(arm)) - outer(arm, arm);
        for (int k = 0; k < 2; ++k) moments[k] += cross(arm, own(corner)[k]);
      }
      for (int k = 0; k < 2; ++k) found->second[k] = inverse(inertia) * moments[k];
    }
    const Vec3 arm = position_[vertex] - position_[rigid.center()];
    const auto [velocity, acceleration] = own(rigid.center());
    return {velocity + cross(found->second[0], arm), acceleration + cross(found->second[1], arm)};
  }

  double mobility_of(const Constraint& constraint, int i) const {
    return dot(times(constraint.normal, constraint.normal),
               potential_.dofs().mobility_of(constraint.vertices[i], potential_.inertia.free));
  }

  // The velocities are carried on to the stage's end, so that what rolls or slides round a curve does not
  // approach.
  void add(std::size_t active) {
    const auto& [pair, apart] = contact_.active_pairs()[active];
    const Constraint& constraint = contact_.constraints()[active];
    HardTouch touch{.active = active};
    Vec3 velocity, acceleration;
    double weights = 0, sizes = 0;
    bool is_hard = true;
    for (int i = 0; i < constraint.count; ++i) {
      const Index vertex = constraint.vertices[i];
      const double weight = constraint.weights[i];
      const bool is_driven = mobility_of(constraint, i) < 1e-6;
      is_hard = is_hard && (is_driven || topology_.rigid_of[vertex] >= 0);
      const auto [own_velocity, own_acceleration] =
          is_driven ? std::array{(position_[vertex] - start_.position[vertex]) / span_, Vec3()}
                    : motion_of(vertex);
      velocity += weight * own_velocity;
      acceleration += weight * own_acceleration;
      touch.place += std::abs(weight) * position_[vertex];
      weights += weight, sizes += std::abs(weight);
    }
    if (sizes == 0) return;
    touch.place = touch.place / sizes;
    for (const Index object : objects_of(surface_, pair)) {
      const ContactSurface::Object& own = surface_.objects[object];
      if (own.body < 0) touch.collider_velocity = -weights * twists_[own.collider].at(touch.place);
      if (own.body >= 0)
        touch.restitution = std::max(touch.restitution, surface_.model.bodies[own.body].restitution);
    }
    for (int i = 0; i < constraint.count; ++i) {
      if (topology_.is_linked(constraint.vertices[i])) touch.restitution = 0;  // no impulse passes a joint
    }
    const double first_speed = -dot(apart.normal, velocity + lag_ * acceleration + touch.collider_velocity),
                 gain = -dot(apart.normal, acceleration);
    const double speed = first_speed + span_ * gain,
                 way = std::max(-dot(apart.normal, contact_.slide_of(active)), 0.0);
    const double impulse = -duration_ * constraint.pressing(constraint.gap).slope, work = impulse * speed;
    if (is_hard) {
      Pressing& sum = hard_[topology_.part_of[constraint.vertices[0]]];
      sum = {sum.impulse + impulse, sum.work + work};
    }
    if (speed > 0) {
      // By its energy, which is what the start's own velocity has.
      const double own = std::max(first_speed - lag_ * gain, 0.0);
      touch.speed = std::min(std::sqrt(std::max(own * own + 2 * gain * way, 0.0)), std::max(speed, own));
      approaches_.push_back({active, speed, way / (span_ * std::max(speed, first_speed)), work, is_hard});
      fastest_ = std::max(fastest_, speed);
      for (int i = 0; i < constraint.count; ++i)
        shares_[constraint.vertices[i]] += std::abs(constraint.weights[i]);
    }
    if (is_hard) landings_.hard_touches.push_back(touch);
  }

  const Potential& potential_;
  const Topology& topology_;
  const Contact& contact_;
  const ContactSurface& surface_;
  const State& start_;
  const Field& position_;
  double span_, lag_, duration_, fastest_ = 0;
  std::map<Index, Pressing> hard_;  // by the part of a pair's first vertex
  std::map<Index, RigidMotion> rigids_;
  std::vector<Twist> twists_;   // for each collider
  std::vector<double> shares_;  // for each vertex, its weights in all approaches
  std::vector<Approach> approaches_;
  Landings landings_;
};

}  // namespace

void Landings::add(const Landings& stage, double from, double length) {
  if (stage.energy() > energy()) {
    first = from + length * std::min(stage.first, 1.0);
    node_time = stage.node_time;
  }
  soft += stage.soft;
  hard += stage.hard;
  stake = std::max(stake, stage.stake);
}

Landings find_landings(const Potential& potential, const Integrator& stage, const State& start, double lag,
                       const Field& position) {
  Landings landings;
  if (potential.filter() != nullptr && potential.filter()->pair_count() > 0)
    landings = Approaches(potential, stage, start, lag, position).sum();
  // Half the work against its approach is the energy of what has been stopped.
  for (const auto& term : potential.terms()) {
    if (!term->is_idle)
      landings.hard = std::max(landings.hard, stage.duration * term->stopping_power(position) / 2);
  }
  landings.stake = std::max(landings.stake, landings.hard);
  return landings;
}

double least_node_time(const Model& model, const Topology& topology) {
  double least = forever;
  for (const Tet& tet : model.tets) {
    if (const double time = node_time_at(model, topology, tet[0]); time > 0) least = std::min(least, time);
  }
  return least;
}

}  // namespace lissom
