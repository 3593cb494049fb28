#pragma once

#include "lissom/contact/detector.hpp"

namespace lissom {

/// The faces of the hard meshes, grouped into regions that are convex: a whole convex solid, or else flat
/// convex polygons. A vertex meets a region once, at its nearest point, whose distance is smooth. So it feels
/// no bump, and keeps its friction state, where it passes from face to face.
class ConvexRegions {
 public:
  explicit ConvexRegions(const ContactSurface& surface);

  /// The pair with the first face of its region in place of its own.
  Pair name_of(const Pair& pair) const;

  /// Of active pairs in the order of their pairs, leaves the nearest of each name, in the order of the names.
  void keep_nearest(std::vector<ActivePair>& active_pairs) const;

 private:
  struct Member {
    Triangle face, first;
  };

  Lists at_corner_;              // for each point, the members whose faces begin with it
  std::vector<Member> members_;  // the faces that are not the first of their regions
};

}  // namespace lissom
