#include "lissom/learned/rest_shape.hpp"

#include <tuple>

#include "lissom/math/lists.hpp"

namespace lissom {
namespace {

Vec3 low_corner_of(const Carrier::Cell& cell) {
  return {double(cell.place[0]), double(cell.place[1]), double(cell.place[2])};
}

Vec3 in_grid(const Carrier& carrier, Index vertex) {
  const Carrier::Site& site = carrier.site_of(vertex);
  return low_corner_of(carrier.cells[site.cell]) + site.at;
}

// Nudged, so that rounding does not decide for a point that a regular mesh puts on a face.
Index cell_around(const Carrier& carrier, const Vec3& point) {
  const auto floor = [](double value) { return Index(std::floor(value + 1e-7)); };
  return cell_at(carrier, {floor(point.x), floor(point.y), floor(point.z)});
}

}  // namespace

Index cell_at(const Carrier& carrier, const Carrier::Place& place) {
  const auto found = std::ranges::lower_bound(carrier.cells, place, {}, &Carrier::Cell::place);
  return found != carrier.cells.end() && found->place == place ? Index(found - carrier.cells.begin()) : -1;
}

std::vector<double> fills_of(const Model& model, const Carrier& carrier) {
  const bool is_voxel = carrier.options.energy == CarrierOptions::Energy::voxels;
  std::vector<double> fills(carrier.cells.size(), double(is_voxel));
  for (Index index = carrier.tets.begin; index < carrier.tets.end && !is_voxel; ++index) {
    const Tet& tet = model.tets[index];
    Vec3 sum;
    for (const Index vertex : tet) sum += in_grid(carrier, vertex);
    // The four points of a tet's rule of second order.
    for (const Index vertex : tet) {
      const Index cell = cell_around(carrier, 0.1382 * sum + 0.4472 * in_grid(carrier, vertex));
      fills[cell >= 0 ? cell : carrier.site_of(vertex).cell] +=
          signed_volume(model.rest, tet) / (4 * carrier.cell_volume());
    }
  }
  return fills;
}

void add_triangle_tokens(const Model& model, const Carrier& carrier, Index first_cell, Tokens& tokens) {
  const auto corners_of = [&](Index face) {
    const auto& [a, b, c] = model.faces[face];
    return Mat3{in_grid(carrier, a), in_grid(carrier, b), in_grid(carrier, c)};
  };
  const auto area_of = [](const Mat3& corners) {
    return 0.5 * cross(corners.y - corners.x, corners.z - corners.x);
  };
  std::vector<std::tuple<Index, double, Index>> crossings;  // the cell, the smallness and the face
  const IndexRange faces = model.bodies[carrier.body].faces;
  for (Index face = faces.begin; face < faces.end; ++face) {
    const Mat3 corners = corners_of(face);
    const Vec3 area = area_of(corners);
    for (const Vec3& shares : {Vec3{6, 6, 6}, {16, 1, 1}, {1, 16, 1}, {1, 1, 16}}) {
      const Index cell = cell_around(carrier, corners * shares / 18 - 1e-4 * normalized(area));
      if (cell >= 0) crossings.emplace_back(cell, -std::round(1e6 * norm(area)), face);
    }
  }
  keep_distinct(crossings);
  for (std::size_t i = 0; i < crossings.size(); ++i) {
    const auto [cell, smallness, face] = crossings[i];
    if (i >= Features::most_triangles && std::get<0>(crossings[i - Features::most_triangles]) == cell)
      continue;
    const Mat3 corners = corners_of(face);
    const Vec3 centre = low_corner_of(carrier.cells[cell]) + Vec3{0.5, 0.5, 0.5}, area = area_of(corners);
    for (const Vec3& part : {corners.x - centre, corners.y - centre, corners.z - centre, normalized(area)}) {
      for (int axis = 0; axis < 3; ++axis)
        tokens.rows.values.push_back(float(std::clamp(part[axis], -3.0, 3.0)));
    }
    tokens.rows.values.push_back(float(std::sqrt(norm(area))));
    tokens.cells.push_back(first_cell + cell);
  }
}

}  // namespace lissom
