// Ctrl-C during work without the GIL.
#pragma once

#include "lissom/math/interrupt.hpp"
#include "python/module.hpp"

namespace lissom::python {

/// Releases the GIL, and lets Python's signal handlers run, and throw, from within the library's loops.
class Interruptible {
 public:
  Interruptible();

 private:
  nb::gil_scoped_release released_;
  InterruptScope scope_;
};

template <class Work>
auto interruptibly(const Work& work) {
  const Interruptible scope;
  return work();
}

/// For the end of a step, where a run can stop without loss. The loops wait longer for their turn, so only a
/// long step is broken off.
void check_signals();

}  // namespace lissom::python
