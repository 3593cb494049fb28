#include "lissom/solve/factored_hessian.hpp"

#include "lissom/base/archive.hpp"
#include "lissom/math/field_algebra.hpp"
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

double pressing_of(const Constraint& constraint, const Vec3& gradient) {
  return std::max(-dot(gradient, constraint.normal), 0.0);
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
  responses_.clear();
  for (const Constraint& constraint : potential_.constraints())
    responses_.push_back(constraint.respond(constraint.lead * constraint.normal));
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

void FactoredHessian::add_product(const Field& vector, Field& product) const {
  factor_.smooth().add_product(vector, product);
  woodbury_.add_product(vector, product);
}

// The best step so far. Rounds among steep constraints may diverge, so it follows each only as far as the
// quadratic plus the constraints falls.
struct FactoredHessian::Descent {
  const FactoredHessian& hessian;
  std::span<const Constraint> constraints = hessian.potential_.constraints();
  Field step, offsets, smooth_gradient;
  std::vector<double> pressings;

  Descent(const FactoredHessian& owner, std::span<const Response> at_zero, const Field& expected)
      : hessian(owner),
        step(owner.gradient_.size()),
        offsets(constraints.size()),
        smooth_gradient(owner.gradient_) {
    for (std::size_t i = 0; i < constraints.size(); ++i) {
      hessian.map_.add_force(i, -at_zero[i].gradient, smooth_gradient);
      pressings.push_back(pressing_of(constraints[i], expected[i]));
    }
  }

  // Goes towards the last round's step, which has these offsets. Returns the share of the way.
  double approach(const Field& goals) {
    Field way = hessian.step_, product(way.size());
    add_scaled(-1, step, way);
    hessian.add_product(way, product);
    const double slope = dot_product(smooth_gradient, way), curvature = dot_product(product, way);
    const auto slope_at = [&](double size) {
      double sum = slope + size * curvature;
      for (std::size_t i = 0; i < constraints.size(); ++i) {
        const Vec3 move = goals[i] - offsets[i];
        sum += dot(constraints[i].respond<false>(offsets[i] + size * move).gradient, move);
      }
      return sum;
    };
    double share = 1;
    if (slope_at(1) > 0) {
      share = 0;
      for (int halving = 1; halving <= 10; ++halving) {
        if (const double more = share + std::ldexp(1.0, -halving); slope_at(more) < 0) share = more;
      }
    }
    add_scaled(share, way, step);
    add_scaled(share, product, smooth_gradient);
    for (std::size_t i = 0; i < constraints.size(); ++i) {
      offsets[i] += share * (goals[i] - offsets[i]);
      pressings[i] += share * (hessian.pressings_[i] - pressings[i]);
    }
    return share;
  }
};

// Newton's method on the quadratic plus the constraints. Each constraint is linearised at a point of its own,
// which follows the force that the last round predicted for it, so all contacts settle in the same few
// rounds.
bool FactoredHessian::solve_constraints(int rounds) {
  const std::span<const Constraint> constraints = potential_.constraints();
  std::vector<Response> at_zero = responses_;
  Field linearised_at(constraints.size()), offsets(constraints.size()), correction,
      expected(constraints.size());
  for (std::size_t i = 0; i < constraints.size(); ++i) {
    if (constraints[i].lead != 0) at_zero[i] = constraints[i].respond({});
    if (rounds == 1) responses_[i] = at_zero[i];
    if (rounds > 1) linearised_at[i] = constraints[i].lead * constraints[i].normal;
    expected[i] = responses_[i].gradient;
  }
  const auto predicted = [&](std::size_t i) {
    return responses_[i].gradient + responses_[i].hessian * (offsets[i] - linearised_at[i]);
  };
  pressings_.resize(constraints.size());
  step_.assign(gradient_.size(), {});
  const bool is_steep = potential_.model().contact.is_exact();
  std::optional<Descent> descent;
  if (is_steep && rounds > 1 && !constraints.empty()) descent.emplace(*this, at_zero, expected);
  bool must_factor = false;
  for (int round = 0; round < rounds; ++round) {
    const int factorings = factor_.factorings();
    const double shift = largest_shift(curvature_);
    if (!(must_factor ? factor_.factor(map_, responses_, shift) : factor_.refresh(map_, responses_, shift)))
      return false;
    correction = gradient_;
    if (round > 0) add_product(step_, correction);
    for (std::size_t i = 0; i < constraints.size(); ++i)
      map_.add_force(i, predicted(i) - at_zero[i].gradient, correction);
    woodbury_.solve(factor_, correction);
    for (std::size_t node = 0; node < step_.size(); ++node) step_[node] -= correction[node];

    double error = 0, change = 0;
    for (std::size_t i = 0; i < constraints.size(); ++i) {
      offsets[i] = map_.offset(i, step_);
      pressings_[i] = pressing_of(constraints[i], predicted(i));
      error += norm(constraints[i].respond<false>(offsets[i]).gradient - predicted(i));
      change += norm(predicted(i) - expected[i]);
    }
    const bool is_astray = descent && descent->approach(offsets) < tuning::astray_round;
    must_factor = is_astray && factorings == factor_.factorings();
    if (error <= (is_steep ? tuning::steep_constraint_error : tuning::constraint_error) * change ||
        round + 1 == rounds)
      break;
    for (std::size_t i = 0; i < constraints.size(); ++i) {
      Vec3 next = constraints[i].next_linearisation(linearised_at[i], offsets[i]);
      if (is_astray) {
        // It slips as at the best step, and is closed as far as at either.
        const Vec3 other = constraints[i].next_linearisation(linearised_at[i], descent->offsets[i]);
        next = other + std::min(dot(next - other, constraints[i].normal), 0.0) * constraints[i].normal;
      }
      linearised_at[i] = next;
      responses_[i] = constraints[i].respond(linearised_at[i]);
    }
  }
  if (descent) step_ = std::move(descent->step), pressings_ = std::move(descent->pressings);
  return true;
}

// The fraction of the step that is best for the quadratic plus the constraints, or all of it if that is
// nearly so.
double FactoredHessian::size_of_step() const {
  const std::span<const Constraint> constraints = potential_.constraints();
  Field product(step_.size()), offsets(constraints.size());
  add_product(step_, product);
  const double curvature = dot_product(product, step_);
  double smooth_slope = dot_product(gradient_, step_), first_energy = 0;
  for (std::size_t i = 0; i < constraints.size(); ++i) {
    offsets[i] = map_.offset(i, step_);
    const Response response = constraints[i].respond<false>({});
    smooth_slope -= dot(response.gradient, offsets[i]);
    first_energy += response.energy;
  }
  const auto along = [&](double size) {
    Curve curve{size * (smooth_slope + size * curvature / 2) - first_energy, smooth_slope + size * curvature};
    for (std::size_t i = 0; i < constraints.size(); ++i) {
      const Response response = constraints[i].respond<false>(size * offsets[i]);
      curve.value += response.energy;
      curve.slope += dot(response.gradient, offsets[i]);
    }
    return curve;
  };
  const double first_slope = along(0).slope;
  if (!(first_slope < 0)) return 0;
  if (const Curve end = along(1);
      end.slope < -tuning::wolfe_curvature * first_slope || end.value < tuning::armijo * first_slope)
    return 1;
  double low = 0, high = 1;
  for (int halving = 0; halving < tuning::most_bisections && high - low > tuning::bisection_error * high;
       ++halving) {
    const double middle = (low + high) / 2;
    (along(middle).slope < 0 ? low : high) = middle;
  }
  return low;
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

bool FactoredHessian::find_direction(const Iterate& iterate, int rounds, double lm_damping) {
  const Profile::Scope timed(potential_.profile, Profile::Part::linear);
  if (!update(iterate.position)) return false;
  gather(iterate.gradient, gradient_);
  const bool is_reloaded = lm_damping != lm_damping_;
  if (is_reloaded) load_lm_damping(lm_damping);
  if ((is_reloaded && !factor_.factor(map_, responses_, largest_shift(curvature_))) ||
      !solve_constraints(rounds)) {
    return curvature_ == Curvature::exact && factor(iterate.position, Curvature::positive, lm_damping) &&
           find_direction(iterate, rounds, lm_damping);
  }
  best_fraction_ = 1;
  if (rounds > 1 && !responses_.empty()) {
    best_fraction_ = size_of_step();
    if (best_fraction_ == 0) {
      // The rounds went astray. Newton's own step always leads downhill.
      map_constraints();
      if (!solve_constraints(1)) return false;
      best_fraction_ = size_of_step();
    }
  }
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
