#include "lissom/model/carrier_grid.hpp"

#include <numeric>

#include "lissom/math/lists.hpp"

namespace lissom {
namespace {

using Place = Carrier::Place;
using Energy = CarrierOptions::Energy;

constexpr double on_face = 1e-5;  // in cells; above the rounding of a file in single precision
constexpr double least_mass_fraction = 1e-6;

Vec3 vector_of(const Place& place) { return {double(place[0]), double(place[1]), double(place[2])}; }

Place corner_of(const Place& cell, int k) {
  return {cell[0] + (k & 1), cell[1] + (k >> 1 & 1), cell[2] + (k >> 2)};
}

Index index_of(const std::vector<Place>& places, const Place& place) {
  return Index(std::ranges::lower_bound(places, place) - places.begin());
}

// A body in the coordinates of a grid, with its own numbering.
class GriddedBody {
 public:
  GriddedBody(const Model& model, const Body& body, const CarrierGrid& grid) : counts_(grid.counts) {
    const Bounds bounds = bounds_along(transposed(grid.axes), model.rest_of(body));
    origin = bounds.min;
    for (int axis = 0; axis < 3; ++axis) cell_size[axis] = bounds.size()[axis] / counts_[axis];
    for (Index vertex = body.vertices.begin; vertex < body.vertices.end; ++vertex) {
      Vec3& point = points.emplace_back(transposed(grid.axes) * model.rest[vertex] - origin);
      for (int axis = 0; axis < 3; ++axis) {
        point[axis] /= cell_size[axis];
        if (std::abs(point[axis] - std::round(point[axis])) < on_face) point[axis] = std::round(point[axis]);
      }
    }
    tets.assign(model.tets.begin() + body.tets.begin, model.tets.begin() + body.tets.end);
    for (Tet& tet : tets) {
      for (Index& vertex : tet) vertex -= body.vertices.begin;
    }
  }

  Vec3 centroid_of(Index tet) const {
    const auto& [a, b, c, d] = tets[tet];
    return 0.25 * (points[a] + points[b] + points[c] + points[d]);
  }

  // On a face, the cell on the side of `toward`.
  Place cell_at(const Vec3& point, const Vec3& toward) const {
    Place cell{};
    for (int axis = 0; axis < 3; ++axis) {
      const double low = toward[axis] < point[axis] ? std::ceil(point[axis]) - 1 : std::floor(point[axis]);
      cell[axis] = std::clamp(Index(low), 0, counts_[axis] - 1);
    }
    return cell;
  }

  // Calls `use(cell, tet)` for each cell that is kept, once or more.
  template <class Use>
  void for_cells(Energy energy, const Use& use) const {
    for (Index tet = 0; tet < Index(tets.size()); ++tet) {
      const Vec3 centroid = centroid_of(tet);
      for (const Index vertex : tets[tet]) use(cell_at(points[vertex], centroid), tet);
      if (energy == Energy::hex_at_tets) use(cell_at(centroid, centroid), tet);
      if (energy == Energy::voxels) for_centres_in(tet, use);
    }
  }

  std::vector<Place> cells(Energy energy) const {
    std::vector<Place> places;
    std::array<Place, 1024> recent;  // most cells come up many times in a row
    recent.fill({-1, -1, -1});
    for_cells(energy, [&](const Place& cell, Index /*tet*/) {
      Place& known = recent[(cell[0] * 131 + cell[1] * 19 + cell[2]) % recent.size()];
      if (known != cell) places.push_back(known = cell);
    });
    keep_distinct(places);
    return places;
  }

  Vec3 origin, cell_size;
  Field points;
  std::vector<Tet> tets;

 private:
  template <class Use>
  void for_centres_in(Index tet, const Use& use) const {
    Bounds bounds;
    for (const Index vertex : tets[tet]) bounds.include(points[vertex]);
    const Place low = cell_at(bounds.min, bounds.max), high = cell_at(bounds.max, bounds.min);
    const Mat3 to_shares = inverse(edge_matrix(points, tets[tet]));
    for (Index x = low[0]; x <= high[0]; ++x) {
      for (Index y = low[1]; y <= high[1]; ++y) {
        for (Index z = low[2]; z <= high[2]; ++z) {
          const Vec3 shares = to_shares * (Vec3{x + 0.5, y + 0.5, z + 0.5} - points[tets[tet][0]]);
          if (std::min({shares.x, shares.y, shares.z, 1 - shares.x - shares.y - shares.z}) > -1e-9)
            use(Place{x, y, z}, tet);
        }
      }
    }
  }

  Place counts_;
};

// Returns the places of the corners.
std::vector<Place> make_cells(const GriddedBody& body, const std::vector<Place>& places, Carrier& carrier) {
  std::vector<Place> corners;
  for (const Place& place : places) {
    for (int k = 0; k < 8; ++k) corners.push_back(corner_of(place, k));
  }
  keep_distinct(corners);
  for (const Place& place : places) {
    Carrier::Cell& cell = carrier.cells.emplace_back(Carrier::Cell{place});
    for (int k = 0; k < 8; ++k) cell.corners[k] = index_of(corners, corner_of(place, k));
    for (int face = 0; face < 6; ++face) {
      Place behind = place;
      behind[face / 2] += face % 2 == 0 ? -1 : 1;
      if (!std::ranges::binary_search(places, behind)) cell.exposed |= 1 << face;
    }
  }
  std::vector<double> nearest(places.size(), forever);
  body.for_cells(carrier.options.energy, [&](const Place& place, Index tet) {
    const Index cell = index_of(places, place);
    // Rounded, so that a shift of the body does not break ties another way.
    const double distance =
        std::round(1e4 * squared_norm(body.centroid_of(tet) - vector_of(place) - Vec3{0.5, 0.5, 0.5}));
    if (distance < nearest[cell]) nearest[cell] = distance, carrier.cells[cell].tet = tet;
  });
  return corners;
}

void make_sites(const GriddedBody& body, const std::vector<Place>& places, bool has_samples,
                Carrier& carrier) {
  const auto site_at = [&](const Vec3& point, const Vec3& toward) {
    const Place cell = body.cell_at(point, toward);
    return Carrier::Site{index_of(places, cell), point - vector_of(cell)};
  };
  carrier.sites.assign(body.points.size(), {-1});
  for (Index tet = 0; tet < Index(body.tets.size()); ++tet) {
    const Vec3 centroid = body.centroid_of(tet);
    for (const Index vertex : body.tets[tet]) {
      if (carrier.sites[vertex].cell < 0) carrier.sites[vertex] = site_at(body.points[vertex], centroid);
    }
    if (carrier.options.energy == Energy::hex_at_tets)
      carrier.centroids.push_back(site_at(centroid, centroid));
  }
  for (Index cell = 0; has_samples && cell < Index(places.size()); ++cell) {
    for (int face = 0; face < 6; ++face) {
      if ((carrier.cells[cell].exposed >> face & 1) == 0) continue;
      carrier.sites.push_back({cell, {0.5, 0.5, 0.5}});
      carrier.sites.back().at[face / 2] = face % 2;
    }
  }
}

void add_lm_damping(const Carrier& carrier, std::vector<double>& mass) {
  std::vector<double> lumped = mass;
  carrier.gather(lumped);
  const auto corners = std::span(lumped).subspan(carrier.corners.begin, carrier.corners.size());
  const double least =
      least_mass_fraction * std::reduce(corners.begin(), corners.end()) / double(corners.size());
  for (Index corner = carrier.corners.begin; corner < carrier.corners.end; ++corner)
    mass[corner] = std::max(least - lumped[corner], 0.0);
}

}  // namespace

CarrierGrid fit_grid(const Model& model, Index body, const Mat3& axes, Energy energy, Index cells) {
  const Vec3 size = bounds_along(transposed(axes), model.rest_of(model.bodies[body])).size();
  CarrierGrid best{axes}, grid{axes};
  double least_miss = forever;
  const auto keeps_too_many = [&](double edge) {
    for (int axis = 0; axis < 3; ++axis)
      grid.counts[axis] = Index(std::clamp(std::round(size[axis] / edge + on_face), 1.0, 1e6));
    const auto kept = double(GriddedBody(model, model.bodies[body], grid).cells(energy).size());
    if (std::abs(kept - cells) < least_miss) least_miss = std::abs(kept - cells), best = grid;
    return kept > cells;
  };
  double coarse = 2 * largest_magnitude(size), fine = coarse;
  for (int halving = 0; halving < 20 && !keeps_too_many(fine) && least_miss > 0; ++halving) {
    coarse = fine;
    fine /= 2;
  }
  for (int halving = 0; halving < 9 && least_miss > 0; ++halving) {
    const double middle = std::sqrt(coarse * fine);
    (keeps_too_many(middle) ? fine : coarse) = middle;
  }
  return best;
}

Carrier& add_carrier(Model& model, Index body, const CarrierGrid& grid, const CarrierOptions& options) {
  const GriddedBody gridded(model, model.bodies[body], grid);
  Carrier carrier{.body = body,
                  .options = options,
                  .axes = grid.axes,
                  .cell_size = gridded.cell_size,
                  .vertices = model.bodies[body].vertices,
                  .tets = model.bodies[body].tets};
  const std::vector<Place> places = gridded.cells(options.energy);
  const std::vector<Place> corners = make_cells(gridded, places, carrier);
  make_sites(gridded, places, model.contact.enabled && model.contact.law == ContactLaw::voxel, carrier);

  carrier.corners = {model.vertex_count(), model.vertex_count() + Index(corners.size())};
  carrier.samples = {carrier.corners.end,
                     carrier.corners.end + carrier.embedded_count() - carrier.vertices.size()};
  for (const Place& corner : corners)
    model.rest.push_back(grid.axes * (gridded.origin + times(vector_of(corner), gridded.cell_size)));
  model.rest.resize(carrier.samples.end);
  carrier.carry(model.rest);
  if (!model.start.empty())
    model.start.insert(model.start.end(), model.rest.begin() + carrier.corners.begin, model.rest.end());
  model.mass.resize(model.rest.size(), 0.0);
  add_lm_damping(carrier, model.mass);
  return model.carriers.emplace_back(std::move(carrier));
}

void hold_carried(Model& model) {
  for (Fixture& fixture : model.fixtures) {
    std::vector<Index> held;
    for (const Index vertex : fixture.vertices) {
      if (const Carrier* carrier = model.carrier_of(vertex)) {
        carrier->for_corners(carrier->site_of(vertex), [&](Index corner, double) { held.push_back(corner); });
      } else {
        held.push_back(vertex);
      }
    }
    keep_distinct(held);
    if (held != fixture.vertices) fixture.stand_ins = std::move(held);
  }
}

}  // namespace lissom
