// The part of a body that a vacuum fills.
#pragma once

#include "lissom/io/scene/feature.hpp"

namespace lissom {

/// The closed chains of the faces' open sides, each in the direction of those sides. Empty if two of them
/// meet, or if the faces are not wound alike.
std::vector<std::vector<Index>> rims_of(std::span<const Triangle> faces);

/// The faces within the lip of an entry of `suction`, wound into the vacuum. Their one rim is the lip. Throws
/// InputError.
std::vector<Triangle> cup_faces(const scene::Node& entry, const scene::Site& site);

/// The flat triangles that contact meets in place of these given faces.
std::vector<Triangle> met_faces(const Model& model, std::span<const Triangle> faces);

}  // namespace lissom
