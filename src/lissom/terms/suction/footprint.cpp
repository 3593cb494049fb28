#include "lissom/terms/suction/footprint.hpp"

#include "lissom/geometry/surface.hpp"
#include "lissom/geometry/tet_shape.hpp"

namespace lissom::suction {
namespace {

// The stretch of a lip's edge that lies over a piece.
struct Crossing {
  double share = 0;  // of the edge; positive where the piece faces the cup
  double gap = 0;    // its mean
};

std::optional<Crossing> crossing_of(const Lip<double>& lip, std::size_t edge, const Corners<double>& x,
                                    const Piece<double>& piece) {
  for (const auto& corner : piece.corners()) {
    if (corner.side != Piece<double>::lip) continue;
    Crossing crossing;
    for (const auto* end : {&corner, &piece.after(corner)}) {
      const Vec3 foot = point_of(x, end->shares);
      const double share = lip.share_above(foot, edge);
      crossing.share += end == &corner ? share : -share;
      crossing.gap += norm(foot - lip.point_on(edge, share)) / 2;
    }
    return crossing;
  }
  return {};
}

}  // namespace

Objects::Objects(const Model& model, std::vector<Triangle> faces)
    : model_(model), faces_(std::move(faces)), opposite_(opposite_sides(faces_)) {}

void Objects::consider(Index face, const Lip<double>& lip, const Field& position, Seed& nearest) const {
  const Corners<double> x = gathered(position, faces_[face]);
  if (lip.misses(x, 0)) return;
  const std::optional<Crossing> crossing = crossing_of(lip, 0, x, lip.piece_of(x, 0));
  if (!crossing || crossing->gap >= nearest.gap || crossing->share == 0) return;
  // A solid's far side may be the nearer one to an iterate that has sunk into it.
  if (crossing->share < 0 && model_.body_of(faces_[face][0]).kind == Body::Kind::solid) return;
  nearest = {face, crossing->share < 0, crossing->gap};
}

std::optional<Footprint> Objects::footprint_of(const Lip<double>& lip, const Field& position, double reach,
                                               const Footprint* last) const {
  if (!lip.is_round()) return {};
  Seed seed;
  if (last != nullptr) {
    for (const Footprint::Face& face : last->faces) consider(face.index, lip, position, seed);
  }
  if (seed.face < 0) {
    for (Index face = 0; face < Index(faces_.size()); ++face) consider(face, lip, position, seed);
  }
  if (seed.face < 0) return {};
  const double skin = skin_of(model_.body_of(faces_[seed.face][0]));
  if (seed.gap - skin > reach) return {};

  // For each face, 1 or -1 once it is reached, as it is wound into the vacuum or out of it.
  std::vector<signed char> windings(faces_.size());
  windings[seed.face] = seed.is_turned ? -1 : 1;
  std::vector reached{seed.face};
  Footprint footprint;
  double forward = 0, backward = 0;  // the edges of the lip that lie over it
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const Index face = reached[i];
    const bool is_turned = windings[face] < 0;
    Footprint::Face& own = footprint.faces.emplace_back(Footprint::Face{face, faces_[face]});
    if (is_turned) std::swap(own.corners[1], own.corners[2]);
    const Corners<double> x = gathered(position, own.corners);
    for (std::size_t wedge = 0; wedge < lip.size(); ++wedge) {
      if (lip.misses(x, wedge)) continue;
      const Piece<double> piece = lip.piece_of(x, wedge);
      if (piece.count == 0) continue;
      own.wedges.push_back(wedge);
      if (const std::optional<Crossing> crossing = crossing_of(lip, wedge, x, piece)) {
        (crossing->share > 0 ? forward : backward) += std::abs(crossing->share);
        footprint.gap +=
            std::abs(crossing->share) * norm(lip.point_after(wedge) - lip.points[wedge]) * crossing->gap;
      }
      for (const auto& corner : piece.corners()) {
        if (corner.side >= Piece<double>::lip) continue;
        const Index side = 3 * face + (is_turned ? 2 - corner.side : corner.side), beyond = opposite_[side];
        if (beyond < 0) return {};
        if (windings[beyond / 3] != 0) continue;
        const bool is_alike = side_of(faces_, side) != side_of(faces_, beyond);
        windings[beyond / 3] = is_alike == is_turned ? -1 : 1;
        reached.push_back(beyond / 3);
      }
    }
  }
  // A surface that turns back under the lip is a part's edge, or the far side beyond a hole.
  constexpr double rounding = 1e-6;
  if (backward > rounding || std::abs(forward - double(lip.size())) > rounding) return {};
  double perimeter = 0;
  for (std::size_t i = 0; i < lip.size(); ++i) perimeter += norm(lip.point_after(i) - lip.points[i]);
  footprint.gap = footprint.gap / perimeter - skin;
  return footprint;
}

}  // namespace lissom::suction
