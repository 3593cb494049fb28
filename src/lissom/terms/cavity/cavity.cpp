// The entries of `cavities`.
#include <map>

#include "lissom/geometry/surface.hpp"
#include "lissom/geometry/tet_shape.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/feature.hpp"
#include "lissom/io/scene/idle_keys.hpp"
#include "lissom/io/scene/key_makers.hpp"
#include "lissom/model/given_mesh.hpp"
#include "lissom/terms/cavity/cavity_term.hpp"
#include "lissom/terms/cavity/element.hpp"

namespace lissom {
namespace {

using namespace scene;

const TermKind& cavity_kind() {
  static const TermKind kind{
      .list = "cavities",
      .title = "Cavity",
      .nodes = 3,
      .formulas = {{.key = "added_volume", .nature = TermKind::Formula::Nature::motion}},
      .outputs = {{"pressure", "Pressure", "pressure"}, {"volume", "Volume", "volume"}},
      .loads =
          [](const Batch& batch, std::span<const double>) {
            return TermKind::Loads{
                0, std::abs(batch.constants[cavity::first_pressure]) + batch.settings[cavity::film_modulus]};
          },
      .make = make_cavity_term};
  return kind;
}

Key cavity_keys() {
  using namespace keys;
  Key entry =
      map("", "A gas or a liquid within a closed wall.",
          {read_out_name().required(), text("body", "A closed film."),
           text("selector", "The vertices of any closed surface, such as a solid's chamber."),
           choice("fluid", "An isothermal gas, or an incompressible liquid.", {"gas", "liquid"}).required(),
           number("pressure", any, "Above ambient: at the start, or until it is sealed.").or_else("0"),
           number("ambient", not_negative, "The absolute pressure around a gas.").or_else("101325"),
           number("density", not_negative, "A liquid's mass per volume.").or_else("1000"),
           number("sealed_at", not_negative, "The time until which it is open, and held at its pressure.")
               .or_else("0"),
           expression("added_volume", "What a syringe has added by time t; a gas's is at ambient pressure.")
               .or_else("0")});
  return list("cavities", "Sealed fluids.", std::move(entry)).or_else("[]");
}

// Wound out of the fluid.
std::vector<Triangle> wall_of(const Node& entry, const Site& site) {
  const Model& model = site.scene.model;
  std::vector<Triangle> faces = site.faces_of(entry, "the fluid");
  std::map<std::pair<Index, Index>, int> windings;
  for (Index side = 0; side < Index(3 * faces.size()); ++side) {
    const auto [from, to] = side_of(faces, side);
    windings[std::minmax(from, to)] += from < to ? 1 : -1;
  }
  std::erase_if(windings, [](const auto& edge) { return edge.second == 0; });
  if (!windings.empty()) {
    entry.fail(
        fmt::format("its wall is open along {} edges, as at {}, so it holds no fluid; close the mesh, or "
                    "pick all of the wall",
                    windings.size(), shown(model.rest[windings.begin()->first.first])));
  }
  const auto is_of = [&](Body::Kind kind) {
    return std::ranges::all_of(faces,
                               [&](const Triangle& face) { return model.body_of(face[0]).kind == kind; });
  };
  if (is_of(Body::Kind::rigid))
    entry.fail("its wall is rigid, so nothing sets its pressure; add the fluid to the body's mass instead");
  const double volume = enclosed_volume(model.rest, faces);
  if (volume > 0 && !is_of(Body::Kind::film)) {
    entry.fail(
        "its wall is the outside of a solid; pick a chamber's, with a selector that has 'cavity: [x, y, z]'");
  }
  double area = 0;
  for (const Triangle& face : faces) area += norm(area_vector(model.rest, face));
  if (!(std::abs(volume) > 1e-9 * area * std::sqrt(area)))
    entry.fail("its wall encloses no volume; part its two sides");
  for (Triangle& face : faces) {
    if (volume < 0) std::swap(face[1], face[2]);
  }
  return faces;
}

// About the pressure that would double a taut film of this size. A squeeze raises the fluid's that far.
double film_modulus_of(const Model& model, std::span<const Triangle> faces, double size) {
  double most = 0;
  for (const Triangle& face : faces) {
    const Body& body = model.body_of(face[0]);
    if (body.kind == Body::Kind::film)
      most = std::max(most, body.film.young * body.film.thickness / (3 * size));
  }
  return most;
}

void build_cavities(const Site& site) {
  for (const Node& entry : site.root["cavities"].children) {
    const std::vector<Triangle> faces = wall_of(entry, site);
    const bool is_gas = entry["fluid"].text == "gas";
    const double pressure = entry["pressure"].number(), ambient = entry["ambient"].number(),
                 density = is_gas ? 0 : entry["density"].number(), sealed_at = entry["sealed_at"].number();
    if (is_gas && !(pressure + ambient > 0)) {
      entry["pressure"].fail(
          fmt::format("{:g} is a vacuum or less, with {:g} around it; it counts from ambient, so raise it",
                      pressure, ambient));
    }
    IdleKeys()
        .add(entry, {is_gas ? "density" : "ambient"})
        .note("on a " + entry["fluid"].text, site.scene.notes);
    if (!is_gas && sealed_at == 0 && pressure != 0)
      IdleKeys()
          .add(entry, {"pressure"})
          .note("on a liquid without sealed_at: its volume sets its pressure", site.scene.notes);
    Bounds bounds;
    for (const Triangle& face : faces) bounds.include(site.scene.model.rest[face[0]]);
    const double size = norm(bounds.size());
    Batch batch{.kind = &cavity_kind(),
                .name = entry["name"].text,
                .origin = entry.origin.text(),
                .formulas = {expression_of(entry["added_volume"])},
                .constants = {pressure, ambient, density},
                .settings = {double(is_gas), sealed_at, size, film_modulus_of(site.scene.model, faces, size)},
                .history = cavity::history_size};
    double volume = 0;
    for (const auto& [corners, weight] : flat_triangles(site.scene.model, faces)) {
      batch.vertices.insert(batch.vertices.end(), corners.begin(), corners.end());
      batch.settings.push_back(weight);
      volume += weight * CavityWall::moments(gathered(site.scene.model.rest, corners), bounds.min).volume;
    }
    batch.facts = {
        {"name", batch.name},           {"fluid", entry["fluid"].text},
        {"faces", Index(faces.size())}, {"volume", volume},
        {"pressure", pressure},         {is_gas ? "ambient" : "density", is_gas ? ambient : density},
        {"sealed_at", sealed_at},       {"added_volume", batch.formulas[0].text()}};
    site.names.claim(batch.name, "a cavity", entry);
    site.scene.model.add(std::move(batch));
  }
}

}  // namespace

scene::Feature cavity_feature() { return {&cavity_kind(), cavity_keys, build_cavities}; }

}  // namespace lissom
