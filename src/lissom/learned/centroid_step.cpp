#include "lissom/learned/centroid_step.hpp"

#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

struct PartSums {
  Vec3 gradient, way;  // the second is times the stiffness
  double stiffness = 0;

  void operator+=(const PartSums& other) {
    *this = {gradient + other.gradient, way + other.way, stiffness + other.stiffness};
  }
};

}  // namespace

Field centroid_step(const Potential& potential, const Iterate& iterate) {
  const Topology& topology = potential.topology();
  const InertiaTerm& inertia = potential.inertia;
  const auto sums = topology.sum_by_part<PartSums>([&](Index vertex, PartSums& sum) {
    const double stiffness = inertia.stiffness[vertex];
    sum +=
        {iterate.gradient[vertex],
         stiffness * (inertia.target[vertex] - potential.start()[vertex]) + inertia.force[vertex], stiffness};
  });
  const std::size_t size = 3 * sums.size();
  std::vector<double> matrix(size * size);
  const auto add = [&](std::size_t row, std::size_t column, const Mat3& block) {
    for (int i = 0; i < 9; ++i) {
      matrix[(3 * row + i / 3) * size + 3 * column + i % 3] +=
          potential.free_axes()[row][i / 3] * potential.free_axes()[column][i % 3] * block(i / 3, i % 3);
    }
  };
  Field steps;
  for (std::size_t part = 0; part < sums.size(); ++part) {
    add(part, part, Mat3::diagonal(sums[part].stiffness));
    steps.push_back(-times(potential.free_axes()[part], sums[part].gradient));
  }
  for (const Constraint& constraint : potential.constraints()) {
    const Mat3 hessian = constraint.respond({}).hessian;
    for (int i = 0; i < constraint.count * constraint.count && trace(hessian) > 0; ++i) {
      const int row = i / constraint.count, column = i % constraint.count;
      add(topology.part_of[constraint.vertices[row]], topology.part_of[constraint.vertices[column]],
          constraint.weights[row] * constraint.weights[column] * hessian);
    }
  }
  solve_small(matrix, {&steps[0].x, size});
  for (const Carrier& carrier : potential.model().carriers) {
    const Index part = topology.part_of[carrier.corners.begin];
    const double longest = std::max(
        carrier.spacing(), sums[part].stiffness > 0 ? 2 * norm(sums[part].way) / sums[part].stiffness : 0);
    if (norm(steps[part]) > longest) steps[part] = longest * normalized(steps[part]);
  }
  return steps;
}

}  // namespace lissom
