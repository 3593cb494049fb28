// The objects of a start, and how far apart they are. Unlike the detector's, these tests stay meaningful
// for objects that cross or hold each other.
#pragma once

#include <functional>

#include "lissom/contact/pair.hpp"
#include "lissom/geometry/inside.hpp"
#include "lissom/model/model.hpp"

namespace lissom::start {

using Corners = std::array<Vec3, 3>;

/// How far apart two triangles are. Either may be degenerate.
struct Nearness {
  double distance = forever;
  Vec3 normal;                      ///< unit, towards the first; zero where they meet
  Vec3 place;                       ///< on the first
  std::array<double, 3> weights{};  ///< positive for the corners of the first that make the distance
};

Nearness nearness(const Corners& first, const Corners& second);

/// Where the segment passes through the triangle, rim included, if both ends are clear of its plane.
std::optional<Vec3> piercing(const Vec3& from, const Vec3& to, const Corners& triangle);

Corners shifted(Corners corners, const Vec3& shift);

/// Zero for a triangle without area.
Vec3 unit_normal(const Corners& corners);

/// The distance between two boxes.
double distance(const Bounds& first, const Bounds& second);

/// A triangle of a piece, with the rigid in which each corner is embedded, or -1.
struct Facet {
  Corners corners;
  std::array<Index, 3> rigids;
};

/// Of those vertices, edges and faces of the two that can meet. One that has a corner on a rigid never meets
/// one that lies wholly on the same rigid.
Nearness nearness(const Facet& first, const Facet& second);

/// A connected piece of a solid, a whole film or rigid body, or a collider in its pose at the start. A sphere
/// or a capsule is one degenerate triangle with a radius; a wall has no triangle. Its own coordinates leave
/// out `shift`.
struct Piece {
  std::string label;  ///< for messages
  const Body* body = nullptr;
  const Collider* collider = nullptr;
  Collider wall;                 ///< a wall's posed shape
  std::vector<Index> vertex_of;  ///< a body's: the model's vertex for each point
  std::vector<Index> tets;       ///< a solid's
  Field points;
  std::vector<Index> rigid_of;  ///< for each point, the rigid in which it is embedded, or -1
  std::vector<Index> rigids;    ///< all in which its vertices are embedded, ascending
  std::vector<Triangle> faces;
  double radius = 0;
  double gap = forever;  ///< that it must be given; two pieces take the lesser
  bool has_inside = false;
  Index leader = 0;  ///< the first of the pieces that rigids join to it, which all have one freedom and shift
  Vec3 freedom;      ///< 1 for each axis along which it may move
  Vec3 shift;

  // `index` makes these from the points.
  Bounds bounds;
  BoxTree tree{{}};
  std::vector<Index> seeds;  ///< a point of each connected surface
  mutable std::optional<Enclosure> enclosure;

  void index();

  bool is_wall() const { return faces.empty(); }
  /// Whether bodies belong inside its bounds, or it has none.
  bool surrounds() const { return is_wall() || (collider != nullptr && collider->is_container); }
  bool is(Body::Kind kind) const { return body != nullptr && body->kind == kind; }
  bool is_soft() const { return is(Body::Kind::solid) || is(Body::Kind::film); }
  bool is_embedded_in(Index rigid) const { return std::ranges::binary_search(rigids, rigid); }
  Corners corners(Index face) const;
  Facet facet(Index face) const;

  /// Whether the point lies in its material, which for a container is all that is outside.
  bool holds(const Vec3& point) const;
  double distance_to(const Vec3& point) const;

  /// Calls `found(face)`, until it returns true, for the faces whose boxes are within `reach` of the box.
  bool find_faces(const Bounds& box, double reach, const std::function<bool(Index)>& found) const;
};

struct Gap {
  double width = forever;  ///< zero or less where they overlap
  Vec3 place;              ///< in the first piece's own coordinates
  Vec3 normal;             ///< of a wall
};

/// From a point of the part, less its radius.
Separation wall_separation(const Piece& part, const Piece& other, const Vec3& point);

/// In what follows `part` is moved by `offset` into the coordinates of `other`.
///
/// Calls `found(part's triangle, other's triangle)` for those that may be within `gap`, until it returns
/// true.
bool find_near_faces(const Piece& part, const Piece& other, const Vec3& offset, double gap,
                     const std::function<bool(const Facet&, const Facet&)>& found);

/// Where no two primitives that can meet cross: a point of one that lies in the other, with its depth as a
/// negative width.
std::optional<Gap> burial(const Piece& part, const Piece& other, const Vec3& offset);

/// The gap if it is under `most`, and otherwise `most`. Of an overlap it tells only the sign and a place.
Gap gap_between(const Piece& part, const Piece& other, const Vec3& offset, double most);

}  // namespace lissom::start
