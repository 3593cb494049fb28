// The binary encodings of an array in a VTU file.
#pragma once

#include "lissom/io/mesh/scanner.hpp"

namespace lissom::mesh_io {

enum class Compressor : std::uint8_t { none, zlib, lzma };

struct VtuEncoding {
  std::endian order = std::endian::little;
  NumberType header_type = uint32;
  Compressor compressor = Compressor::none;
};

/// The first `size` bytes of the array at the start of `stored`. Memory grows only with what has been
/// decoded, never with what a header promises. Throws Defect.
std::string decode_array(std::string_view stored, bool base64, const VtuEncoding& encoding,
                         std::int64_t size);

}  // namespace lissom::mesh_io
