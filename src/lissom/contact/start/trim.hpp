// Taking a part's rest surface back by a depth that is small beside its tets.
#pragma once

#include <map>

#include "lissom/contact/start/piece.hpp"

namespace lissom::start {

/// The moves of some of the model's vertices.
struct Trim {
  std::map<Index, Vec3> moves;

  double depth() const;
  /// Changes the model's rest shape and the part.
  void apply(Model& model, Piece& part) const;
};

/// A part's points as they are moved inward, each by its own depth.
class Inset {
 public:
  /// A `side` of -1 moves them to the front instead, which a film may do.
  explicit Inset(const Piece& part, double side = 1);

  const Field& points() const { return points_; }
  double depth(Index point) const { return depths_[point]; }
  /// The most that is shallow at this point.
  double limit(Index point) const { return limits_[point]; }

  /// Both say whether the point is still within its limit.
  bool deepen(Index point, double step) { return move(point, step, inward_[point]); }
  bool move(Index point, double step, const Vec3& direction);

  /// The moves so far, with those that keep slivers from collapsing; nothing if some tet still would.
  std::optional<Trim> finish(const Model& model) const;

 private:
  const Piece& part_;
  Field points_, inward_;
  std::vector<double> depths_, limits_;
};

/// The trim that leaves the part `gap` from the other piece, where both are shifted, if it is shallow. A film
/// gives way to either side; where both serve about as well, to the one along `preferred`.
std::optional<Trim> find_trim(const Model& model, const Piece& part, const Piece& other, double gap,
                              const Vec3& preferred);

}  // namespace lissom::start
