#include "lissom/solve/device_check.hpp"

#include <fmt/format.h>

#include "lissom/base/error.hpp"
#include "lissom/math/field_algebra.hpp"

namespace lissom {

void DeviceCheck::follow(Potential& potential, const ResidualMeter& meter, const Iterate& iterate) {
  constexpr std::uint64_t first_solves = 3, later_factor = 4;
  if (!potential.has_tets_on_device() || ++solves_ < next_) return;
  next_ = solves_ < first_solves ? solves_ + 1 : later_factor * solves_;
  Iterate on_device, on_cpu;
  copy_field(iterate.position, on_device.position);
  copy_field(iterate.position, on_cpu.position);
  potential.evaluate_on_cpu(on_cpu);
  potential.evaluate_unfiltered(on_device);
  const bool has_diverged =
      std::isfinite(on_device.energy.total) && !std::isfinite(meter.measure(iterate).value);
  if (has_diverged || !std::isfinite(on_cpu.energy.total)) return;  // the step is cut, or says so itself
  // Each force's error is taken for an unbalanced one, beside the reactions that set the scale.
  Iterate& mismatch = on_device;
  parallel_for(iterate.position.size(), light_grain, [&](std::size_t i) {
    const Vec3 &free = potential.inertia.free[i], held = Vec3{1, 1, 1} - free;
    mismatch.gradient[i] =
        times(free, on_cpu.gradient[i] - on_device.gradient[i]) + times(held, iterate.gradient[i]);
  });
  const double residual = meter.measure(mismatch).value;
  if (residual <= 2 * meter.tolerance()) return;  // rounding alone may leave each of the two one
  throw DeviceError(
      fmt::format("in the step to t = {:g}, the GPU's forces differ from the CPU's by a residual of "
                  "{:.3g}; run on the CPU, and report this",
                  potential.time(), residual));
}

}  // namespace lissom
