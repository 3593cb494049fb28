// The one measure of convergence, the same for every method.
#pragma once

#include "lissom/solve/potential.hpp"

namespace lissom {

struct Residual {
  double value = 0;       ///< in the worst connected part; infinite if a force is not finite
  Index part = 0;         ///< that part
  bool rounding = false;  ///< whether rounding alone explains what is left, in every part
};

/// Each connected part is held to its own forces, so a light body beside a heavy one converges too.
/// Its residual is the larger of two ratios:
///  - the summed magnitudes of the unbalanced forces, over the largest of the summed magnitudes of its
///    loads (weight included), its inertial forces and its reactions;
///  - the net unbalanced force, which is the error of the net reaction, over the same without most of
///    the reactions: those of a clamp in bending are far above their sum.
/// Either scale is at least what rounding can leave, divided by the tolerance.
class ResidualMeter {
 public:
  /// The potential must outlive the meter.
  ResidualMeter(const Potential& potential, double tolerance);

  /// Takes the step's loads and the size of its coordinates.
  void begin_step();

  Residual measure(const Iterate& iterate) const;
  double tolerance() const { return tolerance_; }

 private:
  struct Part {
    double elastic_stiffness = 0, viscous_stiffness = 0;  // summed over the vertices
    double loads = 0;
    double rounding = 0;  // the summed force that rounding the positions may cause
  };
  struct Run {
    Index part;
    std::span<const Index> vertices;
  };

  template <class Sum, class Add>
  std::vector<Sum> sum_by_part(const Add& add) const;

  const Potential& potential_;
  double tolerance_;
  std::vector<Part> parts_;
  std::vector<Run> runs_;
};

}  // namespace lissom
