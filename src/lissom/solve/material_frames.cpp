#include "lissom/solve/material_frames.hpp"

#include "lissom/math/decompose.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {

MaterialFrames::MaterialFrames(const Model& model, const Topology& topology, const Lists& groups,
                               Lists groups_at_sites)
    : probes_(groups.size()), probes_at_(std::move(groups_at_sites)), deformations_(probes_.size()) {
  std::vector<Index> tet_at(model.carriers.empty() ? 0 : model.rest.size(), -1);
  for (const Carrier& carrier : model.carriers) {
    for (const Carrier::Cell& cell : carrier.cells) {
      for (const Index corner : cell.corners)
        tet_at[carrier.corners.begin + corner] = carrier.tets.begin + cell.tet;
    }
  }
  parallel_for(probes_.size(), 64, [&](std::size_t group) {
    const std::span<const Index> vertices = groups[Index(group)];
    Vec3 center;
    for (const Index vertex : vertices) center += model.rest[vertex] / double(vertices.size());
    const Index central = *std::ranges::min_element(
        vertices, {}, [&](Index vertex) { return squared_norm(model.rest[vertex] - center); });
    Probe& probe = probes_[group];
    if (!tet_at.empty() && tet_at[central] >= 0) {
      probe.tet = model.tets[tet_at[central]];
    } else if (!topology.tets_at[central].empty()) {
      probe.tet = model.tets[*std::ranges::max_element(topology.tets_at[central], {}, [&](Index one) {
        return tet_quality(model.rest, model.tets[one]);
      })];
    } else if (!topology.faces_at[central].empty() && model.body_of(central).kind == Body::Kind::film) {
      std::ranges::copy(model.faces[topology.faces_at[central][0]], probe.tet.begin());
    }
    probe.rest_inverse = inverse(probe.edges(model.rest));
  });
}

Mat3 MaterialFrames::Probe::edges(const Field& position) const {
  if (tet[0] < 0) return Mat3::identity();
  if (tet[3] >= 0) return edge_matrix(position, tet);
  const Vec3 first = position[tet[1]] - position[tet[0]], second = position[tet[2]] - position[tet[0]];
  const Vec3 normal = cross(first, second);
  return {first, second, normal == Vec3() ? normal : normal / std::sqrt(norm(normal))};
}

void MaterialFrames::measure(const Field& position, std::vector<Mat3>& rotations) {
  parallel_for(probes_.size(), 512, [&](std::size_t i) {
    // F + cof F has the rotation of F, and keeps full rank when the tet is flattened.
    const Mat3 deformation = probes_[i].edges(position) * probes_[i].rest_inverse;
    deformations_[i] = deformation + cofactor(deformation);
  });
  rotations.resize(probes_at_.size());
  parallel_for(rotations.size(), 256, [&](std::size_t site) {
    Mat3 sum;
    for (const Index probe : probes_at_[Index(site)]) sum += deformations_[probe];
    rotations[site] = frame_from(sum.x, sum.y);
  });
}

}  // namespace lissom
