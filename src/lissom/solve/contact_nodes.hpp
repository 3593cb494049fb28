#pragma once

#include "lissom/solve/coarse_space.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

class Archive;

/// Further nodes of a coarse space, after its own: one for each vertex in a stiff contact.
///
/// Such contacts would lock the coarse cells that they touch, and sweeps cannot move two vertices that one
/// ties together. So each of those vertices is an unknown itself. It hangs on its place in the grid by a
/// spring with its own diagonal block of the Hessian, which stands for the give that the grid lacks.
class ContactNodes {
 public:
  /// The coarse space must outlive it.
  ContactNodes(const CoarseSpace& coarse, const Potential& potential);

  /// Takes in the vertices of the potential's contacts. True if the nodes have changed.
  bool update(const Potential& potential);

  bool is_needed() const { return is_needed_; }
  std::span<const Index> vertices() const { return vertices_; }
  /// Or -1.
  Index node_of(Index vertex) const { return node_of_[vertex]; }

  const Lists& grid_pattern() const { return grid_pattern_; }
  /// That with the springs.
  const Lists& pattern() const { return pattern_; }

  /// A matrix of the vertices as the grid and the springs have it, whichever vertices have nodes.
  struct Parts {
    BlockMatrix grid;
    std::vector<Mat3> springs;
  };
  Parts parts_of(const BlockMatrix& fine) const;
  BlockMatrix assemble(const Parts& parts) const;

  void serialise(Archive& archive);

 private:
  void renumber();

  const CoarseSpace& coarse_;
  bool is_needed_;
  std::vector<Index> vertices_, last_needed_, node_of_;
  Lists grid_pattern_, pattern_;
};

}  // namespace lissom
