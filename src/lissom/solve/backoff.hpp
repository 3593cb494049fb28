#pragma once

#include <algorithm>

#include "lissom/base/archive.hpp"

namespace lissom {

/// A choice that is made for ever more steps while the alternative keeps failing.
class Backoff {
 public:
  explicit Backoff(int longest) : longest_(longest) {}

  /// Counts a step, and tells whether the alternative is still to be left alone.
  bool holds() { return left_ > 0 && left_-- > 0; }
  void failed() {
    left_ = next_;
    next_ = std::min(2 * next_, longest_);
  }
  void succeeded() { left_ = 0, next_ = std::max(1, next_ / 2); }
  void serialise(Archive& archive) {
    archive(left_, next_);
    archive.expect(next_ > 0 && next_ <= longest_);
  }

 private:
  int longest_, left_ = 0, next_ = 1;
};

}  // namespace lissom
