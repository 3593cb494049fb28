#pragma once

#include "lissom/base/error.hpp"
#include "lissom/model/model.hpp"

namespace lissom::scene {

/// A warning of kind `locking` for each body whose tets are too coarse for its Poisson's ratio.
/// It reads no loads, since whether a body bends shows only in the run. docs/validation.md has the
/// measurements behind it.
std::vector<Warning> locking_warnings(const Model& model);

}  // namespace lissom::scene
