// A grid of hexahedra whose corners are a solid's only unknowns.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "lissom/model/index_range.hpp"

namespace lissom {

struct CarrierOptions {
  enum class Energy : std::uint8_t {
    tets,         ///< the tets' own, of the carried vertices
    voxels,       ///< that of whole cells, at eight Gauss points each
    hex_at_tets,  ///< the cells' deformation gradient at each tet's centroid, times that tet's volume
  };
  /// What a reset makes of the corners' motion that moves no vertex.
  enum class Reconstruction : std::uint8_t {
    smooth,   ///< the least second differences
    minimal,  ///< the least distance from a rigid pose
  };

  Energy energy = Energy::tets;
  double weight = 0;  ///< of the whole cells' elastic energy, which is added
  bool resets = false;
  Reconstruction reconstruction = Reconstruction::smooth;
  /// Where the material is inside out, lam is this times the larger of mu and lam. 0 leaves it as it is.
  double inversion_factor = 10;
};

/// As a scene writes them, in the order of their enums.
inline constexpr std::array<std::string_view, 3> carrier_energy_names{"tets", "voxels", "hex_at_tets"};
inline constexpr std::array<std::string_view, 2> reconstruction_names{"smooth", "minimal"};

/// The weights of a cell's corners at a point of the unit cube. Corner k is at (k & 1, k >> 1 & 1, k >> 2).
LISSOM_INLINE std::array<double, 8> trilinear_weights(const Vec3& at) {
  const double low_low = (1 - at.y) * (1 - at.z), high_low = at.y * (1 - at.z);
  const double low_high = (1 - at.y) * at.z, high_high = at.y * at.z;
  return {(1 - at.x) * low_low,  at.x * low_low,  (1 - at.x) * high_low,  at.x * high_low,
          (1 - at.x) * low_high, at.x * low_high, (1 - at.x) * high_high, at.x * high_high};
}

/// Its corners are further vertices of the model. Each embedded vertex, which is a vertex of the body or the
/// sample of an exposed face, is a fixed trilinear sum of one cell's corners: embedded = J corners.
struct Carrier {
  using Place = std::array<Index, 3>;  ///< in the grid
  struct Cell {
    Place place;
    std::array<Index, 8> corners;  ///< from `corners.begin`
    Index tet;                     ///< from the body's first: the nearest, whose material it has
    std::uint8_t exposed = 0;      ///< bit 2 x axis + side, for each face without a cell behind it
  };
  struct Site {
    Index cell;
    Vec3 at;  ///< in the unit cube
  };

  Index body = 0;
  CarrierOptions options;
  Mat3 axes = Mat3::identity();  ///< of the grid, at rest
  Vec3 cell_size;
  IndexRange vertices, tets;  ///< the body's
  IndexRange corners;
  IndexRange samples;           ///< one for each exposed face under the voxel contact law, and else none
  std::vector<Cell> cells;      ///< by ascending place
  std::vector<Site> sites;      ///< of the body's vertices, and then of the samples
  std::vector<Site> centroids;  ///< of the tets, under `Energy::hex_at_tets`

  Index embedded_count() const { return Index(sites.size()); }
  Index embedded_vertex(Index site) const {
    return site < vertices.size() ? vertices.begin + site : samples.begin + site - vertices.size();
  }
  const Site& site_of(Index embedded_vertex) const {
    return sites[embedded_vertex < vertices.end ? embedded_vertex - vertices.begin
                                                : vertices.size() + embedded_vertex - samples.begin];
  }
  double cell_volume() const { return cell_size.x * cell_size.y * cell_size.z; }
  double spacing() const { return std::cbrt(cell_volume()); }

  /// Calls `use(corner, weight)` for each entry of a site's row of J that is not zero.
  template <class Use>
  LISSOM_INLINE void for_corners(const Site& site, const Use& use) const {
    const std::array<double, 8> weights = trilinear_weights(site.at);
    const Cell& cell = cells[site.cell];
    for (int k = 0; k < 8; ++k) {
      if (weights[k] != 0) use(corners.begin + cell.corners[k], weights[k]);
    }
  }

  /// embedded = J corners, in a field of the whole model
  void carry(Field& values) const;

  /// corners += J^T embedded, and embedded = 0
  template <class Value>
  void gather(std::vector<Value>& values) const {
    for (Index site = 0; site < embedded_count(); ++site) {
      Value& own = values[embedded_vertex(site)];
      if (own == Value()) continue;
      for_corners(sites[site], [&](Index corner, double weight) { values[corner] += weight * own; });
      own = {};
    }
  }

  /// The model's vertices round the face that a sample stands for, wound outward.
  std::array<Index, 4> face_of(Index sample) const;

  /// Whether J is the identity: a vertex on each corner, and no other.
  bool is_lattice() const;
};

}  // namespace lissom
