#pragma once

#include <chrono>
#include <utility>

#include "lissom/model/options.hpp"

namespace lissom {

/// The seconds spent on each part of an iteration, for a trace. No choice of the solver reads them.
class Profile {
 public:
  using Part = IterationTrace::Part;

  std::function<void(const IterationTrace&)> trace;  ///< without one, nothing is timed

  /// While it lives, time counts to its part alone.
  class Scope {
   public:
    Scope(Profile& profile, Part part) : profile_(profile), outer_(profile.enter(part)) {}
    ~Scope() { profile_.enter(outer_); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Profile& profile_;
    Part outer_;
  };

  /// Since the last call.
  IterationTrace::Seconds take() {
    enter(part_);
    return std::exchange(seconds_, {});
  }

 private:
  Part enter(Part part) {
    if (!trace) return part;
    const auto now = std::chrono::steady_clock::now();
    seconds_[part_] += std::chrono::duration<double>(now - std::exchange(since_, now)).count();
    return std::exchange(part_, part);
  }

  Part part_ = Part::other;
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
  IterationTrace::Seconds seconds_{};
};

}  // namespace lissom
