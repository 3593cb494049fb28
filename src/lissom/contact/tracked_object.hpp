#pragma once

#include "lissom/contact/patch_tree.hpp"

namespace lissom {

/// Boxes around the moves of an object's points.
struct Shifts {
  Bounds whole{{}, {}};
  std::vector<Bounds> of_patch;
};

/// An object's patches, and how they moved from one call to the next.
class TrackedObject {
 public:
  TrackedObject(const ContactSurface& surface, PatchTree tree);

  const PatchTree& tree() const { return tree_; }
  double radius() const { return radius_; }

  /// Measures the move of the path's end. `from_still` tells that the path so far had no length. Returns a
  /// bound on the coordinates if they changed, and infinity if they are not finite.
  double measure(const Field& before, const Field& after, bool from_still);

  /// Makes the move that was last measured part of the path.
  void accept_move() {
    if (has_moved_) box_.to = measured_box_;
  }
  /// Takes note that the path now begins at its end.
  void stand_still() {
    box_.from = box_.to;
    outdate();
  }

  /// Holds its points on the path, also while the tree is not fitted.
  const MovingBox& box() const { return box_; }

  bool has_moved() const { return has_moved_; }
  const Shifts& shifts() const { return shifts_; }

  /// The moves less an affine map of the whole, which shortens no distance by more than the fraction
  /// `shrink`.
  const Shifts& own_shifts() const { return shrink_ > 0 ? own_shifts_ : shifts_; }
  double shrink() const { return shrink_; }

  bool is_fitted() const { return is_fitted_; }
  void refit(const Path& path);

 private:
  void outdate() { is_fitted_ = is_fixed_; }
  void measure_own(const Field& before, const Field& after);
  template <class Shift>
  void enclose(Shifts& shifts, const Shift& shift) const;

  PatchTree tree_;
  IndexRange points_;  // those of loose parts of one body may interleave
  double radius_;
  MovingBox box_ = tree_.box();
  Bounds measured_box_;
  Shifts shifts_, own_shifts_;
  double shrink_ = 0;
  bool is_fixed_, meets_itself_, has_moved_ = false, is_fitted_ = true;
};

}  // namespace lissom
