// Taking a part's surface back: at rest, by a depth that is small beside its tets, or at the start, as a
// press fit squeezes it.
#pragma once

#include <map>

#include "lissom/contact/start/piece.hpp"

namespace lissom::start {

/// The moves of some of the model's vertices.
struct Trim {
  std::map<Index, Vec3> moves;

  double depth() const;
  /// Moves the part, and these places of the model's vertices.
  void apply(Field& places, Piece& part) const;
};

/// A part's points as they are moved inward, each by its own depth.
class Inset {
 public:
  /// A `side` of -1 moves them to the front instead, which a film may do.
  explicit Inset(const Piece& part, double side = 1);

  /// Lets a solid's points go as deep as a press fit's, along the axes that are 1 in `free` alone.
  void allow_squeeze(const Model& model, const Field& free);

  const Field& points() const { return points_; }
  double depth(Index point) const { return depths_[point]; }
  /// The most that is shallow at this point.
  double limit(Index point) const { return limits_[point]; }

  /// Both say whether the point is still within its limit.
  bool deepen(Index point, double step) { return move(point, step, inward_[point]); }
  bool move(Index point, double step, const Vec3& direction);

  /// The moves so far, with those that keep slivers from collapsing; nothing if some tet still would.
  std::optional<Trim> finish(const Model& model) const;
  /// Those with the moves of a solid's interior, which follows from these places; nothing if a held
  /// axis would move or a tet invert.
  std::optional<Trim> squeeze(const Model& model, const Field& places, const Field& free) const;

 private:
  const Piece& part_;
  Field points_, inward_;
  std::vector<double> depths_, limits_;
};

/// The trim that leaves the part `gap` from the other piece, where both are shifted, if it is shallow. A film
/// gives way to either side; where both serve about as well, to the one along `preferred`.
///
/// With the `places` of the vertices it is a press fit, which may be deeper.
std::optional<Trim> find_trim(const Model& model, const Piece& part, const Piece& other, double gap,
                              const Vec3& preferred, const Field* places = nullptr);

}  // namespace lissom::start
