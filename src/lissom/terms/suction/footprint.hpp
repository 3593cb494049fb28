// The patch of an object that a lip encloses.
#pragma once

#include <optional>

#include "lissom/model/model.hpp"
#include "lissom/terms/suction/lip.hpp"

namespace lissom::suction {

struct Footprint {
  struct Face {
    Triangle corners;                 ///< wound into the vacuum
    std::vector<std::size_t> wedges;  ///< in which it has a piece
  };

  std::vector<Face> faces;
  double gap = 0;  ///< the widest between the lip and the object's surface, along the axis
};

/// The surfaces on which a cup may seal.
class Objects {
 public:
  /// The model must outlive it.
  Objects(const Model& model, std::vector<Triangle> faces);

  /// Spreads over the surface that is nearest to the lip, if that is within `reach`. There is none unless the
  /// whole lip lies over that surface once, and no opening lies within it.
  std::optional<Footprint> footprint_of(const Lip<double>& lip, const Field& position, double reach) const;

 private:
  const Model& model_;
  std::vector<Triangle> faces_;
  std::vector<Index> opposite_;
};

/// Half a film's thickness, by which its faces lie off its vertices.
inline double skin_of(const Body& body) {
  return body.kind == Body::Kind::film ? body.film.thickness / 2 : 0;
}

}  // namespace lissom::suction
