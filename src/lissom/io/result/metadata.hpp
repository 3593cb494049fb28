#pragma once

#include "lissom/io/result/format.hpp"

namespace lissom {

/// One JSON object: diff-vbd's keys in its order, and then ours.
std::string metadata_json(const StoredRun& run);

}  // namespace lissom
