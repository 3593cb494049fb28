// A contact's give is no property of the bodies, so they must not ring on it. Unless the time step damps
// them, a dashpot lies beside each of its springs (Kelvin and Voigt). A `Source` is that of pair_law.hpp.
#pragma once

#include "lissom/contact/slide.hpp"
#include "lissom/energy/barrier.hpp"

namespace lissom {

/// The spring's share of the two's stiffness in a stage, at a retardation of so many times sqrt(give /
/// falling).
template <class Source, class S = typename Source::Scalar>
S spring_share(const Source& in, const S& give, double retardation) {
  using std::sqrt;
  if (in.dashpot_rate() == 0) return S(1);
  return 1 / (1 + retardation * in.dashpot_rate() * sqrt(give / in.falling()));
}

/// Under its weight, a body that sticks is damped about critically.
template <class Source, class S = typename Source::Scalar>
S sticking_share(const Source& in) {
  return spring_share(in, in.stick_distance(), 2);
}

/// Along the normal. Its damping ratio is about 0.2: more would brake what rolls.
template <class S>
struct NormalDashpot {
  S share{1}, start_gap{0};

  template <class Source>
  NormalDashpot(const Source& in, const S& range) {
    if (in.dashpot_rate() == 0) return;
    share = spring_share(in, range, 0.15);
    start_gap = std::clamp(in.apart.gap - dot(in.apart.normal, slide_of(in)), S(0), range);
  }

  /// A steep law takes it as `share` times its range, at a gap that is less by this.
  S shift() const { return (1 - share) * start_gap; }
};

/// The filter keeps a barrier's wall at no gap, so that takes the dashpot as a spring against closing. Its
/// range is wide, and would take a soft body's energy too, so only hard surfaces have it.
template <class Source, class S = typename Source::Scalar>
void damp_barrier(const Source& in, BasicBarrier<S>& barrier) {
  constexpr double stiffness = 8;  // twice a loaded barrier's, in force / range, since it acts half the time
  if (in.dashpot_rate() == 0 || !in.is_hard()) return;
  const NormalDashpot<S> dashpot(in, barrier.range);
  barrier.damping = stiffness * (1 / dashpot.share - 1);
  barrier.damped_below = dashpot.start_gap;
}

}  // namespace lissom
