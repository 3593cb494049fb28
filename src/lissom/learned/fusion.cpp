#include "lissom/learned/fusion.hpp"

#include <Eigen/SparseCholesky>

#include "lissom/math/disjoint_sets.hpp"
#include "lissom/model/hex.hpp"

namespace lissom {
namespace {

constexpr std::array<int, 7> monomials{1, 2, 4, 3, 5, 6, 7};  // each mode's number in `HexModes`
constexpr std::array<double, 7> mode_weights{1, 1, 1, 2.0 / 3, 2.0 / 3, 2.0 / 3, 1.0 / 3};

std::array<double, 7> inverse_lengths(const Carrier& carrier) {
  const auto& [x, y, z] = carrier.cell_size;
  return {1 / x,
          1 / y,
          1 / z,
          1 / std::sqrt(x * y),
          1 / std::sqrt(x * z),
          1 / std::sqrt(y * z),
          1 / carrier.spacing()};
}

// A^T W, for one cell.
std::array<Vec3, 8> pull_of(const std::array<double, 7>& scales, const Modes& change) {
  HexModes by_modes;
  for (int k = 0; k < 7; ++k) by_modes.modes[monomials[k]] = mode_weights[k] * scales[k] * change[k];
  return by_modes.to_corners();
}

}  // namespace

Modes modes_of(const Carrier& carrier, const Carrier::Cell& cell, const Field& values) {
  const HexModes all(carrier, cell, values);
  const std::array<double, 7> scales = inverse_lengths(carrier);
  Modes modes;
  for (int k = 0; k < 7; ++k) modes[k] = scales[k] * all.modes[monomials[k]];
  return modes;
}

struct Fusion::Axis {
  Axis(const Fusion& fusion, const Eigen::VectorXd& unpinned)
      : free(unpinned), moves(unpinned), floats(fusion.groups_, true) {
    const Carrier& carrier = fusion.carrier_;
    for (Index corner = 0; corner < free.size(); ++corner) {
      if (free[corner] == 0) floats[fusion.group_of_[corner]] = false;
    }
    std::vector<bool> needs_pin = floats;
    std::vector<Eigen::Triplet<double>> entries;
    for (Index corner = 0; corner < free.size(); ++corner) {
      if (needs_pin[fusion.group_of_[corner]]) moves[corner] = 0, needs_pin[fusion.group_of_[corner]] = false;
      if (moves[corner] == 0) entries.emplace_back(corner, corner, 1);
    }
    const std::array<double, 7> scales = inverse_lengths(carrier);
    for (int row = 0; row < 8; ++row) {
      Modes of_corner{};
      for (int k = 0; k < 7; ++k)
        of_corner[k].x = (std::popcount(unsigned(~row & monomials[k])) % 2 == 0 ? 0.25 : -0.25) * scales[k];
      const std::array<Vec3, 8> stiffness = pull_of(scales, of_corner);
      for (const Carrier::Cell& cell : carrier.cells) {
        for (int column = 0; column < 8; ++column) {
          if (moves[cell.corners[row]] * moves[cell.corners[column]] != 0)
            entries.emplace_back(cell.corners[row], cell.corners[column], stiffness[column].x);
        }
      }
    }
    Eigen::SparseMatrix<double> laplacian(free.size(), free.size());
    laplacian.setFromTriplets(entries.begin(), entries.end());
    factor.compute(laplacian);
  }

  Eigen::VectorXd solve(const Eigen::VectorXd& load) const { return factor.solve(moves.cwiseProduct(load)); }

  Eigen::VectorXd free, moves;  // the second also holds one corner of each floating group
  std::vector<bool> floats;
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> factor;
};

Fusion::Fusion(const Model& model, const Carrier& carrier, const Field& free) : carrier_(carrier) {
  const IndexRange corners = carrier.corners;
  DisjointSets sets(corners.size());
  for (const Carrier::Cell& cell : carrier.cells) {
    for (const Index corner : cell.corners) sets.join(cell.corners[0], corner);
  }
  groups_ = sets.label(group_of_);
  std::vector<double> mass = model.mass, totals(groups_);
  carrier.gather(mass);
  for (Index corner = 0; corner < corners.size(); ++corner)
    totals[group_of_[corner]] += mass[corners.begin + corner];
  for (Index corner = 0; corner < corners.size(); ++corner)
    shares_.push_back(mass[corners.begin + corner] / totals[group_of_[corner]]);
  for (int axis = 0; axis < 3; ++axis) {
    Eigen::VectorXd own(corners.size());
    for (Index corner = 0; corner < corners.size(); ++corner)
      own[corner] = free[corners.begin + corner][axis];
    axes_[axis] =
        axis > 0 && axes_[axis - 1]->free == own ? axes_[axis - 1] : std::make_shared<Axis>(*this, own);
  }
}

void Fusion::fuse(std::span<const Modes> changes, Field& move) const {
  const auto corners = std::span(move).subspan(carrier_.corners.begin, carrier_.corners.size());
  const std::array<double, 7> scales = inverse_lengths(carrier_);
  Eigen::MatrixX3d loads = Eigen::MatrixX3d::Zero(Index(corners.size()), 3);
  for (std::size_t cell = 0; cell < changes.size(); ++cell) {
    const std::array<Vec3, 8> pull = pull_of(scales, changes[cell]);
    for (int i = 0; i < 24; ++i) loads(carrier_.cells[cell].corners[i / 3], i % 3) += pull[i / 3][i % 3];
  }
  for (int axis = 0; axis < 3; ++axis) {
    const Eigen::VectorXd shape = axes_[axis]->solve(loads.col(axis));
    std::vector<double> shifts(groups_);
    for (Index corner = 0; corner < shape.size(); ++corner) {
      if (axes_[axis]->floats[group_of_[corner]])
        shifts[group_of_[corner]] += shares_[corner] * (corners[corner][axis] - shape[corner]);
    }
    for (Index corner = 0; corner < shape.size(); ++corner)
      corners[corner][axis] = shape[corner] + shifts[group_of_[corner]];
  }
}

void Fusion::project(const Field& gradient, std::span<Modes> slopes) const {
  const IndexRange corners = carrier_.corners;
  Field eased(corners.end);
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> nets(groups_);
    Eigen::VectorXd load(corners.size());
    for (Index corner = 0; corner < corners.size(); ++corner) {
      load[corner] = gradient[corners.begin + corner][axis];
      if (axes_[axis]->floats[group_of_[corner]]) nets[group_of_[corner]] += load[corner];
    }
    for (Index corner = 0; corner < corners.size(); ++corner)
      load[corner] -= shares_[corner] * nets[group_of_[corner]];
    const Eigen::VectorXd solved = axes_[axis]->solve(load);
    for (Index corner = 0; corner < corners.size(); ++corner)
      eased[corners.begin + corner][axis] = solved[corner];
  }
  for (std::size_t cell = 0; cell < slopes.size(); ++cell) {
    slopes[cell] = modes_of(carrier_, carrier_.cells[cell], eased);
    for (int k = 0; k < 7; ++k) slopes[cell][k] = mode_weights[k] * slopes[cell][k];
  }
}

}  // namespace lissom
