// The kernels of assembly and of conjugate gradients. Only system.cpp includes this.
#pragma once

#include "lissom/device/tet_kernels.hpp"

namespace lissom::device {

struct AssembleBlocks {
  BlockGatherer gather;
  ListsView pattern;
  In<Index> rows;
  In<Axes> axes;
  Planes<double> exact;
  Planes<float> rough;
  View<Mat3> diagonal;

  LISSOM_DEVICE void operator()(std::size_t i) const {
    const Index row = rows[i], column = pattern.items[i];
    const Mat3 block = masked(axes[row].mask(), gather(row, column), axes[column].mask());
    exact.set(i, block);
    rough.set(i, block);
    if (row == column) diagonal[row] = block;
  }
};

struct AssemblePlaces {
  BlockGatherer gather;
  In<std::array<Index, 2>> places;
  View<Mat3> blocks;

  LISSOM_DEVICE void operator()(std::size_t i) const { blocks[i] = gather(places[i][0], places[i][1]); }
};

struct AddInertia {
  ListsView pattern;
  In<Axes> axes;
  In<Mat3> diagonal;
  In<double> inertia;
  double scale;
  Planes<double> exact;
  Planes<float> rough;

  LISSOM_DEVICE void operator()(std::size_t row) const {
    const Vec3 free = axes[row].mask();
    const Mat3 block = diagonal[row] + masked(free, Mat3::diagonal(scale * inertia[row]), free);
    const std::size_t place = pattern.find(row, Index(row));
    exact.set(place, block);
    rough.set(place, block);
  }
};

struct Multiply {
  static constexpr int lanes = 8;
  MatrixSum<double> matrix;
  In<Vec3> vector;
  View<Vec3> product;

  LISSOM_DEVICE Vec3 part(std::size_t row, int lane) const {
    return matrix.product(row, lane, lanes, vector);
  }
  LISSOM_DEVICE void finish(std::size_t row, const Vec3& sum) const { product[row] = sum; }
};

struct Dot {
  In<Vec3> first, second;
  LISSOM_DEVICE double operator()(std::size_t i) const { return dot(first[i], second[i]); }
};

struct Magnitude {
  In<Vec3> vector;
  LISSOM_DEVICE double operator()(std::size_t i) const { return sqrt(squared_norm(vector[i])); }
};

/// The totals of conjugate gradients. The first two take turns as residual . preconditioned residual.
enum Slot : std::uint8_t { curvature_slot = 2, size_slot };

struct Conjugate {
  In<double> totals;
  int now;
  bool is_first;
  In<Vec3> move;
  View<Vec3> direction;

  LISSOM_DEVICE void operator()(std::size_t i) const {
    direction[i] = is_first ? move[i] : move[i] + totals[now] / totals[1 - now] * direction[i];
  }
};

/// Without positive curvature it stays where it is. Returns the size of what is left.
struct Advance {
  In<double> totals;
  int now;
  In<Vec3> direction, change;
  View<Vec3> solution, residual;

  LISSOM_DEVICE double operator()(std::size_t i) const {
    if (totals[now] > 0 && totals[curvature_slot] > 0) {
      const double length = totals[now] / totals[curvature_slot];
      solution[i] += length * direction[i];
      residual[i] -= length * change[i];
    }
    return sqrt(squared_norm(residual[i]));
  }
};

}  // namespace lissom::device
