#include "lissom/solve/factored_hessian.hpp"

#include "lissom/base/archive.hpp"
#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/constrained_step.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

MaterialFrames frames_for(const Potential& potential, const std::optional<CoarseSpace>& coarse) {
  const Topology& topology = potential.topology();
  if (coarse) return {potential.model(), topology, coarse->patches(), coarse->patches_at_nodes(topology)};
  Lists singles;
  for (Index vertex = 0; vertex < potential.model().vertex_count(); ++vertex) {
    singles.items.push_back(vertex);
    singles.end_list();
  }
  return {potential.model(), topology, singles, topology.neighbours};
}

Lists pattern_of_rigids(const Potential& potential) {
  const Index count = potential.model().vertex_count(), first = potential.model().body_vertex_count();
  return Lists::distinct(count, count, [&](Index vertex, const auto& add) {
    for (const Index other : potential.pattern()[vertex]) {
      if (other == vertex || std::min(vertex, other) >= first) add(other);
    }
  });
}

// An exact Hessian that fails with a small shift is indefinite.
double largest_shift(Curvature curvature) { return curvature == Curvature::exact ? tuning::shifts[0] : 1; }

}  // namespace

FactoredHessian::FactoredHessian(const Potential& potential, Space space, MembraneTangent* tangent)
    : potential_(potential),
      space_(space),
      tangent_(tangent),
      coarse_(space == Space::coarse
                  ? std::make_optional<CoarseSpace>(potential.model(), potential.topology())
                  : std::nullopt),
      contact_nodes_(coarse_ ? std::make_optional<ContactNodes>(*coarse_, potential) : std::nullopt),
      own_pattern_(space == Space::rigids ? pattern_of_rigids(potential) : Lists()),
      factor_(potential,
              coarse_                ? contact_nodes_->pattern()
              : space == Space::full ? potential.pattern()
                                     : own_pattern_,
              space == Space::full ? Ordering::dissection : Ordering::least_degree),
      frames_(frames_for(potential, coarse_)) {}

void FactoredHessian::measure_frames(const Field& position, std::vector<Mat3>& rotations) {
  if (tangent_ == nullptr && curvature_ != Curvature::isotropic) return frames_.measure(position, rotations);
  rotations.resize(position.size(), Mat3::identity());
}

// Turning the nodes in place of the vertices would be cheaper, but it stirs up the combinations of nodes that
// move no vertex, and the factor amplifies those without bound.
void FactoredHessian::turn_to(std::vector<Mat3> rotations) {
  turned_rotations_ = rotations;
  for (std::size_t node = 0; node < rotations.size(); ++node)
    rotations[node] = rotations[node] * transposed(factored_rotations_[node]);
  const Field& free = potential_.inertia.free;
  turns_.resize(free.size());
  const Index first = space_ == Space::rigids ? potential_.model().body_vertex_count() : 0;
  const auto set = [&](std::size_t vertex, const Mat3& turn) {
    const Vec3 axes = Index(vertex) < first ? Vec3() : free[vertex];
    turns_[vertex] = {axes.x * times(axes, turn.x), axes.y * times(axes, turn.y),
                      axes.z * times(axes, turn.z)};
  };
  if (coarse_) {
    coarse_->spread(rotations, set);
  } else {
    parallel_for(free.size(), light_grain, [&](std::size_t vertex) { set(vertex, rotations[vertex]); });
  }
  if (potential_.matrix_sweep().owner() == this) potential_.matrix_sweep().turn(turns_);
}

// A rigid is so stiff that its turn must be exact.
void FactoredHessian::rotate_rigids(const Field& position) {
  const Model& model = potential_.model();
  for (std::size_t i = 0; i < model.rigids.size(); ++i) {
    const Mat3 turn = model.pose_of(model.rigids[i], position).rotation * transposed(factored_poses_[i]);
    std::fill_n(turns_.begin() + model.rigids[i].first_control, 4, turn);
  }
}

BlockMatrix FactoredHessian::restricted(BlockMatrix hessian) const {
  if (space_ == Space::full) return hessian;
  if (coarse_) return contact_nodes_->assemble(contact_nodes_->parts_of(hessian));
  BlockMatrix corners(own_pattern_);
  for (Index row = potential_.model().body_vertex_count(); row < hessian.size(); ++row) {
    for (const Index column : own_pattern_[row]) corners(row, column) = hessian(row, column);
  }
  return corners;
}

void FactoredHessian::follow_contacts() {
  if (!coarse_ || !contact_nodes_->update(potential_)) return;
  factor_.replan();
  bare_.reset();
  if (!parts_) return;
  factor_.set_smooth(contact_nodes_->assemble(*parts_));
  if (lm_damping_ > 0) load_lm_damping(lm_damping_);
}

void FactoredHessian::map_constraints() {
  map_.reset(potential_.constraints(), potential_.dofs(), coarse_ ? &*coarse_ : nullptr,
             coarse_ ? &*contact_nodes_ : nullptr, turns_);
  const std::span<const Constraint> constraints = potential_.constraints();
  responses_.resize(constraints.size());
  parallel_for(constraints.size(), 512, [&](std::size_t i) {
    responses_[i] = constraints[i].linearised_at(constraints[i].lead * constraints[i].normal);
  });
  woodbury_.reset(potential_.rank_ones(), [&](Field force, Field& of_nodes) {
    potential_.dofs().restrict(force);
    gather(force, of_nodes);
  });
}

// Inertia is isotropic, so it is the same however the factor has been turned.
void FactoredHessian::load_lm_damping(double lm_damping) {
  if (!bare_) {
    bare_ = factor_.smooth();
    BlockMatrix inertia(potential_.pattern());
    for (Index vertex = 0; vertex < inertia.size(); ++vertex) {
      const Vec3 own = potential_.inertia.stiffness[vertex] * potential_.inertia.free[vertex];
      inertia(vertex, vertex) = {{own.x, 0, 0}, {0, own.y, 0}, {0, 0, own.z}};
    }
    inertia_ = restricted(std::move(inertia));
  }
  BlockMatrix sum = *bare_;
  sum.add_scaled(lm_damping_ = lm_damping, inertia_.value());
  factor_.set_smooth(std::move(sum));
}

bool FactoredHessian::feeds_sweeps() const {
  return !potential_.matrix_sweep().empty() && space_ != Space::rigids && curvature_ != Curvature::isotropic;
}

bool FactoredHessian::factor(const Field& position, Curvature first_try, double lm_damping) {
  const Profile::Scope timed(potential_.profile, Profile::Part::linear);
  curvature_ = first_try;
  measure_frames(position, factored_rotations_);
  turn_to(factored_rotations_);
  factored_poses_.clear();
  for (const Rigid& rigid : potential_.model().rigids)
    factored_poses_.push_back(potential_.model().pose_of(rigid, position).rotation);
  factored_rigidity_ = potential_.rigidity;
  rotate_rigids(position);
  parts_.reset();
  follow_contacts();
  map_constraints();
  BlockMatrix hessian = potential_.hessian(position, curvature_, tangent_);
  if (feeds_sweeps()) {
    potential_.matrix_sweep().load(hessian, this);
    potential_.matrix_sweep().turn(turns_);
  }
  if (coarse_) parts_ = contact_nodes_->parts_of(hessian);
  factor_.set_smooth(coarse_ ? contact_nodes_->assemble(*parts_) : restricted(std::move(hessian)));
  bare_.reset();
  lm_damping_ = 0;
  if (lm_damping > 0) load_lm_damping(lm_damping);
  return factor_.factor(map_, responses_, largest_shift(curvature_)) ||
         (first_try == Curvature::exact && factor(position, Curvature::positive, lm_damping));
}

bool FactoredHessian::update(const Field& position) {
  const bool has_lost_sweeps = feeds_sweeps() && potential_.matrix_sweep().owner() != this;
  if ((factored_rigidity_ != potential_.rigidity || has_lost_sweeps) &&
      !factor(position, curvature_ == Curvature::isotropic ? curvature_ : Curvature::exact, lm_damping_))
    return false;
  if (turns_.empty()) turn_to(turned_rotations_);  // `serialise` leaves them out
  measure_frames(position, rotations_);
  const auto is_near = [](const Mat3& a, const Mat3& b) {
    return squared_norm(a - b) < tuning::stale_rotation;
  };
  if (!std::ranges::equal(rotations_, turned_rotations_, is_near)) turn_to(rotations_);
  rotate_rigids(position);
  follow_contacts();
  map_constraints();
  return true;
}

void FactoredHessian::gather(const Field& of_vertices, Field& of_nodes) {
  const auto turned_back = [&](std::size_t vertex) {
    return transposed(turns_[vertex]) * of_vertices[vertex];
  };
  if (coarse_) {
    if (contact_nodes_->vertices().empty()) return coarse_->gather(turned_back, of_nodes);
    coarse_->gather(
        [&](Index vertex) { return contact_nodes_->node_of(vertex) < 0 ? turned_back(vertex) : Vec3(); },
        of_nodes);
    for (const Index vertex : contact_nodes_->vertices()) of_nodes.push_back(turned_back(vertex));
    return;
  }
  of_nodes.resize(turns_.size());
  parallel_for(turns_.size(), light_grain,
               [&](std::size_t vertex) { of_nodes[vertex] = turned_back(vertex); });
}

template <class Set>
void FactoredHessian::spread_step(const Set& set) const {
  if (coarse_) {
    coarse_->spread(step_, set);
    for (const Index vertex : contact_nodes_->vertices()) set(vertex, step_[contact_nodes_->node_of(vertex)]);
    return;
  }
  parallel_for(turns_.size(), light_grain, [&](std::size_t vertex) { set(vertex, step_[vertex]); });
}

bool FactoredHessian::linearise(const Field& position) {
  if (!update(position)) return false;
  return factor_.refresh(map_, responses_, largest_shift(curvature_)) ||
         factor(position, Curvature::positive);
}

void FactoredHessian::solve(const Field& load, Field& move) {
  gather(load, step_);
  woodbury_.solve(factor_, step_);
  move.resize(load.size());
  spread_step([&](std::size_t vertex, const Vec3& step) { move[vertex] = turns_[vertex] * step; });
}

bool FactoredHessian::find_direction(const Iterate& iterate, int rounds, double lm_damping,
                                     bool is_just_factored) {
  const Profile::Scope timed(potential_.profile, Profile::Part::linear);
  if (!is_just_factored && !update(iterate.position)) return false;
  gather(iterate.gradient, gradient_);
  const bool is_reloaded = lm_damping != lm_damping_;
  if (is_reloaded) load_lm_damping(lm_damping);
  const double shift = largest_shift(curvature_);
  const auto solved = [&](int count, bool is_fresh) {
    return ConstrainedStep::find({potential_.constraints(), map_, responses_, factor_, woodbury_, gradient_,
                                  shift, potential_.model().contact.is_exact(), is_fresh},
                                 count);
  };
  std::optional<ConstrainedStep> found;
  if (!is_reloaded || factor_.factor(map_, responses_, shift))
    found = solved(rounds, is_just_factored || is_reloaded);
  if (!found) {
    return curvature_ == Curvature::exact && factor(iterate.position, Curvature::positive, lm_damping) &&
           find_direction(iterate, rounds, lm_damping, true);
  }
  if (found->best_fraction == 0) {
    // The rounds went astray. Newton's own step always leads downhill.
    map_constraints();
    if (!(found = solved(0, false))) return false;
  }
  step_ = std::move(found->step);
  pressings_ = std::move(found->pressings);
  best_fraction_ = found->best_fraction;
  return true;
}

void FactoredHessian::announce(double fraction) const {
  if (potential_.filter() != nullptr) potential_.filter()->expect_forces(pressings_, fraction);
}

void FactoredHessian::move(const Field& from, double size, Field& to) const {
  to.resize(from.size());
  spread_step([&](std::size_t vertex, const Vec3& step) {
    to[vertex] = from[vertex] + turns_[vertex] * (size * step);
  });
  potential_.dofs().retract(from, to);
}

void FactoredHessian::serialise(Archive& archive, bool is_in_use) {
  if (coarse_) contact_nodes_->serialise(archive);
  factor_.serialise(archive, is_in_use);
  if (!is_in_use) return;
  if (coarse_) {
    if (archive.is_reading()) parts_ = {BlockMatrix(contact_nodes_->grid_pattern())};
    archive.block(std::span(parts_.value().grid.row(0), contact_nodes_->grid_pattern().items.size()));
    archive(parts_->springs);
    archive.expect(parts_->springs.size() ==
                   (contact_nodes_->is_needed() ? potential_.model().rest.size() : 0));
  }
  archive(curvature_, factored_rotations_, turned_rotations_, factored_poses_, factored_rigidity_);
  if (feeds_sweeps() && archive.exchange(potential_.matrix_sweep().owner() == this))
    potential_.matrix_sweep().serialise(archive, this);
  const Index nodes = coarse_ ? coarse_->node_count() : factor_.smooth().size();
  archive.expect(curvature_ <= Curvature::isotropic && (curvature_ != Curvature::isotropic || !coarse_) &&
                 Index(factored_rotations_.size()) == nodes && Index(turned_rotations_.size()) == nodes &&
                 factored_poses_.size() == potential_.model().rigids.size());
}

}  // namespace lissom
