#include <fmt/format.h>

#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/hints.hpp"

namespace lissom::scene {
namespace {

Index rigid_named(const Node& name, const Model& model) {
  std::vector<std::string> known;
  for (const Rigid& rigid : model.rigids) {
    if (rigid.name == name.text) return Index(known.size());
    known.push_back(rigid.name);
  }
  if (std::ranges::count(model.bodies, name.text, &Body::name) > 0) {
    name.fail(
        fmt::format("{} is a soft body; give it 'kind: rigid', or drive a rigid region of it", name.shown()));
  }
  name.fail(no_such("rigid body or region", name.text, known));
}

Drive drive_of(const Node& entry, const Model& model) {
  const Node* name = entry.find("name");
  Drive drive{.name = name != nullptr ? name->text : entry["body"].text + "_drive",
              .origin = entry.origin.text(),
              .rigid = rigid_named(entry["body"], model),
              .direction = entry["direction"].direction(),
              .distance = expression_of(entry["distance"]),
              .max_force = expression_of(entry["max_force"]),
              .until = release_time(entry)};
  if (drive.max_force.is_constant() && drive.max_force(0) <= 0) {
    entry["max_force"].fail(entry["max_force"].shown() +
                            " is out of range: it must be above 0, and holds in both directions");
  }
  if (const Node* mirror = entry.find("mirror")) {
    drive.mirror = rigid_named(*mirror, model);
    if (drive.mirror == drive.rigid)
      mirror->fail(mirror->shown() + " is the driven body itself; name the other finger");
    drive.shift = expression_of(entry["shift"]);
  }
  return drive;
}

}  // namespace

void build_drives(const Node& root, ReadOutNames& names, Scene& scene) {
  for (const Node& entry : root["drives"].children) {
    scene.model.drives.push_back(drive_of(entry, scene.model));
    names.claim(scene.model.drives.back().name, "a drive", entry);
  }
}

}  // namespace lissom::scene
