#pragma once

#include "lissom/contact/detector.hpp"
#include "lissom/contact/pair_kernel.hpp"
#include "lissom/contact/patch_kernel.hpp"

namespace lissom {

struct DetectionKernels : PairKernels, PatchKernels {
  explicit DetectionKernels(InstructionSet set)
      : PairKernels(with_instruction_set(set, [](auto chosen) { return pair_kernels<chosen()>(); })),
        PatchKernels(with_instruction_set(set, [](auto chosen) { return patch_kernels<chosen()>(); })) {}
};

enum class Sought : std::uint8_t { active_pairs, impacts };

/// What a search of the surface asks.
struct Query {
  const ContactSurface& surface;
  const DetectionKernels& kernels;
  Sought sought;
  Path path;
  double range;
  double rounding;                     ///< a length that covers the rounding of the coordinates
  double kept = 1;                     ///< for impacts
  double rest_fraction = forever;      ///< for active pairs, as the detector has it
  const PairScreen* screen = nullptr;  ///< likewise

  /// No pair is a result if its gap stays above this.
  double gap_of_interest() const {
    return sought == Sought::impacts ? above(kept * range) : range + rounding;
  }

  /// A gap that the tests of a pair are sure to find larger than `gap`.
  double above(double gap) const { return 1.05 * gap + rounding; }

  double narrowest_margin() const { return 1.5 * above(range); }

  Query widened(double reach) const {
    return {surface, kernels, sought, path, range + reach, rounding, kept, rest_fraction, screen};
  }
};

}  // namespace lissom
