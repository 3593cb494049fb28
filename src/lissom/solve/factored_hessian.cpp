#include "lissom/solve/factored_hessian.hpp"

namespace lissom {
namespace {

MaterialFrames frames_for(const Potential& potential, const std::optional<CoarseSpace>& coarse) {
  const Topology& topology = potential.topology();
  if (coarse) return {potential.model(), topology, coarse->patches(), coarse->patches_at_nodes()};
  Lists singles;
  for (Index vertex = 0; vertex < potential.model().vertex_count(); ++vertex) {
    singles.items.push_back(vertex);
    singles.end_list();
  }
  return {potential.model(), topology, singles, topology.neighbours};
}

}  // namespace

FactoredHessian::FactoredHessian(const Potential& potential, Space space)
    : potential_(potential),
      coarse_(space == Space::coarse
                  ? std::make_optional<CoarseSpace>(potential.model(), potential.topology())
                  : std::nullopt),
      coarse_pattern_(coarse_ ? coarse_->pattern(potential.topology().neighbours) : Lists()),
      cholesky_(coarse_ ? coarse_pattern_ : potential.topology().neighbours),
      frames_(frames_for(potential, coarse_)) {}

bool FactoredHessian::factor(const Field& position) {
  frames_.measure(position, factored_rotations_);
  const auto assemble = [&](Curvature curvature) {
    BlockMatrix hessian = potential_.hessian(position, curvature);
    if (coarse_) hessian = coarse_->project(hessian, coarse_pattern_);
    held_.resize(hessian.size());
    for (Index node = 0; node < hessian.size(); ++node) {
      const Mat3& own = hessian(node, node);
      held_[node] = own.x.x == 0 || own.y.y == 0 || own.z.z == 0;
    }
    return hessian;
  };
  // The shift only mends matrices that are singular: a free mode in statics, a nearly empty coarse cell.
  constexpr double least_shift = 1e-13;
  if (cholesky_.factor(assemble(Curvature::exact), least_shift)) return true;
  const BlockMatrix positive = assemble(Curvature::positive);
  return std::ranges::any_of(std::array{least_shift, 1e-11, 1e-9, 1e-6, 1e-3},
                             [&](double shift) { return cholesky_.factor(positive, shift); });
}

void FactoredHessian::aim(const Iterate& iterate) {
  const Field& free = potential_.anchors.free;
  if (coarse_) {
    coarse_->gather(iterate.gradient, free, step_);
  } else {
    step_.resize(free.size());
    parallel_for(free.size(), light_grain,
                 [&](std::size_t i) { step_[i] = times(free[i], iterate.gradient[i]); });
  }
  frames_.measure(iterate.position, turns_);
  parallel_for(step_.size(), 512, [&](std::size_t node) {
    // A node that a fixture holds on some axes stays unturned, as those axes do.
    turns_[node] = held_[node] ? Mat3::identity() : turns_[node] * transposed(factored_rotations_[node]);
    step_[node] = transposed(turns_[node]) * step_[node];
  });
  cholesky_.solve(step_);
  parallel_for(step_.size(), 512, [&](std::size_t node) { step_[node] = -(turns_[node] * step_[node]); });
}

void FactoredHessian::move(const Field& from, double size, Field& to) const {
  const Field& free = potential_.anchors.free;
  if (coarse_) return coarse_->spread(step_, size, free, from, to);
  to.resize(from.size());
  parallel_for(from.size(), light_grain,
               [&](std::size_t i) { to[i] = from[i] + size * times(free[i], step_[i]); });
}

}  // namespace lissom
