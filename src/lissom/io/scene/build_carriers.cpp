#include <fmt/format.h>

#include "lissom/io/scene/arrays.hpp"
#include "lissom/io/scene/build.hpp"
#include "lissom/model/carrier_fit.hpp"
#include "lissom/model/carrier_grid.hpp"

namespace lissom::scene {
namespace {

using Energy = CarrierOptions::Energy;

constexpr double most_cells = 5e6;

// The voxel law presses on the cells themselves, so they need a stiffness of their own, which no reset gives.
bool bears_contact(const Model& model) {
  return model.contact.enabled && model.contact.law == ContactLaw::voxel;
}
double default_weight(const Model& model) { return bears_contact(model) ? 0.2 : 0.05; }

CarrierOptions options_of(const Node& entry, const Model& model) {
  const auto energy = choice_of<Energy>(entry["energy"]);
  const Node* reset = entry.find("reset");
  const CarrierOptions options{
      .energy = energy,
      .resets = reset != nullptr
                    ? reset->boolean()
                    : energy == Energy::tets && entry.find("weight") == nullptr && !bears_contact(model),
      .reconstruction = choice_of<CarrierOptions::Reconstruction>(entry["reconstruction"]),
      .inversion_factor = entry["inversion_factor"].number()};
  if (options.resets && options.energy != Energy::tets) {
    entry["reset"].fail(
        "a reset keeps the tets' energy, but would change that of '{}'; leave it out, or take energy: tets",
        entry["energy"].text);
  }
  return options;
}

Carrier::Place counts_of(const Node& list) {
  return {list.children[0].integer(), list.children[1].integer(), list.children[2].integer()};
}

double product_of(const Carrier::Place& counts) { return double(counts[0]) * counts[1] * counts[2]; }

CarrierGrid grid_of(const Node& body, Index index, Energy energy, const Model& model) {
  const Node& entry = body["carrier"];
  const Mat3 axes = placement_of(body).rotation;
  if (const Node* grid = entry.find("grid")) {
    if (product_of(counts_of(*grid)) > most_cells)
      grid->fail("it has {:g} cells, and the most is {:g}", product_of(counts_of(*grid)), most_cells);
    return {axes, counts_of(*grid)};
  }
  const Node& cells = entry["cells"];
  if (const Node* box = body["mesh"].find("box");
      box != nullptr && product_of(counts_of((*box)["cells"])) == cells.number())
    return {axes, counts_of((*box)["cells"])};
  const Index vertices = model.bodies[index].vertices.size();
  if (energy != Energy::voxels && cells.integer() >= vertices) {
    cells.fail(
        "{} is too many: each cell holds a vertex, and body '{}' has {}; take fewer cells or a finer mesh",
        cells.shown(), model.bodies[index].name, vertices);
  }
  return fit_grid(model, index, axes, energy, cells.integer());
}

// Returns how far that has moved a vertex from where it was to start.
double fit_start(const Carrier& carrier, Model& model) {
  if (model.start.empty()) return 0;
  const Pose pose = best_pose(model, carrier, model.start);
  for (Index corner = carrier.corners.begin; corner < carrier.corners.end; ++corner)
    model.start[corner] = pose(model.rest[corner]);
  return fit_corners(carrier, model.start);
}

void fit_velocities(const Node& entry, const Carrier& carrier, Scene& scene) {
  Field& added = scene.added_velocity;
  const Node* own = scene.solver.is_static ? nullptr : entry.find("velocity");
  if (own == nullptr && added.empty()) return;
  added.resize(scene.model.rest.size());
  double fastest = 0;
  for (Index vertex = carrier.vertices.begin; vertex < carrier.vertices.end; ++vertex)
    fastest = std::max(fastest, norm(added[vertex]));
  if (const double miss = fastest > 0 ? fit_corners(carrier, added) : 0; miss > 1e-3 * fastest)
    scene.notes.push_back(
        fmt::format("{} follows the vertices' velocities to within {:.2g}", entry.label(), miss));
  if (own == nullptr) return;
  expect_rows(*own, carrier.corners.size(), "corner of the carrier");
  const Field velocities = points_of(*own);
  for (Index corner = 0; corner < carrier.corners.size(); ++corner)
    added[carrier.corners.begin + corner] += velocities[corner];
  carrier.carry(added);
}

// Returns whether the body starts elsewhere than it would have without it.
bool build_carrier(const Node& body, Index index, Scene& scene) {
  Model& model = scene.model;
  const Node& entry = body["carrier"];
  refuse_embedded(entry, model.bodies[index], model, "ride on a carrier too; join the two with a bond");
  const CarrierOptions options = options_of(entry, model);
  const Field drawn = model.rest;
  Carrier& carrier = add_carrier(model, index, grid_of(body, index, options.energy, model), options);
  const bool drifts = !options.resets && (options.energy == Energy::hex_at_tets || !carrier.is_lattice());
  if (options.energy != Energy::voxels)
    carrier.options.weight = entry.number_at("weight").value_or(drifts ? default_weight(model) : 0);
  if (const auto cells = entry.number_at("cells");
      cells && std::abs(double(carrier.cells.size()) / *cells - 1) > 0.25)
    scene.notes.push_back(fmt::format("{} has {} cells, the nearest that its body allows", entry.label(),
                                      carrier.cells.size()));

  double moved = fit_start(carrier, model);
  if (moved > 1e-3 * carrier.spacing())
    scene.notes.push_back(fmt::format("{} follows its body's start to within {:.2g}", entry.label(), moved));
  for (Index vertex = carrier.vertices.begin; vertex < carrier.vertices.end; ++vertex)
    moved = std::max(moved, norm(model.rest[vertex] - drawn[vertex]));
  fit_velocities(entry, carrier, scene);
  return moved > 1e-10 * carrier.spacing();
}

void prepare_voxel_law(const Node& law, Model& model) {
  double least_size = forever;
  for (const Body& body : model.bodies) {
    const Carrier* carrier = model.carrier_of(body.vertices.begin);
    if (carrier == nullptr) {
      law.fail(
          "'voxel' acts on the faces of carriers, and body '{}' has none; make it a solid with a carrier, or "
          "take another law",
          body.name);
    }
    least_size = std::min({least_size, carrier->cell_size.x, carrier->cell_size.y, carrier->cell_size.z});
  }
  model.contact.range = model.contact.range.value_or(least_size / 2);
}

}  // namespace

void build_carriers(const Node& root, Scene& scene) {
  Model& model = scene.model;
  const Node* moved = nullptr;
  for (Index index = 0; index < Index(model.bodies.size()); ++index) {
    const Node& body = root["bodies"].children[index];
    if (body.find("carrier") == nullptr || model.bodies[index].kind != Body::Kind::solid) continue;
    if (build_carrier(body, index, scene)) moved = &body["carrier"];
  }
  if (bears_contact(model)) {
    prepare_voxel_law(root["contact"]["law"], model);
    scene.notes.emplace_back(
        "contact.law 'voxel' does not keep surfaces from crossing: it meets spheres on the carriers' faces, "
        "not the bodies");
  } else if (moved != nullptr) {
    refuse_overlap(*moved, model);
  }
  if (!scene.added_velocity.empty()) scene.added_velocity.resize(model.rest.size());
  hold_carried(model);
  check_carried_fixtures(root["dirichlet"], scene);
}

}  // namespace lissom::scene
