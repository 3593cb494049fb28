#include "lissom/math/interrupt.hpp"

#include <tbb/task_group.h>

#include <stdexcept>
#include <utility>

namespace lissom {
namespace {

thread_local InterruptScope::Poll current_poll = nullptr;

}  // namespace

InterruptScope::InterruptScope(Poll poll) : outer_(std::exchange(current_poll, poll)) {}

InterruptScope::~InterruptScope() { current_poll = outer_; }

void poll_interrupt() {
  // Another task of the loop has thrown, and its exception is the one that the caller gets.
  if (tbb::is_current_task_group_canceling()) throw std::runtime_error("the work was cancelled");
  if (current_poll != nullptr) current_poll();
}

}  // namespace lissom
