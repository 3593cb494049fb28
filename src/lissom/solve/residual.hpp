// The one measure of convergence, the same for every method.
#pragma once

#include "lissom/solve/potential.hpp"

namespace lissom {

struct Residual {
  double value = 0;          ///< in the worst connected part; infinite if a force is not finite
  Index part = 0;            ///< that part
  bool rounding = false;     ///< whether rounding alone explains what is left, in every part
  bool needs_floor = false;  ///< whether a part would be above the fine tolerance without the floor for that
};

/// Each connected part is held to its own forces, so a light body beside a heavy one converges too.
/// Its residual is its unbalanced force over its force scale:
///  - the unbalanced force is the net one, which is the error of the net reaction, or a twentieth of the
///    magnitudes summed over the vertices, whichever is larger;
///  - the scale is the largest of its loads (weight included), its contact forces, its inertial forces and a
///    twentieth of its reactions, each as summed magnitudes, and of what rounding can leave, divided by the
///    tolerance.
class ResidualMeter {
 public:
  /// The potential must outlive the meter.
  ResidualMeter(const Potential& potential, double tolerance);

  /// Takes the step's loads and the size of its coordinates.
  void begin_step();

  /// For the rest of the step, rounding is no reason to stop: the floor has hidden a long move.
  void doubt_floor() { trusts_floor_ = false; }

  Residual measure(const Iterate& iterate) const;
  double tolerance() const { return tolerance_; }

  /// Without the floor for rounding, in parts that bear a load. Another part that is held has the floor that
  /// it would have near the origin. It is for `refine_balance` to bring this within the fine tolerance.
  Residual measure_finely(const Iterate& iterate) const;
  double fine_tolerance() const;

 private:
  struct Part {
    double loads = 0, contacts = 0;
    double rounding = 0;  // the summed force that rounding the positions may cause
  };

  std::vector<Part> parts_at(const Iterate& iterate) const;
  void take_loads(const Field& position, std::vector<Part>& parts) const;

  const Potential& potential_;
  double tolerance_;
  bool trusts_floor_ = true;
  std::vector<Part> parts_;
};

}  // namespace lissom
