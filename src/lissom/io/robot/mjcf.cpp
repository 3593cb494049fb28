// Takes in what python/lissom/mjcf.py has made of MuJoCo's compiled model.
#include <atomic>
#include <nlohmann/json.hpp>

#include "lissom/base/checksum.hpp"
#include "lissom/io/robot/formats.hpp"
#include "lissom/io/robot/shapes.hpp"

namespace lissom::robot {
namespace {

using Json = nlohmann::json;

std::atomic<MjcfCompiler> mjcf_compiler{nullptr};

Vec3 point_in(const Json& row) { return {row.at(0), row.at(1), row.at(2)}; }
Mat3 matrix_in(const Json& columns) {
  return {point_in(columns.at(0)), point_in(columns.at(1)), point_in(columns.at(2))};
}

template <class Value>
std::optional<Value> optional_in(const Json& map, const char* key) {
  return map.contains(key) && !map[key].is_null() ? std::optional(map[key].get<Value>()) : std::nullopt;
}

Mesh surface_in(const Json& shape) {
  const std::string kind = shape.at("kind");
  const Vec3 size = point_in(shape.at("size"));
  if (kind == "box") return box_surface(size);
  if (kind == "sphere") return capsule_surface(size.x, 0);
  if (kind == "capsule") return capsule_surface(size.x, size.y);
  if (kind == "cylinder") return cylinder_surface(size.x, size.y);
  if (kind == "ellipsoid") return ellipsoid_surface(size);
  Mesh hull{.triangles = shape.at("triangles")};
  for (const Json& row : shape.at("vertices")) hull.vertices.push_back(point_in(row));
  return hull;
}

Link link_in(const Json& given) {
  Link link{given.at("name")};
  if (given.contains("axes")) link.axes = matrix_in(given["axes"]);
  if (given.value("mass", 0.0) > 0) {
    link.mass = {given.at("mass"), point_in(given.at("center")),
                 MassMoments::spread_for(matrix_in(given.at("inertia")))};
  }
  for (const Json& shape : given.at("shapes")) {
    link.shapes.push_back({posed(surface_in(shape), {matrix_in(shape.at("axes")), point_in(shape.at("at"))}),
                           shape.at("type"), shape.at("affinity")});
  }
  return link;
}

Gearing gearing_in(const Json& row) { return {row.at(0), row.at(1), row.at(2)}; }

Joint joint_in(const Json& given) {
  static const std::map<std::string, Joint::Kind> kinds{
      {"weld", Joint::Kind::weld}, {"hinge", Joint::Kind::hinge}, {"slide", Joint::Kind::slide},
      {"ball", Joint::Kind::ball}, {"free", Joint::Kind::free},   {"coupling", Joint::Kind::coupling}};
  Joint joint{.name = given.at("name"),
              .kind = kinds.at(given.at("kind")),
              .parent = given.value("parent", 0),
              .child = given.value("child", 0),
              .closes_loop = given.value("closes_loop", false),
              .position = given.value("position", 0.0),
              .range = optional_in<Interval>(given, "range"),
              .stiffness = given.value("stiffness", 0.0),
              .rest = given.value("rest", 0.0),
              .damping = given.value("damping", 0.0),
              .friction = given.value("friction", 0.0),
              .armature = given.value("armature", 0.0),
              .effort = optional_in<double>(given, "effort")};
  if (given.contains("at")) joint.at = point_in(given["at"]);
  if (given.contains("axis")) joint.axis = point_in(given["axis"]);
  if (given.contains("follows")) joint.follows = gearing_in(given["follows"]);
  for (const Json& share : given.value("of", Json::array())) joint.of.push_back(gearing_in(share));
  return joint;
}

Actuator actuator_in(const Json& given) {
  const Vec3 bias = point_in(given.at("bias"));
  return {.name = given.at("name"),
          .joint = given.at("joint"),
          .gear = given.at("gear"),
          .gain = given.at("gain"),
          .bias = bias.x,
          .by_length = bias.y,
          .by_speed = bias.z,
          .controls = optional_in<Interval>(given, "controls"),
          .most_force = optional_in<double>(given, "most_force")};
}

}  // namespace

void use_mjcf_compiler(MjcfCompiler compiler) { mjcf_compiler = compiler; }

Robot read_mjcf(const std::filesystem::path& file, Notes& notes) {
  const MjcfCompiler compile = mjcf_compiler;
  if (compile == nullptr)
    throw InputError("MJCF needs MuJoCo's compiler; load the scene with the command or the Python package");
  const std::string text = compile(file);
  const Json model = Json::parse(text);
  if (model.contains("error")) throw InputError(model["error"].get<std::string>());
  Robot robot{.excluded = model.at("excluded"), .checksum = checksum(text)};
  for (const Json& link : model.at("links")) robot.links.push_back(link_in(link));
  for (const Json& joint : model.at("joints")) robot.joints.push_back(joint_in(joint));
  for (const Json& actuator : model.at("actuators")) robot.actuators.push_back(actuator_in(actuator));
  for (const Json& note : model.at("notes")) notes.push_back(note);
  return robot;
}

}  // namespace lissom::robot
