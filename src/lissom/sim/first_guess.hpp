// Where a step's minimiser starts.
#pragma once

#include "lissom/model/options.hpp"
#include "lissom/sim/loading.hpp"

namespace lissom {

/// The accelerations that a state should keep for the guess.
inline constexpr int remembered_steps = 4;

/// The motion carried on, with the held axes not yet in place. Along an axis on which nothing holds or
/// touches it, a part takes the acceleration that its loads give it as a whole, so free fall is exact from
/// the start. Along the others, its acceleration is predicted from the last ones.
void coasting_guess(const Potential& potential, const State& state, double dt, Method method, Field& guess);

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
