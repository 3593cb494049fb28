#pragma once

#include "lissom/run/health.hpp"
#include "lissom/run/mesh_errors.hpp"
#include "python/store.hpp"

namespace lissom::python {

/// What some steps give cause to doubt.
struct Doubts {
  /// The scene must outlive them.
  explicit Doubts(const Scene& of) : scene(of), health(of), mesh_errors(of.model) {}

  /// Returns the warnings whose cause first shows in this step.
  std::vector<Warning> observe(const State& state, const StepReport& report);
  Outcome outcome(const State& last) const;

  const Scene& scene;
  Health health;
  MeshErrors mesh_errors;
};

/// The frames of a control loop, which may go back to an earlier state.
class LoopRecord {
 public:
  /// All that it knows of the steps so far beside their frames. A state carries a copy.
  struct Past {
    explicit Past(const Scene& scene) : doubts(scene) {}
    static StepReport no_steps();
    void serialise(Archive& archive);

    Doubts doubts;
    double seconds = 0;
    StepReport unstored = no_steps();  ///< the convergence, substeps and peaks since the last frame
  };

  /// The live scene must outlive it.
  LoopRecord(const std::shared_ptr<const Loaded>& loaded, const Scene& live, bool has_all_vertices);

  void add(const State& state, StepReport report);

  Past& past() { return *past_; }
  /// Drops the frames of later steps, and takes this past unless it is null.
  void go_back(int step, std::unique_ptr<Past> past);

  /// With the outcome of the steps that have led to this state.
  Store& store(const State& last, int threads);

 private:
  const Scene& scene_;
  Store store_;
  std::unique_ptr<Past> past_;
};

}  // namespace lissom::python
