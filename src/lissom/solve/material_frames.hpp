#pragma once

#include "lissom/model/topology.hpp"

namespace lissom {

/// Tells how the material has turned at some sites. A site lies among groups of vertices, and one
/// well-shaped tet or film triangle stands for each group. Rigids count as unturned. A carrier's
/// corner has the tet of one of its cells, as the cells themselves may drift.
class MaterialFrames {
 public:
  MaterialFrames(const Model& model, const Topology& topology, const Lists& groups, Lists groups_at_sites);

  /// For each site, its rotation since rest.
  void measure(const Field& position, std::vector<Mat3>& rotations);

 private:
  struct Probe {
    Tet tet{-1, -1, -1, -1};  // a triangle lacks the last corner
    Mat3 rest_inverse;

    Mat3 edges(const Field& position) const;
  };

  std::vector<Probe> probes_;
  Lists probes_at_;
  std::vector<Mat3> deformations_;
};

}  // namespace lissom
