#pragma once

#include "lissom/energy/membrane_tangent.hpp"
#include "lissom/solve/backoff.hpp"
#include "lissom/solve/factored_hessian.hpp"
#include "lissom/solve/lm_damping.hpp"
#include "lissom/solve/loop.hpp"

namespace lissom {

/// Newton's method on the whole mesh, with the membranes' stresses as unknowns of their own. Its iterates
/// may raise the potential: the line search judges them with the membranes linearised.
///
/// The true laws are quickest while few triangles change between slack and taut, and the softened ones when
/// many do. Each takes over when the other stalls.
class MixedNewton final : Iteration {
 public:
  MixedNewton(Potential& potential, const ResidualMeter& meter);

  /// Goes on from `progress`, which must hold the iterate's residual, up to `max_iterations` in all.
  /// If it fails, the iterate is the lowest that was met. With `stops_creeping` it also fails where the
  /// Hessian is far too stiff.
  bool minimise(Iterate& iterate, Effort effort, int max_iterations, bool stops_creeping, Progress& progress);

  double multiplications() const { return hessian_->multiplications(); }

  /// As `Minimiser::serialise`.
  void serialise(Archive& archive);

 private:
  struct Move {
    double fraction = 0, turn = 0, safe = 1;
  };
  // One form of the laws, until it stalls.
  struct Attempt {
    int patience = 0;  // the iterations that it may take to halve the residual
    int count = 0, idle = 0;
    int creeping = 0;        // whole moves that each lower the potential, and are about as long as the last
    int exact_creeping = 0;  // those of them that had the exact Hessian, so that only its width is to blame
    Move move;
    double least_residual = forever, last_turn = forever;
    Curvature curvature = Curvature::positive;
  };
  double linearised_rise(const Iterate& iterate, double fraction) const;
  Move search(Iterate& iterate);
  bool is_hopeless(Progress progress);
  bool must_widen() const { return stops_creeping_ && attempt_.exact_creeping >= tuning::exact_creeps; }
  Result improve(Iterate& iterate, const Progress& progress) override;
  const Iterate& previous() const override { return other_; }
  bool goes_on(const Iterate& iterate, const Progress& progress) override;
  void restart(const Iterate& iterate) override;

  Potential& potential_;
  const ResidualMeter& meter_;
  MembraneTangent tangent_;
  std::unique_ptr<FactoredHessian> hessian_;
  Iterate other_;  // the trial; after an iteration, the iterate before it
  Iterate lowest_;
  double least_residual_ = forever;
  LmDamping lm_damping_;
  Backoff starts_soft_{tuning::longest_soft};
  Effort effort_ = Effort::full;
  bool stops_creeping_ = false;
  Attempt attempt_;
};

}  // namespace lissom
