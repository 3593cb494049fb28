#include "lissom/math/decompose.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace lissom {

Eigenpairs eigenpairs(const Mat3& symmetric) {
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(Eigen::Map<const Eigen::Matrix3d>(&symmetric.x.x));
  Eigenpairs pairs;
  Eigen::Map<Eigen::Vector3d>(&pairs.values.x) = solver.eigenvalues();
  Eigen::Map<Eigen::Matrix3d>(&pairs.vectors.x.x) = solver.eigenvectors();
  return pairs;
}

Vec3 eigenvalues(const Mat3& symmetric) {
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(Eigen::Map<const Eigen::Matrix3d>(&symmetric.x.x), Eigen::EigenvaluesOnly);
  return {solver.eigenvalues()[0], solver.eigenvalues()[1], solver.eigenvalues()[2]};
}

Singular singular_values(const Mat3& matrix) {
  return singular_values(matrix, eigenpairs(transposed(matrix) * matrix));
}

// Newton's iteration for the polar decomposition.
Mat3 nearest_rotation(const Mat3& matrix) {
  if (!(determinant(matrix) > 0)) return frame_from(matrix.x, matrix.y);
  Mat3 turn = matrix;
  for (int round = 0; round < 50; ++round) {
    const Mat3 change = 0.5 * ((1 / determinant(turn)) * cofactor(turn) - turn);
    turn += change;
    if (squared_norm(change) < 1e-17) break;
  }
  return turn;
}

void split_by_rank(std::span<const double, 16> matrix, double threshold, std::span<double, 16> inverse,
                   std::span<double, 16> null_projector) {
  const Eigen::SelfAdjointEigenSolver<Eigen::Matrix4d> solver(Eigen::Matrix4d(matrix.data()));
  Eigen::Map<Eigen::Matrix4d> inverted(inverse.data()), projector(null_projector.data());
  inverted.setZero();
  projector.setZero();
  for (int i = 0; i < 4; ++i) {
    const Eigen::Matrix4d mode = solver.eigenvectors().col(i) * solver.eigenvectors().col(i).transpose();
    if (solver.eigenvalues()[i] > threshold * solver.eigenvalues()[3]) {
      inverted += mode / solver.eigenvalues()[i];
    } else {
      projector += mode;
    }
  }
}

void diagonalise(std::span<double> matrix, std::span<double> values) {
  const auto size = Eigen::Index(values.size());
  Eigen::Map<Eigen::MatrixXd> whole(matrix.data(), size, size);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(whole);
  std::copy_n(solver.eigenvectors().data(), matrix.size(), matrix.begin());
  std::copy_n(solver.eigenvalues().data(), values.size(), values.begin());
}

void keep_positive_part(std::span<double> matrix, int size) {
  Eigen::Map<Eigen::MatrixXd> whole(matrix.data(), size, size);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(whole);
  for (int i = 0; i < size && solver.eigenvalues()[i] < 0; ++i) {
    const auto mode = solver.eigenvectors().col(i);
    for (int column = 0; column < size; ++column)
      whole.col(column) -= solver.eigenvalues()[i] * mode[column] * mode;
  }
}

void solve_small(std::span<const double> matrix, std::span<double> vector) {
  const auto size = Eigen::Index(vector.size());
  Eigen::Map<Eigen::VectorXd> unknown(vector.data(), size);
  unknown = Eigen::Map<const Eigen::MatrixXd>(matrix.data(), size, size).ldlt().solve(unknown).eval();
}

}  // namespace lissom
