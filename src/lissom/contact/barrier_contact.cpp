#include "lissom/contact/barrier_contact.hpp"

#include "lissom/contact/division_planes.hpp"
#include "lissom/contact/face_samples.hpp"
#include "lissom/contact/lumping.hpp"
#include "lissom/energy/term.hpp"

namespace lissom {
namespace {

constexpr double near_ranges = 1.9;  // pairs within this many ranges get a constraint before they press

}  // namespace

BarrierContact::BarrierContact(const Model& model, const Topology& topology)
    : Contact(model, topology),
      regions_(surface_),
      detector_(surface_, near_ranges * scales_.widest_range(), near_ranges * ContactScales::rest_fraction) {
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

BarrierContact::~BarrierContact() = default;

void BarrierContact::begin_step(const Stage& stage) {
  begin_step(stage.start.position, stage.start.friction_states);
}

void BarrierContact::begin_step(const Field& start, std::span<const FrictionState> friction_states) {
  restart(start, friction_states);
  penalties_.clear();
  lumps_.clear();
  loose_forces_.clear();
  if (planes_) planes_->begin_step();
  if (!samples_) return;
  samples_->begin_step();
  points_.clear();
}

std::span<const ActivePair> BarrierContact::guarded_pairs(const Field& from) {
  if (!has_barrier()) return {};
  if (friction_states_.empty() || !lagged_.empty() || proposed_length_ > 0) return lagged_;
  find_active_pairs(from);
  return active_pairs_;
}

double BarrierContact::shorten(FilterScope scope, const Field& from, Field& to,
                               std::vector<Impact>& impacts) {
  if (planes_) return planes_->truncate(scope, from, to, from_, to_, impacts);
  return samples_ ? 1 : Contact::shorten(scope, from, to, impacts);
}

void BarrierContact::find_active_pairs(const Field& position) {
  surface_.gather(position, trial_);
  if (trial_ == points_) return;
  points_.swap(trial_);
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

// Its place among those that were accepted. The search goes on from `first`, so active pairs must come in
// their order.
std::optional<std::size_t> BarrierContact::lagged_place_of(const ActivePair& active,
                                                           std::size_t& first) const {
  const Pair name = name_of(active.pair);
  while (first < lagged_.size() && name_of(lagged_[first].pair) < name) ++first;
  if (first == lagged_.size() || name_of(lagged_[first].pair) != name) return {};
  return first;
}

double BarrierContact::evaluate(const Field& position, Field& gradient) {
  find_active_pairs(position);
  double energy = add_friction_forces(position, 1, gradient);
  std::size_t first = 0;
  for (const ActivePair& active : active_pairs_) {
    const auto& [pair, separation] = active;
    Curve curve;
    Fading<double> mollifier;
    if (has_barrier()) {
      if (!(separation.gap > 0)) return forever;
      Barrier law = scales_.barrier_of(pair, separation.rest_gap);
      damp_barrier(Source{*this, pair, separation}, law);
      curve = law.at(separation.gap);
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

Constraint BarrierContact::constraint_of(const Pair& pair, const Separation& separation,
                                         const Field& points) const {
  Constraint constraint = geometry_of(pair, separation, points);
  constraint.barrier = scales_.barrier_of(pair, separation.rest_gap);
  constraint.least_gap =
      has_barrier() ? tight * std::min(constraint.gap, constraint.barrier.range) : -forever;
  return constraint;
}

FrozenPenalty BarrierContact::penalty_at(const ActivePair& active) const {
  const auto& [pair, apart] = active;
  return {Source{*this, pair, apart}, scales_.range_of(pair, apart.rest_gap)};
}

Constraint BarrierContact::frozen(const ActivePair& active, const FrozenPenalty* penalty) {
  Constraint constraint = constraint_of(active.pair, active.separation, points_);
  apply_law(Source{*this, active.pair, active.separation}, penalty, constraint,
            [&](int i, const Vec3& force) {
              loose_forces_.emplace_back(surface_.vertex_of[active.pair.points[i]], force);
            });
  return constraint;
}

// Makes the active pairs that were last found the lagged ones. Their penalties, if any, must be frozen
// already.
void BarrierContact::freeze_active_pairs() {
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
  for (const ActivePair& active : lagged_) {
    const auto carried = carried_by(active.pair);
    Constraint constraint = frozen(active, has_barrier() ? nullptr : &penalties_[constraints_.size()]);
    add_friction(Source{*this, active.pair, active.separation},
                 carried ? friction_states_[*carried].slip : Vec3(), constraint);
    // The force at the step's start was in balance, however far above the usual one it is.
    if (is_first && carried && has_barrier() && constraint.friction.limit > 0) {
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
double BarrierContact::update_friction(const Field& position, Field& gradient) {
  const double removed = add_friction_forces(position, -1, gradient);
  find_active_pairs(position);
  freeze_active_pairs();
  return removed + add_friction_forces(position, 1, gradient);
}

double BarrierContact::update_lagged(const Field& position, Field& gradient) {
  const double change =
      has_barrier() ? update_friction(position, gradient) : update_penalties(position, gradient);
  add_idle_constraints();
  mollifier_forces_ = loose_forces_.size();
  lump();
  return change;
}

// Only a crowd of constraints is worth the search.
void BarrierContact::lump() {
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

double BarrierContact::lag_friction(double fraction, const Field& position, Field& gradient) {
  const std::optional<double> of_limits = lag_limits(fraction, position, gradient);
  double change = of_limits.value_or(0);
  if (of_limits && !lumps_.empty()) lump();
  if (penalties_.empty()) return change;
  change += add_signed_shifts(position, gradient, -1);
  for (std::size_t i = 0; i < penalties_.size(); ++i) {
    FrozenPenalty& penalty = penalties_[i];
    const double plausible = most_growth * std::max(penalty.last_force, usual_force(constraints_[i].barrier));
    penalty.force = fraction * penalty.last_force + (1 - fraction) * std::min(penalty.force, plausible);
  }
  shift_forces();
  return change + add_shifts(position, gradient);
}

}  // namespace lissom
