#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

/// The gap below which surfaces repel: the scene's own, or one that follows its smallest body.
double contact_range(const Model& model);

}  // namespace lissom
