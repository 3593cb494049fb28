// Everything that can touch, as one set of points, edges and triangles.
#pragma once

#include "lissom/model/topology.hpp"

namespace lissom {

using Edge = std::array<Index, 2>;

/// The bodies' boundaries and the colliders.
///
/// A sphere is a point with a radius and a capsule an edge with one, so they meet edges and faces through
/// the bodies' own pair code. A plane or a hollow sphere is a wall: the space that it leaves is convex, so
/// testing the vertices tests the edges and faces too. A film has the radius of half its thickness. A hard
/// mesh is here as its `hard_surface`, with that skin as its radius. Under the voxel law a body is the
/// exposed faces of its carrier.
struct ContactSurface {
  /// A connected piece of a body, or a collider.
  struct Object {
    Index body = -1, collider = -1;  ///< one of the two
    double radius = 0;
    Index group = -1;  ///< objects that a rigid joins share one: the topology's parts, then the colliders
    /// A collider that moves has four more points from here, which meet nothing: an origin and three along
    /// the axes. So any set of points, or blend of two, tells its pose.
    Index pose_points = -1;
    bool is_round = false;  ///< a sphere or a capsule
    bool is_hard = false;   ///< a collider or a rigid body
    bool is_film = false;
    double reach = 0;       ///< what it adds to a detector's range
    double skin = 0;        ///< of a film's core: the part of its reach that is the film's own radius
    double wall_depth = 0;  ///< how far beyond a wall it may go
  };

  /// The model must outlive the surface.
  ContactSurface(const Model& model, const Topology& topology);

  const Model& model;
  std::vector<Object> objects;  ///< the topology's pieces, then the model's colliders
  /// The first points are the boundary's vertices, ascending; the rest are the colliders'.
  std::vector<Index> vertex_of;
  Field rest;                    ///< for each point
  std::vector<Index> object_of;  ///< for each point
  Field film_normals;            ///< for each point, at rest; empty without films
  std::vector<Edge> edges;       ///< ascending, without the flat ones of hard meshes
  std::vector<Triangle> faces;   ///< a capsule's axis is also a face, with a repeated corner
  std::vector<Index> face_at;    ///< for each point, the largest of its faces
  std::vector<Index> walls;      ///< into `objects`

  std::vector<Index> rigid_of;  ///< for each point, the rigid in which it is embedded, or -1
  std::vector<Index> block_of;  ///< likewise, its `Topology::block_of`
  Index moving_points = 0;      ///< no point from here on ever moves
  Field collider_points;        ///< where those after the vertices are now; at first, at time 0

  /// Those of the colliders' meshes and of the rigid bodies.
  std::vector<Triangle> hard_faces() const;

  /// The colliders' points at a time.
  Field colliders_at(double time) const;

  /// The affine map that has taken a collider to these points.
  Pose pose_of(Index object, const Field& points) const;

  /// The points at these positions of the model's vertices, with the colliders where they are now.
  void gather(const Field& position, Field& points) const;

  /// Numbers the bodies, and then the colliders.
  Index owner_of(Index object) const {
    return objects[object].body >= 0 ? objects[object].body
                                     : Index(model.bodies.size()) + objects[object].collider;
  }

  /// Whether the point is a body's.
  bool is_vertex(Index point) const { return point < Index(vertex_of.size()); }
};

}  // namespace lissom
