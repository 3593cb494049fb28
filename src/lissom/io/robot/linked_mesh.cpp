// Finds and reads the meshes that a URDF names.
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <fmt/format.h>

#include <assimp/Importer.hpp>
#include <pugixml.hpp>

#include "lissom/geometry/surface.hpp"
#include "lissom/io/mesh/array_mesh.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "lissom/io/mesh/text.hpp"
#include "lissom/io/robot/formats.hpp"

namespace lissom::robot {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code unknown;
  return fs::exists(path, unknown);
}

/// A download or a clone may have another name than the package that it holds.
bool is_package(const fs::path& folder, const std::string& name) {
  pugi::xml_document manifest;
  return manifest.load_file((folder / "package.xml").c_str()) &&
         trimmed(manifest.child("package").child_value("name")) == name;
}

fs::path package_file(const std::string& name, const std::string& within, const fs::path& folder,
                      const Packages& packages) {
  if (const auto given = packages.find(name); given != packages.end()) return given->second / within;
  for (fs::path above = fs::absolute(folder / ".").lexically_normal();; above = above.parent_path()) {
    if (is_package(above, name)) return above / within;
    if (is_there(above / name / within)) return above / name / within;
    if (!above.has_relative_path()) break;
  }
  throw InputError(fmt::format(
      "no folder around this file is the package '{0}' with {1}; give the robot 'packages: {{{0}: FOLDER}}'",
      name, within));
}

fs::path file_at(std::string address, const fs::path& folder, const Packages& packages) {
  std::ranges::replace(address, '\\', '/');
  const std::size_t colon = address.find("://");
  if (colon == std::string::npos) return folder / address;
  const std::string scheme = address.substr(0, colon), rest = address.substr(colon + 3);
  if (scheme == "file") return folder / rest;
  const std::size_t slash = rest.find('/');
  if ((scheme != "package" && scheme != "model") || slash == std::string::npos)
    throw InputError(mesh_io::shown(address) + " is no file; give a path, or package://NAME/PATH");
  return package_file(rest.substr(0, slash), rest.substr(slash + 1), folder, packages);
}

/// As RViz has them: COLLADA's unit counts and its up axis does not, and glTF's y, which is up, becomes z.
Mesh imported(const fs::path& file, bool is_gltf, Notes& notes) {
  Assimp::Importer importer;
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  const aiScene* scene =
      importer.ReadFile(file.string(), aiProcess_ValidateDataStructure | aiProcess_Triangulate |
                                           aiProcess_PreTransformVertices);
  if (scene == nullptr) throw InputError(fmt::format("{}: {}", file.string(), importer.GetErrorString()));
  // These formats repeat a vertex for each of its normals.
  std::map<std::array<double, 3>, Index> numbers;
  Field points;
  std::vector<Index> corners;
  for (const aiMesh* mesh : std::span(scene->mMeshes, scene->mNumMeshes)) {
    for (const aiFace& face : std::span(mesh->mFaces, mesh->mNumFaces)) {
      if (face.mNumIndices != 3) continue;
      const aiVector3D* const all = mesh->mVertices;
      const std::array own{all[face.mIndices[0]], all[face.mIndices[1]], all[face.mIndices[2]]};
      if (own[0] == own[1] || own[1] == own[2] || own[2] == own[0]) continue;
      for (const aiVector3D& given : own) {
        const Vec3 point = is_gltf ? Vec3{given.x, -given.z, given.y} : Vec3{given.x, given.y, given.z};
        if (!is_finite(point)) throw InputError(file.string() + ": a vertex is not finite; export it again");
        const auto [entry, is_new] = numbers.emplace(std::array{point.x, point.y, point.z}, points.size());
        if (is_new) points.push_back(point);
        corners.push_back(entry->second);
      }
    }
  }
  if (corners.empty()) throw InputError(file.string() + ": it has no faces; export it again");
  Notes mends;
  Mesh surface = mesh_from_arrays(points, corners, 3, {.use = MeshOptions::Use::rigid}, mends).mesh;
  for (const std::string& mend : mends) notes.push_back(file.string() + ": " + mend);
  return surface;
}

}  // namespace

Mesh read_linked_mesh(const std::string& address, const fs::path& folder, const Packages& packages,
                      Notes& notes) {
  const fs::path file = file_at(address, folder, packages);
  const std::string extension = lower_case(file.extension().string());
  if (mesh_io::is_one_of(extension, {".dae", ".gltf", ".glb"}))
    return imported(file, extension != ".dae", notes);
  if (!is_mesh_file(file))
    throw InputError(file.string() + ": this is no format of a link's mesh; use STL, OBJ, PLY, DAE or glTF");
  const Mesh mesh = read_body(file, {.use = MeshOptions::Use::rigid}, notes).mesh;
  return {.vertices = mesh.vertices,
          .triangles =
              mesh.tets.empty() ? mesh.triangles : boundary_faces(mesh.tets, Index(mesh.vertices.size()))};
}

}  // namespace lissom::robot
