// Whether a static balance is a minimum of the potential, and the way down from it if it is not.
#pragma once

#include "lissom/solve/free_motions.hpp"
#include "lissom/solve/host_hessian.hpp"
#include "lissom/solve/minimiser.hpp"

namespace lissom {

/// A position near an unstable balance, which has passed the filter and lies clearly lower.
struct Escape {
  Field position;
  Index part;  ///< the one that moves furthest
};

class Stability {
 public:
  /// Both must outlive it.
  Stability(Potential& potential, Minimiser& minimiser) : potential_(potential), minimiser_(minimiser) {}

  /// None if the accepted iterate is stable, which it stays. Tethers do not count as holding it.
  std::optional<Escape> find_escape(Iterate& iterate);

 private:
  struct Mode {
    Field move;
    double curvature;  // of the potential along it
  };

  enum class Verdict : std::uint8_t { stable, suspect, unknown };

  Verdict screen(const Iterate& balance);
  FactoredHessian* factor_at(const Field& position, bool needs_whole);
  std::optional<Field> search(FactoredHessian& positive, const Iterate& balance);
  std::optional<Mode> lowest_mode(FactoredHessian& positive, const FreeMotions& free, const Field& position);
  std::optional<Field> push(const Iterate& balance, double curvature, double amount,
                            const std::function<Field(double)>& moved);

  Potential& potential_;
  Minimiser& minimiser_;
  std::optional<HostHessian> own_;  // where the minimiser's will not do
  bool has_probed_ = false;         // whether the filter has seen another position
};

}  // namespace lissom
