#pragma once

#include "lissom/adjoint/taped_step.hpp"

namespace lissom {

/// Contact and friction, with their read-outs and the slips that they carry on. Nothing is frozen: normals,
/// closest points and friction's normal forces all follow the positions.
void record_contact(TapedStep& step);

}  // namespace lissom
