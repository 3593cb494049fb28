#pragma once

#include "lissom/solve/potential.hpp"

namespace lissom {

/// A linear step that turns a body by an angle also stretches it by half that angle squared, which a stiff
/// body cannot afford. This bends the move of each part that no fixture holds into a true rotation, about
/// the place where the part rests on others.
void bend_into_rotation(const Potential& potential, const Field& from, Field& to);

/// Replaces the move of each stiff part that no fixture holds, if it turns, by the nearest rigid one.
void keep_stiff_parts_rigid(const Potential& potential, const Field& from, Field& to);

}  // namespace lissom
