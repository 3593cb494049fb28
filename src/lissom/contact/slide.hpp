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
/// swings round the other as they turn together. A face of either tells the turn, and a rigid's does so best.
template <class Source, class S = typename Source::Scalar>
Vector3<S> swing_of(const Source& in) {
  const ContactSurface& surface = in.surface;
  const auto& points = in.pair.points;
  if (in.pair.count() == 1 || !surface.is_vertex(points[0]) || !surface.is_vertex(points[3])) return {};
  const bool is_first_hard = surface.objects[surface.object_of[points[0]]].is_hard;
  const Triangle face = is_first_hard || in.pair.split() == 2
                            ? surface.faces[surface.face_at[points[is_first_hard ? 0 : 3]]]
                            : Triangle{points[1], points[2], points[3]};
  const auto frame_of = [&](const auto& place_of) {
    const Vector3<S> first = place_of(face[1]) - place_of(face[0]),
                     second = place_of(face[2]) - place_of(face[0]);
    return Matrix3<S>{first, second, cross(first, second)};
  };
  const Matrix3<S> now = frame_of([&](Index point) { return in.place(point); }),
                   before = frame_of([&](Index point) { return in.start_place(point); });
  // Nothing is told by a face that has been crushed to a line.
  if (!(1e-12 * squared_norm(now.x) * squared_norm(now.y) < squared_norm(now.z))) return {};
  Vector3<S> between;
  for (int i = 1; i < 4; ++i) between += in.apart.weights[i] * (in.corner(i) - in.corner(0));
  return (now - before) * (inverse(now) * between);
}

}  // namespace lissom
