#pragma once

#include "lissom/contact/patch_kernel.hpp"

namespace lissom {

/// A lower bound, from 0 to 1, on the factor by which any matrix between these two scales a length.
double least_scale(const Mat3& start, const Mat3& end);

/// How far two patches are from a shape that they once had: anywhere on a path, a primitive of one and a
/// primitive of the other are at least `scale` x their distance then, less `spread`, apart.
struct Distortion {
  double scale = 1, spread = 0;
  double end_spread = 0;  ///< the spread at the end of the path alone
};

/// The shape of two patches at one time. Within one object it is compared after an affine map, so that
/// turning and even straining cost nothing; between two, after a translation.
class Snapshot {
 public:
  void take(const Patch& first, const Patch& second, const Field& points);
  Distortion distortion(const PatchKernels& kernels, const Patch& first, const Patch& second,
                        const Path& path) const;

 private:
  void choose_anchors(const Patch& first, const Patch& second, const Field& points);
  Mat3 anchor_edges(const Field& points) const;

  std::vector<double> places_;      // of the first patch's points, then the second's, less the first place
  std::array<Index, 4> anchors_{};  // the points that set the map; a flat shape has only three
  int anchor_count_ = 0;
  Mat3 inverse_edges_;
};

}  // namespace lissom
