// The closed surface around a vacuum.
#pragma once

#include "lissom/geometry/tet_shape.hpp"
#include "lissom/terms/suction/element.hpp"
#include "lissom/terms/suction/footprint.hpp"

namespace lissom::suction {

/// The loads of a vacuum on the cup's faces, on the footprint, and on the skirt that spans what gap there is
/// between the two. These close, so the loads have no net force or torque. Each list has the cup's first.
template <class S>
struct Chamber {
  struct Wall {
    Triangle corners;
    Parameters<DrawnFace, S> weights;
  };
  struct Share {
    Index vertex;
    Vector3<S> gradient;
  };

  Chamber() = default;

  /// `at(vertex)` is a position.
  Chamber(std::span<const Triangle> cup, std::span<const Index> rim, const Footprint& footprint,
          const S& vacuum, const auto& at)
      : cup_walls(cup.size()), cup_shares(rim.size()) {
    const Lip<S> lip(rim, at);
    area = lip.area;
    const S third = vacuum / 3;
    for (const Triangle& face : cup) walls.push_back({face, {third, third, third}});
    for (const Index vertex : rim) skirt.push_back({vertex, {}});
    for (const auto& [index, corners, wedges] : footprint.faces) {
      const Corners<S> x{at(corners[0]), at(corners[1]), at(corners[2])};
      Vector3<S> weights;
      for (const std::size_t wedge : wedges) {
        const Piece<S> piece = lip.piece_of(x, wedge);
        weights += vacuum * piece.weights();
        for (const auto& corner : piece.corners()) {
          if (corner.side == Piece<S>::lip)
            add_skirt(lip, wedge, corners, x, {corner.shares, piece.after(corner).shares}, vacuum);
        }
      }
      walls.push_back({corners, {weights.x, weights.y, weights.z}});
    }
  }

  /// Calls `add(vertex, a part of the gradient, whether that is on the cup)`.
  void for_gradients(const auto& at, const auto& add) const {
    for (std::size_t i = 0; i < walls.size(); ++i) {
      const Triangle& face = walls[i].corners;
      const auto residual = DrawnFace::residual<S>({at(face[0]), at(face[1]), at(face[2])}, walls[i].weights);
      for (int k = 0; k < 3; ++k) add(face[k], residual[k], i < cup_walls);
    }
    for (std::size_t i = 0; i < skirt.size(); ++i) add(skirt[i].vertex, skirt[i].gradient, i < cup_shares);
  }

  std::vector<Wall> walls;
  std::vector<Share> skirt;
  std::size_t cup_walls = 0, cup_shares = 0;
  S area = 0;  ///< within the lip

 private:
  // A trapezium, from a side of a piece up to the lip's edge, each of which takes half of its load. The
  // shares are exact integrals, so they do not jump where the side is split by an edge that the lip crosses.
  void add_skirt(const Lip<S>& lip, std::size_t edge, const Triangle& corners, const Corners<S>& x,
                 const std::array<Vector3<S>, 2>& ends, const S& vacuum) {
    const std::array feet{point_of(x, ends[0]), point_of(x, ends[1])};
    const std::array along{lip.share_above(feet[0], edge), lip.share_above(feet[1], edge)};
    const std::array tops{lip.point_on(edge, along[0]), lip.point_on(edge, along[1])};
    const std::array drops{feet[0] - tops[0], feet[1] - tops[1]};
    std::array<Vector3<S>, 2> loads;
    for (int end = 0; end < 2; ++end) {
      loads[end] = vacuum / 12 * cross(drops[0] + drops[1] + drops[end], tops[1] - tops[0]);
      skirt[edge].gradient += (1 - along[end]) * loads[end];
      skirt[(edge + 1) % cup_shares].gradient += along[end] * loads[end];
    }
    for (int k = 0; k < 3; ++k) skirt.push_back({corners[k], ends[0][k] * loads[0] + ends[1][k] * loads[1]});
  }
};

}  // namespace lissom::suction
