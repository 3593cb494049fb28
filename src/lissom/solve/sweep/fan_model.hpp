// The films' part of what one vertex sees, for a pack of vertices. Only vertex_model.hpp includes this.
#pragma once

#include <limits>
#include <utility>

#include "lissom/energy/membrane_law.hpp"
#include "lissom/math/pack.hpp"
#include "lissom/solve/sweep/sweep_kernel.hpp"
#include "lissom/solve/sweep/symmetric3.hpp"

namespace lissom {

/// Sums a vertex's fans of triangles; the compiler drops what a caller does not need.
///
/// A membrane's true Hessian would be no guide to a step: a slack vertex has next to none, and meets the
/// whole modulus a little further on. So this one takes wrinkled film for taut, and
/// `safe_size` allows for what is not quadratic.
template <class Real, bool WithHessian, bool WithEnergy>
struct FanModel {
  using P = Pack<Real>;
  using V = Vector3<P>;
  static constexpr int width = lanes<Real>;

  /// A move d across the film adds `quartic` |d|^4 / 8 to the energy.
  struct Stiffness {
    Symmetric3<P> matrix{P(0), P(0), P(0), P(0), P(0), P(0)};
    P quartic{P(0)};
  };

  V gradient{P(0), P(0), P(0)};
  P isotropic{P(0)};
  Stiffness awake, dormant;  ///< the second is of the limiter's triangles that are within their caps
  P squared_room = P(std::numeric_limits<Real>::max());  ///< no shorter move wakes one of those
  bool has_limiter = false;
  P energy{P(0)}, elastic_energy{P(0)};  ///< a triangle is shared by three vertices
  P cancelled{P(0)};                     ///< the size of the terms that cancel in them

  LISSOM_INLINE void add(const SweepArrays<Real>& arrays, const Strip& strip, std::size_t batch,
                         const V& position) {
    const bool damped = strip.viscous && arrays.inverse_dt > 0;
    if (strip.kind == Strip::Kind::limiter) {
      has_limiter = true;
      damped ? walk<true, true>(arrays, strip, batch, position)
             : walk<true, false>(arrays, strip, batch, position);
    } else {
      damped ? walk<false, true>(arrays, strip, batch, position)
             : walk<false, false>(arrays, strip, batch, position);
    }
  }

  /// The fraction of a Newton step that lowers the energy. `descent` is minus the gradient times the step.
  LISSOM_INLINE P safe_size(const V& step, const P& descent) const {
    using std::sqrt;
    const P least(std::numeric_limits<Real>::min());
    const P squared = squared_norm(step), curvature = max(descent, least);
    // The least lies where size + size^3 stretching / curvature = 1. An exponent of 3/8 for 1/3 errs on the
    // short side.
    const P stretching = P(0.5) * awake.quartic * squared * squared;
    P size(1);
    if (const auto is_long = stretching > P(0.03) * curvature; any(is_long)) {
      const P root = sqrt(sqrt(P(1) + min(stretching / curvature, P(1e36))));
      size = select(is_long, P(1) / (root * sqrt(root)), size);
    }
    if (!has_limiter) return size;
    const P roomy = min(size, sqrt(squared_room / max(squared, least))), reached = size * size * squared;
    const P woken = dot(step, dormant.matrix * step) + P(0.5) * dormant.quartic * reached * squared;
    return roomy + (size - roomy) * curvature / (curvature + woken);
  }

 private:
  template <bool IsLimiter, bool Damped>
  LISSOM_INLINE void walk(const SweepArrays<Real>& arrays, const Strip& strip, std::size_t batch,
                          const V& position) {
    const std::uint32_t* neighbours = arrays.neighbours + std::size_t(strip.first_slot) * width;
    const Real* slot = arrays.coefficients + std::size_t(strip.first_coefficient) * width;
    const auto at = [&](int pack) { return load(slot + pack * width); };
    const P poisson = at(FanPacks::poisson), ratio = P(arrays.inverse_dt) * at(FanPacks::retardation);
    const StrainCaps<P> caps{at(FanPacks::lower), at(FanPacks::upper)};
    slot += FanPacks::shared * width;

    V corner = load_points(arrays.position, neighbours), start = position, start_corner = corner;
    if constexpr (Damped) {
      start = load_points(arrays.start + 4 * width * batch);
      start_corner = load_points(arrays.start, neighbours);
    }
    for (std::uint32_t i = 1; i < strip.slots; ++i, slot += FanPacks::own * width) {
      neighbours += width;
      __builtin_prefetch(neighbours + 24 * width);
      for (int line = 0; line < FanPacks::own * width; line += 64 / sizeof(Real))
        __builtin_prefetch(slot + line + 4096 / sizeof(Real));
      const RestTriangle<P> rest{at(FanPacks::rest), at(FanPacks::rest + 1), at(FanPacks::rest + 2)};
      const auto advance = [&](V& last, const Real* points, const V& own) {
        const V first = std::exchange(last, load_points(points, neighbours));
        return rest.deformed(last - first, own - first);
      };
      const Tangents<P> tangents = advance(corner, arrays.position, position);
      const auto bounds = [&] {
        if constexpr (IsLimiter) {
          return caps;
        } else {
          return StressFloor<P, WithEnergy>{at(FanPacks::depth)};
        }
      }();
      const P weight = at(FanPacks::weight);
      const MembraneState<P> elastic = membrane_state(tangents.strain(), poisson, bounds);
      if (WithEnergy) elastic_energy += weight * elastic.principal.energy;
      if constexpr (Damped) {
        const auto damped = DampedMembrane<P>::at(
            elastic.strain, advance(start_corner, arrays.start, start).strain(), poisson, bounds, ratio);
        if (WithEnergy) energy += weight * damped.energy;
        add_triangle<true>(rest, tangents, damped.state, bounds, weight * damped.gain, damped.gain);
      } else {
        if (WithEnergy) energy += weight * elastic.principal.energy;
        add_triangle<false>(rest, tangents, elastic, bounds, weight, P(1));
      }
    }
  }

  // The vertex is the third corner, so its shape function slopes along y alone.
  template <bool Damped, class Bounds>
  LISSOM_INLINE void add_triangle(const RestTriangle<P>& rest, const Tangents<P>& tangents,
                                  const MembraneState<P>& state, const Bounds& bounds, const P& weight,
                                  const P& gain) {
    const P leverage = weight * rest.yy, pull = leverage * (state.stress.mean - state.stress.skew);
    gradient = gradient + leverage * state.stress.shear * tangents.x + pull * tangents.y;
    if (WithEnergy) cancelled += weight * (abs(state.principal.first) + abs(state.principal.second));
    if (!WithHessian) return;

    isotropic += max(pull * rest.yy, P(0));
    const P squared_slope = rest.yy * rest.yy, stiffness = leverage * rest.yy;
    const PlaneModuli<P>& moduli = state.principal.moduli;
    if constexpr (std::is_same_v<Bounds, StrainCaps<P>>) {
      const auto add_plain = [&](Stiffness& sum, const P& along) {
        sum.matrix.add_outer(along * tangents.y, tangents.y);
        sum.matrix.add_outer(P(0.5) * moduli.twice_shear * along * tangents.x, tangents.x);
        sum.quartic += along * squared_slope;
      };
      const auto bears = state.principal.first_bears || state.principal.second_bears;
      add_plain(awake, select(bears, stiffness, P(0)));
      add_plain(dormant, select(bears, P(0), stiffness));
      // A move d changes a strain by at most t + t^2 / 2 times the squared stretch, for t = slope x |d|.
      const P largest = state.strain.mean + state.radius;
      const P gap = min(bounds.upper - largest, state.strain.mean - state.radius - bounds.lower);
      const P reach = gap * gap / (squared_slope * (P(1) + P(2) * (max(largest, P(0)) + gap)));
      squared_room = select(bears || weight == P(0), squared_room, min(squared_room, reach));
    } else {
      // The taut law's is g h / A x x^T + 2 g (h + gamma / A) n n^T, for n = F C^-1 (0, 1).
      const auto [mean, skew, shear] = (gain + gain) * state.elastic;
      const V n = tangents.along(-shear, P(1) + mean + skew);
      const P c1 = P(1) + (gain + gain) * state.principal.first_elastic;
      const P inverse = P(1) / (c1 * (P(1) + (gain + gain) * state.principal.second_elastic));
      P scale = stiffness;
      if constexpr (Damped) {
        // The stress levels off in a fast stretch, where its own slope would make a step overshoot.
        const P stretched = max(max(squared_norm(tangents.x), squared_norm(tangents.y)), P(1));
        const P ahead = min(max(c1 / stretched, P(1)), gain);
        scale *= ahead * ahead;
      }
      const P twice_shear = max(moduli.twice_shear, P(0));
      awake.matrix.add_outer(scale * (twice_shear + moduli.coupling) * inverse * n, n);
      awake.matrix.add_outer(P(0.5) * scale * twice_shear * tangents.x, tangents.x);
      awake.quartic += scale * squared_slope * max(moduli.second, P(1));
    }
  }
};

}  // namespace lissom
