#include "lissom/model/carrier_fit.hpp"

#include <Eigen/SparseCholesky>

#include "lissom/math/decompose.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

using Sparse = Eigen::SparseMatrix<double>;
using Column = Eigen::VectorXd;
using Factor = Eigen::SimplicialLDLT<Sparse>;
using Entries = std::vector<Eigen::Triplet<double>>;

Sparse matrix_of(Index rows, Index columns, const Entries& entries) {
  Sparse matrix(rows, columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

Sparse diagonal_of(const Column& values) { return Sparse(values.asDiagonal()); }

Sparse gram_of(const Sparse& matrix) { return Sparse(matrix.transpose()) * matrix; }

// J, for the body's own vertices.
Sparse embedding_of(const Carrier& carrier) {
  Entries entries;
  for (Index vertex = 0; vertex < carrier.vertices.size(); ++vertex) {
    carrier.for_corners(carrier.sites[vertex], [&](Index corner, double weight) {
      entries.emplace_back(vertex, corner - carrier.corners.begin, weight);
    });
  }
  return matrix_of(carrier.vertices.size(), carrier.corners.size(), entries);
}

// The sum of the squared second differences along the grid's lines and across each cell's faces. Affine
// motions have none, so a little of the identity is added.
Sparse roughness_of(const Carrier& carrier) {
  const Index count = carrier.corners.size();
  Entries entries;
  Index rows = 0;
  const auto add_row = [&](std::initializer_list<std::pair<Index, double>> row) {
    for (const auto& [corner, weight] : row) entries.emplace_back(rows, corner, weight);
    ++rows;
  };
  for (int axis = 0; axis < 3; ++axis) {
    const int along = 1 << axis, across = 1 << (axis + 1) % 3;
    std::vector<Index> next(count, -1);
    for (const Carrier::Cell& cell : carrier.cells) {
      const auto& corners = cell.corners;
      for (int k = 0; k < 8; ++k) {
        if ((k & along) == 0) next[corners[k]] = corners[k + along];
        if ((k & (along + across)) != 0) continue;
        add_row({{corners[k], 1},
                 {corners[k + along], -1},
                 {corners[k + across], -1},
                 {corners[k + along + across], 1}});
      }
    }
    for (Index corner = 0; corner < count; ++corner) {
      if (next[corner] >= 0 && next[next[corner]] >= 0)
        add_row({{corner, 1}, {next[corner], -2}, {next[next[corner]], 1}});
    }
  }
  return gram_of(matrix_of(rows, count, entries)) + diagonal_of(Column::Constant(count, 1e-6));
}

Column column_of(const Field& field, IndexRange rows, int axis) {
  Column column(rows.size());
  for (Index row = 0; row < rows.size(); ++row) column[row] = field[rows.begin + row][axis];
  return column;
}

void add_column(const Column& column, IndexRange rows, int axis, Field& field) {
  for (Index row = 0; row < rows.size(); ++row) field[rows.begin + row][axis] += column[row];
}

// The masses' centres at rest and now, and the sum of mass x offset now x offset at rest^T.
struct Correlation {
  Correlation(const Model& model, const Carrier& carrier, const Field& position) {
    const IndexRange vertices = carrier.vertices;
    for (Index vertex = vertices.begin; vertex < vertices.end; ++vertex) {
      mass += model.mass[vertex];
      center += model.mass[vertex] * position[vertex];
      rest_center += model.mass[vertex] * model.rest[vertex];
    }
    center = center / mass;
    rest_center = rest_center / mass;
    for (Index vertex = vertices.begin; vertex < vertices.end; ++vertex)
      moments += outer(model.mass[vertex] * (position[vertex] - center), model.rest[vertex] - rest_center);
    // M + cof M / |M| has the rotation of M, and the rank that a plate's moments nearly lack.
    const Mat3 unit = 1 / std::sqrt(squared_norm(moments)) * moments;
    rotation = nearest_rotation(unit + cofactor(unit));
  }

  double mass = 0;
  Vec3 center, rest_center;
  Mat3 moments, rotation;
};

// The moves of free corners that move no vertex. With S the measure of a move and A = J^T J + tiny S,
// tiny A^-1 is S^-1 on them, and nearly zero on all that is S-orthogonal to them.
class NullSpace {
 public:
  NullSpace(const Sparse& embedding, const Sparse& measure, const Column& free)
      : free_(free), embedding_(embedding * diagonal_of(free)) {
    const Sparse gram = gram_of(embedding_), kept = diagonal_of(free);
    tiny_ = 1e-9 * std::max(gram.diagonal().maxCoeff(), 1.0);
    factor_.compute(gram + tiny_ * (kept * measure * kept) + diagonal_of(1 - free.array()));
  }

  const Column& free() const { return free_; }

  // The move n in ker J that minimises n . S n / 2 - load . n. No vertex moves by more than `slack`, or by
  // what rounding explains.
  Column response(const Column& load, double slack) const {
    constexpr int most_iterations = 500;
    Column move = tiny_ * factor_.solve(free_.cwiseProduct(load)), miss = embedding_ * move, way;
    const double allowed = std::max(slack, 1e-14 * move.lpNorm<Eigen::Infinity>());
    // Conjugate gradients on least squares take out what still moves a vertex.
    double last_gain = 0;
    for (int round = 0; round < most_iterations && miss.lpNorm<Eigen::Infinity>() > allowed; ++round) {
      const Column pull = embedding_.transpose() * miss, eased = factor_.solve(pull);
      const double gain = pull.dot(eased);
      if (!(gain > 0)) break;
      way = round == 0 ? eased : Column(eased + gain / last_gain * way);
      last_gain = gain;
      const Column image = embedding_ * way;
      move -= gain / image.squaredNorm() * way;
      miss -= gain / image.squaredNorm() * image;
    }
    const double left = (embedding_ * move).lpNorm<Eigen::Infinity>();
    return left > 10 * allowed ? Column(10 * allowed / left * move) : move;
  }

 private:
  Column free_;
  Sparse embedding_;
  Factor factor_;
  double tiny_;
};

}  // namespace

Pose best_pose(const Model& model, const Carrier& carrier, const Field& position) {
  const Correlation fit(model, carrier, position);
  return {fit.rotation, fit.center - fit.rotation * fit.rest_center};
}

// Three rounds of damped least squares, which leave alone a corner that has next to no weight.
double fit_corners(const Carrier& carrier, Field& values) {
  const Sparse embedding = embedding_of(carrier);
  const Factor factor(gram_of(embedding) + 1e-4 * roughness_of(carrier));
  Field misses(carrier.vertices.size());
  for (int axis = 0; axis < 3; ++axis) {
    const Column wanted = column_of(values, carrier.vertices, axis);
    const auto miss = [&]() -> Column {
      return wanted - embedding * column_of(values, carrier.corners, axis);
    };
    for (int round = 0; round < 3; ++round)
      add_column(factor.solve(embedding.transpose() * miss()), carrier.corners, axis, values);
    add_column(miss(), {0, carrier.vertices.size()}, axis, misses);
  }
  carrier.carry(values);
  return norm(std::ranges::max(misses, {}, [](const Vec3& miss) { return squared_norm(miss); }));
}

// By Sylvester's law, a Gram matrix less a shift has a positive pivot for each eigenvalue above the shift.
Index null_space_dimension(const Carrier& carrier) {
  Sparse embedding = embedding_of(carrier);
  const Column squares = gram_of(embedding).diagonal();
  embedding = embedding * diagonal_of((squares.array() > 0).select(squares.array().rsqrt(), 0));
  const Sparse gram =
      gram_of(embedding.rows() < embedding.cols() ? Sparse(embedding.transpose()) : embedding);
  const Factor factor(gram - diagonal_of(Column::Constant(gram.rows(), 1e-12)));
  return 3 * (carrier.corners.size() - Index((factor.vectorD().array() > 0).count()));
}

struct CarrierReset::System {
  Sparse measure;
  std::array<std::shared_ptr<const NullSpace>, 3> axes;
};

CarrierReset::CarrierReset(const Model& model, const Carrier& carrier, const Field& free)
    : model_(model), carrier_(carrier), system_(std::make_unique<System>()) {
  const bool is_smooth = carrier.options.reconstruction == CarrierOptions::Reconstruction::smooth;
  system_->measure = is_smooth ? roughness_of(carrier) : diagonal_of(Column::Ones(carrier.corners.size()));
  const Sparse embedding = embedding_of(carrier);
  for (int axis = 0; axis < 3; ++axis) {
    const Column own = column_of(free, carrier.corners, axis);
    auto& space = system_->axes[axis];
    for (int earlier = 0; earlier < axis; ++earlier) {
      if (system_->axes[earlier]->free() == own) space = system_->axes[earlier];
    }
    if (!space) space = std::make_shared<NullSpace>(embedding, system_->measure, own);
  }
}

CarrierReset::~CarrierReset() = default;

bool CarrierReset::suits(const Field& free) const {
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    return system_->axes[axis]->free() == column_of(free, carrier_.corners, axis);
  });
}

void CarrierReset::apply(Field& position) const {
  const Pose pose = best_pose(model_, carrier_, position);
  const IndexRange corners = carrier_.corners;
  Field departures;
  for (Index corner = corners.begin; corner < corners.end; ++corner)
    departures.push_back(position[corner] - pose(model_.rest[corner]));
  parallel_tasks(3, [&](std::size_t axis) {
    const Column load = system_->measure * column_of(departures, {0, corners.size()}, int(axis));
    add_column(-system_->axes[axis]->response(load, 1e-13 * carrier_.spacing()), corners, int(axis),
               position);
  });
  carrier_.carry(position);
}

// result = x - Q S (x - pose(rest)), where Q is `response`, which is symmetric.
void CarrierReset::reverse(const Field& position, Field& slopes) const {
  const IndexRange corners = carrier_.corners, vertices = carrier_.vertices;
  carrier_.gather(slopes);
  Field by_posed(corners.size());
  parallel_tasks(3, [&](std::size_t axis) {
    const Column move = system_->axes[axis]->response(column_of(slopes, corners, int(axis)), 0);
    add_column(system_->measure * move, {0, corners.size()}, int(axis), by_posed);
  });
  const Correlation fit(model_, carrier_, position);
  Vec3 force, torque;
  for (Index corner = corners.begin; corner < corners.end; ++corner) {
    const Vec3& own = by_posed[corner - corners.begin];
    slopes[corner] -= own;
    force += own;
    torque += cross(fit.rotation * (model_.rest[corner] - fit.rest_center), own);
  }
  // The pose turns by w where (trace T - T) w = the sum of mass x arm x move, with T = moments x rotation^T.
  const Mat3 spread = fit.moments * transposed(fit.rotation);
  const Vec3 by_moment = inverse(Mat3::diagonal(trace(spread)) - spread) * torque;
  for (Index vertex = vertices.begin; vertex < vertices.end; ++vertex) {
    slopes[vertex] +=
        model_.mass[vertex] *
        (force / fit.mass + cross(by_moment, fit.rotation * (model_.rest[vertex] - fit.rest_center)));
  }
}

}  // namespace lissom
