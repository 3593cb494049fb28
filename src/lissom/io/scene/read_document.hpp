#pragma once

#include <filesystem>

#include "lissom/io/scene/document.hpp"

namespace lissom::scene {

inline constexpr std::size_t max_document_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_document_values = 200'000;  ///< with every alias written out
inline constexpr std::size_t max_document_depth = 32;

/// Reads one YAML or JSON document in UTF-8, UTF-16 or UTF-32, with its aliases and merge keys written out.
/// Throws InputError, also for a repeated key and past the limits above.
Node read_document(const std::filesystem::path& file);

/// The same for a value that comes from no file. Its nodes name `source`, without a line.
Node parse_value(const std::string& text, std::string source);

}  // namespace lissom::scene
