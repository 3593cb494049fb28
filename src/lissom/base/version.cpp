#include "lissom/base/version.hpp"

#include "release.hpp"

namespace lissom {

std::string_view version() { return LISSOM_VERSION; }

}  // namespace lissom
