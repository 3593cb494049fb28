#include "lissom/model/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "lissom/base/error.hpp"

namespace lissom {

Platform default_platform() {
  const char* wanted = std::getenv("LISSOM_PLATFORM");
  if (wanted == nullptr || *wanted == '\0') return Platform::cpu;
  const auto* const found = std::ranges::find(platform_names, wanted);
  if (found == platform_names.end())
    throw InputError(fmt::format("LISSOM_PLATFORM is '{}'; give cpu or gpu", wanted));
  return Platform(found - platform_names.begin());
}

}  // namespace lissom
