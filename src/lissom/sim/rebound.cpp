#include "lissom/sim/rebound.hpp"

#include <map>

#include "lissom/contact/contact.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

constexpr int most_sweeps = 500;
constexpr double settled = 1e-6;   // of the greatest speed
constexpr double held_mass = 1e8;  // that stands for a fixture on a vertex, in masses of the rigid

// A rigid's change of velocity and of spin under impulses.
class RigidResponse {
 public:
  RigidResponse(const Potential& potential, const Rigid& rigid, const Field& position)
      : center_(position[rigid.center()]), radius_(rigid.radii.x) {
    const InertiaTerm& inertia = potential.inertia;
    vertices_ = rigid.embedded;
    for (int corner = 0; corner < 4; ++corner) vertices_.push_back(rigid.first_control + corner);
    for (const Index vertex : vertices_) mass_ += inertia.stiffness[vertex] / inertia.per_mass;
    std::array<double, 36> matrix{};
    for (const Index vertex : vertices_) {
      for (int axis = 0; axis < 3; ++axis) {
        const double mass = inertia.stiffness[vertex] / inertia.per_mass +
                            (1 - inertia.free[vertex][axis]) * held_mass * mass_;
        const Row row = row_of(position[vertex], Mat3::identity()[axis]);
        for (int entry = 0; entry < 36 && mass > 0; ++entry)
          matrix[entry] += mass * row[entry / 6] * row[entry % 6];
      }
    }
    for (int column = 0; column < 6; ++column) {
      inverse_[column][column] = 1;
      solve_small(matrix, inverse_[column]);
    }
  }

  Vec3 change_at(const Vec3& place) const { return velocity_of(change_, place); }
  Vec3 response(const Vec3& place, const Vec3& impulse) const {
    return velocity_of(solved(place, impulse), place);
  }
  void push(const Vec3& place, const Vec3& impulse) {
    std::ranges::transform(change_, solved(place, impulse), change_.begin(), std::plus());
  }

  void apply(const Potential& potential, Iterate& iterate, Field& velocity) const {
    for (const Index vertex : vertices_) {
      const Vec3 change = change_at(iterate.position[vertex]),
                 held = change - times(potential.inertia.free[vertex], change);
      velocity[vertex] += change - held;
      iterate.gradient[vertex] -= held_mass * mass_ * potential.inverse_dt() * held;
    }
  }

 private:
  using Row = std::array<double, 6>;  // a velocity, and a spin times the radius

  Row row_of(const Vec3& place, const Vec3& direction) const {
    const Vec3 moment = cross(place - center_, direction) / radius_;
    return {direction.x, direction.y, direction.z, moment.x, moment.y, moment.z};
  }
  Vec3 velocity_of(const Row& row, const Vec3& place) const {
    return Vec3{row[0], row[1], row[2]} + cross(Vec3{row[3], row[4], row[5]}, place - center_) / radius_;
  }
  Row solved(const Vec3& place, const Vec3& impulse) const {
    const Row load = row_of(place, impulse);
    Row row{};
    for (int entry = 0; entry < 36; ++entry)
      row[entry / 6] += inverse_[entry / 6][entry % 6] * load[entry % 6];
    return row;
  }

  Vec3 center_;
  double radius_, mass_ = 0;
  std::vector<Index> vertices_;
  std::array<Row, 6> inverse_{};
  Row change_{};
};

struct Impulse {
  std::size_t active;
  Vec3 place, normal;
  Vec3 velocity;  // of the first side past the second, less that which is wanted
  double friction;
  std::vector<std::pair<RigidResponse*, double>> sides;
  Vec3 impulse;

  double compliance(const Vec3& direction) const {
    double sum = 0;
    for (const auto& [rigid, weight] : sides)
      sum += weight * weight * dot(direction, rigid->response(place, direction));
    return sum;
  }

  // One step of projected Gauss-Seidel. Returns about how much it has changed the velocity.
  double relax() {
    Vec3 now = velocity;
    for (const auto& [rigid, weight] : sides) now += weight * rigid->change_at(place);
    const double any = compliance({1, 0, 0}) + compliance({0, 1, 0}) + compliance({0, 0, 1});
    if (!(any > 0)) return 0;
    const double pressing = std::max(dot(impulse, normal) - dot(now, normal) / compliance(normal), 0.0);
    Vec3 across = impulse - now / any;
    across -= dot(across, normal) * normal;
    if (norm(across) > friction * pressing) across = friction * pressing / norm(across) * across;
    const Vec3 change = pressing * normal + across - impulse;
    impulse += change;
    for (const auto& [rigid, weight] : sides) rigid->push(place, weight * change);
    return norm(change) * any;
  }
};

}  // namespace

bool rebound(Potential& potential, const Landings& landings, double negligible, Iterate& iterate,
             Field& velocity) {
  double fastest = 0, fastest_back = 0;
  for (const HardTouch& touch : landings.hard_touches) {
    fastest = std::max(fastest, touch.speed);
    fastest_back = std::max(fastest_back, touch.restitution * touch.speed);
  }
  if (!(fastest_back > 0 && landings.hard * std::pow(fastest_back / fastest, 2) > negligible)) return false;
  Contact& contact = *contact_of(potential.filter());
  std::map<Index, RigidResponse> rigids;
  std::vector<Impulse> impulses;
  for (const HardTouch& touch : landings.hard_touches) {
    const Constraint& constraint = contact.constraints()[touch.active];
    Impulse& one = impulses.emplace_back(
        Impulse{touch.active, touch.place, constraint.normal,
                touch.collider_velocity - touch.restitution * touch.speed * constraint.normal,
                contact.scales().friction_of(contact.active_pairs()[touch.active].pair)});
    for (int i = 0; i < constraint.count; ++i) {
      one.velocity += constraint.weights[i] * velocity[constraint.vertices[i]];
      const Index index = potential.topology().rigid_of[constraint.vertices[i]];
      if (index < 0 || potential.topology().is_linked(constraint.vertices[i])) continue;
      RigidResponse* const rigid =
          &rigids.try_emplace(index, potential, potential.model().rigids[index], iterate.position)
               .first->second;
      if (one.sides.empty() || one.sides.back().first != rigid) one.sides.emplace_back(rigid, 0);
      one.sides.back().second += constraint.weights[i];
    }
  }
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    double largest = 0;
    for (Impulse& one : impulses) largest = std::max(largest, one.relax());
    if (largest < settled * fastest) break;
  }
  for (const auto& [index, rigid] : rigids) rigid.apply(potential, iterate, velocity);
  for (const Impulse& one : impulses) {
    const auto& [pair, apart] = contact.active_pairs()[one.active];
    contact.blows.push_back({pair, apart, potential.inverse_dt() * one.impulse});
  }
  return true;
}

}  // namespace lissom
