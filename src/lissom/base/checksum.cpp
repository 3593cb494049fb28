#include "lissom/base/checksum.hpp"

#include <lzma.h>

namespace lissom {

std::uint64_t checksum(std::string_view bytes, std::uint64_t before) {
  if (bytes.empty()) return before;
  return lzma_crc64(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), before);
}

}  // namespace lissom
