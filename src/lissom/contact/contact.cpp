#include "lissom/contact/contact.hpp"

#include "lissom/contact/division_planes.hpp"
#include "lissom/contact/face_samples.hpp"
#include "lissom/contact/lumping.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

constexpr double near_ranges = 1.9;  // pairs within this many ranges get a constraint before they press
constexpr double most_growth = 3;    // of friction's limit in one iteration
constexpr int expected_for = 3;      // the iterations for which an impact keeps its constraint

decltype(FrictionState::pair) key_of(const Pair& pair) {
  const auto& [a, b, c, d] = pair.points;
  return {Index(pair.kind), a, b, c, d, pair.wall};
}

// About that of a contact at rest, with the default stiffness.
double usual_force(const Barrier& barrier) {
  return barrier.power == 0 ? barrier.force : -barrier.at(0.95 * barrier.range).slope;
}

double add_friction_force(const Constraint& constraint, const Field& position, double sign, Field& gradient) {
  if (constraint.friction.limit == 0) return 0;
  const Response response =
      constraint.friction_response<false>(constraint.slip_at(constraint.offset_at(position)));
  for (int i = 0; i < constraint.count; ++i)
    gradient[constraint.vertices[i]] += sign * constraint.weights[i] * response.gradient;
  return sign * response.energy;
}

}  // namespace

// The inputs of a pair's law, where the active pairs were last found.
struct Contact::Source {
  using Scalar = double;

  const Contact& contact;
  const Pair& pair;
  const Separation& apart;
  const ContactSurface& surface = contact.surface_;

  const Vec3& corner(int i) const { return contact.points_[pair.points[i]]; }
  const Vec3& start(int i) const { return contact.start_[pair.points[i]]; }
  std::optional<ColliderMove<double>> move_of(Index object) const {
    if (surface.objects[object].pose_points < 0) return {};
    return ColliderMove(surface.pose_of(object, contact.points_), surface.pose_of(object, contact.start_));
  }
  std::optional<double> start_gap() const {
    if (!contact.has_start_gap(pair)) return {};
    return separation(surface, pair, contact.start_).gap;
  }
  Fading<double> mollifier() const { return Mollifier(surface, pair, contact.points_); }
  double damping() const { return surface.model.contact.damping; }
  double friction() const { return contact.scales_.friction_of(pair); }
  double stick_distance() const { return contact.scales_.stick_distance(); }
};

Contact::Contact(const Model& model, const Topology& topology)
    : topology_(topology),
      surface_(model, topology),
      point_of_(model.rest.size(), -1),
      scales_(surface_, topology),
      regions_(surface_),
      detector_(surface_, near_ranges * scales_.widest_range(), near_ranges * ContactScales::rest_fraction) {
  for (Index point = 0; point < Index(surface_.vertex_of.size()); ++point)
    point_of_[surface_.vertex_of[point]] = point;
  collider_goals_ = surface_.collider_points;
  if (model.contact.law == ContactLaw::voxel) {
    samples_ = std::make_unique<FaceSamples>(surface_, scales_.range());
  } else if (model.contact.guard == Guard::planes) {
    planes_ = std::make_unique<DivisionPlanes>(surface_, topology, scales_.range());
  }
  if (std::ranges::none_of(model.batches, &TermKind::joins, &Batch::kind)) return;
  surface_.gather(model.start_or_rest(), start_);
  std::vector<ActivePair> active_pairs;
  detector_.find_active_pairs(start_, active_pairs);
  for (const auto& [pair, separation] : active_pairs) scales_.spare_joints(pair, separation.gap);
}

Contact::~Contact() = default;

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

void Contact::begin_step(const Field& start, std::span<const FrictionState> friction_states) {
  surface_.gather(start, start_);
  friction_states_.assign(friction_states.begin(), friction_states.end());
  lagged_.clear();
  penalties_.clear();
  constraints_.clear();
  lumps_.clear();
  loose_forces_.clear();
  expected_.clear();
  impacts_.clear();
  proposed_length_ = cut_length_ = 0;
  if (planes_) planes_->begin_step();
  if (!samples_) return;
  samples_->begin_step();
  points_.clear();
}

void Contact::find_active_pairs(const Field& position) {
  surface_.gather(position, to_);
  if (to_ == points_) return;
  points_.swap(to_);
  if (samples_) {
    samples_->find_active_pairs(start_, points_, near_ranges * scales_.range(), active_pairs_);
  } else {
    detector_.find_active_pairs(points_, active_pairs_);
    regions_.keep_nearest(active_pairs_);
  }
  near_.clear();
  // Smooth extremes lie up to 2 ln 2 / 10 ranges within the true ones.
  const double pressing_ranges = surface_.model.contact.law == ContactLaw::coupled ? 1.14 : 1;
  std::erase_if(active_pairs_, [&](const ActivePair& active) {
    const double ranges = active.separation.gap / scales_.range_of(active.pair, active.separation.rest_gap);
    if (ranges >= pressing_ranges && ranges < near_ranges) near_.push_back(active);
    return ranges >= pressing_ranges;
  });
}

double Contact::add_friction_forces(const Field& position, double sign, Field& gradient) const {
  double energy = 0;
  for (const Constraint& constraint : constraints().first(lagged_.size()))
    energy += add_friction_force(constraint, position, sign, gradient);
  return energy;
}

// Its place among those that were accepted. The search goes on from `first`, so active pairs must come in
// their order.
std::optional<std::size_t> Contact::lagged_place_of(const ActivePair& active, std::size_t& first) const {
  const Pair name = name_of(active.pair);
  while (first < lagged_.size() && name_of(lagged_[first].pair) < name) ++first;
  if (first == lagged_.size() || name_of(lagged_[first].pair) != name) return {};
  return first;
}

double Contact::evaluate(const Field& position, Field& gradient) {
  find_active_pairs(position);
  double energy = add_friction_forces(position, 1, gradient);
  std::size_t first = 0;
  for (const ActivePair& active : active_pairs_) {
    const auto& [pair, separation] = active;
    Curve curve;
    Fading<double> mollifier;
    if (has_barrier()) {
      if (!(separation.gap > 0)) return forever;
      curve = scales_.barrier_of(pair, separation.rest_gap).at(separation.gap);
      mollifier = Mollifier(surface_, pair, points_);
    } else {
      const auto last = lagged_place_of(active, first);
      const Barrier law = last ? constraints_[*last].barrier
                               : penalty_at(active).applied_to(scales_.barrier_of(pair, separation.rest_gap),
                                                               surface_.model.contact.damping);
      curve = law.at(separation.gap);
    }
    energy += mollifier.value * curve.value;
    for (int i = 0; i < 4; ++i) {
      if (!surface_.is_vertex(pair.points[i])) continue;
      gradient[surface_.vertex_of[pair.points[i]]] +=
          mollifier.value * curve.slope * separation.weights[i] * separation.normal +
          curve.value * mollifier.gradient[i];
    }
  }
  return energy;
}

Constraint Contact::constraint_of(const Pair& pair, const Separation& separation, const Field& points) const {
  Constraint constraint{.normal = separation.normal,
                        .gap = separation.gap,
                        .barrier = scales_.barrier_of(pair, separation.rest_gap)};
  constraint.least_gap =
      has_barrier() ? tight * std::min(constraint.gap, constraint.barrier.range) : -forever;
  for (int i = 0; i < 4; ++i) {
    if (separation.weights[i] == 0 || !surface_.is_vertex(pair.points[i])) continue;
    constraint.vertices[constraint.count] = surface_.vertex_of[pair.points[i]];
    constraint.weights[constraint.count++] = separation.weights[i];
    constraint.origin += separation.weights[i] * points[pair.points[i]];
  }
  return constraint;
}

FrozenPenalty Contact::penalty_at(const ActivePair& active) const {
  const auto& [pair, apart] = active;
  return {Source{*this, pair, apart}, scales_.range_of(pair, apart.rest_gap)};
}

Constraint Contact::frozen(const ActivePair& active, const FrozenPenalty* penalty) {
  Constraint constraint = constraint_of(active.pair, active.separation, points_);
  apply_law(Source{*this, active.pair, active.separation}, penalty, constraint,
            [&](int i, const Vec3& force) {
              loose_forces_.emplace_back(surface_.vertex_of[active.pair.points[i]], force);
            });
  return constraint;
}

PairForces<double> Contact::forces_of(std::size_t active) const {
  const auto& [pair, apart] = lagged_[active];
  return {pair, constraints_[active], apart.weights, has_barrier() ? nullptr : &penalties_[active]};
}

// Makes the active pairs that were last found the lagged ones. Their penalties, if any, must be frozen
// already.
void Contact::freeze_active_pairs() {
  const bool is_first = lagged_.empty();
  last_limits_.clear();
  std::size_t first = 0;
  for (const ActivePair& active : active_pairs_) {
    const auto last = lagged_place_of(active, first);
    last_limits_.push_back(last ? constraints_[*last].friction.limit : 0);
  }
  lagged_ = active_pairs_;
  constraints_.clear();
  loose_forces_.clear();
  auto friction_state = friction_states_.begin();
  for (const ActivePair& active : lagged_) {
    const auto key = key_of(name_of(active.pair));
    while (friction_state != friction_states_.end() && friction_state->pair < key) ++friction_state;
    const bool carries = friction_state != friction_states_.end() && friction_state->pair == key;
    Constraint constraint = frozen(active, has_barrier() ? nullptr : &penalties_[constraints_.size()]);
    add_friction(Source{*this, active.pair, active.separation}, carries ? friction_state->slip : Vec3(),
                 constraint);
    // The force at the step's start was in balance, however far above the usual one it is.
    if (is_first && carries && has_barrier() && constraint.friction.limit > 0) {
      const double gap = std::max(separation(surface_, active.pair, start_).gap, constraint.gap);
      last_limits_[constraints_.size()] =
          -scales_.friction_of(active.pair) * constraint.barrier.at(gap).slope;
    }
    constraints_.push_back(constraint);
  }
  for (const ActivePair& active : near_) {
    const auto penalty = has_barrier() ? std::nullopt : std::optional(penalty_at(active));
    constraints_.push_back(frozen(active, penalty ? &*penalty : nullptr));
  }
}

// The barrier stays as it is, so only friction changes.
double Contact::update_friction(const Field& position, Field& gradient) {
  const double removed = add_friction_forces(position, -1, gradient);
  find_active_pairs(position);
  freeze_active_pairs();
  return removed + add_friction_forces(position, 1, gradient);
}

double Contact::update_lagged(const Field& position, Field& gradient) {
  const double change =
      has_barrier() ? update_friction(position, gradient) : update_penalties(position, gradient);
  add_expected();
  const bool can_rock = std::ranges::any_of(surface_.objects, &ContactSurface::Object::is_round);
  for (std::size_t i = 0; can_rock && i < lagged_.size(); ++i)
    add_rocking(lagged_[i], -constraints_[i].pressing(constraints_[i].gap).slope);
  mollifier_forces_ = loose_forces_.size();
  lump();
  return change;
}

// Only a crowd of constraints is worth the search.
void Contact::lump() {
  constexpr std::size_t least_constraints = 2000, least_per_point = 3;
  lumps_.clear();
  loose_forces_.resize(mollifier_forces_);
  if (!has_barrier() ||
      constraints_.size() < std::max(least_constraints, least_per_point * surface_.vertex_of.size()))
    return;
  std::vector<std::pair<Index, Vec3>> missing;
  lump_constraints(constraints_, Index(point_of_.size()), lumps_, missing);
  loose_forces_.insert(loose_forces_.end(), missing.begin(), missing.end());
}

double Contact::lag_friction(double fraction, const Field& position, Field& gradient) {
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
  if (has_changed && !lumps_.empty()) lump();
  if (penalties_.empty()) return change;
  change += add_shifts(position, gradient, -1);
  for (std::size_t i = 0; i < penalties_.size(); ++i) {
    FrozenPenalty& penalty = penalties_[i];
    const double plausible = most_growth * std::max(penalty.last_force, usual_force(constraints_[i].barrier));
    penalty.force = fraction * penalty.last_force + (1 - fraction) * std::min(penalty.force, plausible);
  }
  shift_forces();
  return change + add_shifts(position, gradient);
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
    constraint.least_gap = tight * constraint.barrier.range;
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
  const auto& [kind, a, b, c, d, wall] = friction_state.pair;
  return objects_of(surface_, {Pair::Kind(kind), {a, b, c, d}, wall});
}

std::vector<FrictionState> Contact::friction_states() const {
  std::vector<FrictionState> friction_states;
  for (std::size_t i = 0; i < lagged_.size(); ++i)
    friction_states.push_back({key_of(name_of(lagged_[i].pair)), carried_slip(constraints_[i])});
  return friction_states;
}

}  // namespace lissom
