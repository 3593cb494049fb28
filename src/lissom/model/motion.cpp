#include "lissom/model/motion.hpp"

#include <numbers>
#include <numeric>

namespace lissom {
namespace {

constexpr double radians_per_degree = std::numbers::pi / 180;

// The rotation vector that takes the first orientation to the second, the short way.
Vec3 turn_between(const Quaternion& from, const Quaternion& to) {
  const auto [w, x, y, z] = quaternion_of(rotation_of(to) * transposed(rotation_of(from)));
  const double sine = norm({x, y, z});
  return sine > 0 ? 2 * std::atan2(sine, w) / sine * Vec3{x, y, z} : Vec3();
}

Pose recorded_at(const std::vector<RecordedPose>& rows, double time) {
  const auto next = std::ranges::upper_bound(rows, time, {}, &RecordedPose::time);
  const RecordedPose& last = next == rows.begin() ? *next : next[-1];
  Pose pose{rotation_of(last.orientation), last.position};
  if (next == rows.begin() || next == rows.end()) return pose;
  const double fraction = (time - last.time) / (next->time - last.time);
  pose.shift += fraction * (next->position - last.position);
  if (const Vec3 turn = turn_between(last.orientation, next->orientation); turn != Vec3())
    pose.rotation = lissom::rotation(normalized(turn), fraction * norm(turn)) * pose.rotation;
  return pose;
}

}  // namespace

Mat3 rotation_of(const Quaternion& quaternion) {
  const auto [w, x, y, z] = quaternion;
  const Mat3 turn = cross_matrix(Vec3{x, y, z});
  return Mat3::identity() + 2 * w * turn + 2.0 * (turn * turn);
}

// Each row of 4 q q^T is the quaternion times one of its entries. The row of the largest loses no digits.
Quaternion quaternion_of(const Mat3& rotation) {
  const Mat3& r = rotation;
  const double sum = trace(r), wx = r(2, 1) - r(1, 2), wy = r(0, 2) - r(2, 0), wz = r(1, 0) - r(0, 1);
  const double xy = r(0, 1) + r(1, 0), xz = r(0, 2) + r(2, 0), yz = r(1, 2) + r(2, 1);
  const std::array<Quaternion, 4> rows{{{1 + sum, wx, wy, wz},
                                        {wx, 1 + 2 * r(0, 0) - sum, xy, xz},
                                        {wy, xy, 1 + 2 * r(1, 1) - sum, yz},
                                        {wz, xz, yz, 1 + 2 * r(2, 2) - sum}}};
  int best = 0;
  for (int i = 1; i < 4; ++i) best = rows[i][i] > rows[best][best] ? i : best;
  Quaternion row = rows[best];
  const double length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
  const double divisor = row[0] < 0 ? -length : length;
  for (double& entry : row) entry /= divisor;
  return row;
}

Pose Motion::at(double time) const {
  if (time == 0 && first) return *first;
  Pose pose;
  if (rotation) {
    pose.rotation = lissom::rotation(rotation->axis, rotation->degrees(time) * radians_per_degree);
    pose.shift = rotation->center - pose.rotation * rotation->center;
  }
  if (!recorded.empty()) {
    const Pose outer_pose = recorded_at(recorded, time);
    pose = {outer_pose.rotation * pose.rotation, outer_pose(pose.shift)};
  }
  pose.shift += Vec3{translate[0](time), translate[1](time), translate[2](time)};
  return pose;
}

Twist Motion::twist_at(double time, double span) const {
  const double earlier = time - 1e-3 * span, rate = 1 / (time - earlier);
  const Pose before = at(earlier), now = at(time);
  const Mat3 turn = before.motion_to(now).rotation;
  const Vec3 spin = rate / 2 * Vec3{turn.y.z - turn.z.y, turn.z.x - turn.x.z, turn.x.y - turn.y.x};
  return {rate * (now.shift - before.shift) - cross(spin, 0.5 * (now.shift + before.shift)), spin};
}

double Motion::degrees_between(double from, double to) const {
  double degrees = rotation ? std::abs(rotation->degrees(to) - rotation->degrees(from)) : 0;
  auto row = std::ranges::upper_bound(recorded, from, {}, &RecordedPose::time);
  if (row == recorded.begin() && row != recorded.end()) ++row;
  for (; row != recorded.end() && row[-1].time < to; ++row) {
    const double fraction =
        (std::min(to, row->time) - std::max(from, row[-1].time)) / (row->time - row[-1].time);
    degrees += fraction * norm(turn_between(row[-1].orientation, row->orientation)) / radians_per_degree;
  }
  return degrees;
}

}  // namespace lissom
