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

/// The part of that which is no slip: two bodies' primitives lie a film's thickness or a gap apart, and one
/// swings round the other as they turn together. Their two edges tell the turn.
template <class Source, class S = typename Source::Scalar>
Vector3<S> swing_of(const Source& in) {
  const auto& points = in.pair.points;
  if (in.pair.count() == 1 || !in.surface.is_vertex(points[0]) || !in.surface.is_vertex(points[3])) return {};
  const Vector3<S>& normal = in.apart.normal;
  const bool are_edges = in.pair.split() == 2;
  const auto edge = [&](int from, int to) {
    const Vector3<S> now = in.corner(to) - in.corner(from);
    return std::pair(now, dot(normal, now - (in.start(to) - in.start(from))));
  };
  const auto [first, first_rise] = edge(are_edges ? 0 : 1, are_edges ? 1 : 2);
  const auto [second, second_rise] = edge(are_edges ? 2 : 1, 3);
  S distance(0);
  for (int i = 1; i < 4; ++i)
    distance = distance + in.apart.weights[i] * dot(normal, in.corner(i) - in.corner(0));
  // Edges that are nearly parallel do not tell the turn about themselves.
  constexpr double ridge = 1 + 1e-3;
  const S firsts = ridge * squared_norm(first), seconds = ridge * squared_norm(second),
          both = dot(first, second);
  const S scale = distance / (both * both - firsts * seconds - std::numeric_limits<double>::min());
  return scale * (seconds * first_rise - both * second_rise) * first +
         scale * (firsts * second_rise - both * first_rise) * second;
}

}  // namespace lissom
