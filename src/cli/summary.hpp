#pragma once

#include "lissom/run/run.hpp"

namespace lissom::cli {

/// Writes `name: value` lines to stdout: diff-vbd's, and then ours.
void print_summary(const Scene& scene, const std::filesystem::path& output, const RunSummary& summary);

}  // namespace lissom::cli
