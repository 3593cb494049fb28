#include "lissom/io/mesh/read_mesh.hpp"

#include "lissom/geometry/surface.hpp"
#include "lissom/io/mesh/formats.hpp"
#include "lissom/io/mesh/repair.hpp"

namespace lissom {
namespace {

using namespace mesh_io;

struct Format {
  std::string_view extension;
  void (*read)(Scanner&, Draft&);
};

constexpr Format formats[]{{".msh", read_gmsh},   {".msh2", read_gmsh},   {".msh4", read_gmsh},
                           {".mesh", read_medit}, {".meshb", read_medit}, {".node", read_tetgen},
                           {".ele", read_tetgen}, {".vtk", read_vtk},     {".vtu", read_vtu},
                           {".inp", read_abaqus}, {".stl", read_stl},     {".obj", read_obj},
                           {".ply", read_ply}};

const Format* format_of(const std::filesystem::path& path) {
  const auto* found = std::ranges::find(formats, lower_case(path.extension().string()), &Format::extension);
  return found == std::end(formats) ? nullptr : found;
}

Draft read_draft(const std::filesystem::path& path) {
  const Format* format = format_of(path);
  if (format == nullptr) {
    std::string known;
    for (const Format& one : formats) known += ' ' + std::string(one.extension);
    reject("the extension {} is not that of a mesh format; use one of{}", shown(path.extension().string()),
           known);
  }
  Scanner file = Scanner::open(path);
  if (file.rest().empty()) reject("the file is empty");
  if (file.rest().starts_with("version https://git-lfs"))
    reject("this is a Git LFS pointer; fetch the mesh with git lfs pull");
  Draft draft;
  file.locate_defects([&] { format->read(file, draft); });
  return draft;
}

[[noreturn]] void refuse_surface(const Mesh& surface) {
  const Index open = count_edges(surface.triangles).open;
  reject(
      "a solid needs tets, but this is a surface of {} with {}. {} its volume, for example with Gmsh "
      "(gmsh -3, with the volume in a physical group), fTetWild or TetGen (tetgen -pq), and give that file; "
      "or, for a thin skin, give the body 'kind: film'",
      counted(std::ssize(surface.triangles), "triangle"), counted(open, "open edge"),
      open == 0 ? "Mesh" : "Close it, then mesh");
}

}  // namespace

bool is_mesh_file(const std::filesystem::path& path) { return format_of(path) != nullptr; }

Mesh read_mesh(const std::filesystem::path& path, Notes& notes) { return read_body(path, {}, notes).mesh; }

BodyMesh read_body(const std::filesystem::path& path, const MeshOptions& options, Notes& notes) {
  try {
    Draft draft = read_draft(path);
    draft.options = options;
    Repair repair = remedy(draft);
    for (const std::string& note : draft.notes) notes.push_back(path.string() + ": " + note);
    const bool is_solid = options.use == MeshOptions::Use::solid;
    if (is_solid && repair.mesh.tets.empty()) refuse_surface(repair.mesh);
    if (is_solid && !repair.flat_tets.empty())
      reject("{}; mesh the shape again, or optimise the mesh", repair.flat_tets);
    if (!draft.is_film() && !repair.flat_tets.empty())
      notes.push_back(path.string() + ": cannot be simulated with its " + repair.flat_tets);
    return {std::move(repair.mesh), std::move(repair.details)};
  } catch (const Defect& defect) {
    throw InputError(path.string() + ": " + defect.what());
  } catch (const std::bad_alloc&) {
    throw InputError(path.string() + ": the mesh does not fit in memory; use a coarser one");
  }
}

}  // namespace lissom
