#pragma once

#include <string_view>

namespace lissom {

/// The release, as MAJOR.MINOR.PATCH.
std::string_view version();

}  // namespace lissom
