// The potential as one vertex sees it, for a pack of vertices. Only sweep_kernel.cpp includes this.
#pragma once

#include "lissom/energy/laws.hpp"
#include "lissom/solve/sweep/fan_model.hpp"

namespace lissom {

template <int Count, class Real>
LISSOM_INLINE void prefetch_packs(const Real* first) {
  for (int i = 0; i < Count * lanes<Real>; i += 64 / sizeof(Real)) __builtin_prefetch(first + i);
}

/// The triangle that a strip has reached, relative to the vertex.
template <class Real>
struct StripCursor {
  using P = Pack<Real>;
  Matrix3<P> edges = Matrix3<P>::diagonal(P(0));           ///< to a, b and c
  Vector3<P> first_side = edges.x, second_side = edges.x;  ///< b - a and c - b

  /// Takes a corner before the first triangle is complete.
  LISSOM_INLINE void lead_in(const Vector3<P>& next) {
    edges.y = edges.z;
    edges.z = next;
    second_side = edges.z - edges.y;
  }

  template <class Mask>
  LISSOM_INLINE void advance(const Mask& keep, const Vector3<P>& next) {
    edges.x = {select(keep, edges.x.x, edges.y.x), select(keep, edges.x.y, edges.y.y),
               select(keep, edges.x.z, edges.y.z)};
    first_side = {select(keep, first_side.x + second_side.x, second_side.x),
                  select(keep, first_side.y + second_side.y, second_side.y),
                  select(keep, first_side.z + second_side.z, second_side.z)};
    lead_in(next);
  }
};

/// Sums what a caller needs of a batch's local objective; the compiler drops the rest. Only a general one
/// takes films.
template <class Real, bool IsGeneral, bool WithHessian, bool WithEnergy>
struct VertexModel {
  using P = Pack<Real>;
  using V = Vector3<P>;
  static constexpr int width = lanes<Real>;

  V gradient;
  P isotropic;  ///< the Hessian is isotropic x identity + `hessian`, and always positive definite
  Symmetric3<P> hessian{P(0), P(0), P(0), P(0), P(0), P(0)};
  P inertia_energy;
  P twice_edge_energy{P(0)};  ///< an edge is shared by two vertices, a tet by four
  P tet_energy{P(0)};
  P viscous_energy{P(0)};
  P rest_energy{P(0)};  ///< the size of the terms that cancel in the elastic energy
  P inverted{P(0)};
  bool quadratic = true;
  FanModel<Real, WithHessian, WithEnergy> fans;  ///< all but their energies are part of the sums above

  LISSOM_INLINE VertexModel(const SweepArrays<Real>& arrays, std::size_t batch, const V& position) {
    const Real* inertia = arrays.inertia + batch * InertiaPacks::count * width;
    prefetch_packs<InertiaPacks::count>(inertia + 2 * InertiaPacks::count * width);
    prefetch_packs<4>(arrays.position + 4 * width * (batch + 2));
    const V offset = position - load_vector(inertia + InertiaPacks::target * width);
    const V force = load_vector(inertia + InertiaPacks::force * width);
    isotropic = load(inertia + InertiaPacks::stiffness * width);
    gradient = isotropic * offset - force;
    inertia_energy = dot(offset, P(0.5) * isotropic * offset - force);

    for (std::uint32_t i = arrays.first_strip[batch]; i < arrays.first_strip[batch + 1]; ++i) {
      const Strip& strip = arrays.strips[i];
      if (IsGeneral && strip.kind != Strip::Kind::tets) {
        quadratic = false;
        fans.add(arrays, strip, batch, position);
      } else if (strip.viscous) {
        if (arrays.inverse_dt > 0)
          add_viscous(arrays, strip, position, load_points(arrays.start + 4 * width * batch));
      } else {
        with_law(strip.law, [&](auto law) {
          if constexpr (!is_rubber<decltype(law)>) add_elastic(law, arrays, strip, position);
        });
      }
    }
    if (!IsGeneral) return;
    gradient += fans.gradient;
    hessian += fans.awake.matrix;
    rest_energy += fans.cancelled;
    // Across a flat film without tension or inertia, the last pivot would be rounding alone.
    const P rounding = P(8 * std::numeric_limits<Real>::epsilon());
    isotropic += fans.isotropic + rounding * trace(fans.awake.matrix.full());
  }

  LISSOM_INLINE P local_energy() const {
    return inertia_energy + P(0.5) * twice_edge_energy + tet_energy + viscous_energy + fans.energy;
  }

 private:
  // Walks a strip's three streams.
  struct Reader {
    const std::uint32_t* neighbours;
    const Real *rest_energy, *moduli, *slot;
    std::size_t moduli_stride;

    LISSOM_INLINE Reader(const SweepArrays<Real>& arrays, const Strip& strip)
        : neighbours(arrays.neighbours + std::size_t(strip.first_slot) * width),
          rest_energy(arrays.coefficients + std::size_t(strip.first_coefficient) * width),
          moduli(rest_energy + width),
          slot(moduli + std::size_t(strip.uniform ? 1 : strip.slots) * Strip::moduli * width),
          moduli_stride(strip.uniform ? 0 : Strip::moduli * width) {}

    LISSOM_INLINE P coefficient(int index) const { return load(slot + index * width); }
    LISSOM_INLINE Symmetric3<P> metric() const {
      return {coefficient(1), coefficient(2), coefficient(3), coefficient(4), coefficient(5), coefficient(6)};
    }
    LISSOM_INLINE void next(int coefficients) {
      neighbours += width;
      moduli += moduli_stride;
      slot += coefficients * width;
      __builtin_prefetch(neighbours + 48 * width);
      for (int i = 0; i < coefficients * width; i += 64 / sizeof(Real))
        __builtin_prefetch(slot + i + 4096 / sizeof(Real));
    }
  };

  template <class ElasticLaw>
  LISSOM_INLINE void add_elastic(ElasticLaw law, const SweepArrays<Real>& arrays, const Strip& strip,
                                 const V& position) {
    constexpr bool laplacian = ElasticLaw::linear_in_stretch;
    quadratic = quadratic && laplacian && ElasticLaw::quadratic_in_volume;
    Reader reader(arrays, strip);
    rest_energy += load(reader.rest_energy);
    if (laplacian) twice_edge_energy -= P(2) * load(reader.rest_energy);
    StripCursor<Real> cursor;
    const Matrix3<P>& edges = cursor.edges;
    P last_scale(0);
    V ahead = load_points(arrays.position, reader.neighbours);
    constexpr int coefficients = laplacian ? 2 : 7;
    for (int i = 0; i < 2; ++i, reader.next(coefficients)) {
      cursor.lead_in(ahead - position);
      ahead = load_points(arrays.position, reader.neighbours + width);
      if (laplacian) add_edge(reader.coefficient(1), edges.z);
    }
    for (std::uint32_t i = 2; i < strip.slots; ++i, reader.next(coefficients)) {
      const P scale = reader.coefficient(0);
      const auto has_tet = scale != P(0);
      cursor.advance(scale * last_scale > P(0), ahead - position);
      last_scale = scale;
      // Loading one slot ahead shortens the chain of dependent operations, which is what limits the loop.
      ahead = load_points(arrays.position, reader.neighbours + (i + 1 < strip.slots ? width : 0));
      const Moduli<P> moduli{load(reader.moduli), load(reader.moduli + width)};

      // J is linear in the vertex, with the gradient -scale x normal; and the volume is 1 / |scale|.
      const V normal = cross(cursor.first_side, cursor.second_side);
      const P inverse_volume = abs(scale);
      const P dilation = scale * dot(normal, edges.z) - P(1);
      const Slopes<P> volume = law.volume_slopes(moduli, dilation);
      gradient -= times_sign(volume.first, scale) * normal;
      if (WithHessian) hessian.add_outer(inverse_volume * volume.second * normal, normal);
      P density = law.volume_energy(moduli, dilation);

      if constexpr (laplacian) {
        add_edge(reader.coefficient(1), edges.z);
      } else {
        density += add_stretch(law, moduli, edges, reader.metric(), inverse_volume);
      }
      if (WithEnergy) {
        tet_energy += select(has_tet, density / inverse_volume, P(0));
        inverted += select(has_tet & (dilation <= P(-1)), P(1), P(0));
      }
    }
  }

  LISSOM_INLINE void add_edge(const P& weight, const V& edge) {
    gradient -= weight * edge;
    isotropic += weight;
    if (WithEnergy) twice_edge_energy += weight * squared_norm(edge);
  }

  // With `metric` = V G and G = (D^T D)^-1 at rest: |F|^2 = tr(D G D^T), whose gradient is -2 D G (1, 1, 1).
  template <class ElasticLaw>
  LISSOM_INLINE P add_stretch(ElasticLaw law, const Moduli<P>& moduli, const Matrix3<P>& edges,
                              const Symmetric3<P>& metric, const P& inverse_volume) {
    const Matrix3<P> dual = edges * metric.full();
    const V pull = dual.x + dual.y + dual.z;
    const P stretch =
        inverse_volume * (dot(dual.x, edges.x) + dot(dual.y, edges.y) + dot(dual.z, edges.z)) - P(3);
    const Slopes<P> slopes = law.stretch_slopes(moduli, stretch);
    gradient -= (slopes.first + slopes.first) * pull;
    const P spread = metric.xx + metric.yy + metric.zz + P(2) * (metric.xy + metric.xz + metric.yz);
    if (WithHessian) {
      isotropic += (slopes.first + slopes.first) * spread;
      hessian.add_outer(P(4) * inverse_volume * slopes.second * pull, pull);
    }
    return WithEnergy ? law.stretch_energy(moduli, stretch) : P(0);
  }

  // The viscous potential, written in the edges D: |C - C_start|^2 = tr((G change)^2), change = D^T D less
  // its value at the start. The Hessian leaves out the curvature of that change where it is negative.
  LISSOM_INLINE void add_viscous(const SweepArrays<Real>& arrays, const Strip& strip, const V& position,
                                 const V& start) {
    quadratic = false;
    Reader reader(arrays, strip);
    StripCursor<Real> cursor, start_cursor;
    const Matrix3<P>&edges = cursor.edges, &before = start_cursor.edges;
    P last_scale(0);
    for (std::uint32_t i = 0; i < strip.slots; ++i, reader.next(7)) {
      const P scale = reader.coefficient(0);
      const auto keep = scale * last_scale > P(0);
      last_scale = scale;
      cursor.advance(keep, load_points(arrays.position, reader.neighbours) - position);
      start_cursor.advance(keep, load_points(arrays.start, reader.neighbours) - start);
      const P rate = P(6 * arrays.inverse_dt) * abs(scale) * load(reader.moduli);
      const auto changed = [&](int a, int b) { return dot(edges[a], edges[b]) - dot(before[a], before[b]); };
      const Symmetric3<P> change{changed(0, 0), changed(1, 1), changed(2, 2),
                                 changed(0, 1), changed(0, 2), changed(1, 2)};
      const Symmetric3<P> metric = reader.metric();
      const Matrix3<P> dual = edges * metric.full();
      const V sums{metric.xx + metric.xy + metric.xz, metric.xy + metric.yy + metric.yz,
                   metric.xz + metric.yz + metric.zz};
      const V strained = change * sums;
      gradient -= rate * (dual * strained);
      if (WithHessian) {
        const V pull = dual.x + dual.y + dual.z;
        const P spread = rate * (sums.x + sums.y + sums.z);
        isotropic += rate * max(dot(sums, strained), P(0));
        hessian.add_outer(rate * pull, pull);
        hessian.add_outer(spread * dual.x, edges.x);
        hessian.add_outer(spread * dual.y, edges.y);
        hessian.add_outer(spread * dual.z, edges.z);
      }
      if (WithEnergy) {
        const Matrix3<P> product = metric.full() * change.full();
        viscous_energy += P(0.25) * rate * trace(product * product);
      }
    }
  }
};

}  // namespace lissom
