#pragma once

#include "lissom/model/contact_options.hpp"

namespace lissom {

/// The collider's surface as triangles, for drawing. A plane becomes a square that reaches well past `view`.
Mesh collider_mesh(const Collider& collider, const Bounds& view);

}  // namespace lissom
