#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

class Archive;

/// The ability of a term to hand most of a stiffness that would stall sweeps to multipliers, which a
/// minimiser updates as it goes (Uzawa's method). It has the same solution. Each step begins with it
/// off.
class Easing {
 public:
  virtual ~Easing() = default;

  bool is_on = false;

  /// Follows its being turned on. The multipliers are carried on from earlier solves, unless those are
  /// forgotten.
  virtual void begin() = 0;
  virtual void forget() = 0;
  virtual void update(const Field& position) = 0;
  /// The error of a part, as a residual, that the multipliers had left before that update.
  virtual double miss_of(Index part) const = 0;
  /// As `Minimiser::serialise`.
  virtual void serialise(Archive& archive) = 0;
};

/// What a solid's lam is eased to, both over mu. Stresses are taken from positions alone, and have the
/// solver's error times the ratio, so that is bounded.
inline double eased_lam(double lam) {
  constexpr double eased_from = 60, least = 13, most_ratio = 40;
  return lam > eased_from ? std::max(least, lam / most_ratio) : lam;
}

}  // namespace lissom
