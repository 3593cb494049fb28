// The sizes past which a mesh file is refused. docs/meshes.md lists them.
#pragma once

#include <cstdint>

namespace lissom::mesh_io {

inline constexpr std::int64_t max_file_bytes = std::int64_t{32} << 30;  ///< also of one unpacked array
inline constexpr std::int64_t max_items = 200'000'000;  ///< vertices, or elements before and after splitting
inline constexpr std::int64_t max_groups = 1'000'000;
inline constexpr std::int64_t max_group_members = 1'000'000'000;  ///< of all groups together
inline constexpr std::int64_t max_polygon_corners = 10'000;
inline constexpr int max_include_depth = 16;
inline constexpr int max_includes = 10'000;
inline constexpr int max_instances = 10'000;
inline constexpr std::int64_t max_integer = std::int64_t{1} << 60;  ///< leaves room to add a few
inline constexpr double max_coordinate = 1e30;  ///< keeps every product of coordinates finite

}  // namespace lissom::mesh_io
