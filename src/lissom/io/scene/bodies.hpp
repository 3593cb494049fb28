// The shapes of a scene's bodies: read or generated, and placed.
#pragma once

#include <filesystem>
#include <map>

#include "lissom/geometry/cut.hpp"
#include "lissom/geometry/edges.hpp"
#include "lissom/io/mesh/body_mesh.hpp"
#include "lissom/io/scene/document.hpp"
#include "lissom/model/model.hpp"

namespace lissom::scene {

inline constexpr double max_scene_tets = 50e6, max_sheet_triangles = 10e6;

struct PlacedBody {
  const Node* node = nullptr;
  std::string name;
  Body::Kind kind = Body::Kind::solid;
  Mesh mesh;
  MeshDetails details;
  std::vector<MeshEdge> edges;  ///< of a quadratic solid, whose nodes on them follow the mesh's vertices
  Field drawn;  ///< the vertices that `rest_positions` replaced, on which selectors go on picking; else empty
  /// The `points` of the selectors that mark it, by selector. Their vertices follow the mesh's in this order.
  std::vector<std::pair<std::string, Field>> markers;
  std::map<const Node*, std::vector<SidePair>> cuts;  ///< that entries of the scene have made in it
  Index copies = 0;        ///< the vertices that those have added, at the mesh's end
  Index first_vertex = 0;  ///< in the model's numbering
  double margin = 0;       ///< a vertex this near to a selector lies on its boundary

  const MeshGroup* group(std::string_view group_name) const;
  std::vector<std::string> group_names() const { return collected(mesh.groups, &MeshGroup::name); }
  /// What to add to the message for a group that it lacks.
  std::string group_hint() const { return details.lost_groups.empty() ? "" : "; " + details.lost_groups; }
};

/// The `rotate` and `translate` of a body or a collider.
Pose placement_of(const Node& entry);
/// Its `rotate` alone.
Mat3 attitude_of(const Node& entry);

/// Applies the `scale`, `rotate` and `translate` of a body or a collider.
void place(Field& points, const Node& entry);

/// Places a surface, and refuses one that is then too large or too small to compute with.
void place_surface(Mesh& mesh, const Node& entry);

/// A surface as it is, or a solid's boundary without the inner vertices.
Mesh surface_of(Mesh mesh);

/// Says that the inside of an entry's surface, from a file or given in place, is judged by its winding
/// number.
std::string leak_note(const Node& entry, const Mesh& surface);

/// The elements of the mesh files that have been read so far, by their paths in the scene.
using FileSizes = std::map<std::string, double>;

/// Throws InputError if the scene cannot fit in memory. Counts boxes, sheets and arrays, and each body whose
/// file is among `files`.
void refuse_beyond_memory(const Node& root, const FileSizes& files);

/// Gives a placed solid its `edges`, if its tets are to be quadratic. Throws InputError.
void choose_order(const Node& root, Form form, PlacedBody& body, Notes& notes);

/// The bodies of a checked scene, whose files lie relative to `folder`. Throws InputError.
std::vector<PlacedBody> place_bodies(const Node& root, Form form, const std::filesystem::path& folder,
                                     Notes& notes);

/// Gives the bodies their `rest_positions`. Call it once the selectors are made.
void reshape_bodies(std::span<PlacedBody> bodies);

/// A soft body's key that has a point for each vertex, if it has an array there. Throws InputError.
std::optional<Field> vertex_values(const PlacedBody& body, std::string_view key);

/// The mesh of an entry's `vertices` and `elements`.
BodyMesh given_mesh(const Node& entry, const MeshOptions& options, Notes& notes);

/// The index of the body that `name` names. Throws InputError.
Index body_named(const Node& name, std::span<const PlacedBody> bodies);

/// The file that `path` names, from `folder`.
std::filesystem::path named_file(const Node& path, const std::filesystem::path& folder);

/// Reads the mesh file that `path` names, and adds the scene's line to its errors.
BodyMesh read_named_mesh(const Node& path, const std::filesystem::path& folder, const MeshOptions& options,
                         Notes& notes);

/// For a shape that does not deform: a collider's, a selector's or a rigid body's.
inline constexpr MeshOptions rigid_shape{.use = MeshOptions::Use::rigid};

}  // namespace lissom::scene
