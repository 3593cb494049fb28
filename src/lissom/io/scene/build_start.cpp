#include <fmt/format.h>

#include "lissom/contact/overlap.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/io/scene/build.hpp"
#include "lissom/model/given_mesh.hpp"
#include "lissom/sim/read_outs.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom::scene {

void refuse_overlap(const Node& key, Model& model) {
  const ContactOptions& contact = model.contact;
  if (!contact.enabled || (contact.colliders.empty() && !contact.self_collision && model.bodies.size() == 1))
    return;
  Model deformed = model;
  deformed.contact.range = contact_range(model);
  deformed.contact.gaps = contact_gaps(model);
  if (!model.start.empty()) deformed.rest = model.start;
  if (!model.carriers.empty()) {
    for (Field* field : {&deformed.rest, &deformed.start})
      field->resize(std::min<std::size_t>(field->size(), model.carriers[0].corners.begin));
    deformed.mass.resize(deformed.rest.size());
    deformed.carriers.clear();
  }
  try {
    separate_start(deformed, OnOverlap::refuse_given);
  } catch (const InputError& error) {
    key.fail("a start that is given must be clear of all else: {}", error.what());
  }
  // What only touched has been parted.
  if (!model.start.empty() && model.carriers.empty()) model.start = deformed.start_or_rest();
}

void build_start(std::span<const PlacedBody> bodies, Scene& scene) {
  Model& model = scene.model;
  const Node* moved = nullptr;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Body& body = model.bodies[i];
    if (const std::optional<Field> positions = vertex_values(bodies[i], "positions")) {
      moved = bodies[i].node->find("positions");
      refuse_embedded(*moved, body, model, "each have their own");
      if (model.start.empty()) model.start = model.rest;
      std::ranges::copy(*positions, model.start.begin() + body.vertices.begin);
      fill_edge_nodes(model, body, model.start);
      const auto is_own = [&](Index tet) { return body.tets.contains(tet); };
      body.is_tangled = double(std::ranges::count_if(inverted_tets(model, model.start), is_own)) >
                        tuning::tangled_share * body.tets.size();
      if (body.is_tangled && model.contact.enabled && model.contact.self_collision) {
        scene.notes.push_back(
            fmt::format("{}: the body starts inside out, and can only recover by passing through itself, so "
                        "it never meets itself in this run",
                        moved->label()));
      }
    }
    const std::optional<Field> velocities = vertex_values(bodies[i], "velocity");
    if (!velocities || scene.solver.is_static) continue;
    refuse_embedded((*bodies[i].node)["velocity"], body, model, "each have their own");
    scene.added_velocity.resize(model.rest.size());
    for (Index vertex = 0; vertex < body.mesh_vertices().size(); ++vertex)
      scene.added_velocity[body.vertices.begin + vertex] = (*velocities)[vertex] - body.velocity;
    fill_edge_nodes(model, body, scene.added_velocity);
  }
  if (moved != nullptr) refuse_overlap(*moved, model);
}

}  // namespace lissom::scene
