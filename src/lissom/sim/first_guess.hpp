// Where a step's minimiser starts.
#pragma once

#include "lissom/model/options.hpp"
#include "lissom/sim/integrator.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// The motion carried on, with the held axes not yet in place. Along an axis on which nothing holds or
/// touches it, a part takes the acceleration that its loads give it as a whole, so free fall is exact from
/// the start. Along the others, its acceleration is predicted from the last ones. `dt` is the stage's
/// coasting time.
void predict_motion(const Potential& potential, const State& state, double dt, Method method, Field& guess);

/// `guess`, with each part that starts largely inside out in its rest shape, as near to it as can be; or none
/// if there is no such part. A law that resists being crushed would push its tets apart one by one, into a
/// knot.
std::optional<Field> untangled(const Potential& potential, const Field& guess);

/// Carries the material along with its fixtures, each vertex by those that are near it through the mesh.
/// It spares a stiff body the layer of crushed tets that moving the held vertices alone would make.
class FixtureDrag {
 public:
  explicit FixtureDrag(const Potential& potential) : potential_(potential) {}

  /// Whether the fixtures are far from where `guess` has them, beside the tets around them.
  bool is_needed(const Loading& loading, const Field& guess) const;

  /// Moves the free axes of `guess`.
  void apply(const Loading& loading, Field& guess);

 private:
  const Potential& potential_;
  std::vector<std::vector<float>> distances_;  // from each fixture to each vertex, along edges
};

}  // namespace lissom
