// Small models, and differences of functions of their positions.
#pragma once

#include "lissom/energy/law_keys.hpp"
#include "lissom/geometry/box.hpp"
#include "lissom/math/block_matrix.hpp"
#include "lissom/model/model.hpp"
#include "support/dense.hpp"

namespace lissom::testing {

inline std::vector<Law> all_laws() {
  std::vector<Law> laws;
  for (std::size_t row = 0; row < law_names.size(); ++row) laws.push_back(Law(row));
  return laws;
}

/// Those that the sweep's kernel has.
inline std::vector<Law> swept_laws() {
  std::vector<Law> laws = all_laws();
  std::erase_if(laws, is_rubber_law);
  return laws;
}

/// Each of the law's extras is a tenth of the shear modulus, or a power of Ogden's.
inline Material material(Law law, double young = 1e5, double poisson = 0.3, double damping = 0) {
  Material made = Material::from_young(young, poisson, 1000);
  made.law = law;
  made.damping = damping;
  for (std::size_t i = 1; i < keys_of(law).size(); ++i) {
    const LawKey& key = keys_of(law)[i];
    made.extras[i - 1] =
        key.term >= 0 && key.shear_share == 0 ? std::array{1.3, 5.0, -2.0}[key.term] : 0.1 * made.mu;
  }
  return made;
}

/// One body, whose tets take the materials in no order.
inline Model solid(const Mesh& mesh, const std::vector<Material>& materials) {
  std::mt19937 engine(7);
  std::vector<Index> picks(mesh.tets.size());
  for (Index& pick : picks) pick = Index(engine() % materials.size());
  Model model;
  model.add_solid("body", mesh, materials, picks);
  return model;
}

inline constexpr double cell = 0.1;

/// A block of cubes of edge `cell`, shaken so that no two tets are alike.
inline Mesh rough_block(const std::array<Index, 3>& cells) {
  Mesh mesh = make_box({cell * cells[0], cell * cells[1], cell * cells[2]}, cells);
  mesh.vertices = Random(3).shaken(mesh.vertices, 0.15 * cell);
  return mesh;
}

/// Holds the vertices whose x at rest is at most `reach`.
inline void clamp_left(Model& model, double reach = 0) {
  Fixture& fixture = model.fixtures.emplace_back(Fixture{.name = "clamp", .components = {0.0, 0.0, 0.0}});
  for (Index vertex = 0; vertex < model.vertex_count(); ++vertex) {
    if (model.rest[vertex].x <= reach) fixture.vertices.push_back(vertex);
  }
}

struct Mixture {
  std::string name;
  std::vector<Material> materials;
};

/// Materials for one body that together take every path through the sweep's kernels. The last has every law.
inline std::vector<Mixture> mixtures() {
  using enum Law;
  std::vector<Mixture> all{
      {"two moduli", {material(neo_hookean), material(neo_hookean, 7e5, 0.45)}},
      {"two laws", {material(neo_hookean), material(smith, 3e5, 0.1), material(smith, 5e4, 0.45)}},
      {"damped", {material(neo_hookean, 1e5, 0.3, 2e3)}}};
  Mixture mixed{
      "partly damped",
      {material(neo_hookean), material(smith, 3e5, 0.4, 5e3), material(neo_hookean, 2e5, -0.2, 500)}};
  for (const Law law : swept_laws())
    all.push_back({std::string(law_names[std::size_t(law)]), {material(law)}});
  mixed.materials.push_back(material(stable_neo_hookean, 4e5, 0.45, 1e3));
  all.push_back(mixed);
  return all;
}

inline Field moved(Field points, double size, const Field& direction) {
  for (std::size_t i = 0; i < points.size(); ++i) points[i] += size * direction[i];
  return points;
}

inline constexpr double difference_step = 1e-6 * cell;

/// The gradient of a number, by central differences.
template <class Function>
Field differenced_gradient(const Function& function, Field at) {
  Field gradient(at.size());
  for (std::size_t i = 0; i < at.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      const double kept = at[i][axis];
      for (const double step : {difference_step, -difference_step}) {
        at[i][axis] = kept + step;
        gradient[i][axis] += function(at) / (2 * step);
      }
      at[i][axis] = kept;
    }
  }
  return gradient;
}

/// The derivative of a field along a direction, by central differences.
template <class Function>
Field differenced_along(const Function& function, const Field& at, const Field& direction) {
  const Field change = moved(function(moved(at, difference_step, direction)), -1,
                             function(moved(at, -difference_step, direction)));
  return moved(Field(at.size()), 0.5 / difference_step, change);
}

inline Field product(const BlockMatrix& matrix, const Field& vector) {
  Field result(vector.size());
  for (Index row = 0; row < matrix.size(); ++row) {
    const Mat3* block = matrix.row(row);
    for (const Index column : matrix.pattern()[row]) result[row] += *block++ * vector[column];
  }
  return result;
}

inline void press(Model& model, std::span<const Triangle> faces, double pressure) {
  const std::vector<const TermKind*> kinds = term_kinds();
  Batch batch{.kind = *std::ranges::find(kinds, "loads", &TermKind::list), .formulas = {pressure}};
  for (const Triangle& face : faces) batch.vertices.insert(batch.vertices.end(), face.begin(), face.end());
  batch.constants.assign(faces.size(), 1.0);
  model.add(std::move(batch));
}

}  // namespace lissom::testing
