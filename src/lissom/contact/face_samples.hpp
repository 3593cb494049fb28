// The pairs of the voxel contact law.
#pragma once

#include "lissom/contact/detector.hpp"

namespace lissom {

/// Each exposed face of a carrier has a sphere at its middle. Its partners are chosen where the step starts:
/// every wall, and the nearest face of each of up to four other objects, if that face opposes its own.
/// A body does not meet itself.
class FaceSamples {
 public:
  /// The surface must outlive it.
  FaceSamples(const ContactSurface& surface, double radius);

  void begin_step() { travel_ = -1; }

  /// Those whose gap is below `reach`. It is measured along the face's normal, and is negative behind it.
  void find_active_pairs(const Field& start, const Field& points, double reach,
                         std::vector<ActivePair>& active_pairs);

 private:
  void find_pairs(const Field& start);
  std::optional<std::pair<double, Pair>> pair_with(Index sample, const Vec3& normal, Triangle face,
                                                   const Field& start) const;

  const ContactSurface& surface_;
  double radius_;
  std::vector<Index> samples_;   // among the points
  std::vector<Triangle> faces_;  // the surface's, and a point for each sphere
  std::vector<Pair> pairs_;
  double travel_ = -1;  // of any point, for which they are complete
};

}  // namespace lissom
