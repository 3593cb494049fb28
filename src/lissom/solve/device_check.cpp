#include "lissom/solve/device_check.hpp"

#include <fmt/format.h>

#include <bit>

#include "lissom/base/error.hpp"

namespace lissom {

void DeviceCheck::follow(Potential& potential, const ResidualMeter& meter, const Iterate& iterate) {
  constexpr std::uint64_t first_solves = 4;
  if (!potential.has_tets_on_device() || (++solves_ > first_solves && !std::has_single_bit(solves_))) return;
  Iterate on_device{iterate.position}, on_cpu{iterate.position};
  potential.evaluate_on_cpu(on_cpu);
  potential.evaluate_unfiltered(on_device);
  if (!std::isfinite(on_cpu.energy.total)) return;  // which the step reports
  // Each force's error is taken for an unbalanced one, beside the reactions that set the scale.
  Iterate mismatch = iterate;
  for (std::size_t i = 0; i < iterate.position.size(); ++i) {
    const Vec3 &free = potential.inertia.free[i], held = Vec3{1, 1, 1} - free;
    const Vec3 error = on_cpu.gradient[i] - on_device.gradient[i];
    mismatch.gradient[i] = times(free, error) + times(held, iterate.gradient[i]);
  }
  const double residual = meter.measure(mismatch).value;
  if (residual <= 2 * meter.tolerance()) return;  // rounding alone may leave each of the two one
  throw RunError(
      fmt::format("in the step to t = {:g}, the GPU's forces differ from the CPU's by a residual of "
                  "{:.3g}; run on the CPU, and report this",
                  potential.time(), residual));
}

}  // namespace lissom
