#include "lissom/terms/bending/bending_adjoint.hpp"

#include "lissom/math/dual.hpp"
#include "lissom/terms/bending/hinge.hpp"

namespace lissom {

BendingAdjoint::Values BendingAdjoint::turns_along(const Field& move) const {
  Values turns(bending_.turns_.size());
  bending_.for_each_hinge([&](std::size_t hinge) {
    for (int i = 0; i < 4; ++i)
      turns[hinge] += dot(slopes_[hinge][i], move[bending_.mesh_.hinges[hinge].vertices[i]]);
  });
  return turns;
}

BendingAdjoint::Bent BendingAdjoint::bend(const Values& turns) const {
  Bent bent{Values(2 * turns.size()), Values(turns.size()), Values(turns.size())};
  const Plate& plate = bending_.plate_;
  const int count = int(slopes_.size());
  bending_.kernels_.tilt(plate, 0, count, turns.data(), bent.tilts.data());
  bending_.kernels_.resist(plate, 0, count, bent.tilts.data(), bent.moments.data(), bent.imbalances.data());
  bending_.kernels_.balance(plate, 0, count, turns.data(), bent.imbalances.data(), bent.moments.data());
  return bent;
}

void BendingAdjoint::linearise(const Field& position, const Field& start, double inverse_dt) {
  position_ = &position, inverse_dt_ = inverse_dt;
  bending_.measure(start);
  turned_ = bending_.turns_;
  start_slopes_ = bending_.has_damping_ ? bending_.slopes_at(start) : std::vector<Bending::Slopes>();
  bending_.measure(position);
  loaded_ = bending_.turns_;
  slopes_ = bending_.slopes_at(position);
  excess_.resize(slopes_.size());
  for (std::size_t hinge = 0; hinge < slopes_.size(); ++hinge) {
    excess_[hinge] = bending_.blocks_[hinge / hinge_block].excess[hinge % hinge_block];
    turned_[hinge] = loaded_[hinge] - turned_[hinge];
    loaded_[hinge] += rate_of(hinge) * turned_[hinge];
  }
  bent_ = bend(loaded_);
}

// Each hinge's own gradient, on dual numbers that move along the adjoint.
void BendingAdjoint::add_product(const Field& adjoint, Field& product) const {
  using Number = Dual<double>;
  const Values moments = bend(turns_along(adjoint)).moments;
  std::vector<Bending::Slopes> changes(slopes_.size());
  bending_.for_each_hinge([&](std::size_t hinge) {
    std::array<Vector3<Number>, 4> corners;
    for (int i = 0; i < 12; ++i) {
      const Index vertex = bending_.mesh_.hinges[hinge].vertices[i / 3];
      corners[i / 3][i % 3] = {(*position_)[vertex][i % 3], adjoint[vertex][i % 3]};
    }
    const auto& crush = bending_.blocks_[hinge / hinge_block].crush;
    const HingeShape<Number> shape(corners, {crush[0][hinge % hinge_block], crush[1][hinge % hinge_block]});
    const Number sine = shape.sine(), cosine = shape.cosine();
    const double size = sine.value * sine.value + cosine.value * cosine.value;
    const double turning =
        size > 0 ? (cosine.value * sine.slopes[0] - sine.value * cosine.slopes[0]) / size : 0;
    const auto gradient = shape.slopes({excess_[hinge], turning},
                                       {bent_.moments[hinge], (1 + rate_of(hinge)) * moments[hinge]});
    for (int i = 0; i < 12; ++i) changes[hinge][i / 3][i % 3] = gradient[i / 3][i % 3].slopes[0];
  });
  for (std::size_t hinge = 0; hinge < changes.size(); ++hinge) {
    for (int i = 0; i < 4; ++i) product[bending_.mesh_.hinges[hinge].vertices[i]] += changes[hinge][i];
  }
}

// K is S^T M S, for the sharing S of turns into tilts and the faces' stiffness M. Both depend on Poisson's
// ratio.
void BendingAdjoint::add_cotangents(const Field& adjoint, Field& by_start,
                                    std::span<BendingConstants> by_constants) {
  if (is_clamp_ != bending_.is_clamp_)
    by_poisson_ =
        Plate(bending_.model_, bending_.mesh_, is_clamp_ = bending_.is_clamp_, Plate::Entries::by_poisson);
  const Values turns = turns_along(adjoint);
  const Bent own = bend(turns);
  const int count = int(slopes_.size());
  Values own_shares(own.tilts.size()), shares(own_shares), second(turns.size()), imbalances(second);
  bending_.kernels_.tilt(by_poisson_, 0, count, turns.data(), own_shares.data());
  bending_.kernels_.tilt(by_poisson_, 0, count, loaded_.data(), shares.data());
  bending_.kernels_.resist(by_poisson_, 0, count, bent_.tilts.data(), second.data(), imbalances.data());
  for (int hinge = 0; hinge < count; ++hinge) {
    const Index body = bending_.model_.body_index_of(bending_.mesh_.hinges[hinge].vertices[0]);
    BendingConstants& sink = by_constants[body];
    sink.rigidity += own.moments[hinge] * loaded_[hinge] / bending_.model_.bodies[body].film.rigidity();
    sink.retardation += inverse_dt_ * own.moments[hinge] * turned_[hinge];
    sink.poisson += own_shares[hinge] * bent_.imbalances[hinge] + shares[hinge] * own.imbalances[hinge] +
                    own.tilts[hinge] * imbalances[hinge] + turns[hinge] * second[hinge];
  }
  for (std::size_t hinge = 0; hinge < start_slopes_.size(); ++hinge) {
    for (int i = 0; i < 4; ++i)
      by_start[bending_.mesh_.hinges[hinge].vertices[i]] -=
          rate_of(hinge) * own.moments[hinge] * start_slopes_[hinge][i];
  }
}

}  // namespace lissom
