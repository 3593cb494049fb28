// The patch of an object that a lip encloses.
#pragma once

#include <optional>

#include "lissom/model/model.hpp"
#include "lissom/terms/suction/lip.hpp"

namespace lissom::suction {

struct Footprint {
  struct Face {
    Index index;                      ///< among the objects'
    Triangle corners;                 ///< wound into the vacuum
    std::vector<std::size_t> wedges;  ///< in which it has a piece
  };

  std::vector<Face> faces;
  double gap = 0;  ///< between the lip and the object's surface along the axis, as the mean round the lip
};

/// The surfaces on which a cup may seal.
class Objects {
 public:
  /// The model must outlive it.
  Objects(const Model& model, std::vector<Triangle> faces);

  /// Spreads over the surface that is nearest to the lip, if that is within `reach`. There is none unless the
  /// whole lip lies over that surface once, and no opening lies within it. Given the `last` one, it looks
  /// for the surface there first.
  std::optional<Footprint> footprint_of(const Lip<double>& lip, const Field& position, double reach,
                                        const Footprint* last = nullptr) const;

 private:
  // The face below the lip's first edge.
  struct Seed {
    Index face = -1;
    bool is_turned = false;  // its back is to the cup
    double gap = forever;
  };
  void consider(Index face, const Lip<double>& lip, const Field& position, Seed& nearest) const;

  const Model& model_;
  std::vector<Triangle> faces_;
  std::vector<Index> opposite_;
};

/// Half a film's thickness, by which its faces lie off its vertices.
inline double skin_of(const Body& body) {
  return body.kind == Body::Kind::film ? body.film.thickness / 2 : 0;
}

}  // namespace lissom::suction
