// How a caller breaks off long work, since the library handles no signals itself.
#pragma once

namespace lissom {

/// While it lives, work on this thread calls `poll` often, in every parallel loop too. What that throws ends
/// the work on all threads. A null `poll` shields work that must not be left half done.
class InterruptScope {
 public:
  using Poll = void (*)();

  explicit InterruptScope(Poll poll);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  Poll outer_;
};

/// For loops that run long without starting a parallel one.
void poll_interrupt();

/// For those whose passes are short.
inline void poll_now_and_then(int pass) {
  if (pass % 4096 == 4095) poll_interrupt();
}

}  // namespace lissom
