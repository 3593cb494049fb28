#pragma once

#include "lissom/io/result/readouts.hpp"

namespace lissom {

/// The pressure and the shear on hard surfaces. Those meet others in a few points, wherever their own
/// vertices are, so each vertex reads what the surface against it has.
class ContactMaps {
 public:
  /// The model must outlive it.
  explicit ContactMaps(const Model& model);

  /// The report, with its fields filled in on rigid bodies; nothing if none touches anything.
  std::optional<StepReport> with_rigid_bodies(const Frame& frame) const;

  /// For each of these vertices of one body, soft or rigid, the pressure and then the shear.
  std::vector<std::array<double, 4>> of_vertices(std::span<const Index> vertices, const Frame& frame) const;

  /// For each vertex of a collider's mesh at rest, the pressure and then the shear.
  std::vector<std::array<double, 4>> of_collider(Index collider, const Mesh& mesh, const Frame& frame) const;

 private:
  class Sampler;

  Sampler sampler_of(const Rigid& rigid, const Frame& frame) const;

  const Model& model_;
  std::vector<Field> normals_;  // for each rigid body, of its vertices at rest
  std::vector<double> depths_;  // likewise, beyond which its vertices lie on its far side
};

}  // namespace lissom
