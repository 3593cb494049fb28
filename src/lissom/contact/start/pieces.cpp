#include "lissom/contact/start/pieces.hpp"

#include <fmt/format.h>

#include "lissom/contact/hard_surface.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/geometry/closure.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom::start {
namespace {

bool encloses(const Piece& piece) {
  const Closure closure = closure_of(piece.points, piece.faces);
  return closure == Closure::closed || closure == Closure::leaky;
}

Piece posed_piece(const Collider& collider, double range) {
  using Shape = Collider::Shape;
  const Pose pose = collider.pose_at(0);
  Piece piece{.label = fmt::format("collider '{}'", collider.name), .collider = &collider};
  if (collider.shape == Shape::mesh) {
    piece.points = collider.mesh.vertices;
    piece.faces = collider.mesh.triangles;
    piece.has_inside = encloses(piece);
    piece.radius = skin_reach(piece.points, piece.faces, range);
  } else if (collider.shape == Shape::sphere || collider.shape == Shape::capsule) {
    piece.points = {collider.center, collider.shape == Shape::sphere ? collider.center : collider.end};
    piece.faces = {{0, 1, 1}};
    piece.radius = collider.radius;
  } else {
    const Vec3 normal = pose.rotation * collider.normal;
    piece.wall = {.shape = collider.shape,
                  .normal = normal,
                  .offset = collider.offset + dot(normal, pose.shift),
                  .center = pose(collider.center),
                  .radius = collider.radius};
  }
  for (Vec3& point : piece.points) point = pose(point);
  piece.rigid_of.assign(piece.points.size(), -1);
  return piece;
}

/// A film stays whole: the two sides of its cuts touch, and must not be parted.
Index label_pieces(const Model& model, const Topology& topology, std::vector<Index>& piece_of) {
  DisjointSets sets(model.rest.size());
  for (Index vertex = 0; vertex < model.vertex_count(); ++vertex)
    sets.join(vertex, topology.pieces[topology.piece_of[vertex]][0]);
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film) continue;
    for (Index vertex = body.vertices.begin; vertex < body.vertices.end; ++vertex)
      sets.join(vertex, body.vertices.begin);
  }
  return sets.label(piece_of);
}

void add_surfaces(const Model& model, const Topology& topology, std::span<const Index> piece_of,
                  std::span<Piece> pieces) {
  std::vector<Index> point_of(model.rest.size());
  for (const Index vertex : vertices_of(model.faces, model.vertex_count())) {
    Piece& piece = pieces[piece_of[vertex]];
    point_of[vertex] = Index(piece.points.size());
    piece.vertex_of.push_back(vertex);
    piece.points.push_back(model.rest[vertex]);
    piece.rigid_of.push_back(topology.rigid_of[vertex]);
  }
  for (const auto& [a, b, c] : model.faces)
    pieces[piece_of[a]].faces.push_back({point_of[a], point_of[b], point_of[c]});
}

void describe_bodies(const Model& model, double range, std::span<const Index> piece_of,
                     std::span<Piece> pieces) {
  const std::vector<double> gaps = contact_gaps(model);
  for (Index index = 0; index < Index(pieces.size()); ++index) {
    Piece& piece = pieces[index];
    const Body& body = model.body_of(piece.vertex_of.front());
    const Index first = piece_of[body.vertices.begin];
    const bool is_whole = index == first && (index + 1 == Index(pieces.size()) ||
                                             !body.vertices.contains(pieces[index + 1].vertex_of.front()));
    piece.body = &body;
    piece.gap = model.contact.is_exact() ? gaps[&body - model.bodies.data()] : range;
    piece.label = is_whole ? fmt::format("body '{}'", body.name)
                           : fmt::format("piece {} of body '{}'", index - first + 1, body.name);
    piece.has_inside = body.kind == Body::Kind::solid || (body.kind == Body::Kind::rigid && encloses(piece));
    if (body.kind == Body::Kind::film) piece.radius = body.film.thickness / 2;
    if (body.kind == Body::Kind::rigid) piece.radius = skin_reach(piece.points, piece.faces, range);
  }
}

void join_by_rigids(const Model& model, std::span<const Index> piece_of, std::span<Piece> pieces) {
  DisjointSets parts(pieces.size());
  for (Index rigid = 0; rigid < Index(model.rigids.size()); ++rigid) {
    for (const Index embedded_vertex : model.rigids[rigid].embedded) {
      Piece& piece = pieces[piece_of[embedded_vertex]];
      if (!piece.is_embedded_in(rigid)) piece.rigids.push_back(rigid);
      parts.join(piece_of[embedded_vertex], piece_of[model.rigids[rigid].first_control]);
    }
  }
  for (const Batch& batch : model.batches) {
    for (std::size_t i = 0; batch.kind->articulates && i < batch.vertices.size(); ++i)
      parts.join(piece_of[batch.vertices[0]], piece_of[batch.vertices[i]]);
  }
  for (Index index = 0; index < Index(pieces.size()); ++index) pieces[index].leader = parts.find(index);
}

void hold_axes(const Model& model, std::span<const Index> piece_of, std::span<Piece> pieces) {
  for (const Fixture& fixture : model.fixtures) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!fixture.components[axis]) continue;
      for (const Index vertex : fixture.vertices) pieces[pieces[piece_of[vertex]].leader].freedom[axis] = 0;
    }
  }
  for (const Batch& batch : model.batches) {
    if (batch.is_grounded()) pieces[pieces[piece_of[batch.vertices[0]]].leader].freedom = {};
  }
  for (Piece& piece : pieces) piece.freedom = pieces[piece.leader].freedom;
}

}  // namespace

std::vector<Piece> pieces_of(const Model& model, double range, std::vector<Index>& piece_of) {
  const Topology topology(model);
  std::vector<Piece> pieces(label_pieces(model, topology, piece_of), Piece{.freedom = {1, 1, 1}});
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet)
    pieces[piece_of[model.tets[tet][0]]].tets.push_back(tet);
  add_surfaces(model, topology, piece_of, pieces);
  describe_bodies(model, range, piece_of, pieces);
  join_by_rigids(model, piece_of, pieces);
  hold_axes(model, piece_of, pieces);
  for (const Collider& collider : model.contact.colliders) {
    if (collider.is_frame()) continue;
    pieces.push_back(posed_piece(collider, range));
    pieces.back().leader = Index(pieces.size()) - 1;
  }
  for (Piece& piece : pieces) piece.index();
  return pieces;
}

}  // namespace lissom::start
