// The entries of `loads` that have a pressure. A positive one pushes into the material.
#include "lissom/geometry/surface.hpp"
#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/feature.hpp"
#include "lissom/model/given_mesh.hpp"
#include "lissom/terms/element_term.hpp"
#include "lissom/terms/pressure/element.hpp"

namespace lissom {
namespace {

const TermKind& pressure_kind() {
  static const TermKind kind{.list = "loads",
                             .nodes = PressedFace::nodes,
                             .formulas = {{.key = "pressure", .nature = TermKind::Formula::Nature::load}},
                             .loads =
                                 [](const Batch&, std::span<const double> pressure) {
                                   return TermKind::Loads{0, std::abs(pressure[0])};
                                 },
                             .make = ElementTerm<PressedFace>::make};
  return kind;
}

void build_pressures(const scene::Site& site) {
  for (const scene::Node& entry : site.root["loads"].children) {
    if (entry.find("pressure") == nullptr) continue;
    Batch batch{.kind = &pressure_kind(), .origin = entry.origin.text(), .until = release_time(entry)};
    double area = 0;
    const std::vector<Triangle> faces = site.faces_of(entry, "the pressure");
    for (const auto& [corners, weight] : flat_triangles(site.scene.model, faces)) {
      batch.vertices.insert(batch.vertices.end(), corners.begin(), corners.end());
      batch.constants.push_back(weight);
      area += weight * norm(area_vector(site.scene.model.rest, corners));
    }
    batch.formulas = {expression_of(entry["pressure"])};
    batch.facts = {{"at", batch.origin},
                   {"faces", Index(faces.size())},
                   {"area", area},
                   {"pressure", batch.formulas[0].text()}};
    site.scene.model.add(std::move(batch));
  }
}

}  // namespace

scene::Feature pressure_feature() { return {&pressure_kind(), nullptr, build_pressures}; }

}  // namespace lissom
