#include <console_bridge/console.h>
#include <fmt/ranges.h>
#include <urdf_parser/urdf_parser.h>

#include <mutex>
#include <pugixml.hpp>
#include <set>
#include <sstream>
#include <utility>

#include "lissom/io/mesh/text.hpp"
#include "lissom/io/robot/formats.hpp"
#include "lissom/io/robot/shapes.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom::robot {
namespace {

/// While it lives, urdfdom's errors are kept and not printed. A process has one handler, hence the lock.
class ParserErrors : public console_bridge::OutputHandler {
 public:
  ParserErrors() : lock_(mutex()), previous_(console_bridge::getOutputHandler()) {
    console_bridge::useOutputHandler(this);
  }
  ~ParserErrors() override { console_bridge::useOutputHandler(previous_); }

  void log(const std::string& text, console_bridge::LogLevel level, const char* /*filename*/,
           int /*line*/) override {
    if (level >= console_bridge::CONSOLE_BRIDGE_LOG_ERROR && texts.size() < 4) texts.push_back(text);
  }

  std::vector<std::string> texts;

 private:
  static std::mutex& mutex() {
    static std::mutex only;
    return only;
  }

  std::scoped_lock<std::mutex> lock_;
  console_bridge::OutputHandler* previous_;
};

/// After an error within a link urdfdom goes on without the rest of that link, so any error is fatal here.
urdf::ModelInterfaceSharedPtr parsed(pugi::xml_node root) {
  std::ostringstream text;
  root.print(text);
  ParserErrors errors;
  urdf::ModelInterfaceSharedPtr model;
  try {
    model = urdf::parseURDF(text.str());
  } catch (const std::runtime_error& error) {
    errors.texts.emplace_back(error.what());
  }
  if (model && errors.texts.empty()) return model;
  throw InputError(fmt::format("it is no valid URDF: {}", fmt::join(errors.texts, "; ")));
}

/// Removes the elements that do not bear on the mechanics, so that a fault in them does no harm, and counts
/// them by name.
void strip(pugi::xml_node parent, std::map<std::string, int>& counts) {
  static const std::map<std::string_view, std::set<std::string_view>> read{
      {"robot", {"link", "joint"}},
      {"link", {"inertial", "collision"}},
      {"collision", {"origin", "geometry"}},
      {"inertial", {"origin", "mass", "inertia"}},
      {"joint", {"origin", "parent", "child", "axis", "limit", "dynamics", "mimic"}}};
  const auto known = read.find(parent.name());
  if (known == read.end()) return;
  for (const pugi::xml_node node : std::vector(parent.begin(), parent.end())) {
    if (node.type() != pugi::node_element) continue;
    if (known->second.contains(node.name())) {
      strip(node, counts);
    } else {
      ++counts[node.name()];
      parent.remove_child(node);
    }
  }
}

Vec3 vector_of(const urdf::Vector3& vector) { return {vector.x, vector.y, vector.z}; }

Pose pose_within(const Pose& frame, const urdf::Pose& pose) {
  const urdf::Rotation& turn = pose.rotation;
  return {frame.rotation * rotation_of({turn.w, turn.x, turn.y, turn.z}), frame(vector_of(pose.position))};
}

MassMoments moments_of(const urdf::Inertial& given, const Pose& frame) {
  if (given.mass < 0) throw InputError(fmt::format("its mass is {:g}; give one of 0 or more", given.mass));
  if (given.mass == 0) return {};
  const Pose own = pose_within(frame, given.origin);
  const Mat3 tensor{{given.ixx, given.ixy, given.ixz},
                    {given.ixy, given.iyy, given.iyz},
                    {given.ixz, given.iyz, given.izz}};
  return {given.mass, own.shift, own.rotation * MassMoments::spread_for(tensor) * transposed(own.rotation)};
}

class UrdfReader {
 public:
  UrdfReader(const std::filesystem::path& file, const Packages& packages, Notes& notes)
      : folder_(file.parent_path()), packages_(packages), notes_(notes) {}

  Robot read(pugi::xml_node root) && {
    for (const pugi::xml_node link : root.children("link")) {
      if (link.child("visual") && !link.child("collision"))
        remark("these links have no <collision>, so they touch nothing and are not drawn",
               link.attribute("name").value());
    }
    std::map<std::string, int> passed;
    strip(root, passed);
    for (const auto& [name, count] : passed) remark("passed over", fmt::format("{} <{}>", count, name));
    model_ = parsed(root);
    for (const pugi::xml_node joint : root.children("joint")) {
      const urdf::JointConstSharedPtr given = model_->getJoint(joint.attribute("name").value());
      if (given) joints_from_[given->parent_link_name].push_back(given.get());
    }
    add_tree();
    add_mimics();
    for (const auto& [text, names] : remarks_)
      notes_.push_back(fmt::format("{}: {}", text, fmt::join(names, ", ")));
    return std::move(robot_);
  }

 private:
  void remark(const std::string& text, const std::string& name) { remarks_[text].push_back(name); }

  Mesh surface_for(const urdf::Geometry& geometry) {
    const auto positive = [](double size) {
      if (size > 0) return size;
      throw InputError(fmt::format("a <collision> has the size {:g}; make it positive, or remove it", size));
    };
    if (geometry.type == urdf::Geometry::SPHERE)
      return capsule_surface(positive(static_cast<const urdf::Sphere&>(geometry).radius), 0);
    if (geometry.type == urdf::Geometry::BOX) {
      const urdf::Vector3& size = static_cast<const urdf::Box&>(geometry).dim;
      return box_surface(Vec3{positive(size.x), positive(size.y), positive(size.z)} / 2);
    }
    if (geometry.type == urdf::Geometry::CYLINDER) {
      const auto& cylinder = static_cast<const urdf::Cylinder&>(geometry);
      return cylinder_surface(positive(cylinder.radius), positive(cylinder.length) / 2);
    }
    if (geometry.type != urdf::Geometry::MESH)
      throw InputError("a <collision> is no box, cylinder, sphere or mesh; make it one of those");
    const auto& mesh = static_cast<const urdf::Mesh&>(geometry);
    positive(std::abs(mesh.scale.x * mesh.scale.y * mesh.scale.z));
    if (!meshes_.contains(mesh.filename))
      meshes_[mesh.filename] = read_linked_mesh(mesh.filename, folder_, packages_, notes_);
    return stretched(meshes_[mesh.filename], vector_of(mesh.scale));
  }

  Index add_link(const urdf::Link& given, const Pose& frame) {
    Link link{.name = given.name, .axes = frame.rotation};
    try {
      if (!reached_.insert(given.name).second)
        throw InputError("it is the child of two joints; close a loop under the scene's 'joints'");
      if (given.inertial) link.mass = moments_of(*given.inertial, frame);
      for (const urdf::CollisionSharedPtr& shape : given.collision_array)
        link.shapes.push_back({posed(surface_for(*shape->geometry), pose_within(frame, shape->origin))});
    } catch (const InputError& error) {
      throw InputError(fmt::format("link '{}': {}", given.name, error.what()));
    }
    robot_.links.push_back(std::move(link));
    return Index(robot_.links.size()) - 1;
  }

  void read_limits(const urdf::JointLimits& limits, bool has_range, Joint& joint) {
    // Exporters write zeros where the designer has filled nothing in.
    if (limits.velocity > 0) joint.most_speed = limits.velocity;
    if (limits.effort > 0)
      joint.effort = limits.effort;
    else
      remark("these joints have no effort above 0, so their drives have no limit", joint.name);
    if (has_range && limits.lower < limits.upper)
      joint.range = Interval{limits.lower, limits.upper};
    else if (has_range)
      remark("these joints have no upper limit above their lower one, so they have none", joint.name);
  }

  /// Two slides and a hinge, with links between them that are nothing else.
  void add_planar(Joint joint, const Pose& frame) {
    const Mat3 axes = frame_from(joint.axis, frame.rotation.x);
    for (const auto& [suffix, axis] : {std::pair("_x", axes.y), std::pair("_y", axes.z)}) {
      Joint slide = joint;
      slide.name += suffix;
      slide.kind = Joint::Kind::slide;
      slide.axis = axis;
      joint.parent = slide.child = Index(robot_.links.size());
      robot_.links.push_back({slide.name + "_carriage"});
      robot_.joints.push_back(std::move(slide));
    }
    robot_.joints.push_back(std::move(joint));
  }

  void add_joint(const urdf::Joint& given, Index parent, Index child, const Pose& frame) {
    using Given = urdf::Joint;
    Joint joint{.name = given.name, .parent = parent, .child = child, .at = frame.shift};
    joint.kind = given.type == Given::FIXED       ? Joint::Kind::weld
                 : given.type == Given::FLOATING  ? Joint::Kind::free
                 : given.type == Given::PRISMATIC ? Joint::Kind::slide
                                                  : Joint::Kind::hinge;
    if (joint.has_coordinate()) {
      if (!std::isnormal(squared_norm(vector_of(given.axis))))
        throw InputError(fmt::format("joint '{}': its axis is no direction; give one", given.name));
      joint.axis = frame.rotation * normalized(vector_of(given.axis));
      if (given.limits)
        read_limits(*given.limits, given.type == Given::REVOLUTE || given.type == Given::PRISMATIC, joint);
      if (given.dynamics) {
        joint.damping = given.dynamics->damping;
        joint.friction = given.dynamics->friction;
        if (joint.damping < 0 || joint.friction < 0)
          throw InputError(fmt::format("joint '{}': its <dynamics> must not be negative", given.name));
      }
    }
    if (given.type == Given::PLANAR) return add_planar(std::move(joint), frame);
    robot_.joints.push_back(std::move(joint));
  }

  /// Depth first, in the file's order.
  void add_tree() {
    std::vector<std::tuple<const urdf::Joint*, Index, Pose>> pending;
    const auto descend = [&](const urdf::Link& given, const Pose& frame) {
      const Index link = add_link(given, frame);
      const std::vector<const urdf::Joint*>& below = joints_from_[given.name];
      for (auto joint = below.rbegin(); joint != below.rend(); ++joint)
        pending.emplace_back(*joint, link, pose_within(frame, (*joint)->parent_to_joint_origin_transform));
      return link;
    };
    descend(*model_->getRoot(), {});
    while (!pending.empty()) {
      const auto [joint, parent, frame] = pending.back();
      pending.pop_back();
      add_joint(*joint, parent, descend(*model_->getLink(joint->child_link_name), frame), frame);
    }
    for (const auto& [name, link] : model_->links_) {
      if (!reached_.contains(name))
        throw InputError(fmt::format("no joints lead from the root to link '{}'; mend their parents", name));
    }
  }

  void add_mimics() {
    for (Joint& joint : robot_.joints) {
      const urdf::JointConstSharedPtr given = model_->getJoint(joint.name);
      if (!given || !given->mimic || !joint.has_coordinate()) continue;
      const urdf::JointMimic& mimic = *given->mimic;
      const auto leader = std::ranges::find(robot_.joints, mimic.joint_name, &Joint::name);
      if (leader == robot_.joints.end() || !leader->has_coordinate()) {
        throw InputError(fmt::format("joint '{}' mimics '{}', which is no joint that turns or slides",
                                     joint.name, mimic.joint_name));
      }
      joint.follows = Gearing{Index(leader - robot_.joints.begin()), mimic.multiplier, mimic.offset};
      // ROS places such a joint by its leader alone, so real files have limits that would lock the pair.
      if (std::exchange(joint.range, {})) has_mimic_limit_ = true;
    }
    if (has_mimic_limit_) remark("passed over", "the limits of mimic joints");
  }

  std::filesystem::path folder_;
  const Packages& packages_;
  Notes& notes_;
  urdf::ModelInterfaceSharedPtr model_;
  std::map<std::string, std::vector<const urdf::Joint*>> joints_from_;
  std::map<std::string, Mesh> meshes_;
  std::set<std::string> reached_;
  std::map<std::string, std::vector<std::string>> remarks_;
  bool has_mimic_limit_ = false;
  Robot robot_;
};

}  // namespace

Robot read_urdf(pugi::xml_node root, const std::filesystem::path& file, const Packages& packages,
                Notes& notes) {
  return UrdfReader(file, packages, notes).read(root);
}

}  // namespace lissom::robot
