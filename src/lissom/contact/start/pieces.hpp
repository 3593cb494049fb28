#pragma once

#include "lissom/contact/start/piece.hpp"

namespace lissom::start {

/// The pieces of the model's bodies, and then its colliders. `piece_of` gets each vertex's piece.
std::vector<Piece> pieces_of(const Model& model, double range, std::vector<Index>& piece_of);

}  // namespace lissom::start
