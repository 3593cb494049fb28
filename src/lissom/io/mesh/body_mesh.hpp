// What a body asks of its mesh, and what it learns beyond the vertices and elements.
#pragma once

#include <optional>
#include <string_view>

#include "lissom/geometry/mesh.hpp"

namespace lissom {

/// Which of a film's equal vertices are joined.
enum class Welding : std::uint8_t {
  seams,  ///< along open edges, unless the faces there lie on each other
  rims,   ///< there too, which makes a pouch of two layers
  all,    ///< which makes one sheet of them
  none
};
inline constexpr std::array<std::string_view, 4> welding_names{"seams", "rims", "all", "none"};

/// Which of a file's constraints a soft body must have. The others are passed over.
enum class Constraints : std::uint8_t { all, ties, none };
inline constexpr std::array<std::string_view, 3> constraints_names{"all", "ties", "none"};

struct MeshOptions {
  enum class Use : std::uint8_t { solid, film, rigid, any } use = Use::any;
  std::optional<Welding>
      welding;  ///< a film's; without one, seams are welded and layers in doubt are refused
  Constraints constraints = Constraints::all;
};

struct MeshDetails {
  /// Where welds or ties have changed the numbering, the vertex that each of the given ones became.
  std::vector<Index> welded_numbers;
  /// The groups that name one side of their faces. Their triangles are wound to face it.
  std::vector<std::string> sided_groups;
  /// Why groups that the file names are missing, if that is known.
  std::string lost_groups;
};

struct BodyMesh {
  Mesh mesh;
  MeshDetails details;
};

}  // namespace lissom
