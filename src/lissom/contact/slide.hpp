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

/// How the tip of `lever` has moved in this step, if it is fixed to a face at this point.
template <class Source, class S>
Vector3<S> turn_at(const Source& in, Index point, const Vector3<S>& lever) {
  const Triangle& face = in.surface.faces[in.surface.face_at[point]];
  const Vector3<S> first = in.place(face[1]) - in.place(face[0]),
                   second = in.place(face[2]) - in.place(face[0]),
                   old_first = in.start_place(face[1]) - in.start_place(face[0]),
                   old_second = in.start_place(face[2]) - in.start_place(face[0]),
                   normal = cross(first, second);
  const S area = squared_norm(normal);
  // Nothing is told by a face that has been crushed to a line.
  if (!(1e-12 * squared_norm(first) * squared_norm(second) < area)) return {};
  const Vector3<S> scaled = (1 / area) * lever, across = cross(scaled, normal);
  return -dot(across, second) * (first - old_first) + dot(across, first) * (second - old_second) +
         dot(scaled, normal) * (normal - cross(old_first, old_second));
}

/// The part of the slide which is no slip: two bodies' primitives lie a film's thickness or a gap apart, and
/// one swings round the other as they turn together. A rigid tells the turn exactly. Else it is the mean over
/// the closest points, which is the same for every pair that holds those.
template <class Source, class S = typename Source::Scalar>
Vector3<S> swing_of(const Source& in) {
  const ContactSurface& surface = in.surface;
  const auto& points = in.pair.points;
  if (in.pair.count() == 1 || !surface.is_vertex(points[0]) || !surface.is_vertex(points[3])) return {};
  Vector3<S> between, swing;
  for (int i = 1; i < 4; ++i) between += in.apart.weights[i] * (in.corner(i) - in.corner(0));
  for (const Index point : {points[0], points[3]}) {
    if (surface.objects[surface.object_of[point]].is_hard) return turn_at(in, point, between);
  }
  for (int i = 0; i < 4; ++i) {
    const S share = (i < in.pair.split() ? 0.5 : -0.5) * in.apart.weights[i];
    if (0 < share) swing += share * turn_at(in, points[i], between);
  }
  return swing;
}

}  // namespace lissom
