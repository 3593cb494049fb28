#include "lissom/sim/blows.hpp"

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

// Of the speed of sound. An impact strains a solid by about that ratio.
constexpr double crushing_speed = 0.5;
constexpr int most_sweeps = 500;
constexpr double settled = 1e-5;  // of the deepest impact

// A part as a rigid body. Its masses are over dt^2, so forces give moves.
struct RigidPart {
  enum class Kind : std::uint8_t { driven, free, other } kind = Kind::driven;
  double mass = 0;
  Vec3 center;
  Mat3 inverse_inertia;
  Vec3 shift, turn;

  Vec3 move_at(const Vec3& place) const { return shift + cross(turn, place - center); }
  void push(const Vec3& force, const Vec3& place) {
    if (kind != Kind::free) return;
    shift += force / mass;
    turn += inverse_inertia * cross(place - center, force);
  }
  // The most by which a unit of force moves that place.
  double compliance_at(const Vec3& place) const {
    return kind == Kind::free ? 1 / mass + trace(inverse_inertia) * squared_norm(place - center) : 0;
  }
};

RigidPart as_rigid(const Potential& potential, Index index) {
  const std::span<const Index> vertices = potential.topology().parts[index];
  const Field& start = potential.start();
  const auto mass_of = [&](Index vertex) {
    return potential.inertia.free[vertex] == Vec3() ? 0 : potential.inertia.stiffness[vertex];
  };
  RigidPart part;
  if (std::ranges::all_of(vertices, [&](Index vertex) {
        return potential.dofs().mobility_of(vertex, potential.inertia.free) == Vec3();
      }))
    return part;
  for (const Index vertex : vertices)
    part.mass += mass_of(vertex), part.center += mass_of(vertex) * start[vertex];
  part.center = part.center / part.mass;
  Mat3 inertia;
  for (const Index vertex : vertices) {
    const Vec3 arm = start[vertex] - part.center;
    inertia += Mat3::diagonal(mass_of(vertex) * squared_norm(arm)) - outer(mass_of(vertex) * arm, arm);
  }
  part.inverse_inertia = inverse(inertia);
  part.kind = potential.free_axes()[index] == Vec3{1, 1, 1} ? RigidPart::Kind::free : RigidPart::Kind::other;
  return part;
}

// One pair, between two parts that are driven or move as rigid bodies.
struct Meeting {
  Blow blow;
  std::array<RigidPart*, 2> sides;
  Vec3 place;
  double gap;  // at the goal
  Vec3 slip;   // on the way there
  double friction;

  // One step of projected Gauss-Seidel. Returns how much it has moved.
  double relax() {
    const Vec3 &normal = blow.apart.normal, move = sides[0]->move_at(place) - sides[1]->move_at(place);
    const double compliance = sides[0]->compliance_at(place) + sides[1]->compliance_at(place);
    const double pressing = std::max(dot(blow.force, normal) - (gap + dot(move, normal)) / compliance, 0.0);
    Vec3 across = blow.force - (slip + move) / compliance;
    across -= dot(across, normal) * normal;
    if (norm(across) > friction * pressing) across = friction * pressing / norm(across) * across;
    const Vec3 change = pressing * normal + across - blow.force;
    blow.force += change;
    sides[0]->push(change, place);
    sides[1]->push(-change, place);
    return norm(change) * compliance;
  }
};

class Collision {
 public:
  Collision(Potential& potential, const Field& goal, double dt)
      : potential_(potential),
        contact_(*contact_of(potential.filter())),
        surface_(contact_.surface()),
        goals_(contact_.points_at_goals(goal)),
        dt_(dt) {
    for (Index part = 0; part < potential.topology().parts.size(); ++part)
      parts_.push_back(as_rigid(potential, part));
    parts_.emplace_back();  // all colliders
  }

  void add(const Pair& pair, const Separation& apart) {
    const std::array objects = objects_of(surface_, pair);
    Meeting meeting{{pair, apart}, {part_of(objects[0]), part_of(objects[1])}};
    if (meeting.sides[0] == meeting.sides[1] || meeting.sides[0] == nullptr || meeting.sides[1] == nullptr ||
        (meeting.sides[0]->mass == 0 && meeting.sides[1]->mass == 0))
      return;
    const Field& starts = contact_.start_points();
    const int side = surface_.objects[objects[0]].body >= 0 ? 1 : -1;
    for (int i = 0; i < pair.count(); ++i) {
      meeting.place += std::max(side * apart.weights[i], 0.0) * starts[pair.points[i]];
      meeting.slip += apart.weights[i] * (goals_[pair.points[i]] - starts[pair.points[i]]);
      meeting.gap += apart.weights[i] * dot(apart.normal, goals_[pair.points[i]]);
    }
    meeting.gap =
        pair.count() == 1 ? separation(surface_, pair, goals_).gap : meeting.gap - radius_of(surface_, pair);
    meeting.friction = contact_.scales().friction_of(pair);
    meetings_.push_back(meeting);
    deepest_ = std::max(deepest_, -meeting.gap);
    // Nothing goes round a wall, so a long step serves there.
    for (const Index object : objects) {
      if (pair.count() > 1 && part_of(object)->mass > 0 &&
          -meeting.gap * potential_.inverse_dt() > crushing_speed * sound_in(object))
        crushed_ = surface_.objects[object].body;
    }
  }

  // Nothing where a part is squeezed between what is driven.
  std::optional<Blows> solve() {
    for (int sweep = 0; crushed_ && sweep < most_sweeps; ++sweep) {
      double largest = 0;
      for (Meeting& meeting : meetings_) largest = std::max(largest, meeting.relax());
      if (largest < (sweep + 1 < most_sweeps ? settled : 100 * settled) * deepest_) return blows();
    }
    return {};
  }

 private:
  double sound_in(Index object) const {
    if (surface_.objects[object].is_hard) return forever;
    const Material material =
        potential_.topology().material_at(surface_.model, potential_.topology().pieces[object][0]);
    return std::sqrt(material.young() / material.density);
  }

  // Null unless it is driven, or is free and has a wave run through it within a step.
  RigidPart* part_of(Index object) {
    const ContactSurface::Object& own = surface_.objects[object];
    if (own.body < 0) return &parts_.back();
    RigidPart* const part = &parts_[own.group];
    if (part->kind == RigidPart::Kind::driven) return part;
    return part->kind == RigidPart::Kind::free && !own.is_film &&
                   contact_.width_of(object) < sound_in(object) * dt_
               ? part
               : nullptr;
  }

  Blows blows() const {
    const Field& start = potential_.start();
    Blows blows{{}, Field(start.size()), Field(start.size()), crushed_.value()};
    for (std::size_t vertex = 0; vertex < start.size(); ++vertex)
      blows.moves[vertex] = parts_[potential_.topology().part_of[vertex]].move_at(start[vertex]);
    for (const Meeting& meeting : meetings_) {
      const auto& [pair, apart, force] = meeting.blow;
      if (force == Vec3()) continue;
      blows.pairs.push_back(meeting.blow);
      for (int i = 0; i < pair.count(); ++i) {
        if (surface_.is_vertex(pair.points[i]) && meeting.sides[i < pair.split() ? 0 : 1]->mass == 0)
          blows.loads[surface_.vertex_of[pair.points[i]]] += apart.weights[i] * force;
      }
    }
    return blows;
  }

  const Potential& potential_;
  const Contact& contact_;
  const ContactSurface& surface_;
  Field goals_;
  double dt_;
  std::vector<RigidPart> parts_;
  std::vector<Meeting> meetings_;
  double deepest_ = 0;
  std::optional<Index> crushed_;
};

}  // namespace

std::optional<Blows> find_blows(Potential& potential, const Field& goal, double dt) {
  Collision collision(potential, goal, dt);
  Contact& contact = *contact_of(potential.filter());
  for (const Impact& impact : contact.impacts_on_way_to(contact.points_at_goals(goal)))
    collision.add(impact.pair, impact.separation);
  for (const auto& [pair, apart] : contact.active_pairs()) collision.add(pair, apart);
  return collision.solve();
}

}  // namespace lissom
