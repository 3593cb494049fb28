#include "lissom/solve/minimiser.hpp"

#include "lissom/solve/film_solver.hpp"
#include "lissom/solve/newton.hpp"
#include "lissom/solve/tuning.hpp"
#include "lissom/solve/two_level.hpp"
#include "lissom/solve/vbd.hpp"

namespace lissom {
namespace {

// Without inertia, a solid that is nearly incompressible or crushed has uneven equilibria too, and the error
// that sweeps leave may lead to one. Newton's method keeps to the branch that it is on.
class StaticSolver final : public Minimiser {
 public:
  StaticSolver(Potential& potential, const ResidualMeter& meter, int max_iterations)
      : potential_(potential),
        meter_(meter),
        max_iterations_(max_iterations),
        two_level_(potential, meter, max_iterations) {}

  Progress minimise(Iterate& iterate, Effort effort) override {
    used_ = &two_level_;
    if (potential_.constraints().empty() && potential_.is_crushed(iterate)) {
      two_level_.invalidate();
      used_ = newton_ ? &*newton_ : &newton_.emplace(potential_, meter_, max_iterations_);
    }
    return used_->minimise(iterate, effort);
  }
  FactoredHessian* hessian_at(const Field& position, bool must_be_new) override {
    return used_->hessian_at(position, must_be_new);
  }
  bool has_whole_hessian() const override { return used_->has_whole_hessian(); }
  void invalidate() override {
    two_level_.invalidate();
    if (newton_) newton_->invalidate();
  }
  void serialise(Archive& archive) override { two_level_.serialise(archive); }

 private:
  Potential& potential_;
  const ResidualMeter& meter_;
  int max_iterations_;
  TwoLevel two_level_;
  std::optional<Newton> newton_;
  Minimiser* used_ = &two_level_;
};

bool is_nearly_incompressible(const Material& material) {
  return material.lam > tuning::incompressible * material.mu;
}

}  // namespace

Bandwidth bandwidth_for(const SolverOptions& options, const Potential& potential) {
  return options.method == Method::vbd ? Bandwidth::diagonal
                                       : potential.bandwidth_for(options.is_static ? 0 : 1 / options.dt);
}

std::unique_ptr<Minimiser> make_minimiser(const SolverOptions& options, Potential& potential,
                                          const ResidualMeter& meter) {
  potential.accelerate(make_accelerator(potential.model(), potential.topology(), options));
  const Bandwidth width = bandwidth_for(options, potential);
  potential.set_bandwidth(width);
  potential.profile.trace = options.trace;
  switch (options.method) {
    case Method::vbd: return std::make_unique<Vbd>(potential, meter, options.vbd, options.precision);
    case Method::newton: return std::make_unique<Newton>(potential, meter, options.max_iterations);
    case Method::learned: return make_learned(options, potential, meter);
    case Method::automatic: break;
  }
  if (!options.is_static) potential.sweep_damped_by_matrix();
  if (potential.any_term(&Term::has_mixed_form))
    return std::make_unique<FilmSolver>(potential, meter, options, width);
  if (!options.is_static || potential.model().vertex_count() > tuning::most_newton_vertices)
    return std::make_unique<TwoLevel>(potential, meter, options.max_iterations);
  if (std::ranges::any_of(potential.model().materials, is_nearly_incompressible))
    return std::make_unique<Newton>(potential, meter, options.max_iterations);
  return std::make_unique<StaticSolver>(potential, meter, options.max_iterations);
}

}  // namespace lissom
