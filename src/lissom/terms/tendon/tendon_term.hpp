#pragma once

#include "lissom/energy/term.hpp"

namespace lissom {

/// A tendon whose one formula is its tension T. With L the length through its guides, its energy is T L.
std::unique_ptr<Term> make_tensed_tendon(const Model& model, const Topology& topology, const Batch& batch);

/// A tendon whose one formula is the pull: its free length L0 is that at the start, less the pull. Its energy
/// is k/2 max(0, L - L0)^2.
///
/// A cable is far stiffer than what it bends, so an augmented Lagrangian (Rockafellar 1973) stands for that,
/// with the tension as its multiplier m:
///   T = max(0, m + c (L - L0 - m/k)),   energy = (T^2 - m^2) / (2 c),   where 1/c = 1/penalty + 1/k.
std::unique_ptr<Term> make_reeled_tendon(const Model& model, const Topology& topology, const Batch& batch);

/// The history of that one.
namespace tendon {
enum History : std::uint8_t { multiplier, penalty, last_pull, history_size };
}  // namespace tendon

}  // namespace lissom
