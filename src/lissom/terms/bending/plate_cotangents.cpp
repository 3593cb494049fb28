#include "lissom/terms/bending/plate_cotangents.hpp"

#include <numbers>
#include <set>

#include "lissom/terms/bending/hinge.hpp"

namespace lissom {

std::span<PlateCotangents::Row> PlateCotangents::rows(const std::vector<bool>& is_clamp) {
  return of_plates_.try_emplace(is_clamp, mesh_.hinges.size()).first->second;
}

// One for each plate.
PlateCotangents::Rows PlateCotangents::rows_at(const Model& model, const Field& rest, Index hinge) const {
  const auto [a, b, c, d] = mesh_.hinges[hinge].vertices;
  const HingeShape<double> shape({rest[a], rest[b], rest[c], rest[d]}, {});
  Rows rows;
  for (const auto& plate : of_plates_)
    rows.push_back(
        {plate_row(model, rest, mesh_, plate.first, hinge), std::atan2(shape.sine(), shape.cosine())});
  return rows;
}

double PlateCotangents::change_at(Index hinge, const Rows& minus, const Rows& plus) const {
  double sum = 0;
  auto low = minus.begin(), high = plus.begin();
  for (const auto& plate : of_plates_) {
    const Row& by = plate.second[hinge];
    for (int i = 0; i < 5; ++i) sum += by.plate.shares[i] * (high->plate.shares[i] - low->plate.shares[i]);
    for (int i = 0; i < 6; ++i)
      sum += by.plate.stiffnesses[i] * (high->plate.stiffnesses[i] - low->plate.stiffnesses[i]);
    sum += by.rest_angle * std::remainder(high++->rest_angle - low++->rest_angle, 2 * std::numbers::pi);
  }
  return sum;
}

std::optional<double> PlateCotangents::change(const Model& minus, const Model& plus) const {
  std::optional<double> sum;
  for (Index hinge = 0; hinge < Index(mesh_.hinges.size()); ++hinge) {
    const Rows low = rows_at(minus, minus.rest, hinge), high = rows_at(plus, plus.rest, hinge);
    if (low != high) sum = sum.value_or(0) + change_at(hinge, low, high);
  }
  return sum;
}

// A row reads at most eight vertices, so central differences cost little.
void PlateCotangents::add_by_rest(const Model& model, const Body& body, Field& by_rest) const {
  Field rest = model.rest;
  for (Index hinge = 0; hinge < Index(mesh_.hinges.size()); ++hinge) {
    const std::array<Index, 4>& own = mesh_.hinges[hinge].vertices;
    if (!body.vertices.contains(own[0])) continue;
    std::set<Index> vertices(own.begin(), own.end());
    for (int i = 0; i < 4; ++i) {
      if (const Index side = mesh_.beside(hinge, i / 2)[i % 2]; side != HingeMesh::free_edge)
        vertices.insert(mesh_.hinges[side / 2].vertices.begin(), mesh_.hinges[side / 2].vertices.end());
    }
    const double step = 1e-6 * norm(rest[own[1]] - rest[own[0]]);
    for (const Index vertex : vertices) {
      for (int axis = 0; axis < 3; ++axis) {
        const double middle = rest[vertex][axis], low = middle - step, high = middle + step;
        const auto rows_with = [&](double coordinate) {
          rest[vertex][axis] = coordinate;
          return rows_at(model, rest, hinge);
        };
        by_rest[vertex][axis] += change_at(hinge, rows_with(low), rows_with(high)) / (high - low);
        rest[vertex][axis] = middle;
      }
    }
  }
}

}  // namespace lissom
