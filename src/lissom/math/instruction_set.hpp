// Kernels are compiled once for each instruction set and chosen when the program runs.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

namespace lissom {

/// `baseline` is what every processor of the architecture has: SSE2 or NEON.
enum class InstructionSet : std::uint8_t { scalar, baseline, avx2, avx512 };

std::string_view name_of(InstructionSet set);

/// Those that this processor runs, slowest first.
std::vector<InstructionSet> supported_instruction_sets();

/// The fastest, or the one that the environment variable LISSOM_SIMD names. Throws InputError if that
/// one is not supported.
InstructionSet preferred_instruction_set();

/// Calls `choose` with the set as a compile-time constant.
template <class Choose>
auto with_instruction_set(InstructionSet set, const Choose& choose) {
  using enum InstructionSet;
#ifdef __x86_64__
  if (set == avx512) return choose(std::integral_constant<InstructionSet, avx512>());
  if (set == avx2) return choose(std::integral_constant<InstructionSet, avx2>());
#endif
  if (set == scalar) return choose(std::integral_constant<InstructionSet, scalar>());
  return choose(std::integral_constant<InstructionSet, baseline>());
}

}  // namespace lissom
