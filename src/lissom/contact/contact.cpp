#include "lissom/contact/contact.hpp"

#include "lissom/contact/barrier_contact.hpp"
#include "lissom/contact/exact/exact_contact.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

constexpr int expected_for = 3;  // the iterations for which an impact keeps its constraint

double add_friction_force(const Constraint& constraint, const Field& position, double sign, Field& gradient) {
  if (constraint.friction.limit == 0) return 0;
  const Response response =
      constraint.friction_response<false>(constraint.slip_at(constraint.offset_at(position)));
  for (int i = 0; i < constraint.count; ++i)
    gradient[constraint.vertices[i]] += sign * constraint.weights[i] * response.gradient;
  return sign * response.energy;
}

}  // namespace

Contact::Contact(const Model& model, const Topology& topology)
    : topology_(topology),
      surface_(model, topology),
      point_of_(model.rest.size(), -1),
      scales_(surface_, topology),
      collider_goals_(surface_.collider_points) {
  for (Index point = 0; point < Index(surface_.vertex_of.size()); ++point)
    point_of_[surface_.vertex_of[point]] = point;
  std::vector<Bounds> boxes(surface_.objects.size());
  for (std::size_t point = 0; point < surface_.rest.size(); ++point) {
    const Index object = surface_.object_of[point], pose = surface_.objects[object].pose_points;
    if (pose < 0 || Index(point) < pose) boxes[object].include(surface_.rest[point]);
  }
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    const Vec3 size = boxes[i].size();
    sizes_.push_back(norm(size));
    const double middle = std::max(std::min(size.x, size.y), std::min(std::max(size.x, size.y), size.z));
    widths_.push_back(surface_.objects[i].is_round ? 2 * surface_.objects[i].radius : middle);
  }
}

decltype(FrictionState::pair) Contact::key_of(const Pair& pair) {
  const auto& [a, b, c, d] = pair.points;
  return {Index(pair.kind), a, b, c, d, pair.wall};
}

Pair Contact::pair_in(const FrictionState& friction_state) {
  const auto& [kind, a, b, c, d, wall] = friction_state.pair;
  return {Pair::Kind(kind), {a, b, c, d}, wall};
}

double Contact::usual_force(const Barrier& barrier) {
  return barrier.power == 0 ? barrier.force : -barrier.at(0.95 * barrier.range).slope;
}

void Contact::send_colliders(double from_time, double to_time) {
  if (surface_.moving_points == Index(surface_.vertex_of.size())) return;
  surface_.collider_points = surface_.colliders_at(from_time);
  collider_goals_ = surface_.colliders_at(to_time);
}

Contact::Lag Contact::collider_lag() const {
  Lag lag;
  const std::size_t first = surface_.vertex_of.size();
  for (std::size_t i = 0; first + i < std::size_t(surface_.moving_points); ++i) {
    const double distance = largest_magnitude(collider_goals_[i] - surface_.collider_points[i]);
    if (distance > lag.distance) lag = {distance, surface_.objects[surface_.object_of[first + i]].collider};
  }
  return lag;
}

void Contact::restart(const Field& start, std::span<const FrictionState> friction_states) {
  surface_.gather(start, start_);
  friction_states_.assign(friction_states.begin(), friction_states.end());
  lagged_.clear();
  constraints_.clear();
  expected_.clear();
  impacts_.clear();
  passing_.reset();
  blows.clear();
  proposed_length_ = cut_length_ = 0;
}

double Contact::add_friction_forces(const Field& position, double sign, Field& gradient) const {
  double energy = 0;
  for (const Constraint& constraint : constraints().first(lagged_.size()))
    energy += add_friction_force(constraint, position, sign, gradient);
  return energy;
}

Constraint Contact::geometry_of(const Pair& pair, const Separation& separation, const Field& points) const {
  Constraint constraint{.normal = separation.normal, .gap = separation.gap};
  for (int i = 0; i < 4; ++i) {
    if (separation.weights[i] == 0 || !surface_.is_vertex(pair.points[i])) continue;
    constraint.vertices[constraint.count] = surface_.vertex_of[pair.points[i]];
    constraint.weights[constraint.count++] = separation.weights[i];
    constraint.origin += separation.weights[i] * points[pair.points[i]];
  }
  return constraint;
}

PairForces<double> Contact::forces_of(std::size_t active) const {
  const auto& [pair, apart] = lagged_[active];
  return {pair, constraints_[active], apart.weights, penalty_of(active)};
}

Vec3 Contact::slide_of(std::size_t active) const {
  return lissom::slide_of(Source{*this, lagged_[active].pair, lagged_[active].separation});
}

std::array<double, 4> Contact::pressing_weights(std::size_t active) const {
  std::array<double, 4> weights = lagged_[active].separation.weights;
  const FrozenPenalty* const penalty = penalty_of(active);
  for (int i = 0; i < 4 && penalty != nullptr; ++i) weights[i] += penalty->shift()[i];
  return weights;
}

std::optional<std::size_t> Contact::carried_by(const Pair& pair) const {
  const auto key = key_of(name_of(pair));
  const auto found = std::ranges::lower_bound(friction_states_, key, {}, &FrictionState::pair);
  if (found == friction_states_.end() || found->pair != key) return {};
  return found - friction_states_.begin();
}

Vec3 Contact::slip_carried_by(const Pair& pair) const {
  const std::optional<std::size_t> carried = carried_by(pair);
  return carried ? friction_states_[*carried].slip : Vec3();
}

std::optional<double> Contact::lag_limits(double fraction, const Field& position, Field& gradient) {
  double change = 0;
  bool has_changed = false;
  for (std::size_t i = 0; i < lagged_.size(); ++i) {
    // The force across a gap that a move has just squeezed says little of the force that will stay.
    Constraint& constraint = constraints_[i];
    const double plausible = most_growth * std::max(last_limits_[i], scales_.friction_of(lagged_[i].pair) *
                                                                         usual_force(constraint.barrier));
    const double limit =
        fraction * last_limits_[i] + (1 - fraction) * std::min(constraint.friction.limit, plausible);
    if (limit == constraint.friction.limit) continue;
    has_changed = true;
    change += add_friction_force(constraint, position, -1, gradient);
    constraint.friction.limit = limit;
    change += add_friction_force(constraint, position, 1, gradient);
  }
  return has_changed ? std::optional(change) : std::nullopt;
}

void Contact::add_idle_constraints() {
  add_expected();
  const bool can_rock = std::ranges::any_of(surface_.objects, &ContactSurface::Object::is_round);
  for (std::size_t i = 0; can_rock && i < lagged_.size(); ++i)
    add_rocking(lagged_[i], -constraints_[i].pressing(constraints_[i].gap + constraints_[i].lead).slope);
}

// An expected constraint has the geometry of the moment of its impact, and must exert no force here. It also
// serves a pair that touches already, whose primitives could pivot about their one constraint and meet
// elsewhere.
void Contact::add_expected() {
  for (Expected& expected : expected_) ++expected.age;
  std::erase_if(expected_, [](const Expected& expected) { return expected.age > expected_for; });
  for (const Expected& expected : expected_) {
    Constraint constraint = expected.constraint;
    Vec3 here;
    for (int i = 0; i < constraint.count; ++i)
      here += constraint.weights[i] * points_[point_of_[constraint.vertices[i]]];
    constraint.gap = constraint.gap_at(here - constraint.origin);
    constraint.origin = here;
    constraint.barrier.range = std::min(constraint.barrier.range, constraint.gap);
    constraint.least_gap = (constraint.barrier.is_steep ? 0.5 : tight) * constraint.barrier.range;
    if (constraint.gap > 0) constraints_.push_back(constraint);
  }
}

// A face or an edge that tilts by a on a collider of radius R nears it by R a^2 / 2. Under the force f that
// is a spring of f / R on R a, which can be far stiffer than a stiff body's inertia. On a film that wraps
// the collider it is as stiff as the tension, and steps that lack it overshoot back and forth.
void Contact::add_rocking(const ActivePair& active, double force) {
  const auto& [pair, separation] = active;
  double radius = 0;
  for (const Index object : objects_of(surface_, pair)) {
    if (surface_.objects[object].is_round) radius = surface_.objects[object].radius;
  }
  if (radius == 0) return;
  Constraint constraint = constraint_of(pair, separation, points_);
  if (constraint.count < 2) return;
  const auto corner = [&](int i) { return points_[point_of_[constraint.vertices[i]]]; };
  // The gradients of the second and the third corner's weights.
  const Vec3 first = corner(1) - corner(0), second = constraint.count == 3 ? corner(2) - corner(0) : Vec3();
  const Vec3 across = cross(first, second);
  const std::array slopes = constraint.count == 3 ? std::array{cross(second, across) / squared_norm(across),
                                                               cross(across, first) / squared_norm(across)}
                                                  : std::array{first / squared_norm(first), Vec3()};
  const Mat3 frame = frame_from(first, second);
  constraint.kind = Constraint::Kind::axial;
  constraint.gap = constraint.barrier.range;
  constraint.friction = {500 * force, 1e3 * radius};  // so far from its limit that it is a spring
  for (int axis = 0; axis + 1 < constraint.count; ++axis) {
    const double one = radius * dot(slopes[0], frame[axis]), other = radius * dot(slopes[1], frame[axis]);
    constraint.weights = {-one - other, one, other, 0};
    constraint.origin = {};
    for (int i = 0; i < constraint.count; ++i) constraint.origin += constraint.weights[i] * corner(i);
    if (is_finite(constraint.origin)) constraints_.push_back(constraint);
  }
}

double Contact::tightest() const {
  double least = 1;
  for (const Constraint& constraint : constraints_)
    least = std::min(least, constraint.gap / constraint.barrier.range);
  return least;
}

double Contact::penetration() const {
  double most = 0;
  for (const auto& [pair, apart] : lagged_)
    most = std::max(most, 1 - apart.gap / scales_.range_of(pair, apart.rest_gap));
  return most;
}

bool Contact::knows(const FrictionState& friction_state) const {
  const auto is_point = [&](Index point) { return point >= 0 && point < Index(surface_.rest.size()); };
  return std::all_of(friction_state.pair.begin() + 1, friction_state.pair.end() - 1, is_point) &&
         (Pair::Kind(friction_state.pair[0]) != Pair::Kind::vertex_wall ||
          std::ranges::count(surface_.walls, friction_state.pair[5]) > 0);
}

std::array<Index, 2> Contact::objects_in(const FrictionState& friction_state) const {
  return objects_of(surface_, pair_in(friction_state));
}

std::vector<FrictionState> Contact::friction_states() const {
  std::vector<FrictionState> friction_states;
  for (std::size_t i = 0; i < lagged_.size(); ++i) {
    const auto& [pair, apart] = lagged_[i];
    friction_states.push_back(
        {key_of(name_of(pair)),
         carried_slip(Source{*this, pair, apart}, slip_carried_by(pair), constraints_[i]),
         -constraints_[i].pressing(constraints_[i].gap).slope});
  }
  return friction_states;
}

std::unique_ptr<Contact> make_contact(const Model& model, const Topology& topology) {
  if (model.contact.is_exact()) return std::make_unique<ExactContact>(model, topology);
  return std::make_unique<BarrierContact>(model, topology);
}

}  // namespace lissom
