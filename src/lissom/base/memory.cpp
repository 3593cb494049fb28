#include "lissom/base/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "lissom/base/error.hpp"

namespace lissom {
namespace {

/// Containers and schedulers set it, on the process's group or on one above. Other systems lack the files.
double within_control_groups(double bytes) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    std::filesystem::path folder = root;
    for (const auto& part : std::filesystem::path(line.substr(line.find(':', line.find(':') + 1) + 1))) {
      folder /= part.relative_path();
      std::ifstream file(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes"));
      if (double limit = 0; file >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

double usable_memory() {
  if (const char* given = std::getenv("LISSOM_MEMORY_GB"); given != nullptr && *given != '\0') {
    std::istringstream text(given);
    if (double gigabytes = 0; text >> gigabytes && text.eof() && gigabytes > 0) return 1e9 * gigabytes;
    throw InputError(fmt::format("LISSOM_MEMORY_GB is '{}'; give a number above 0, such as 16", given));
  }
  double bytes = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) bytes = std::min(bytes, double(limit.rlim_cur));
  }
  return within_control_groups(bytes);
}

}  // namespace

std::optional<std::string> memory_shortfall(double bytes) {
  constexpr double worth_asking = 1e7;  // the system's answer takes as long as a small step
  if (bytes < worth_asking) return std::nullopt;
  const double usable = usable_memory();
  if (bytes <= usable) return std::nullopt;
  return fmt::format("at least {:.4g} GB of memory, but this process may have {:.4g} GB", bytes / 1e9,
                     usable / 1e9);
}

void demand_memory(double bytes, std::string_view what, std::string_view remedy) {
  if (const std::optional<std::string> shortfall = memory_shortfall(bytes))
    throw MemoryError(fmt::format("{} needs {}; {}", what, *shortfall, remedy));
}

}  // namespace lissom
