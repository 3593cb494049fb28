// Prints the float64 operations that one core can do in a nanosecond: independent multiply-adds on the widest
// registers, with no load or store.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "lissom/math/instruction_set.hpp"

namespace {

constexpr int chains = 12;  // more than two units times their latency of four or five cycles
constexpr long rounds = 4'000'000;

template <class Register>
[[gnu::always_inline]] inline double operations_of_chains() {
  Register sums[chains];
  for (int i = 0; i < chains; ++i) sums[i] = Register{} + double(i);
  const volatile double opaque = 0.999;
  const Register factor = Register{} + opaque;
  for (long round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (Register& sum : sums) sum = sum * factor + factor;
  }
  double total = 0;
  for (const Register& sum : sums) {
    for (std::size_t lane = 0; lane < sizeof(Register) / sizeof(double); ++lane) total += sum[lane];
  }
  return total > 0 ? 2.0 * chains * rounds * sizeof(Register) / sizeof(double) : 0;
}

using Two = double __attribute__((vector_size(16)));
using Four = double __attribute__((vector_size(32)));
using Eight = double __attribute__((vector_size(64)));

double with_baseline() { return operations_of_chains<Two>(); }
#if defined(__x86_64__)
[[gnu::target("avx2,fma")]] double with_avx2() { return operations_of_chains<Four>(); }
[[gnu::target("avx512f")]] double with_avx512() { return operations_of_chains<Eight>(); }
#endif

double operations(std::string_view set) {
#if defined(__x86_64__)
  if (set == "avx512") return with_avx512();
  if (set == "avx2") return with_avx2();
#endif
  return with_baseline();
}

}  // namespace

int main() try {
  double best = 0;
  for (int sample = 0; sample < 15; ++sample) {
    const auto began = std::chrono::steady_clock::now();
    const double count = operations(name_of(lissom::preferred_instruction_set()));
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - began;
    best = std::max(best, count / time.count());
  }
  fmt::print("{}\n", best);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
