#pragma once

#include <map>

#include "lissom/terms/bending/plate.hpp"

namespace lissom {

/// A loss's derivatives by all that bending takes from the rest shape and the elastic constants.
class PlateCotangents {
 public:
  struct Row {
    PlateRow plate;
    double rest_angle;

    bool operator==(const Row&) const = default;
  };

  explicit PlateCotangents(HingeMesh mesh) : mesh_(std::move(mesh)) {}

  /// One for each hinge, of the plate that has these clamps.
  std::span<Row> rows(const std::vector<bool>& is_clamp);

  /// The loss's change between two models that are nearly the recorded one, unless no row differs.
  std::optional<double> change(const Model& minus, const Model& plus) const;

  /// Adds the derivatives by one body's rest positions.
  void add_by_rest(const Model& model, const Body& body, Field& by_rest) const;

 private:
  using Rows = std::vector<Row>;

  Rows rows_at(const Model& model, const Field& rest, Index hinge) const;
  double change_at(Index hinge, const Rows& minus, const Rows& plus) const;

  HingeMesh mesh_;
  std::map<std::vector<bool>, Rows> of_plates_;
};

}  // namespace lissom
