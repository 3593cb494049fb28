#pragma once

#include <string>

namespace lissom {

/// The JSON Schema (draft 7) of a scene, made from the table of keys that the loader checks.
std::string scene_schema();

}  // namespace lissom
