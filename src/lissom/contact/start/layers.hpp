#pragma once

#include "lissom/contact/start/trim.hpp"

namespace lissom::start {

/// Parts the layers of a film that lie in each other back to back, as those of a flat pouch, until their
/// skins have the piece's gap. Each goes to its front, unless it is clearly behind the other already.
Trim part_layers(const Piece& film, double gap);

}  // namespace lissom::start
