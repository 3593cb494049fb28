#include "lissom/contact/exact/exact_contact.hpp"

#include <utility>

#include "lissom/energy/term.hpp"
#include "lissom/solve/dof_map.hpp"

namespace lissom {
namespace {

// A law is stretched to this fraction of its pair's last move, but no further than the next of its room, and
// keeps the third of its last stretch.
constexpr double stretch_per_move = 0.15, stretch_per_room = 0.5, kept_stretch = 0.4;
// From this stretch on, its force is no more than the next fraction of what would stop the lighter object.
constexpr double soft_stretch = 30, load_per_pair = 0.25;
// A pair without a force is first linearised at no more than this fraction of its range. Below the next
// fraction of the gap that is expected, a law goes on as a spring.
constexpr double first_gap = 0.7, spring_below = 0.7;
constexpr double most_force_growth = 10;  // in an iteration of a minimiser that predicts no forces
constexpr double remembered_gap = 2;      // in ranges, within which an idle pair keeps its shape

}  // namespace

ExactContact::ExactContact(const Model& model, const Topology& topology)
    : Contact(model, topology), cores_(surface_, topology), finder_(surface_, scales_, cores_) {
  surface_.gather(model.start_or_rest(), start_);
  cores_.detector().find_active_pairs(start_, near_);
  for (const ActivePair& near : near_)
    scales_.spare_joints(near.pair, separation(surface_, near.pair, start_).gap);
}

void ExactContact::remember(std::span<const FrictionState> friction_states) {
  loaded_.clear();
  for (const FrictionState& state : friction_states) {
    if (!(state.force > 0)) continue;
    const Pair pair = pair_in(state);
    loaded_.push_back(
        {.pair = pair, .force = state.force, .last_limit = scales_.friction_of(pair) * state.force});
  }
}

void ExactContact::begin_step(const Stage& stage) {
  restart(stage.start.position, stage.start.friction_states);
  remember(friction_states_);
  near_.clear();
  finder_.restart();
  touches_.clear();
  is_replay_ = false;
  is_first_ = true;
  cores_.clear();
  cores_.follow(stage.start.position, start_);
  loads_.assign(surface_.objects.size(), forever);
  for (Index piece = 0; piece < topology_.pieces.size() && stage.inverse_dt > 0; ++piece) {
    double load = 0;
    for (const Index vertex : topology_.pieces[piece]) {
      load += norm(stage.inertia.force[vertex] +
                   stage.inertia.stiffness[vertex] *
                       (stage.inertia.target[vertex] - stage.start.position[vertex]));
      if (stage.inertia.free[vertex] != Vec3{1, 1, 1}) load = forever;
    }
    if (load > 0) loads_[piece] = load;
  }
  mobility_.assign(surface_.vertex_of.size(), {});
  parallel_for(mobility_.size(), light_grain, [&](std::size_t point) {
    mobility_[point] = stage.dofs->mobility_of(surface_.vertex_of[point], stage.inertia.free);
  });
}

// The end's surfaces are apart, so its cores need no way from the start's.
void ExactContact::replay(const State& end) {
  remember(end.friction_states);
  is_replay_ = true;
  cores_.clear();
}

void ExactContact::move_to_guarded(Field& points) const {
  for (std::size_t point = 0; point < points.size(); ++point) points[point] += cores_.offsets()[point];
}

// A guess that is cut in any case stops at the true surfaces, where the normals are plain.
double ExactContact::shorten(FilterScope scope, const Field& from, Field& to, std::vector<Impact>& impacts) {
  const double least = Contact::shorten(scope, from, to, impacts);
  if (least == 1 || !is_first_ || scope != FilterScope::objects) return least;
  std::vector<Impact> others;
  const double on_surfaces = cores_.as_whole([&] { return Contact::shorten(scope, from, to, others); });
  return least * on_surfaces * Contact::shorten(scope, from, to, others);
}

double ExactContact::room_at_impacts() const {
  double room = forever;
  for (const Impact& impact : last_impacts()) {
    for (const Index object : objects_of(surface_, impact.pair))
      room = std::min(room, cores_.depth_of(object));
  }
  return room < forever ? room : cores_.least_depth();
}

bool ExactContact::can_move(const Constraint& constraint) const {
  const Vec3 squares = times(constraint.normal, constraint.normal);
  for (int i = 0; i < constraint.count; ++i) {
    if (std::pow(constraint.weights[i], 2) * dot(squares, mobility_[point_of_[constraint.vertices[i]]]) >
        1e-8)
      return true;
  }
  return false;
}

Barrier ExactContact::softened(const Touch& touch) const {
  Barrier law = touch.law;
  if (touch.stretch == 1) return law;
  const auto [first, second] = objects_of(surface_, touch.pair);
  const double load = std::max(touch.force, load_per_pair * std::min(loads_[first], loads_[second]));
  if (load < law.force)
    law.force *= std::pow(load / law.force, std::min(1.0, std::log(touch.stretch) / std::log(soft_stretch)));
  law.range *= touch.stretch;
  return law;
}

// It is for pairs that were hit, whose separation is the cores', and for rocking.
Constraint ExactContact::constraint_of(const Pair& pair, const Separation& separation,
                                       const Field& points) const {
  Constraint constraint = geometry_of(pair, separation, points);
  Touch touch{
      .pair = pair, .law = scales_.barrier_of(pair), .room = finder_.sighter().room_of(pair, separation)};
  touch.stretch = std::max(1.0, stretch_per_room * touch.room / touch.law.range);
  constraint.barrier = softened(touch);
  constraint.gap += constraint.barrier.range - touch.law.range - touch.room;
  return constraint;
}

// The law acts on the gap as its constraint has it, which is linear in the positions. What the true gap
// differs by does work against the expected force alone, as in a Lagrangian. So a move along a curved surface
// is charged for its curvature, but not for the overlap that the next iteration will undo (Maratos 1978).
double ExactContact::evaluate(const Field& position, Field& gradient) {
  if (touches_.empty()) return 0;
  surface_.gather(position, trial_);
  const bool is_accepted = trial_ == points_;
  double energy = add_friction_forces(position, 1, gradient);
  for (std::size_t index = 0; index < touches_.size(); ++index) {
    const Touch& touch = touches_[index];
    const Constraint& constraint = constraints_[index];
    const double gap = constraint.gap_at(constraint.offset_at(position)),
                 expected = is_accepted ? 0 : touch.force;
    const Curve curve = constraint.pressing(gap);
    energy += curve.value;
    for (int i = 0; i < constraint.count; ++i)
      gradient[constraint.vertices[i]] +=
          (curve.slope + expected) * constraint.weights[i] * constraint.normal;
    if (expected == 0) continue;
    const Separation apart = touch.at(surface_, trial_);
    energy -= expected * (apart.gap - touch.apart.gap - (gap - constraint.gap));
    for (int i = 0; i < touch.pair.count(); ++i) {
      if (surface_.is_vertex(touch.pair.points[i]))
        gradient[surface_.vertex_of[touch.pair.points[i]]] -= expected * apart.weights[i] * apart.normal;
    }
  }
  return energy;
}

// A vertex keeps its slip as it passes from face to face.
std::optional<std::size_t> ExactContact::carried_by(const Pair& pair) const {
  const std::optional<std::size_t> own = Contact::carried_by(pair);
  if (own || pair.kind != Pair::Kind::vertex_face || !surface_.is_vertex(pair.points[0])) return own;
  const decltype(FrictionState::pair) first{Index(pair.kind), pair.points[0]};
  for (auto state = std::ranges::lower_bound(friction_states_, first, {}, &FrictionState::pair);
       state != friction_states_.end() && state->pair[0] == first[0] && state->pair[1] == first[1]; ++state) {
    if (state->force > 0 && objects_in(*state) == objects_of(surface_, pair))
      return state - friction_states_.begin();
  }
  return {};
}

void ExactContact::expect_forces(std::span<const double> forces, double fraction) {
  expected_forces_.clear();
  for (std::size_t i = 0; i < touches_.size(); ++i)
    expected_forces_.push_back(touches_[i].force + fraction * (forces[i] - touches_[i].force));
}

void ExactContact::find_touches(const Field& position) {
  if (!touches_.empty()) loaded_.clear();
  for (std::size_t i = 0; i < touches_.size(); ++i) {
    Touch& touch = touches_[i];
    const Constraint& constraint = constraints_[i];
    const double pressing = -constraint.pressing(constraint.gap_at(constraint.offset_at(position))).slope;
    touch.force = !expected_forces_.empty()
                      ? expected_forces_[i]
                      : std::min(pressing, most_force_growth * std::max(touch.force, touch.law.force));
    touch.last_limit = constraint.friction.limit;
    if (touch.force > 0 || touch.apart.gap < remembered_gap * touch.law.range) loaded_.push_back(touch);
  }
  expected_forces_.clear();
  std::ranges::sort(loaded_, {}, &Touch::pair);
  surface_.gather(position, trial_);
  moves_.resize(trial_.size());
  for (std::size_t i = 0; i < trial_.size(); ++i) moves_[i] = trial_[i] - (is_first_ ? start_ : points_)[i];
  const bool is_first_move = std::exchange(is_first_, false);
  points_ = trial_;
  cores_.follow(position, points_, is_first_move ? std::span<const Index>() : finder_.astray());
  move_to_guarded(trial_ = points_);
  finder_.find_near(cores_.detector(), trial_, {points_, moves_, loaded_}, near_);
  touches_ = finder_.find(near_, {points_, moves_, loaded_});
  loaded_.clear();
}

void ExactContact::stretch(Touch& touch) const {
  const double move = std::sqrt(squared_move_of(touch.pair, moves_));
  const double wanted = std::max(std::max(stretch_per_move * move, -touch.apart.gap) / touch.law.range,
                                 kept_stretch * touch.stretch);
  touch.stretch =
      is_replay_ ? 1 : std::max(1.0, std::min(wanted, stretch_per_room * touch.room / touch.law.range));
}

// The stretched law is shifted, so that it has the expected force at the same gap as the true one.
void ExactContact::freeze(std::size_t index) {
  Touch& touch = touches_[index];
  Constraint& constraint = constraints_[index] = geometry_of(touch.pair, touch.apart, points_);
  const bool is_pressed = index < lagged_.size();
  if (is_pressed) lagged_[index] = {touch.pair, touch.apart};
  if (!can_move(constraint)) {
    constraint.barrier = touch.law;
    constraint.least_gap = touch.law.range / 2;
    constraint.barrier.force = touch.force = 0;
    if (is_pressed) last_limits_[index] = 0;
    return;
  }
  const Source source{*this, touch.pair, touch.apart};
  const NormalDashpot<double> dashpot(source, touch.law.range);
  const double balanced = dashpot.share * touch.law.gap_at(touch.force);
  constraint.gap -= dashpot.shift();
  if (is_replay_) constraint.gap = touch.force > 0 ? balanced : std::max(constraint.gap, 2 * touch.law.range);
  stretch(touch);
  constraint.barrier = softened(touch);
  constraint.barrier.range *= dashpot.share;
  const double range = constraint.barrier.range, soft_balanced = constraint.barrier.gap_at(touch.force);
  constraint.gap += soft_balanced - balanced;
  const double expected = touch.force > 0 ? soft_balanced : std::max(constraint.gap, first_gap * range);
  constraint.least_gap = spring_below * std::min(expected, range);
  if (!is_pressed) return;
  constraint.lead = expected - constraint.gap;
  last_limits_[index] = touch.last_limit;
  add_friction(source, slip_carried_by(touch.pair), constraint);
  if (touch.force == 0 && !is_replay_) constraint.friction.limit = 0;
}

void ExactContact::freeze() {
  const auto is_pressed = [&](const Touch& touch) {
    return touch.force > 0 || (touch.apart.gap < touch.law.range && !is_replay_);
  };
  const std::size_t pressed =
      std::stable_partition(touches_.begin(), touches_.end(), is_pressed) - touches_.begin();
  lagged_.resize(pressed);
  last_limits_.resize(pressed);
  constraints_.resize(touches_.size());
  parallel_for(touches_.size(), 256, [&](std::size_t index) { freeze(index); });
  jammed_.reset();
  tightest_ = 1;
  is_afar_ = false;
  for (std::size_t i = 0; i < pressed; ++i) {
    const Touch& touch = touches_[i];
    if (constraints_[i].barrier.force == 0 && touch.apart.gap <= 0) jammed_ = touch.pair;
    is_afar_ = is_afar_ || (touch.apart.gap > 1.05 * touch.law.range &&
                            constraints_[i].gap < constraints_[i].barrier.range && touch.force > 0);
    tightest_ = std::min(tightest_, 1 + touch.apart.gap / touch.room);
  }
}

// Friction that is far from its limit is a spring across the normal.
void ExactContact::add_trust_springs() {
  for (const auto& [active, stiffness] : finder_.trust_springs()) {
    Constraint constraint = geometry_of(active.pair, active.separation, points_);
    const double far = width_of(surface_.object_of[active.pair.points[0]]) +
                       width_of(surface_.object_of[active.pair.points[3]]);
    constraint.gap = far;
    constraint.barrier = {.range = far, .power = 2};  // of no force
    constraint.friction = {stiffness * far / 2, far};
    if (constraint.count > 0) constraints_.push_back(constraint);
  }
}

double ExactContact::update_lagged(const Field& position, Field& gradient) {
  Field before(touches_.empty() ? 0 : gradient.size());
  const double removed = evaluate(position, before);
  for (std::size_t i = 0; i < before.size(); ++i) gradient[i] -= before[i];
  find_touches(position);
  freeze();
  add_idle_constraints();
  add_trust_springs();
  return evaluate(position, gradient) - removed;
}

double ExactContact::lag_friction(double fraction, const Field& position, Field& gradient) {
  return lag_limits(fraction, position, gradient).value_or(0);
}

bool ExactContact::is_unsettled() const { return !jammed_ && (is_afar_ || overlap().has_value()); }

std::optional<Contact::Overlap> ExactContact::overlap() const {
  if (jammed_) return Overlap{*jammed_, true};
  const Touch* const tightest = finder_.tightest();
  if (tightest == nullptr || tightest->apart.gap > 0) return {};
  return Overlap{tightest->pair, false};
}

}  // namespace lissom
