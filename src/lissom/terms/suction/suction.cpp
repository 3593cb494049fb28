// The entries of `suction`.
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/idle_keys.hpp"
#include "lissom/io/scene/key_makers.hpp"
#include "lissom/terms/suction/cup.hpp"
#include "lissom/terms/suction/lip.hpp"
#include "lissom/terms/suction/suction_term.hpp"

namespace lissom {
namespace {

using namespace scene;

// The default gap over the lip's radius. A straight edge of a lip of 16 stands off its circle by as much.
constexpr double gap_share = 0.02;

const TermKind& suction_kind() {
  static const TermKind kind{
      .list = "suction",
      .title = "Suction",
      .nodes = 3,
      .formulas = {{"vacuum", "it counts down from the pressure around the cup",
                    TermKind::Formula::Nature::load}},
      .outputs = {wrench_outputs[0],
                  wrench_outputs[1],
                  {"vacuum", "Vacuum", "pressure"},
                  {"sealed_area", "Sealed area", ""},
                  {.name = "lip_gap", .label = "Gap", .quantity = "length", .has_gradient = false}},
      .history_range = {0, forever},
      .loads =
          [](const Batch& batch, std::span<const double> vacuum) {
            return TermKind::Loads{std::abs(vacuum[0]) * batch.settings[suction::lip_area]};
          },
      .make = make_suction_term};
  return kind;
}

Key suction_keys() {
  using namespace keys;
  Key entry = map(
      "", "A cup that holds a vacuum while its lip is sealed on another body.",
      {read_out_name().required(), text("body", "The cup.").required(),
       text("selector", "Its lip, or the faces within that. An open surface needs none: its rim is the lip."),
       expression("vacuum", "The pump's pressure below ambient at time t.").required(),
       number("build_time", not_negative, "The time constant with which the cup follows the pump.")
           .or_else("0.05"),
       number("gap", positive,
              "The mean gap up to which the lip seals; by default a fiftieth of its radius."),
       list("objects", "The bodies on which it can seal; by default all others.", text("", ""), {.low = 1})});
  return list("suction", "Suction cups.", std::move(entry)).or_else("[]");
}

std::vector<Index> objects_of(const Node& entry, const Site& site) {
  const Index cup = body_named(entry["body"], site.bodies);
  std::vector<Index> objects;
  if (const Node* names = entry.find("objects")) {
    for (const Node& name : names->children) {
      objects.push_back(body_named(name, site.bodies));
      if (objects.back() == cup) name.fail("{} is the cup itself; name what it is to hold", name.shown());
    }
    keep_distinct(objects);
    return objects;
  }
  for (Index body = 0; body < Index(site.bodies.size()); ++body) {
    if (body != cup) objects.push_back(body);
  }
  if (objects.empty())
    entry.fail(
        "there is no other body, and a cup does not seal on colliders; make the wall a rigid body with a "
        "fixture");
  return objects;
}

void build_suction(const Site& site) {
  Model& model = site.scene.model;
  IdleKeys times;
  for (const Node& entry : site.root["suction"].children) {
    if (!site.root["contact"]["enabled"].boolean())
      entry.fail("without contact the vacuum would draw an object through the cup; leave contact.enabled on");
    const std::vector<Triangle> faces = cup_faces(entry, site);
    const suction::Lip<double> lip(rims_of(faces).at(0), [&](Index vertex) { return model.rest[vertex]; });
    if (!lip.is_round()) {
      entry.fail(
          "its lip, through {}, turns back on its way round its centre; pick a lip that is round, oval or a "
          "convex polygon",
          shown(lip.points[0]));
    }
    const double gap = entry.number_at("gap").value_or(gap_share * std::sqrt(lip.area / std::numbers::pi));
    Batch batch{.kind = &suction_kind(),
                .name = entry["name"].text,
                .origin = entry.origin.text(),
                .formulas = {expression_of(entry["vacuum"])},
                .constants = {entry["build_time"].number()},
                .settings = {double(faces.size()), gap, lip.area},
                .history = suction::history_size};
    for (const Vec3& point : lip.points) batch.middle += point / double(lip.size());
    const auto add = [&](std::span<const Triangle> some) {
      for (const Triangle& face : some) batch.vertices.insert(batch.vertices.end(), face.begin(), face.end());
    };
    add(faces);
    std::vector<std::string> names;
    for (const Index object : objects_of(entry, site)) {
      add(model.faces_of(model.bodies[object]));
      names.push_back(model.bodies[object].name);
    }
    batch.facts = {{"name", batch.name},
                   {"body", entry["body"].text},
                   {"faces", Index(faces.size())},
                   {"area", lip.area},
                   {"center", batch.middle},
                   {"axis", lip.axis},
                   {"vacuum", batch.formulas[0].text()},
                   {"build_time", batch.constants[suction::build_time]},
                   {"gap", gap},
                   {"objects", listed(names)}};
    site.names.claim(batch.name, "a suction cup", entry,
                     {{Sensor::Source::Kind::batch, Index(model.batches.size())}});
    model.add(std::move(batch));
    if (site.scene.solver.is_static) times.add(entry, {"build_time"});
  }
  times.note("in statics", site.scene.notes);
}

}  // namespace

scene::Feature suction_feature() { return {&suction_kind(), suction_keys, build_suction}; }

}  // namespace lissom
