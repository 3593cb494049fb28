// A `Source` is that of pair_law.hpp.
#pragma once

#include "lissom/contact/pair.hpp"

namespace lissom {

/// How a collider has moved since the step began. On the chord of a turn, its pose is not quite a rotation.
template <class S>
struct ColliderMove {
  ColliderMove(const BasicPose<S>& now, const BasicPose<S>& before)
      : into_rest(inverse(now.rotation)),
        shift(now.shift),
        change{now.rotation - before.rotation, now.shift - before.shift} {}

  Vector3<S> at(const Vector3<S>& place) const { return change(into_rest * (place - shift)); }

  Matrix3<S> into_rest;
  Vector3<S> shift;
  BasicPose<S> change;
};

/// How far the first primitive has moved past the second in this step. A collider counts with the motion that
/// it has where the body is, so a sphere that only spins drags too.
template <class Source, class S = typename Source::Scalar>
Vector3<S> slide_of(const Source& in) {
  const auto sum_of = [&](const auto& value_at) {
    decltype(S() * value_at(0)) sum{};
    for (int i = 0; i < in.pair.count(); ++i) {
      if (in.surface.is_vertex(in.pair.points[i])) sum = sum + in.apart.weights[i] * value_at(i);
    }
    return sum;
  };
  Vector3<S> moved = sum_of([&](int i) { return in.corner(i) - in.start(i); });
  for (const Index object : objects_of(in.surface, in.pair)) {
    const auto move = in.move_of(object);
    if (!move) continue;
    const S sign(in.surface.is_vertex(in.pair.points[0]) ? 1 : -1);
    moved -= sum_of([](int) { return 1.0; }) * move->at(sign * sum_of([&](int i) { return in.corner(i); }));
  }
  return moved;
}

}  // namespace lissom
