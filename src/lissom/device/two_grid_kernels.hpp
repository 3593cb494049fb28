// The kernels of the two-level cycle. Only two_grid.cpp includes this.
#pragma once

#include "lissom/device/two_grid.hpp"

namespace lissom::device {

constexpr int row_lanes = 8;

/// A P
struct MultiplyRight {
  MatrixView<double> matrix;
  ListsView reached;
  In<Index> reaching;
  In<Stencil8> stencils;
  View<Mat3> product;

  LISSOM_DEVICE void operator()(std::size_t item) const {
    const Index row = reaching[item], node = reached.items[item];
    Mat3 sum;
    for (std::size_t i = matrix.pattern.begin(row); i < matrix.pattern.end(row); ++i) {
      const Stencil8& stencil = stencils[matrix.pattern.items[i]];
      double weight = 0;
      LISSOM_UNROLL
      for (int corner = 0; corner < 8; ++corner)
        weight += stencil.nodes[corner] == node ? stencil.weights[corner] : 0;
      if (weight != 0) sum += weight * matrix.blocks[i];
    }
    product[item] = sum;
  }
};

/// P^T (A P)
struct MultiplyLeft {
  static constexpr int lanes = 8;
  ListsView support, reached, pattern;
  In<double> weights;
  In<Index> rows;
  In<Mat3> product;
  Planes<double> coarse;

  LISSOM_DEVICE Mat3 part(std::size_t item, int lane) const {
    Mat3 sum;
    for (std::size_t i = support.begin(rows[item]) + lane; i < support.end(rows[item]); i += lanes) {
      const std::size_t place = reached.find(support.items[i], pattern.items[item]);
      if (place != ListsView::nowhere) sum += weights[i] * product[place];
    }
    return sum;
  }
  LISSOM_DEVICE void finish(std::size_t item, const Mat3& sum) const { coarse.set(item, sum); }
};

struct FollowVertices {
  Operator matrix;
  In<Stencil8> stencils;
  In<Mat3> node_turns;
  View<Mat3> inverses, turns;

  LISSOM_DEVICE void operator()(std::size_t vertex) const {
    inverses[vertex] = regular_inverse(matrix.exact.at(Index(vertex), Index(vertex)));
    const Stencil8& stencil = stencils[vertex];
    Mat3 turn;
    LISSOM_UNROLL
    for (int corner = 0; corner < 8; ++corner)
      turn += stencil.weights[corner] * node_turns[stencil.nodes[corner]];
    const Vec3 free = matrix.axes[vertex].mask();
    turns[vertex] = masked(free, turn, free);
  }
};

struct ScatterValues {
  View<Vec3> vector;

  LISSOM_DEVICE void operator()(std::size_t vertex) const {
    std::uint64_t bits = (vertex + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    vector[vertex] = {double(bits >> 16 & 0xffff) - 32767.5, double(bits >> 32 & 0xffff) - 32767.5,
                      double(bits >> 48) - 32767.5};
  }
};

/// A step of the power method on D^-1 A.
struct Amplify {
  static constexpr int lanes = row_lanes;
  MatrixSum<float> matrix;
  In<Mat3> inverses;
  In<Vec3> from;
  View<Vec3> to;

  LISSOM_DEVICE Vec3 part(std::size_t row, int lane) const { return matrix.product(row, lane, lanes, from); }
  LISSOM_DEVICE void finish(std::size_t row, const Vec3& sum) const { to[row] = inverses[row] * sum; }
};

struct SquareOnDiagonal {
  MatrixSum<double> matrix;
  In<Vec3> vector;

  LISSOM_DEVICE double operator()(std::size_t i) const {
    return dot(vector[i], matrix.at(Index(i), Index(i)) * vector[i]);
  }
};

struct SmoothFromZero {
  double gain;
  In<Mat3> inverses;
  In<Vec3> load;
  View<Vec3> direction, to;

  LISSOM_DEVICE void operator()(std::size_t i) const {
    to[i] = direction[i] = gain * (inverses[i] * load[i]);
  }
};

struct Smooth {
  static constexpr int lanes = row_lanes;
  MatrixSum<float> matrix;
  double memory, gain;
  In<Mat3> inverses;
  In<Vec3> load, from;
  View<Vec3> direction, to;

  LISSOM_DEVICE Vec3 part(std::size_t row, int lane) const { return matrix.product(row, lane, lanes, from); }
  LISSOM_DEVICE void finish(std::size_t row, const Vec3& sum) const {
    Vec3 step = gain * (inverses[row] * (load[row] - sum));
    if (memory > 0) step += memory * direction[row];
    direction[row] = step;
    to[row] = from[row] + step;
  }
};

struct TurnResidualBack {
  static constexpr int lanes = row_lanes;
  MatrixSum<float> matrix;
  In<Mat3> turns;
  In<Vec3> load, move;
  View<Vec3> residual;

  LISSOM_DEVICE Vec3 part(std::size_t row, int lane) const { return matrix.product(row, lane, lanes, move); }
  LISSOM_DEVICE void finish(std::size_t row, const Vec3& sum) const {
    residual[row] = transposed(turns[row]) * (load[row] - sum);
  }
};

struct Restrict {
  static constexpr int lanes = warp_size;
  ListsView support;
  In<double> weights;
  In<Vec3> fine;
  View<Vec3> coarse;

  LISSOM_DEVICE Vec3 part(std::size_t node, int lane) const {
    Vec3 sum;
    for (std::size_t i = support.begin(node) + lane; i < support.end(node); i += lanes)
      sum += weights[i] * fine[support.items[i]];
    return sum;
  }
  LISSOM_DEVICE void finish(std::size_t node, const Vec3& sum) const { coarse[node] = sum; }
};

struct Prolong {
  In<Stencil8> stencils;
  In<Mat3> turns;
  In<Vec3> coarse;
  View<Vec3> fine;

  LISSOM_DEVICE void operator()(std::size_t vertex) const {
    const Stencil8& stencil = stencils[vertex];
    Vec3 sum;
    LISSOM_UNROLL
    for (int corner = 0; corner < 8; ++corner) sum += stencil.weights[corner] * coarse[stencil.nodes[corner]];
    fine[vertex] += turns[vertex] * sum;
  }
};

}  // namespace lissom::device
