#pragma once

#include <functional>
#include <memory>

#include "lissom/adjoint/sensitivity.hpp"
#include "lissom/model/options.hpp"
#include "lissom/model/state.hpp"
#include "lissom/sim/report.hpp"

namespace lissom {

/// What a recording keeps for its backward pass.
enum class Storage : std::uint8_t {
  states,       ///< every stage's
  checkpoints,  ///< about twice the root of the steps, and the rest is simulated again
};

/// A simulation that can be differentiated afterwards. Each stage is taken to be the root of its balance of
/// forces, so the gradient is that of the converged physics, whichever method found it. The lengths of the
/// substeps count as given.
class Recording {
 public:
  /// `steps` is how many will be taken, which spaces the checkpoints. A `start` replaces `initial_state`. The
  /// model must outlive the recording, unchanged. Throws InputError for a film with `limiter: projection`,
  /// whose moves are no forces, and for a rigid body with a restitution.
  Recording(const Model& model, const SolverOptions& options, int steps, Storage storage = Storage::states,
            std::optional<State> start = {});
  ~Recording();

  const State& state() const;

  /// As `Simulation::step`. A step that falls short is taken again by another method, so under
  /// `Method::vbd` that is nearly every step.
  StepReport step();

  /// Is given the number of a step, from the last down to 1, and an empty seed to fill in. It is called on
  /// the thread that called `backward`, and may throw to give up.
  using SeedSource = std::function<void(int step, Seed& seed)>;

  /// The derivatives of the loss that has these seeds. It may be called again, with other seeds. Throws
  /// RunError if a step that the loss depends on did not converge, or its adjoint does not; with
  /// `accepts_unconverged` that is a warning in the result instead.
  Sensitivity backward(const SeedSource& seeds, bool accepts_unconverged = false);

 private:
  class Recorder;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace lissom
