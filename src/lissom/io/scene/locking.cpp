#include <fmt/format.h>

#include <map>

#include "lissom/geometry/surface.hpp"
#include "lissom/io/scene/warnings.hpp"

namespace lissom::scene {
namespace {

constexpr double ordinary_poisson = 0.3, largest_ordinary_poisson = 0.4;
constexpr double misleading = 4.0 / 3;  // the stiffness over that of the same mesh at an ordinary ratio

// Fitted to a cantilever on a grid: (3 + 0.72 lam / mu) / n^2, with n cells across.
double excess_of_one_cell(double poisson) { return 3 + 0.72 * 2 * poisson / (1 - 2 * poisson); }

// How many times too stiff a bar bends. One that cannot bend at all still shears, which bounds it.
double stiffening(double poisson, double cells) {
  constexpr double by_shear_alone = 100;
  const double excess = excess_of_one_cell(poisson) / (cells * cells);
  return 1 + excess / (1 + excess / by_shear_alone);
}

// The cells through the thickness of the bar that has these tets' volume and surface.
double cells_across(const Model& model, std::span<const Tet> tets) {
  double volume = 0, weighted_squares = 0, area = 0;
  Bounds bounds;
  for (const Tet& tet : tets) {
    const Mat3 edges = edge_matrix(model.rest, tet);
    const Mat3 far_edges{edges.y - edges.x, edges.z - edges.y, edges.x - edges.z};
    const double own = determinant(edges) / 6;
    volume += own;
    // The squared edges of a grid's tet sum to ten squared cells.
    weighted_squares += own * (squared_norm(edges) + squared_norm(far_edges)) / 10;
    for (const Index corner : tet) bounds.include(model.rest[corner]);
  }
  for (const Triangle& face : boundary_faces(tets, model.vertex_count())) {
    area += norm(area_vector(model.rest, face));
  }
  const Vec3 size = bounds.size();
  return std::min({4 * volume / area, size.x, size.y, size.z}) / std::sqrt(weighted_squares / volume);
}

Warning warning_for(const Body& body, double poisson, double cells) {
  constexpr double fair_excess = 0.2;
  return {
      .kind = "locking",
      .body = body.name,
      .message = fmt::format(
          "body '{}' has Poisson's ratio {:g} and about {:.0f} cells through its thickness, so its linear "
          "tets lock if it bends or bulges: in bending it may be up to {:.1f} times too stiff. An even "
          "stretch or squeeze with free sides does not lock. Otherwise refine the mesh to {:.0f} cells, "
          "which leaves {:.0f} %; or, unless the material is confined, keep its stiffness and lower "
          "poisson to {:g}, which leaves {:.1f} times",
          body.name, poisson, std::max(cells, 1.0), stiffening(poisson, cells),
          std::ceil(std::sqrt(excess_of_one_cell(poisson) / fair_excess)), 100 * fair_excess,
          largest_ordinary_poisson, stiffening(largest_ordinary_poisson, cells))};
}

// Tets with materials of their own are no regions: each set would be a dust. They count as one, at their
// mean.
void merge_if_many(std::map<double, std::vector<Tet>>& tets_by_poisson) {
  constexpr std::size_t most_regions = 16;
  if (tets_by_poisson.size() <= most_regions) return;
  std::vector<Tet> all;
  double sum = 0;
  for (const auto& [poisson, tets] : tets_by_poisson) {
    all.insert(all.end(), tets.begin(), tets.end());
    sum += poisson * double(tets.size());
  }
  tets_by_poisson = {{sum / double(all.size()), all}};
}

}  // namespace

std::vector<Warning> locking_warnings(const Model& model) {
  std::vector<Warning> warnings;
  for (const Body& body : model.bodies) {
    std::map<double, std::vector<Tet>> tets_by_poisson;
    for (Index tet = body.tets.begin; tet < body.tets.end; ++tet) {
      const double poisson = std::round(1e12 * model.material_of(tet).poisson()) / 1e12;
      if (poisson > largest_ordinary_poisson + 1e-9) tets_by_poisson[poisson].push_back(model.tets[tet]);
    }
    merge_if_many(tets_by_poisson);
    std::optional<Warning> worst;
    double worst_ratio = misleading;
    for (const auto& [poisson, tets] : tets_by_poisson) {
      const double cells = cells_across(model, tets);
      const double ratio = stiffening(poisson, cells) / stiffening(ordinary_poisson, cells);
      if (ratio < worst_ratio) continue;
      worst_ratio = ratio;
      worst = warning_for(body, poisson, cells);
    }
    if (worst) warnings.push_back(std::move(*worst));
  }
  return warnings;
}

}  // namespace lissom::scene
