#pragma once

#include <cstdint>
#include <string_view>

namespace lissom {

/// CRC-64 (ECMA-182) of these bytes, following those whose checksum is `before`.
std::uint64_t checksum(std::string_view bytes, std::uint64_t before = 0);

}  // namespace lissom
