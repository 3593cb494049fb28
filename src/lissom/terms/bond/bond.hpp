// Glue and tear seams.
#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

/// A vertex and the place that it is tied to. Vectors are those of the start of a run.
struct BondPoint {
  /// The vertex, with the weight 1; then the substrate's, whose weights sum to -1. A collider has none.
  std::array<Index, 5> vertices{};
  std::array<double, 5> weights{1};
  int count = 1;
  /// The weighted sum. It is zero where a tet carries the place, as in a solid or a rigid body.
  Vec3 offset;
  Vec3 normal;       ///< the direction of opening: unit, or zero where every direction opens
  Triangle frame{};  ///< vertices of the substrate, with which the offset and the normal turn
  double area = 0;
};

/// What passes a bending moment across an edge of a seam, until the seam is damaged there.
struct SeamHinge {
  std::array<Index, 4> vertices{};  ///< the edge's ends and the far corner on one side, then the other side's
  std::array<double, 4> weights{};  ///< the weighted sum is the change of slope across the edge
  double stiffness = 0;             ///< moment per angle
  std::array<Index, 2> points{};    ///< the seam's own at the edge's ends; the same twice where one is a tip
};

struct Bond {
  std::string name;
  std::string origin;             ///< "file:line", for messages
  double toughness = 0;           ///< the work that breaks a unit of area
  double strength = 0;            ///< the largest force on a unit of area
  std::optional<Index> collider;  ///< the substrate, if it is one
  bool is_seam = false;
  std::vector<BondPoint> points;
  std::vector<SeamHinge> hinges;

  /// The opening at which it has no force left.
  double breaking_opening() const { return 2 * toughness / strength; }

  double area() const {
    double sum = 0;
    for (const BondPoint& point : points) sum += point.area;
    return sum;
  }
};

const TermKind& bond_kind();

/// As the model keeps it. Its history is each point's damage: the fraction of its toughness that is spent.
Batch batch_of(const Bond& bond, const Model& model);

}  // namespace lissom
