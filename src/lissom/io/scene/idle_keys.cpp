// Every key that is accepted either changes the run or is named here, on one line for each reason.
#include <fmt/format.h>

#include <set>

#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/idle_keys.hpp"

namespace lissom::scene {
namespace {

void note_solver(const Node& solver, Method method, Notes& notes) {
  IdleKeys idle;
  if (method == Method::learned) {
    idle.add(solver, {"acceleration", "line_search", "eps"}).note("under method learned", notes);
    if (solver.given("num_iterations") != nullptr)
      IdleKeys().add(solver, {"max_iterations"}).note("beside num_iterations", notes);
    return;
  }
  IdleKeys().add(solver, {"weights"}).note("without method learned", notes);
  if (method != Method::vbd) {
    idle.add(solver, {"num_iterations", "acceleration", "line_search", "eps"});
    idle.note(fmt::format("under method {}, which iterates to the tolerance", solver["method"].text), notes);
    return;
  }
  IdleKeys()
      .add(solver, {"max_iterations"})
      .note("under method vbd, which makes num_iterations sweeps", notes);
  IdleKeys().add(solver, {"eps"}).note("here: the vertex blocks are positive definite as they are", notes);
  if (!solver["acceleration"]["enabled"].boolean()) idle.add(solver["acceleration"], {"rho"});
  if (!solver["line_search"]["enabled"].boolean()) idle.add(solver["line_search"], {"num_alphas", "alphas"});
  idle.note("without 'enabled: true' in the same block", notes);
}

void note_bodies(const Node& root, Notes& notes) {
  for (const Node& body : root["bodies"].children) {
    IdleKeys idle;
    for (const Node* entry : foreign_body_keys(body)) idle.add(*entry);
    const bool is_rigid = body["kind"].text == "rigid";
    const Node& mesh = body["mesh"];
    const bool is_file = mesh.find("path") != nullptr;
    if (body["kind"].text != "film") {
      idle.add(mesh, {"weld"});
    } else if (!is_file && mesh.find("elements") == nullptr) {
      IdleKeys().add(mesh, {"weld"}).note("on a box or a sheet", notes);
    }
    if (is_rigid) {
      idle.add(mesh, {"constraints"});
    } else if (!is_file) {
      IdleKeys().add(mesh, {"constraints"}).note("without a mesh file", notes);
    }
    idle.note(fmt::format("on a {}{}", body["kind"].text, is_rigid ? " body" : ""), notes);
    if (const Node* material = body.find("material");
        material != nullptr && is_rigid && body.find("mass") != nullptr)
      IdleKeys().add(*material, {"density"}).note("beside a mass", notes);
  }
}

void note_carriers(const Node& root, const Model& model, Notes& notes) {
  for (const Carrier& carrier : model.carriers) {
    const Node& entry = root["bodies"].children[carrier.body]["carrier"];
    if (!carrier.options.resets) IdleKeys().add(entry, {"reconstruction"}).note("without a reset", notes);
    if (carrier.options.energy == CarrierOptions::Energy::voxels)
      IdleKeys().add(entry, {"weight"}).note("under energy voxels", notes);
  }
}

void note_sensors(const Node& root, const Model& model, Notes& notes) {
  IdleKeys axes;
  for (std::size_t i = 0; i < model.sensors.size(); ++i) {
    if (!model.sensors[i].mount) axes.add(root["sensors"].children[i], {"axes"});
  }
  axes.note("on a sensor that does not move", notes);
}

void note_motion(const Node& motion, Notes& notes) {
  if (motion.find("path") == nullptr) {
    IdleKeys()
        .add(motion,
             {"columns", "length_scale", "time_unit", "rate", "start", "degrees", "relative", "center"})
        .note("without a path to recorded poses", notes);
  } else if (!motion["relative"].boolean()) {
    IdleKeys().add(motion, {"center"}).note("without 'relative: true'", notes);
  }
}

void note_colliders(const Node& colliders, Notes& notes) {
  for (const Node& collider : colliders.children) {
    IdleKeys idle;
    if (!collider["enabled"].boolean()) {
      idle.add(collider).note("while it is not enabled", notes);
      continue;
    }
    for (const Node* entry : foreign_keys(collider)) idle.add(*entry);
    idle.note("on a " + collider["kind"].text, notes);
    if (const Node* motion = collider.find("motion")) note_motion(*motion, notes);
  }
}

void note_contact(const Node& root, const ContactOptions& options, Notes& notes) {
  const Node& contact = root["contact"];
  if (!options.enabled) {
    IdleKeys idle;
    for (const Node& entry : contact.children) {
      if (entry.key != "enabled" && !entry.is_default) idle.add(entry);
    }
    for (const Node& body : root["bodies"].children) idle.add(body, {"friction_mu"});
    idle.note("while contact is not enabled", notes);
    return;
  }
  IdleKeys()
      .add(contact, {"capacity", "max_per_vertex"})
      .note("here: the lists of pairs grow as needed", notes);
  IdleKeys().add(contact, {"self_collision_ccd"}).note("here: every move is checked for collisions", notes);
  IdleKeys idle;
  idle.add(contact, {options.law == ContactLaw::barrier ? "damping" : "use_barrier"});
  if (options.law == ContactLaw::voxel)
    idle.add(contact, {"guard", "final_rounds", "ccd_slack", "self_collision"});
  idle.note("under law " + contact["law"].text, notes);
  if (options.guard == Guard::ccd && options.law != ContactLaw::voxel)
    IdleKeys().add(contact, {"final_rounds"}).note("under guard ccd", notes);
  note_colliders(contact["colliders"], notes);
}

void note_selectors(const Node& root, Notes& notes) {
  std::set<std::string> used;
  const auto use = [&](const Node& list) {
    for (const Node& entry : list.children) {
      if (const Node* selector = entry.find("selector")) used.insert(selector->text);
    }
  };
  use(root["dirichlet"]);
  use(root["loads"]);
  for (const TermKind* kind : term_kinds()) use(root[kind->list]);
  for (const Node& name : root["rigid"].children) used.insert(name.text);
  for (const Node& body : root["bodies"].children) {
    use(body["regions"]);
    for (const Node& name : body["attach"].children) used.insert(name.text);
  }

  IdleKeys unused;
  bool has_path = false;
  for (const Node& selector : root["selectors"].children) {
    if (!used.contains(selector.key)) unused.add(selector);
    has_path = has_path || selector.find("path") != nullptr;
  }
  unused.note("without a fixture, load or region that names it", notes);
  const Node& classification = root["selector_classification"];
  IdleKeys()
      .add(classification, {"grid_resolution", "atol"})
      .note("here: the inside test is exact, with a margin that follows the body's size", notes);
  if (!has_path) IdleKeys().add(classification, {"mode"}).note("without a selector that has a path", notes);
}

bool depends_on_time(const Model& model) {
  const auto varies = [](const Expression& expression) { return !expression.is_constant(); };
  const auto fixture_varies = [&](const Fixture& fixture) {
    const auto moves = [&](const std::optional<Expression>& part) {
      return part && (varies(*part) || (fixture.is_velocity && (*part)(0) != 0));
    };
    return fixture.until != forever || std::ranges::any_of(fixture.components, moves) ||
           (fixture.turn && varies(fixture.turn->degrees));
  };
  const auto batch_varies = [&](const Batch& batch) {
    return batch.until != forever || std::ranges::any_of(batch.formulas, varies);
  };
  const auto collider_varies = [&](const Collider& collider) {
    const std::optional<Motion>& motion = collider.motion;
    return motion && (std::ranges::any_of(motion->translate, varies) || motion->recorded.size() > 1 ||
                      (motion->turn && varies(motion->turn->degrees)));
  };
  return std::ranges::any_of(model.fixtures, fixture_varies) ||
         std::ranges::any_of(model.batches, batch_varies) ||
         std::ranges::any_of(model.contact.colliders, collider_varies) ||
         std::ranges::any_of(model.point_loads, [&](const PointLoad& load) {
           return load.until != forever || std::ranges::any_of(load.force, varies);
         });
}

void note_statics(const Node& root, Scene& scene) {
  IdleKeys idle;
  for (const Node& body : root["bodies"].children) {
    idle.add(body, {"velocity", "angular_velocity", "inertia"});
    if (body["kind"].text == "rigid") continue;
    idle.add(body["material"], {"damping"});
    if (const Node* carrier = body.find("carrier")) idle.add(*carrier, {"velocity"});
    for (const Node& region : body["regions"].children) idle.add(region["material"], {"damping"});
  }
  if (scene.model.contact.law != ContactLaw::barrier) idle.add(root["contact"], {"damping"});
  idle.note("in statics", scene.notes);
  if (scene.run.steps > 1 && !depends_on_time(scene.model)) {
    scene.notes.push_back(
        fmt::format("nothing depends on t, so all {} static steps give the same equilibrium; to ramp a load, "
                    "multiply it by t",
                    scene.run.steps));
  }
}

void note_releases(const Node& root, Scene& scene) {
  constexpr double rounding = 1 + 1e-9;
  IdleKeys early, late;
  std::vector<std::string_view> lists{"dirichlet", "loads"};
  for (const TermKind* kind : term_kinds()) {
    if (std::ranges::count(lists, kind->list) == 0) lists.push_back(kind->list);
  }
  for (const std::string_view list : lists) {
    for (const Node& entry : root[list].children) {
      if (release_time(entry) * rounding < scene.solver.dt) early.add(entry);
      if (release_time(entry) * rounding >= scene.solver.dt * scene.run.steps) late.add(entry, {"until"});
    }
  }
  early.note("with a release before the first step ends", scene.notes);
  late.note(fmt::format("in a run that ends at t = {:g}", scene.solver.dt * scene.run.steps), scene.notes);
}

}  // namespace

void note_idle_keys(const Node& root, Scene& scene) {
  note_solver(root["solver"], scene.solver.method, scene.notes);
  note_contact(root, scene.model.contact, scene.notes);
  note_bodies(root, scene.notes);
  note_carriers(root, scene.model, scene.notes);
  note_sensors(root, scene.model, scene.notes);
  note_selectors(root, scene.notes);
  note_releases(root, scene);
  if (scene.solver.is_static) note_statics(root, scene);
}

}  // namespace lissom::scene
