#include "lissom/contact/tracked_object.hpp"

#include <cstring>

#include "lissom/contact/distortion.hpp"
#include "lissom/contact/narrow_phase.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

// The least-squares gradient of the move, over one point of each patch.
Mat3 gradient_of_move(std::span<const Patch> patches, const Field& before, const Field& after) {
  Vec3 middle;
  for (const Patch& patch : patches) middle += before[patch.points[0]];
  middle = middle / double(patches.size());
  Mat3 moment, mixed;
  for (const Patch& patch : patches) {
    const Index point = patch.points[0];
    moment += outer(before[point] - middle, before[point] - middle);
    mixed += outer(after[point] - before[point], before[point] - middle);
  }
  return mixed * inverse(moment + Mat3::diagonal(1e-6 * trace(moment)));
}

}  // namespace

TrackedObject::TrackedObject(const ContactSurface& surface, PatchTree tree)
    : tree_(std::move(tree)),
      points_{Index(surface.rest.size()), 0},
      radius_(surface.objects[tree_.object()].radius),
      is_fixed_(surface.objects[tree_.object()].body < 0 && surface.objects[tree_.object()].pose_points < 0),
      meets_itself_(can_meet(surface, tree_.object(), tree_.object())) {
  for (const Patch& patch : tree_.patches()) {
    const auto [least, most] = std::ranges::minmax(patch.points);
    points_ = {std::min(points_.begin, least), std::max(points_.end, most + 1)};
  }
  shifts_.of_patch.assign(tree_.patches().size(), shifts_.whole);
  own_shifts_ = shifts_;
}

double TrackedObject::measure(const Field& before, const Field& after, bool from_still) {
  const bool had_moved = has_moved_;
  has_moved_ = !is_fixed_ &&
               std::memcmp(&before[points_.begin], &after[points_.begin], points_.size() * sizeof(Vec3)) != 0;
  shrink_ = 0;
  if (!has_moved_) {
    if (had_moved) std::ranges::fill(shifts_.of_patch, shifts_.whole = {{}, {}});
    return 0;
  }
  outdate();
  enclose(shifts_, [&](Index point) { return after[point] - before[point]; });
  if (from_still && meets_itself_) measure_own(before, after);

  Vec3 sum;
  Bounds box;
  for (const Vec3& point : std::span(after).subspan(points_.begin, points_.size())) {
    sum += point;
    box.include(point);
  }
  measured_box_ = box;
  return is_finite(sum) ? std::max(largest_magnitude(box.min), largest_magnitude(box.max)) : forever;
}

// The map is left out where it would gain little, or cost more than it gains.
void TrackedObject::measure_own(const Field& before, const Field& after) {
  if (largest_magnitude(shifts_.whole.size()) < 0.02 * tree_.edge_length()) return;
  const Mat3 gradient = gradient_of_move(tree_.patches(), before, after);
  const double scale = least_scale(Mat3::identity(), Mat3::identity() + gradient);
  if (scale < 0.9) return;
  shrink_ = std::max(1 - scale, 1e-9);  // which covers the rounding
  const Vec3 origin = before[points_.begin];
  enclose(own_shifts_,
          [&](Index point) { return after[point] - before[point] - gradient * (before[point] - origin); });
}

template <class Shift>
void TrackedObject::enclose(Shifts& shifts, const Shift& shift) const {
  parallel_for(shifts.of_patch.size(), 256, [&](std::size_t patch) {
    Bounds bounds;
    for (const Index point : tree_.patches()[patch].points) bounds.include(shift(point));
    shifts.of_patch[patch] = bounds;
  });
  Bounds whole;
  for (const Bounds& bounds : shifts.of_patch) {
    whole.include(bounds.min);
    whole.include(bounds.max);
  }
  shifts.whole = whole;
}

void TrackedObject::refit(const Path& path) {
  tree_.refit(path);
  is_fitted_ = true;
}

}  // namespace lissom
