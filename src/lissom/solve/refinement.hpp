// Far from the origin, or in a very stiff body, rounding the positions causes forces above the loads. No
// iterate is then in balance, and no line search sees the loads' work. The correction that is left is kept
// apart from the positions, where it has all its digits, and is solved for as a linear problem.
#pragma once

#include "lissom/solve/minimiser.hpp"

namespace lissom {

/// Takes an accepted iterate that has converged only by the floor for rounding. Moves it to the nearest
/// position to the balance, and gives it the gradient of the balance itself. Returns the residual without
/// that floor, or none if the move was too long to be linear: the iterate is then a better start for the
/// minimiser.
std::optional<Residual> refine_balance(Potential& potential, const ResidualMeter& meter, Minimiser& minimiser,
                                       Iterate& iterate, int& iterations);

}  // namespace lissom
