#include "lissom/io/result/element_fields.hpp"

#include "lissom/geometry/surface.hpp"
#include "lissom/math/threads.hpp"
#include "lissom/sim/fields.hpp"

namespace lissom {

std::vector<Array> element_arrays(const Model& model, const std::shared_ptr<const Field>& position,
                                  Scalar type, std::size_t faces) {
  const auto array = [&](std::string name, auto pick) {
    constexpr std::size_t width = decltype(pick(TetFields{})){}.size();
    return computed_array(std::move(name), type, {model.tets.size() + faces}, width,
                          [&model, position, pick](std::size_t tet, std::span<double> values) {
                            const bool is_tet = tet < model.tets.size();
                            std::ranges::copy(
                                pick(is_tet ? tet_fields(model, *position, Index(tet)) : TetFields{}),
                                values.begin());
                          });
  };
  return {array("stress", [](const TetFields& fields) { return fields.stress; }),
          array("strain", [](const TetFields& fields) { return fields.strain; }),
          array("von_mises", [](const TetFields& fields) { return std::array{von_mises(fields.stress)}; })};
}

SurfaceFields::SurfaceFields(const Model& model)
    : model_(model),
      vertices_(vertices_of(model.faces, model.vertex_count())),
      rows_(model.rest.size(), -1),
      vertex_volume_(vertices_.size()) {
  for (std::size_t row = 0; row < vertices_.size(); ++row) rows_[vertices_[row]] = Index(row);
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
    const Tet& corners = model.tets[tet];
    if (std::ranges::none_of(corners, [&](Index corner) { return rows_[corner] >= 0; })) continue;
    tets_.push_back(tet);
    tet_volume_.push_back(signed_volume(model.rest, corners));
    for (const Index corner : corners) {
      if (rows_[corner] >= 0) vertex_volume_[rows_[corner]] += tet_volume_.back();
    }
  }
}

SurfaceFields::Values SurfaceFields::at(const Field& position) const {
  std::vector<std::array<double, 2>> weighted(tets_.size());
  parallel_for(tets_.size(), 256, [&](std::size_t i) {
    const TetFields fields = tet_fields(model_, position, tets_[i]);
    weighted[i] = {tet_volume_[i] * von_mises(fields.stress),
                   tet_volume_[i] * largest_principal(fields.strain)};
  });

  Values means{std::vector<double>(vertices_.size()), std::vector<double>(vertices_.size())};
  for (std::size_t i = 0; i < tets_.size(); ++i) {
    for (const Index corner : model_.tets[tets_[i]]) {
      if (rows_[corner] < 0) continue;
      means.von_mises[rows_[corner]] += weighted[i][0];
      means.strain[rows_[corner]] += weighted[i][1];
    }
  }
  for (std::size_t row = 0; row < vertices_.size(); ++row) {
    if (vertex_volume_[row] == 0) continue;  // of a rigid body
    means.von_mises[row] /= vertex_volume_[row];
    means.strain[row] /= vertex_volume_[row];
  }
  return means;
}

}  // namespace lissom
