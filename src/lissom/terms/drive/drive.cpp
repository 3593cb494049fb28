// The entries of `drives`.
#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/feature.hpp"
#include "lissom/io/scene/idle_keys.hpp"
#include "lissom/io/scene/key_makers.hpp"
#include "lissom/terms/drive/drive_term.hpp"

namespace lissom {
namespace {

using namespace scene;

const TermKind& drive_kind() {
  static const TermKind kind{
      .list = "drives",
      .title = "Drive",
      .formulas = {{"distance"},
                   {"max_force", "it bounds the force either way", TermKind::Formula::Nature::load},
                   {"shift"}},
      .outputs = {{"drive_force", "Force", "force", OverSubsteps::mean},
                  {"drive_distance", "Distance", "length"}},
      .loads = [](const Batch&,
                  std::span<const double> formulas) { return TermKind::Loads{std::abs(formulas[1])}; },
      .make = make_drive_term};
  return kind;
}

Key drive_keys() {
  using namespace keys;
  Key drive =
      map("", "A servo that moves a rigid body along a line, with a limited force.",
          {read_out_name(), text("body", "The rigid body or region.").required(),
           vector("direction", "The line's direction. It turns with a slide that does.").required(),
           expression("distance", "How far from its start the body is told to be at time t.").required(),
           expression("max_force", "The force at which it stalls.").required(),
           text("mirror", "A second rigid body, geared to move the opposite way."),
           expression("shift", "Moves the midpoint of the two along the direction.").or_else("0"), until()});
  return list("drives", "Force-limited servos.", std::move(drive)).or_else("[]");
}

const Rotation* turn_of(const Rigid& rigid, const Model& model) {
  for (const Fixture& fixture : model.fixtures) {
    const auto is_own = [&](Index vertex) { return std::ranges::binary_search(fixture.vertices, vertex); };
    if (fixture.rotation && !fixture.is_mount && std::ranges::any_of(rigid.embedded, is_own))
      return &*fixture.rotation;
  }
  return nullptr;
}

// Two fingers that turn about one line are on a wrist, unlike two rollers. Their line of closing should turn
// too.
void refuse_turning_wrist(const Node& entry, const Vec3& direction, const Rigid& one, const Rigid& other,
                          const Model& model) {
  constexpr double rounding = 1e-6;
  const Rotation *first = turn_of(one, model), *second = turn_of(other, model);
  if (first == nullptr || second == nullptr || norm(cross(first->axis, direction)) < rounding) return;
  if (norm(cross(first->axis, second->axis)) > rounding ||
      norm(cross(first->axis, second->center - first->center)) > rounding * one.radii.x)
    return;
  entry["direction"].fail(
      "fixtures turn both fingers about another axis while their free axes stay the world's, so the grip "
      "would "
      "be wrong; give those fixtures 'axes: own', or put the fingers on slide joints");
}

Batch drive_of(const Node& entry, const Model& model) {
  const Node *name = entry.find("name"), *mirror = entry.find("mirror");
  const Rigid& rigid = model.rigids[rigid_named(entry["body"], model)];
  const Vec3 direction = entry["direction"].direction();
  const Expression distance = expression_of(entry["distance"]), max_force = expression_of(entry["max_force"]),
                   shift = mirror != nullptr ? expression_of(entry["shift"]) : Expression();
  if (max_force.is_constant() && max_force(0) <= 0) {
    entry["max_force"].fail(entry["max_force"].shown() +
                            " is out of range: it must be above 0, and holds in both directions");
  }
  Batch drive{.kind = &drive_kind(),
              .name = name != nullptr ? name->text : entry["body"].text + "_drive",
              .origin = entry.origin.text(),
              .vertices = {rigid.center()},
              .formulas = {distance, max_force, shift},
              .constants = {direction.x, direction.y, direction.z},
              .until = release_time(entry)};
  drive.history = 1;
  drive.facts = {{"name", drive.name},
                 {"body", rigid.name},
                 {"direction", direction},
                 {"distance", distance.text()},
                 {"max_force", max_force.text()}};
  if (mirror == nullptr) return drive;
  const Rigid& other = model.rigids[rigid_named(*mirror, model)];
  if (&other == &rigid) mirror->fail(mirror->shown() + " is the driven body itself; name the other finger");
  if (model.mount_of(rigid).has_value() != model.mount_of(other).has_value())
    mirror->fail(
        "only one of the two fingers is on a slide that turns; give both their fixtures the same 'axes'");
  refuse_turning_wrist(entry, direction, rigid, other, model);
  drive.vertices.push_back(other.center());
  drive.facts.insert(drive.facts.end(), {{"mirror", other.name}, {"shift", shift.text()}});
  return drive;
}

void build_drives(const Site& site) {
  IdleKeys shifts;
  for (const Node& entry : site.root["drives"].children) {
    site.scene.model.add(drive_of(entry, site.scene.model));
    site.names.claim(site.scene.model.batches.back().name, "a drive", entry);
    if (entry.find("mirror") == nullptr) shifts.add(entry, {"shift"});
  }
  shifts.note("without a mirror", site.scene.notes);
}

}  // namespace

scene::Feature drive_feature() { return {&drive_kind(), drive_keys, build_drives}; }

}  // namespace lissom
