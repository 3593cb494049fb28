#include "lissom/solve/minimiser.hpp"

#include "lissom/solve/film_ladder.hpp"
#include "lissom/solve/learned/learned.hpp"
#include "lissom/solve/newton.hpp"
#include "lissom/solve/two_level.hpp"
#include "lissom/solve/vbd.hpp"

namespace lissom {
namespace {

// Without inertia, a nearly incompressible solid has uneven equilibria too, and sweeps from a strained guess
// may lead to one. The ladder would soon factor its whole mesh anyway.
bool defeats_sweeps(const SolverOptions& options, const Model& model) {
  constexpr Index most_vertices = 50'000;
  return options.is_static && model.vertex_count() <= most_vertices &&
         std::ranges::any_of(model.materials, [](const Material& one) { return one.lam > 200 * one.mu; });
}

}  // namespace

BendingWidth bending_width_for(const SolverOptions& options, const Bending& bending) {
  const double ratio = bending.stiffness_ratio(options.is_static ? 0 : 1 / options.dt);
  if (options.method == Method::vbd || ratio < 0.2) return BendingWidth::vertex;
  return ratio < 6 ? BendingWidth::hinge : BendingWidth::plate;
}

std::unique_ptr<Minimiser> make_minimiser(const SolverOptions& options, Potential& potential,
                                          const ResidualMeter& meter) {
  const BendingWidth width = bending_width_for(options, potential.bending());
  if (!potential.bending().empty()) potential.set_bending_width(width);
  switch (options.method) {
    case Method::vbd: return std::make_unique<Vbd>(potential, meter, options.vbd, options.precision);
    case Method::newton: return std::make_unique<Newton>(potential, meter, options.max_iterations);
    case Method::learned: return std::make_unique<Learned>(potential, meter, options);
    case Method::automatic: break;
  }
  if (has_films(potential.model())) return std::make_unique<FilmLadder>(potential, meter, options, width);
  if (defeats_sweeps(options, potential.model()))
    return std::make_unique<Newton>(potential, meter, options.max_iterations);
  return std::make_unique<TwoLevel>(potential, meter, options.max_iterations);
}

void ease_tight_gaps(Potential& potential, Iterate& iterate, Iterate& other) {
  const Contact* const contact = potential.contact();
  for (int round = 0; round < 4 && contact != nullptr && contact->tightest() < 0.1; ++round) {
    const double before = contact->tightest();
    potential.lag_friction(1, iterate);
    other.position = iterate.position;
    potential.relax_parts(other.position);
    potential.relax(potential.sweep(), other.position, 1);
    potential.guard(iterate.position, other.position, Restraint::points);
    potential.evaluate(other);
    if (potential.rise(iterate, other) < 0) std::swap(iterate, other);
    potential.follow(iterate);
    if (contact->tightest() < 2 * before) return;
  }
}

bool gives_up(Effort effort, const Progress& progress, const Potential& potential) {
  if (effort != Effort::tentative && effort != Effort::hasty) return false;
  const bool is_piece = effort == Effort::hasty;
  const int patience = is_piece ? 80 : 200;
  const int spent = progress.iterations + (is_piece ? progress.newton_iterations : 0);
  return spent >= (progress.residual.value > 0.003 ? patience : 3 * patience) && potential.has_met();
}

bool has_settled(const Potential& potential, const ResidualMeter& meter, const Residual& residual,
                 const Iterate& previous, const Iterate& iterate, int iterations) {
  if (residual.value > meter.tolerance()) return false;
  if (residual.rounding) return true;
  // A solve that is slow without contact has a soft mode that the coarse space lacks, such as a flap on a
  // hinge. Neither the residual nor the last move shows much of its error.
  constexpr int slow = 12;
  if (iterations > slow && potential.links().empty() && residual.value > 0.2 * meter.tolerance())
    return false;
  const Field& rest = potential.model().rest;
  const Vec3 squares = parallel_total(rest.size(), [&](std::size_t i) {
    const Vec3& position = iterate.position[i];
    return Vec3{squared_norm(position - previous.position[i]), squared_norm(position - potential.start()[i]),
                squared_norm(position - rest[i])};
  });
  // In a quick solve the last move is about ten times the error that it leaves. A body that has come to rest
  // is held to a share of its whole displacement.
  const double motion = std::max(std::sqrt(squares.y), 0.01 * std::sqrt(squares.z));
  const double slowness = std::clamp(iterations / 5.0, 1.0, 10.0);
  return slowness * std::sqrt(squares.x) <= 10 * meter.tolerance() * motion;
}

}  // namespace lissom
