// Refuses a scene that cannot fit in memory, before its meshes are made.
#include <utility>

#include "lissom/base/memory.hpp"
#include "lissom/io/scene/bodies.hpp"

namespace lissom::scene {
namespace {

struct MeshSize {
  double elements = 0;
  double least_cells = 0;  ///< across a box
};

MeshSize size_of_mesh(const Node& mesh, const std::string& kind, const FileSizes& files) {
  if (const Node* box = mesh.find("box")) {
    const auto [x, y, z] = (*box)["cells"].vector();
    return {kind == "film" ? 4 * (x * y + y * z + z * x) : 6 * x * y * z, std::min({x, y, z})};
  }
  if (const Node* sheet = mesh.find("sheet"))
    return {2 * (*sheet)["cells"].children[0].number() * (*sheet)["cells"].children[1].number()};
  if (const Node* elements = mesh.find("elements")) return {double(elements->array->shape[0])};
  const auto file = files.find(mesh["path"].text);
  return {file == files.end() ? 0 : file->second};
}

/// Bytes at the peak of a run without contact, a little under the least that was measured.
double bytes_an_element(const Node& body, const std::string& method, double least_cells) {
  const std::string& kind = body["kind"].text;
  if (kind == "rigid") return 30;
  if (kind == "film") return method == "vbd" ? 1100 : 1800;
  if (method == "vbd" || body.find("carrier") != nullptr) return 240;
  return method == "newton" ? 1300 + 70 * least_cells : 490;  // a factor's fill grows with the thickness
}

}  // namespace

void refuse_beyond_memory(const Node& root, const FileSizes& files) {
  const std::string& method = root["solver"]["method"].text;
  double elements = 0, bytes = 0, most = 0;
  const Node* largest = &root;
  for (const Node& body : root["bodies"].children) {
    if (body.find("mesh") == nullptr) continue;
    const MeshSize size = size_of_mesh(body["mesh"], body["kind"].text, files);
    const double own = size.elements * bytes_an_element(body, method, size.least_cells);
    elements += size.elements;
    bytes += own;
    if (own > std::exchange(most, std::max(most, own))) largest = &body["mesh"];
  }
  if (const std::optional<std::string> shortfall = memory_shortfall(bytes)) {
    largest->fail("the scene's {:.0f} elements need {}; use coarser meshes{}", elements, *shortfall,
                  method == "newton" ? ", or solver.method: auto" : "");
  }
}

}  // namespace lissom::scene
