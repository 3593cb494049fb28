// Stress and strain, for each tet and averaged onto the surface.
#pragma once

#include <memory>

#include "lissom/io/result/array.hpp"
#include "lissom/model/model.hpp"

namespace lissom {

/// `stress` and `strain` (M, 6) and `von_mises` (M,). The model must outlive them.
/// `faces` rows of zeros follow those of the tets.
std::vector<Array> element_arrays(const Model& model, const std::shared_ptr<const Field>& position,
                                  Scalar type, std::size_t faces = 0);

/// Means over the tets at each surface vertex, weighted by rest volume.
class SurfaceFields {
 public:
  struct Values {
    std::vector<double> von_mises;
    std::vector<double> strain;  ///< the principal strain of largest magnitude
  };

  /// The model must outlive the object.
  explicit SurfaceFields(const Model& model);

  /// The mesh index of each surface vertex, ascending.
  const std::vector<Index>& vertices() const { return vertices_; }

  /// A mesh vertex's place among `vertices`, or -1.
  Index row_of(Index vertex) const { return rows_[vertex]; }

  Values at(const Field& position) const;

 private:
  const Model& model_;
  std::vector<Index> vertices_, rows_;
  std::vector<Index> tets_;  ///< those with a corner on the surface
  std::vector<double> tet_volume_, vertex_volume_;
};

}  // namespace lissom
