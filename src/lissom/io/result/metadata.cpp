#include "lissom/io/result/metadata.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include "lissom/base/version.hpp"
#include "lissom/model/given_mesh.hpp"

namespace lissom {
namespace {

using Json = nlohmann::ordered_json;

std::ptrdiff_t held_vertex_count(const Model& model) {
  std::vector<char> is_held(model.rest.size());
  for (const Fixture& fixture : model.fixtures) {
    for (const Index vertex : fixture.vertices) is_held[vertex] = 1;
  }
  for (const EdgeNode& node : model.edge_nodes) is_held[node.vertex] = 0;
  return std::ranges::count(is_held, 1);
}

std::size_t riding_vertex_count(const Model& model) {
  std::size_t count = 0;
  for (const Rigid& rigid : model.rigids)
    count += given_count(model, rigid.embedded) - 1;  // the last is its centre
  return count;
}

Json warning_list(std::span<const Warning> warnings) {
  Json list = Json::array();
  for (const Warning& warning : warnings) {
    list.push_back({{"kind", warning.kind},
                    {"time", warning.time},
                    {"body", warning.body},
                    {"message", warning.message}});
  }
  return list;
}

}  // namespace

std::string metadata_json(const StoredRun& run) {
  const Scene& scene = run.scene;
  const auto of_material = [&](double Material::*constant) {
    return scene.model.materials.empty() ? Json() : Json(scene.model.materials.front().*constant);
  };
  const std::ptrdiff_t held = held_vertex_count(scene.model);
  const Json metadata{
      {"schema_version", 1},
      {"num_frames", run.partial.frames()},
      {"num_vertices", given_vertex_count(scene.model)},
      {"num_tets", scene.model.tets.size()},
      {"dt", scene.solver.dt},
      {"mu", of_material(&Material::mu)},
      {"lam", of_material(&Material::lam)},
      {"density", of_material(&Material::density)},
      {"constrained_vertex_count", held},
      {"dirichlet_vertex_count", held},
      {"rigid_vertex_count", riding_vertex_count(scene.model)},

      {"lissom_format", result_format_version},
      {"lissom_version", version()},
      {"scene", scene.file.filename().string()},
      {"method", name_in_scene(scene.solver.method)},
      {"platform", platform_names[std::size_t(scene.solver.platform)]},
      {"tolerance", scene.solver.tolerance},
      {"static", scene.solver.is_static},
      {"gravity", {scene.model.gravity.x, scene.model.gravity.y, scene.model.gravity.z}},
      {"notes", scene.notes},
      {"warnings", warning_list(run.outcome.warnings)},
      {"mesh_error", std::map(run.outcome.mesh_errors.begin(), run.outcome.mesh_errors.end())},
      {"resumed_from_step", run.outcome.resumed_from_step},
      {"stopped", run.outcome.stopped ? Json(*run.outcome.stopped) : Json()},
      {"threads", run.outcome.threads},
      {"setup_seconds", run.outcome.setup_seconds},
      {"solver_seconds", run.outcome.solver_seconds},
  };
  // A file's name, which notes quote too, need not be UTF-8.
  return metadata.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace lissom
