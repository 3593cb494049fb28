#include "lissom/solve/vbd.hpp"

#include "lissom/base/archive.hpp"
#include "lissom/solve/newton.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

Vbd::Vbd(Potential& potential, const ResidualMeter& meter, VbdOptions options, Precision precision)
    : potential_(potential), meter_(meter), options_(std::move(options)) {
  if (precision == Precision::float32 && potential.accelerator() == nullptr)
    single_.emplace(potential.model(), potential.topology());
  if (!potential.dofs().is_identity()) rigids_.emplace(potential, HostHessian::Space::rigids);
}

// The factor is kept for as long as its steps lead downhill.
void Vbd::move_rigids(Iterate& iterate) {
  potential_.evaluate(iterate);
  potential_.update_lagged(iterate);
  if (meter_.measure(iterate).rounding) return;
  rigids_factored_ = (rigids_factored_ || rigids_->factor(iterate.position)) &&
                     descend(potential_, *rigids_, iterate, other_, tuning::block_constraint_rounds) > 0;
}

// Where a law resists being crushed, a whole step may overshoot without bound.
std::vector<double> Vbd::step_sizes_from(const Iterate& iterate) const {
  const auto resists = [](const Material& material) { return material.law == Law::neo_hookean; };
  const bool needs_search = options_.step_sizes.empty() && potential_.is_distorted(iterate) &&
                            std::ranges::any_of(potential_.model().materials, resists);
  return needs_search ? std::vector{1.0, 0.5, 0.25, 0.1, 0.03, 0.0} : options_.step_sizes;
}

template <class Real>
void Vbd::sweep_all(Sweep<Real>& sweep, Iterate& iterate) {
  Field& position = iterate.position;
  sweep.set_step_sizes(step_sizes_from(iterate));
  if (!options_.chebyshev_rho && !potential_.has_loads() && potential_.filter() == nullptr &&
      potential_.constraints().empty() && !rigids_)
    return potential_.relax(sweep, position, options_.sweeps);

  // Chebyshev's semi-iteration, which extrapolates from the iterate two sweeps back.
  double weight = 1;
  Field last, before_last;
  for (int i = 0; i < options_.sweeps; ++i) {
    last = position;
    potential_.relax(sweep, position, 1);
    if (i > 0) {
      weight = options_.chebyshev_weight(i, weight);
      // A contact is too stiff to extrapolate into.
      for (const Constraint& constraint : potential_.constraints()) {
        for (int end = 0; end < constraint.count; ++end)
          before_last[constraint.vertices[end]] = position[constraint.vertices[end]];
      }
      parallel_for(position.size(), light_grain, [&](std::size_t vertex) {
        position[vertex] += (weight - 1) * (position[vertex] - before_last[vertex]);
      });
    }
    const Index first_control = potential_.model().body_vertex_count();
    std::copy(last.begin() + first_control, last.end(), position.begin() + first_control);
    potential_.filter_step(last, position, FilterScope::points);
    if (rigids_) {
      move_rigids(iterate);
    } else {
      potential_.update_lagged(iterate);  // which is evaluated anew after the last sweep
    }
    potential_.update_multipliers(iterate);
    before_last.swap(last);
  }
}

Progress Vbd::minimise(Iterate& iterate, Effort /*effort*/) {
  const Field first = potential_.profile.trace ? iterate.position : Field();
  if (Accelerator* const device = potential_.accelerator()) {
    const Profile::Scope timed(potential_.profile, Profile::Part::sweeps);
    device->relax(potential_.inertia, {options_.sweeps, options_.chebyshev_rho, step_sizes_from(iterate)},
                  iterate.position);
  } else if (single_) {
    potential_.prepare(*single_);
    sweep_all(*single_, iterate);
  } else {
    sweep_all(potential_.sweep(), iterate);
  }
  potential_.evaluate(iterate);
  const Progress progress{meter_.measure(iterate), options_.sweeps};
  trace_iteration(potential_, "vbd", progress, first, iterate.position);
  return progress;
}

void Vbd::serialise(Archive& archive) {
  archive(rigids_factored_);
  if (rigids_) rigids_->serialise(archive, rigids_factored_);
}

}  // namespace lissom
