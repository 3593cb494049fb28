#pragma once

#include "lissom/energy/constraint_rows.hpp"
#include "lissom/math/cholesky.hpp"

namespace lissom {

class Potential;

/// Moves the links of mechanisms rigidly until the rows of their joints have given stretches.
///
/// A linear step that is bent into a rotation of each link opens the joints by the square of that turn, which
/// their stiffness would never let pass. This is the second-order correction of sequential quadratic
/// programming: Gauss-Newton on the links' twists, for the rows' springs beside the links' inertia. So closed
/// loops, gears and redundant rows need no care.
class Linkage {
 public:
  /// For each of the terms' sets of rows: where it should be, and how firmly.
  struct Goal {
    Vec3 stretch, stiffness;
  };
  using Goals = std::vector<Goal>;

  /// Null for a model without joints. The potential must have its terms, and outlive this.
  static std::unique_ptr<Linkage> of(const Potential& potential);

  /// What the rows' linearisation at one position gives for the other.
  Goals predicted(const Field& from, const Field& to) const;

  void meet(const Goals& goals, Field& position);

  /// Gives the hard rows the stretches that they expect. Solids that ride on one link are taken along.
  void close(Field& position);

 private:
  Linkage(const Potential& potential, std::vector<Index> links);

  std::vector<ConstraintRows> rows_at(const Field& position) const;
  std::vector<ConstraintRows> holds() const;
  void add_inertia(const Field& position, BlockMatrix& matrix) const;
  void add_springs(const ConstraintRows& rows, const Goal& goal, const Field& position, BlockMatrix& matrix,
                   Field& load) const;
  double turn_links(const Field& twists, Field& position) const;

  const Potential& potential_;
  std::vector<Index> links_;    // the rigids that have joints
  std::vector<Index> link_of_;  // for each rigid, or -1
  Lists riders_;                // for each link, the free vertices of solids that are attached to it alone
  Lists pattern_;               // a link's nodes are its shift and its turn
  Cholesky cholesky_;
};

}  // namespace lissom
