// The cells of all carriers as a graph, and the features that they give the network.
#pragma once

#include "lissom/learned/features.hpp"
#include "lissom/learned/fusion.hpp"
#include "lissom/solve/potential.hpp"

namespace lissom {

/// The rotation nearest to a cell's F at its centre. Where that is ambiguous, as in a flattened cell, it
/// leans to `reference`, so that it still turns with the body.
Mat3 cell_frame(const Modes& modes, const Mat3& reference);

/// What a query knows of the way down, and what the last one did. Modes are in the world's axes, for all
/// cells.
struct Descent {
  std::vector<Modes> direction;  ///< the analytic step, or the projected gradient over mu h^3
  std::vector<Modes> last_direction, last_update;  ///< empty without a history

  /// Products over one carrier's corners, with g the gradient, p the analytic step, s the last update and y
  /// the change of g over that.
  struct Products {
    double p_g = 0, p_inertia_p = 0, p_y = 0, s_g = 0, s_y = 0;
  };
  std::vector<Products> products;
  int queries = 0;  ///< made in this step
};

class CellGraph {
 public:
  /// The potential must outlive the graph.
  explicit CellGraph(const Potential& potential);

  IndexRange cells_of(std::size_t carrier) const { return {first_cell_[carrier], first_cell_[carrier + 1]}; }
  Index cell_count() const { return first_cell_.back(); }
  /// The mean over a carrier's cells.
  const Material& material_of(std::size_t carrier) const { return materials_[carrier]; }

  /// A change of each carrier's corners, as modes.
  std::vector<Modes> modes_of_all(const Field& values) const;

  /// Brings all below up to date, at an iterate that the potential has accepted.
  void observe(const Field& position, const Descent& descent, int world_edges);

  const Features& features() const { return features_; }
  std::span<const Mat3> frames() const { return frames_; }
  /// For each carrier, the root of the mean square of the direction's numbers.
  std::span<const double> sizes() const { return sizes_; }

 private:
  struct WorldEdge {
    Index receiver;
    double gap;
    Index sender;
    double stiffness;

    auto operator<=>(const WorldEdge&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };

  void link_cells(const Carrier& carrier, Index first);
  void observe_carrier(std::size_t index, const Field& position, const Descent& descent);
  std::vector<WorldEdge> observe_contacts(const Field& position);
  void observe_edges(std::vector<WorldEdge> world, int most);

  const Potential& potential_;
  std::vector<Index> first_cell_{0};
  std::vector<Material> materials_;
  Lists neighbours_;           // for each cell, itself and those that share a corner with it
  std::vector<double> fills_;  // for each cell, the fraction that the body takes up
  std::vector<Modes> modes_;
  std::vector<Mat3> frames_;
  Field centres_;
  std::vector<double> sizes_;
  Features features_;
};

}  // namespace lissom
