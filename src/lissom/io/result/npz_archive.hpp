#pragma once

#include "lissom/io/result/array.hpp"

namespace lissom {

/// Replaces `output` atomically with an uncompressed archive for `numpy.load`, in Zip64 where its size asks
/// for that. The bytes depend on the arrays alone. Throws WriteError.
void write_npz(const std::filesystem::path& output, std::span<const Array> arrays);

}  // namespace lissom
