#include "python/interrupts.hpp"

#include <atomic>
#include <chrono>

namespace lissom::python {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Stands in for signals on other threads than the main one, which alone gets them.
struct Cancellation {
  std::shared_ptr<std::atomic<bool>> is_set = std::make_shared<std::atomic<bool>>(false);
};

thread_local std::shared_ptr<const std::atomic<bool>> is_cancelled;
thread_local Clock::time_point last_check;

/// Taking the GIL may cost milliseconds beside a busy thread, so it is done a few times a second.
void check_every(Clock::duration period) {
  const Clock::time_point now = Clock::now();
  if (now - last_check < period) return;
  last_check = now;
  if (is_cancelled && *is_cancelled) throw std::runtime_error("the run was cancelled");
  const InterruptScope shield(nullptr);  // a handler may call the library
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace

Interruptible::Interruptible() : scope_([] { check_every(250ms); }) { last_check = Clock::now(); }

void check_signals() { check_every(100ms); }

void bind_interrupts(nb::module_& module) {
  nb::class_<Cancellation>(module, "Cancellation")
      .def(nb::init<>())
      .def("watch", [](const Cancellation& self) { is_cancelled = self.is_set; })
      .def("cancel", [](const Cancellation& self) { *self.is_set = true; });
}

}  // namespace lissom::python
