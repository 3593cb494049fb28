// An input is a mesh file of any format, and the files beside it.
#include "fuzz/fuzzing.hpp"
#include "lissom/io/mesh/read_mesh.hpp"

namespace lissom::testing {
namespace {

void check_mesh(const Mesh& mesh) {
  const auto in_mesh = [&](const auto& vertices) {
    return std::ranges::all_of(vertices,
                               [&](Index one) { return one >= 0 && one < std::ssize(mesh.vertices); });
  };
  require(std::ranges::all_of(mesh.vertices, is_finite) && std::ranges::all_of(mesh.tets, in_mesh) &&
          std::ranges::all_of(mesh.triangles, in_mesh));
  for (const MeshGroup& group : mesh.groups) {
    require(in_mesh(group.vertices) && std::ranges::all_of(group.triangles, in_mesh));
    for (const Index tet : group.tets) require(tet >= 0 && tet < std::ssize(mesh.tets));
  }
}

}  // namespace

void read_input(std::string_view input) {
  const auto files = files_in(input);
  if (files.empty() || files.size() > 3) return;
  for (const auto& entry : std::filesystem::directory_iterator(scratch().folder())) remove(entry);
  for (const auto& [name, bytes] : files) {
    if (!name.starts_with("a.") || name.size() > 8 ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz.") != std::string::npos)
      return;
    scratch().write(name, bytes);
  }
  // A deck may name other files, which are to stay within the folder.
  if (files[0].first == "a.inp" && input.find_first_of("/\\") != std::string_view::npos) return;
  Notes notes;
  const Mesh mesh = read_mesh(scratch().folder() / files[0].first, notes);
  check_mesh(mesh);
  if (mesh.tets.empty())
    check_mesh(read_body(scratch().folder() / files[0].first, {.use = MeshOptions::Use::film}, notes).mesh);
}

}  // namespace lissom::testing
