#include "lissom/run/touch/pad.hpp"

#include "lissom/geometry/surface.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/model/given_mesh.hpp"

namespace lissom {
namespace {

Vec3 mean_of(const Field& field, std::span<const Index> vertices) {
  Vec3 sum;
  for (const Index vertex : vertices) sum += field[vertex];
  return sum / double(vertices.size());
}

}  // namespace

void PadLayout::add_hat(const Pose& pose, const Field& position, const Triangle& face, Index vertex,
                        TaxelShares& footprint) const {
  const auto& [a, b, c] = face;
  grid.add_triangle({within(pose, position[a]), within(pose, position[b]), within(pose, position[c])},
                    {double(a == vertex), double(b == vertex), double(c == vertex)}, footprint);
}

Pad::Pad(const Model& model, PadLayout layout)
    : model_(model),
      layout_(std::move(layout)),
      body_(model.body_index_of(layout_.vertices.at(0))),
      is_rigid_(model.bodies[body_].kind == Body::Kind::rigid) {
  const std::vector<Triangle> all_faces = given_faces(model, model.bodies[body_]);
  std::ranges::copy_if(all_faces, std::back_inserter(faces_), [&](const Triangle& face) {
    return std::ranges::all_of(face, [&](Index vertex) { return slot_of(vertex) >= 0; });
  });
  is_whole_ = faces_.size() == all_faces.size();
  faces_at_ = Lists::collect(Index(layout_.vertices.size()), [&](const auto& add) {
    for (Index face = 0; face < Index(faces_.size()); ++face) {
      for (const Index vertex : faces_[face]) add(slot_of(vertex), face);
    }
  });
  if (is_rigid_) {
    prepare_rigid();
    return;
  }
  share_rim(all_faces);
  // Taxels ride on the material, so a vertex's hat function lies on them as it does at rest.
  for (Index slot = 0; slot < faces_at_.size(); ++slot) {
    const Index vertex = layout_.vertices[slot];
    TaxelShares& footprint = footprints_.emplace_back();
    for (const Index face : faces_at_[slot])
      layout_.add_hat(layout_.frame, model.rest, faces_[face], vertex, footprint);
    layout_.grid.normalise(footprint, within(layout_.frame, model.rest[vertex]));
  }
}

Index Pad::slot_of(Index vertex) const {
  const auto found = std::ranges::lower_bound(layout_.vertices, vertex);
  return found != layout_.vertices.end() && *found == vertex ? Index(found - layout_.vertices.begin()) : -1;
}

// Where the surface goes on beyond the pad, a vertex on the rim also bears what presses out there.
void Pad::share_rim(std::span<const Triangle> all_faces) {
  const bool is_film = model_.bodies[body_].kind == Body::Kind::film;
  std::vector<std::array<double, 2>> areas(layout_.vertices.size());  // facing its way: beyond it, and on it
  for (const Triangle& face : all_faces) {
    const Vec3 area = area_vector(model_.rest, face);
    const double facing = dot(area, layout_.frame.rotation.z), seen = is_film ? std::abs(facing) : facing;
    if (!(seen > 1e-6 * norm(area))) continue;
    const std::array slots{slot_of(face[0]), slot_of(face[1]), slot_of(face[2])};
    for (const Index slot : slots) {
      if (slot >= 0) areas[slot][std::size_t(std::ranges::min(slots) >= 0)] += seen;
    }
  }
  for (const auto& [beyond, own] : areas) fractions_.push_back(beyond > 0 ? own / (beyond + own) : 1);
}

void Pad::prepare_rigid() {
  tree_ = BoxTree(boxes_of(model_.rest, faces_));
  std::vector<std::array<double, 2>> covers(layout_.grid.size());  // by faces of either winding
  for (const Triangle& face : faces_) {
    const bool is_front = dot(area_vector(model_.rest, face), layout_.frame.rotation.z) > 0;
    TaxelShares parts;
    for (const Index vertex : face) layout_.add_hat(layout_.frame, model_.rest, face, vertex, parts);
    for (const TaxelShare& part : parts) covers[part.taxel][std::size_t(is_front)] += part.weight;
  }
  for (const auto& [back, front] : covers) cover_.push_back(std::min(std::max(back, front), 1.0));
  for (const Body& body : model_.bodies) {
    if (body.kind != Body::Kind::rigid)
      std::ranges::copy(given_faces(model_, body), std::back_inserter(soft_faces_));
  }
  soft_faces_at_ = Lists::collect(model_.vertex_count(), [&](const auto& add) {
    for (Index face = 0; face < Index(soft_faces_.size()); ++face) {
      for (const Index vertex : soft_faces_[face]) add(vertex, face);
    }
  });
}

Pose Pad::frame_at(const Field& position) const {
  const Vec3 from = mean_of(model_.rest, layout_.mount), to = mean_of(position, layout_.mount);
  Mat3 spread;
  for (const Index vertex : layout_.mount) spread += outer(position[vertex] - to, model_.rest[vertex] - from);
  const Singular parts = singular_values((1 / std::sqrt(squared_norm(spread))) * spread);
  const Mat3 turn = parts.left * transposed(parts.right);
  return {turn * layout_.frame.rotation, to + turn * (layout_.frame.shift - from)};
}

}  // namespace lissom
