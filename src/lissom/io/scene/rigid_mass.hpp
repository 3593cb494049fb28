#pragma once

#include "lissom/geometry/mass.hpp"
#include "lissom/io/scene/bodies.hpp"

namespace lissom::scene {

/// A placed rigid body's mass, from its shape and its keys. It fills the surface if that is closed or only
/// leaky, and else lies on it. Throws InputError.
MassMoments rigid_mass(const PlacedBody& body, Notes& notes);

}  // namespace lissom::scene
