// What never changes during a run: topology, materials, fixtures and loads.
#pragma once

#include <limits>
#include <optional>

#include "lissom/geometry/mesh.hpp"
#include "lissom/model/contact_options.hpp"
#include "lissom/model/expression.hpp"
#include "lissom/model/material.hpp"

namespace lissom {

inline constexpr double forever = std::numeric_limits<double>::infinity();

/// The indices from `begin` up to but not including `end`.
struct IndexRange {
  Index begin = 0, end = 0;

  Index size() const { return end - begin; }
  bool contains(Index index) const { return begin <= index && index < end; }
};

struct Body {
  std::string name;
  IndexRange vertices, tets, faces;
  Vec3 velocity;                   ///< at the start
  std::optional<double> friction;  ///< its own Coulomb coefficient
};

/// A rotation about a fixed line.
struct Turn {
  Vec3 axis{0, 0, 1};  ///< unit
  Vec3 center;
  Expression degrees;
};

/// Vertices whose motion is prescribed: rest position, turned, then displaced.
struct Fixture {
  std::string name;    ///< its selector's
  std::string origin;  ///< "file:line", for messages
  std::vector<Index> vertices;
  /// The displacement along each world axis, or its rate. An axis without one is free. Where two fixtures
  /// hold the same axis of a vertex they must agree, and the reaction goes to the first.
  std::array<std::optional<Expression>, 3> components;
  bool is_velocity = false;
  std::optional<Turn> turn;
  double until = forever;  ///< it holds in the steps that end at or before this time
};

/// A mass and a force, each a total that the vertices share.
struct PointLoad {
  std::string origin;
  std::vector<Index> vertices;
  std::vector<double> shares;  ///< one for each vertex; they sum to 1
  double mass = 0;
  std::array<Expression, 3> force;
  double until = forever;
};

/// A pressure that follows the surface. A positive one pushes into the material.
struct PressureLoad {
  std::string origin;
  std::vector<Triangle> faces;  ///< wound outward
  Expression pressure;
  double until = forever;
};

/// All bodies, concatenated in scene order. Indices count through the whole model.
struct Model {
  std::vector<Body> bodies;
  Field rest;                ///< the placed rest shape
  Field start;               ///< where a run begins, if not at rest: parts moved out of an overlap
  std::vector<double> mass;  ///< lumped: a quarter of each tet at each of its corners, without loads
  std::vector<Tet> tets;     ///< all of positive volume
  std::vector<Material> materials;
  std::vector<Index> tet_material;  ///< into `materials`
  std::vector<Triangle> faces;      ///< the boundary, wound outward

  std::vector<Fixture> fixtures;
  std::vector<PointLoad> point_loads;
  std::vector<PressureLoad> pressures;
  ContactOptions contact;
  Vec3 gravity{0, 0, -9.81};  ///< an acceleration

  Index vertex_count() const { return Index(rest.size()); }
  const Material& material_of(Index tet) const { return materials[tet_material[tet]]; }
  const Body& body_of(Index vertex) const { return bodies[body_index_of(vertex)]; }
  Index body_index_of(Index vertex) const;

  /// Appends a placed solid with positive tets and no stray vertex. `mesh_tet_material` picks each tet's
  /// material among `body_materials`; when it is empty all take the first.
  Body& add_solid(std::string name, const Mesh& mesh, std::span<const Material> body_materials,
                  std::span<const Index> mesh_tet_material = {});
};

}  // namespace lissom
