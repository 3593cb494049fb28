// What the world does to a model at one instant.
#pragma once

#include "lissom/model/options.hpp"
#include "lissom/model/state.hpp"

namespace lissom {

struct FixturePose {
  bool holds = true;
  Vec3 travel;
  double degrees = 0;
};

struct Loading {
  Vec3 gravity;
  std::vector<FixturePose> fixtures;
  std::vector<double> masses;  ///< this and `forces`: for each point load
  Field forces;
  std::vector<double> formulas;  ///< of all batches
  std::vector<bool> acts;        ///< for each batch, false once it is released
  double time = 0;               ///< which gives the colliders' poses
};

/// Whether what lets go at `until` acts in a step that ends at this time. Times are sums of steps, so one
/// that should equal `until` may be a little past it.
inline bool still_acts(double until, double end, double dt) { return end <= until + 1e-6 * dt; }

/// No load at all, and every fixture at rest.
Loading unloaded(const Model& model);

/// The loading at the end of a step of `dt` from `time`, when the fixtures have come as far as `travel`.
/// A velocity is taken at the step's start. Throws RunError for an expression that is not finite.
Loading loading_after(const Model& model, double time, const Field& travel, double dt);

/// Likewise for a part of the step that ends at `step_end`. What lets go in that step does so at its start. A
/// velocity is taken in the part's middle, unless the options step by implicit Euler.
Loading loading_within(const Model& model, const SolverOptions& options, double step_end, double time,
                       const Field& travel, double span);

/// That under which a state was reached, by steps of `dt`.
Loading loading_of(const Model& model, const State& state, double dt);

/// How far a loading has come on the way from one to the next.
struct LoadShares {
  double weight = 1;  ///< of gravity and the masses
  double timed = 1;   ///< of the time, and all that follows it
};

/// Fixtures hold as in `to`.
Loading blend(const Loading& from, const Loading& to, LoadShares shares);

/// Where a fixture in this pose puts a point of the rest shape.
class Placement {
 public:
  Placement(const Fixture& fixture, const FixturePose& pose);
  Vec3 operator()(const Vec3& rest) const { return rest + (turn_ * (rest - center_) + travel_); }
  Mat3 rotation() const { return turn_ + Mat3::identity(); }

 private:
  Mat3 turn_;  // the rotation less the identity, so that an unturned point keeps its bits
  Vec3 center_, travel_;
};

/// Zeroes the axes that the fixtures hold under this loading.
void hold_axes(const Model& model, const Loading& loading, Field& free);

/// Puts the held axes where their fixtures have them.
void place_fixtures(const Model& model, const Loading& loading, Field& position);

}  // namespace lissom
