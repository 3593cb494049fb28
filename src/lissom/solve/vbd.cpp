#include "lissom/solve/vbd.hpp"

#include "lissom/base/archive.hpp"
#include "lissom/solve/newton.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {

Vbd::Vbd(Potential& potential, const ResidualMeter& meter, VbdOptions options, Precision precision)
    : potential_(potential), meter_(meter), options_(std::move(options)) {
  if (precision == Precision::float32) single_.emplace(potential.model(), potential.topology());
  if (!potential.dofs().is_identity()) rigids_.emplace(potential, FactoredHessian::Space::rigids);
}

// The factor is kept for as long as its steps lead downhill.
void Vbd::move_rigids(Iterate& iterate) {
  potential_.evaluate(iterate);
  potential_.update_lagged(iterate);
  if (meter_.measure(iterate).rounding) return;
  rigids_factored_ = (rigids_factored_ || rigids_->factor(iterate.position)) &&
                     descend(potential_, *rigids_, iterate, other_, tuning::block_constraint_rounds) > 0;
}

template <class Real>
void Vbd::sweep_all(Sweep<Real>& sweep, Iterate& iterate) {
  Field& position = iterate.position;
  // Where a law resists being crushed, a whole step may overshoot without bound.
  const auto resists = [](const Material& material) { return material.law == Law::neo_hookean; };
  const bool needs_search = options_.step_sizes.empty() && potential_.is_distorted(iterate) &&
                            std::ranges::any_of(potential_.model().materials, resists);
  sweep.set_step_sizes(needs_search ? std::vector{1.0, 0.5, 0.25, 0.1, 0.03, 0.0} : options_.step_sizes);
  if (!options_.chebyshev_rho && !potential_.has_loads() && potential_.filter() == nullptr &&
      potential_.constraints().empty() && !rigids_)
    return potential_.relax(sweep, position, options_.sweeps);

  // Chebyshev's semi-iteration, which extrapolates from the iterate two sweeps back.
  const double squared_rho = std::pow(options_.chebyshev_rho.value_or(0), 2);
  double weight = 1;
  Field last, before_last;
  for (int i = 0; i < options_.sweeps; ++i) {
    last = position;
    potential_.relax(sweep, position, 1);
    if (i > 0) {
      weight = i == 1 ? 2 / (2 - squared_rho) : 4 / (4 - squared_rho * weight);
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
  if (single_) {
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
