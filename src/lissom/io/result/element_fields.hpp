// Stress, strain and tension, for each element and averaged onto the surface.
#pragma once

#include <memory>

#include "lissom/io/result/array.hpp"
#include "lissom/model/model.hpp"

namespace lissom {

/// Tets, and then faces, by their indices in the model. A face that is no film's reads zero.
struct Elements {
  std::vector<Index> tets, faces;

  std::size_t size() const { return tets.size() + faces.size(); }
};

/// The indices below `count`.
std::vector<Index> all_indices(std::size_t count);

/// `stress` and `strain` (M, 6) and `von_mises` (M,); with faces, in a model that has films, also `tension`
/// and `minor_tension` (M,). The model and the elements must outlive them.
std::vector<Array> element_arrays(const Model& model, const Elements& elements,
                                  const std::shared_ptr<const Field>& position, Scalar type);

/// The stress that is recovered at these vertices, (N, 6). It is zero outside solids.
Array vertex_stress_array(const Model& model, const Field& position, std::span<const Index> vertices,
                          Scalar type);

/// Means over the linear tets or the film's faces at each surface vertex, weighted by their size at rest. A
/// quadratic body's follow from its recovered tensors.
class SurfaceFields {
 public:
  /// The model must outlive the object.
  explicit SurfaceFields(const Model& model);

  /// The mesh index of each surface vertex, ascending.
  const std::vector<Index>& vertices() const { return vertices_; }

  /// A mesh vertex's place among `vertices`, or -1.
  Index row_of(Index vertex) const { return rows_[vertex]; }

  /// `von_mises` and `strain`, which is the principal one of largest magnitude; with films, their tensions.
  std::span<const std::string_view> names() const;

  /// The fields of `names`, one after another, each with a value for each of `vertices`.
  std::vector<double> at(const Field& position) const;

 private:
  std::span<const Index> corners(std::size_t element) const;

  const Model& model_;
  std::vector<Index> vertices_, rows_;
  Elements elements_;                  ///< those with a corner on the surface
  std::vector<Index> quadratic_tets_;  ///< likewise
  std::vector<double> element_weight_, vertex_weight_;
};

}  // namespace lissom
