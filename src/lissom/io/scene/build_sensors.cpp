#include "lissom/io/scene/build.hpp"

namespace lissom::scene {
namespace {

using Source = Sensor::Source;

bool can_move(const Source& source, const Model& model) {
  if (source.kind == Source::Kind::collider) return model.contact.colliders[source.index].motion.has_value();
  if (source.kind != Source::Kind::fixture) return source.kind == Source::Kind::rigid;
  const Fixture& fixture = model.fixtures[source.index];
  return fixture.rotation ||
         std::ranges::any_of(fixture.components, [](const std::optional<Expression>& part) {
           return part && (!part->is_constant() || (*part)(0) != 0);
         });
}

/// What a point on it moves with: for a joint, its child.
Source carrier_of(const Source& source, const Model& model) {
  if (source.kind != Source::Kind::batch || !model.batches[source.index].kind->articulates) return source;
  const auto child =
      std::ranges::find(model.rigids, model.batches[source.index].vertices[0], &Rigid::first_control);
  return {Source::Kind::rigid, Index(child - model.rigids.begin())};
}

/// In its rest shape.
Vec3 rest_middle(const Source& source, const Model& model) {
  if (source.kind == Source::Kind::collider) return middle_of(model.contact.colliders[source.index]);
  if (source.kind == Source::Kind::rigid) return model.rest[model.rigids[source.index].center()];
  if (source.kind == Source::Kind::batch) return model.batches[source.index].middle;
  Vec3 sum;
  const std::vector<Index>& vertices = model.fixtures[source.index].vertices;
  for (const Index vertex : vertices) sum += model.rest[vertex];
  return sum / double(vertices.size());
}

Pose first_pose(const std::optional<Source>& source, const Model& model) {
  return source && source->kind == Source::Kind::collider ? model.contact.colliders[source->index].pose_at(0)
                                                          : Pose();
}

/// The point of the mount's rest shape that starts amid the sources.
Vec3 default_point(const Sensor& sensor, const Model& model) {
  Vec3 sum;
  for (const Source& source : sensor.sources) sum += first_pose(source, model)(rest_middle(source, model));
  const Pose mount = first_pose(sensor.mount, model);
  return transposed(mount.rotation) * (sum / double(sensor.sources.size()) - mount.shift);
}

Sensor sensor_of(const Node& entry, const ReadOutNames& names, const Model& model) {
  Sensor sensor{
      .name = entry["name"].text, .has_own_axes = entry["axes"].text == "own", .axes = attitude_of(entry)};
  const std::vector<Node>& parts = entry["sum"].children;
  for (const Node& name : parts) {
    sensor.sources.push_back(names.source_named(name));
    if (&*std::ranges::find(parts, name.text, &Node::text) != &name)
      name.fail(name.shown() + " is repeated, and would count twice; remove one");
    const Source carrier = carrier_of(sensor.sources.back(), model);
    if (!sensor.mount && can_move(carrier, model)) sensor.mount = carrier;
  }
  sensor.point = default_point(sensor, model);
  if (const Node* mount = entry.find("on")) {
    sensor.point = rest_middle(names.source_named(*mount), model);
    sensor.mount = carrier_of(names.source_named(*mount), model);
    if (sensor.mount->kind == Source::Kind::batch) {
      mount->fail("{} is a {}, which has no pose; name what it acts on", mount->shown(),
                  lower_case(model.batches[sensor.mount->index].kind->title));
    }
  }
  if (const Node* point = entry.find("at")) sensor.point = point->vector();
  return sensor;
}

}  // namespace

void build_sensors(const Site& site) {
  for (const Node& entry : site.root["sensors"].children) {
    site.names.claim(entry["name"].text, "a sensor", entry);
    site.scene.model.sensors.push_back(sensor_of(entry, site.names, site.scene.model));
  }
}

}  // namespace lissom::scene
