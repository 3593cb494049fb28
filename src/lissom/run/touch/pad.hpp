// A tactile sensor: what presses and rubs on some faces of one body in a step.
#pragma once

#include "lissom/geometry/box_tree.hpp"
#include "lissom/io/result/readouts.hpp"
#include "lissom/math/lists.hpp"
#include "lissom/run/touch/contact_points.hpp"
#include "lissom/run/touch/taxel_grid.hpp"

namespace lissom {

struct PadLayout {
  std::vector<Index> vertices;  ///< of its faces, ascending, without edge nodes
  std::vector<Index> mount;     ///< the vertices that its frame follows; not all on a line
  Pose frame;                   ///< from its own axes to the world's, at rest; z points out of it
  TaxelGrid grid;
  std::size_t most_points = 1;

  /// Adds a vertex's hat function on one of its faces, as the grid sees that from a pose.
  void add_hat(const Pose& pose, const Field& position, const Triangle& face, Index vertex,
               TaxelShares& footprint) const;
};

/// A point of the world in a frame's own axes.
inline Vec3 within(const Pose& frame, const Vec3& point) {
  return transposed(frame.rotation) * (point - frame.shift);
}

/// The forces are means over the step, as the read-outs are.
struct PadTouch {
  Pose frame;    ///< at the step's end
  Field taxels;  ///< the force on each, in the pad's axes
  Wrench load;   ///< their sum, and the torque about the pad's origin
  std::vector<ContactPoint> points;
};

class Pad {
 public:
  /// The model must outlive it, and list its pair loads.
  Pad(const Model& model, PadLayout layout);

  const PadLayout& layout() const { return layout_; }

  /// By the rigid motion that is nearest to its mount's (Kabsch 1976).
  Pose frame_at(const Field& position) const;

  /// `start` is its frame at the start of the step.
  PadTouch read(const Frame& frame, const Pose& start, double dt) const;

 private:
  class Reading;

  Index slot_of(Index vertex) const;
  void share_rim(std::span<const Triangle> all_faces);
  void prepare_rigid();

  const Model& model_;
  PadLayout layout_;
  Index body_;
  bool is_rigid_, is_whole_ = true;
  std::vector<Triangle> faces_;
  Lists faces_at_;  // for each of its vertices

  // Of a soft pad, for each vertex: the fraction of its force that is the pad's, and where that goes.
  std::vector<double> fractions_;
  std::vector<TaxelShares> footprints_;

  // Of a rigid pad.
  BoxTree tree_{{}};           // of its faces at rest
  std::vector<double> cover_;  // the fraction of each taxel that lies on it
  std::vector<Triangle> soft_faces_;
  Lists soft_faces_at_;  // for each vertex of the model
};

}  // namespace lissom
