#include "lissom/math/instruction_set.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cstdlib>

#include "lissom/base/error.hpp"

namespace lissom {

std::string_view name_of(InstructionSet set) {
  constexpr std::array<std::string_view, 4> names{"scalar", "baseline", "avx2", "avx512"};
  return names[std::size_t(set)];
}

std::vector<InstructionSet> supported_instruction_sets() {
  std::vector sets{InstructionSet::scalar, InstructionSet::baseline};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    sets.push_back(InstructionSet::avx2);
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
      sets.push_back(InstructionSet::avx512);
    }
  }
#endif
  return sets;
}

InstructionSet preferred_instruction_set() {
  const std::vector<InstructionSet> sets = supported_instruction_sets();
  const char* wanted = std::getenv("LISSOM_SIMD");
  if (wanted == nullptr || *wanted == '\0') return sets.back();
  std::vector<std::string_view> names;
  for (const InstructionSet set : sets) {
    if (name_of(set) == wanted) return set;
    names.push_back(name_of(set));
  }
  throw InputError(
      fmt::format("LISSOM_SIMD is '{}', but this processor runs only {}", wanted, fmt::join(names, ", ")));
}

}  // namespace lissom
