// The passes over the points and the primitives of patches. They only give bounds, so that no result depends
// on the instruction set.
#pragma once

#include "lissom/contact/patch.hpp"
#include "lissom/math/instruction_set.hpp"

namespace lissom {

/// The points of some pairs between two patches, with room for all that there are.
struct ClosePairs {
  static constexpr std::size_t most_corners = 3 * Patch::most_faces;

  std::array<std::array<Index, 4>, 2 * most_corners * Patch::most_faces> with_face;
  std::array<std::array<Index, 4>, most_corners * most_corners> of_edges;
  std::size_t with_face_count, of_edges_count;
};

struct PatchKernels {
  /// The pairs between two patches, or within one, whose boxes may come within `width` on the path.
  void (*close_boxes)(const Patch& first, const Patch& second, const Path& path, double width,
                      ClosePairs& pairs);
  /// The box around point - `map` x place. The places are all the patch's x, then its y, then its z.
  Bounds (*residuals)(const Patch& patch, const Vec3* points, const double* places, const Mat3& map);
};

template <InstructionSet Set>
PatchKernels patch_kernels();

}  // namespace lissom
