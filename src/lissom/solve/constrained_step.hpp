#pragma once

#include "lissom/solve/woodbury.hpp"

namespace lissom {

/// A step towards the least of a quadratic plus the energies of frozen constraints, on a factor's nodes.
struct ConstrainedStep {
  struct Problem {
    std::span<const Constraint> constraints;  ///< at least one
    const ConstraintMap& map;
    std::vector<Response>& responses;  ///< at each one's lead. They are left where they were last linearised
    ConstrainedFactor& factor;
    Woodbury& woodbury;
    const Field& gradient;  ///< with the constraints' own
    double largest_shift;
    bool is_steep;  ///< under the exact law
    bool is_fresh;  ///< the factor has these responses
  };

  /// One round gives Newton's step, and none gives that with its best fraction. Nothing if a factoring fails.
  static std::optional<ConstrainedStep> find(const Problem& problem, int rounds);

  Field step;
  std::vector<double> pressings;  ///< the normal forces that it predicts
  double best_fraction = 1;       ///< for the quadratic plus the constraints, or 1 if that is nearly so
};

}  // namespace lissom
