#include "lissom/solve/coarse_solver.hpp"

#include "lissom/solve/newton.hpp"
#include "lissom/solve/tune.hpp"

namespace lissom {

CoarseSolver::CoarseSolver(const Potential& potential)
    : potential_(potential),
      space_(potential.model(), potential.topology()),
      pattern_(space_.pattern(potential.topology().neighbours)),
      cholesky_(pattern_) {
  if (tune("TRACE", 0)) printf("nodes %d entries %g mults %g\n", space_.node_count(), cholesky_.entries(), cholesky_.multiplications());
}

bool CoarseSolver::rebuild(const Field& position) {
  space_.rotations(position, factored_rotations_);
  const auto assemble = [&](Curvature curvature) {
    return space_.project(potential_.hessian(position, curvature), pattern_);
  };
  auto r = factor_best(cholesky_, tune("EXACT", 1), assemble);
  if (tune("TRACE", 0)) printf("   rebuild %d\n", r ? int(*r) : -1);
  return r.has_value();
}

void CoarseSolver::step(const Iterate& iterate, double size, Field& to) {
  space_.rotations(iterate.position, rotations_);
  space_.gather(iterate.gradient, potential_.anchors.free, vector_);
  parallel_for(vector_.size(), 512, [&](std::size_t node) {
    vector_[node] = factored_rotations_[node] * (transposed(rotations_[node]) * vector_[node]);
  });
  cholesky_.solve(vector_);
  parallel_for(vector_.size(), 512, [&](std::size_t node) {
    vector_[node] = -size * (rotations_[node] * (transposed(factored_rotations_[node]) * vector_[node]));
  });
  space_.spread(vector_, potential_.anchors.free, iterate.position, to);
}

}  // namespace lissom
