#include "lissom/io/scene/robots.hpp"

#include <numbers>

#include "lissom/io/robot/parts.hpp"
#include "lissom/io/robot/placing.hpp"
#include "lissom/io/scene/arrays.hpp"
#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/robot_drives.hpp"

namespace lissom::scene {
namespace {

/// Adds what follows `prefix` in any text of the document.
void collect_mentions(const Node& node, const std::string& prefix, std::set<std::string>& names) {
  if (node.is_scalar() && node.text.starts_with(prefix)) names.insert(node.text.substr(prefix.size()));
  for (const Node& child : node.children) collect_mentions(child, prefix, names);
}

Node mesh_node(const Mesh& surface, const NodeWriter& write, const Origin& origin) {
  Numbers vertices{{surface.vertices.size(), 3}}, corners{{surface.triangles.size(), 3}};
  for (const Vec3& point : surface.vertices)
    vertices.values.insert(vertices.values.end(), {point.x, point.y, point.z});
  for (const Triangle& face : surface.triangles)
    corners.values.insert(corners.values.end(), face.begin(), face.end());
  return write.map({{"vertices", make_array(std::move(vertices), origin)},
                    {"elements", make_array(std::move(corners), origin)}});
}

class RobotExpansion {
 public:
  RobotExpansion(Node& root, Node& entry, const std::filesystem::path& folder, Scene& scene)
      : root_(root), entry_(entry), folder_(folder), scene_(scene), write_(entry.origin) {}

  void run() {
    read();
    change_masses();
    drives_ = drives_of(entry_, folder_, robot_, scene_);
    Node frame = frame_entry();
    const Pose base = first_pose_of(frame);
    const std::map<Index, double> starts = wanted_starts();
    blaming(entry_, [&] { robot::place_robot(robot_, base, starts); });
    std::set<std::string> kept;
    collect_mentions(root_, full_name(""), kept);
    const double water = 1000 / std::pow(entry_["scale"].number(), 3);
    parts_ = blaming(entry_["path"], [&] { return robot::parts_of(robot_, kept, water, notes_); });

    choose_names();
    frame.set("name", write_(frame_name_));
    add(*root_.find("contact")->find("colliders"), std::move(frame));
    add_bodies();
    add_joints(base.shift);
    std::ranges::for_each(root_.find("sensors")->children, [&](Node& sensor) { align(sensor); });
    for (const auto& [one, other] : robot::excluded_pairs(robot_, parts_, notes_))
      add(*root_.find("contact")->find("exclude"), write_.list({write_(names_[one]), write_(names_[other])}));
    for (const std::string& note : notes_) scene_.notes.push_back(entry_.label() + ": " + note);
  }

 private:
  std::string full_name(const std::string& own) const { return entry_["name"].text + "/" + own; }

  static void add(Node& list, Node item) {
    item.is_default = true;
    list.children.push_back(std::move(item));
  }

  void read() {
    robot::Packages packages;
    for (const Node& package : entry_["packages"].children)
      packages[package.key] = named_file(package, folder_);
    const std::filesystem::path file = scene_.tables.emplace_back(named_file(entry_["path"], folder_));
    robot_ = blaming(entry_["path"], [&] { return robot::read_robot(file, packages, scene_.notes); });
    scene_.settings.emplace_back("the checksum of " + entry_["path"].label(),
                                 fmt::format("{:016x}", robot_.checksum));
    robot::hold_floating_base(robot_, notes_);
    if (root_["contact"]["simplify"].boolean()) robot::coarsen_fine_shapes(robot_, notes_);
    robot::rescale(robot_, entry_["scale"].number());
  }

  Index link_named(const Node& entry) const {
    const auto found = std::ranges::find(robot_.links, entry.key, &robot::Link::name);
    if (found == robot_.links.end())
      entry.fail(no_such("link", entry.key, collected(robot_.links, &robot::Link::name)));
    return Index(found - robot_.links.begin());
  }

  void change_masses() {
    for (const Node& changes : entry_["links"].children) {
      robot::Link& link = robot_.links[link_named(changes)];
      const Node* mass = changes.find("mass");
      if (mass == nullptr) continue;
      const MassMoments old = link.mass.mass > 0 ? link.mass : robot::filling_of(link);
      if (old.mass == 0)
        mass->fail("this link has no mass and no shape to say where one would lie; name another");
      link.mass = {mass->number(), old.center, mass->number() / old.mass * old.spread};
    }
  }

  Node frame_entry() const {
    Node frame = write_.map({{"kind", write_("frame")}, {"motion", entry_["motion"]}});
    Node& motion = *frame.find("motion");
    if (motion["relative"].boolean() && motion.find("center") == nullptr)
      motion.set_default("center", entry_["translate"]);
    tabulate_arrays(motion, scene_.solver.dt, scene_.run.steps);
    return frame;
  }

  /// The root is placed, and then moved as its frame is at t = 0. That frame's notes come when it is built.
  Pose first_pose_of(const Node& frame) const {
    Scene scratch{.solver = scene_.solver, .run = scene_.run};
    ReadOutNames names;
    const Pose first = motion_of(frame, {}, {root_, Form::bodies, folder_, {}, {}, names, scratch}).at(0),
               placed = placement_of(entry_);
    return {first.rotation * placed.rotation, first(placed.shift)};
  }

  /// A logged joint starts where its log does, unless that would open a loop.
  std::map<Index, double> wanted_starts() {
    std::map<Index, double> starts;
    const std::vector<bool> is_in_loop = robot::joints_in_loops(robot_);
    for (const RobotDrive& drive : drives_) {
      if (drive.formula == nullptr && !is_in_loop[drive.joint])
        starts[drive.joint] = Expression::parse(drive.logged.formula())(0);
    }
    for (const Node& changes : entry_["joints"].children) {
      if (changes.key == "*") continue;
      const robot::Joint& joint = robot_.joints[robot_joint_named(changes, robot_)];
      const Node* position = changes.find("position");
      if (position == nullptr) continue;
      if (joint.follows || !joint.of.empty()) position->fail("other joints set this one's; give theirs");
      if (joint.range && (position->number() < (*joint.range)[0] || position->number() > (*joint.range)[1]))
        position->fail("{} is beyond its limits, {:g} and {:g}", position->shown(), (*joint.range)[0],
                       (*joint.range)[1]);
    }
    for (Index index = 0; index < Index(robot_.joints.size()); ++index) {
      const robot::Joint& joint = robot_.joints[index];
      const Node* position = joint_change(entry_, joint.name, "position");
      if (position != nullptr && joint.has_coordinate()) starts[index] = position->number();
    }
    return starts;
  }

  bool acts(const robot::Joint& joint) const {
    return joint.kind == robot::Joint::Kind::coupling ||
           (joint.kind != robot::Joint::Kind::free &&
            parts_.of_link[joint.parent] != parts_.of_link[joint.child]);
  }

  /// Links and joints share one namespace in a result, though not in a file. Joints keep their names.
  void choose_names() {
    std::set<std::string> taken;
    for (const robot::Joint& joint : robot_.joints) {
      if (acts(joint)) taken.insert(joint.name);
    }
    const auto take = [&](std::string name, const char* suffix) {
      const std::string wish = name;
      while (!taken.insert(name).second) name += suffix;
      if (name != wish) notes_.push_back(fmt::format("'{}' names two things, so one is '{}'", wish, name));
      return full_name(name);
    };
    root_name_ = take("root", "_joint");
    for (const robot::Part& part : parts_.all) names_.push_back(take(part.name, "_link"));
    frame_name_ = take("mount", "_frame");
  }

  void add_bodies() {
    std::vector<Node> bodies;
    for (const robot::Part& part : parts_.all) {
      const Mat3 inertia = part.mass.inertia();
      Node& body = bodies.emplace_back(
          write_.map({{"name", write_(names_[bodies.size()])},
                      {"kind", write_("rigid")},
                      {"mass", write_(part.mass.mass)},
                      {"center_of_mass", write_(part.mass.center)},
                      {"inertia", write_.numbers({inertia(0, 0), inertia(0, 1), inertia(0, 2), inertia(1, 1),
                                                  inertia(1, 2), inertia(2, 2)})},
                      {"attach", write_.list()}}));
      body.find("inertia")->is_default = true;  // or statics would note that it is idle
      if (part.surface.triangles.empty()) continue;
      body.set("mesh", mesh_node(part.surface, write_, entry_.origin));
      if (const Node* friction = entry_.find("friction_mu")) body.set("friction_mu", *friction);
    }
    for (const Node& changes : entry_["links"].children) {
      if (const Node* friction = changes.find("friction_mu"))
        bodies[parts_.of_link[link_named(changes)]].set("friction_mu", *friction);
    }
    for (const Node& selectors : entry_["attach"].children) {
      std::ranges::copy(
          selectors.children,
          std::back_inserter(bodies[parts_.of_link[link_named(selectors)]].find("attach")->children));
    }
    for (Node& body : bodies) add(*root_.find("bodies"), std::move(body));
  }

  Node gearing_node(const robot::Gearing& gearing) const {
    return write_.map(
        {{"joint", write_(full_name(robot_.joints[gearing.joint].name))}, {"ratio", write_(gearing.ratio)}});
  }

  void write_laws(const robot::Joint& joint, Node& node) const {
    if (joint.range) node.set("range", write_.numbers({(*joint.range)[0], (*joint.range)[1]}));
    for (const auto& [key, value] : {std::pair("stiffness", joint.stiffness),
                                     {"damping", joint.damping},
                                     {"friction", joint.friction},
                                     {"armature", joint.armature}}) {
      if (value != 0) node.set(key, write_(value));
    }
    if (joint.stiffness != 0) node.set("rest", write_(joint.rest));
    if (joint.follows) node.set("follows", gearing_node(*joint.follows));  // the placing has its offset
  }

  Node joint_entry(const robot::Joint& joint) const {
    constexpr std::array kinds{"weld", "hinge", "slide", "ball", "free", "coupling"};
    Node node = write_.map(
        {{"name", write_(full_name(joint.name))}, {"kind", write_(kinds[std::size_t(joint.kind)])}});
    if (joint.has_coordinate()) write_laws(joint, node);
    if (joint.kind == robot::Joint::Kind::coupling) {
      node.set("of",
               write_.list(collected(joint.of, [&](const auto& share) { return gearing_node(share); })));
      return node;
    }
    node.set("parent", write_(names_[parts_.of_link[joint.parent]]));
    node.set("child", write_(names_[parts_.of_link[joint.child]]));
    node.set("at", write_(joint.at));
    if (!joint.has_coordinate()) return node;
    node.set("axis", write_(joint.axis));
    node.set("position", write_(joint.position));
    return node;
  }

  /// What is said of all joints leaves out the couplings, which would feel it twice, and the gains of those
  /// without a servo.
  void write_changes(const robot::Joint& joint, Node& node) const {
    const bool has_servo = node.find("target") != nullptr || node.find("speed") != nullptr;
    for (const std::string_view key :
         {"stiffness", "rest", "damping", "friction", "armature", "max_speed", "kp", "kd"}) {
      const Node *change = joint_change(entry_, joint.name, key), *own = entry_["joints"].find(joint.name);
      const bool suits = key == "kp"                         ? node.find("target") != nullptr
                         : key == "kd" || key == "max_speed" ? has_servo
                                                             : joint.of.empty();
      if (change != nullptr && (suits || (own != nullptr && own->find(key) == change)))
        node.set(std::string(key), *change);
    }
  }

  void add_joints(const Vec3& wrist) {
    Node& joints = *root_.find("joints");
    add(joints, write_.map({{"name", write_(root_name_)},
                            {"kind", write_("weld")},
                            {"parent", write_(frame_name_)},
                            {"child", write_(names_[0])},
                            {"at", write_(wrist)}}));
    Node controls = write_.map({});
    for (Index index = 0; index < Index(robot_.joints.size()); ++index) {
      const robot::Joint& joint = robot_.joints[index];
      if (!acts(joint)) continue;
      Node node = joint_entry(joint);
      if (const auto drive = std::ranges::find(drives_, index, &RobotDrive::joint); drive != drives_.end())
        write_drive(*drive, entry_, joint.position, scene_, node, controls);
      if (joint.has_coordinate()) write_changes(joint, node);
      add(joints, std::move(node));
    }
    note_haste(entry_, joints, scene_);
    for (const robot::Link& link : robot_.links) {
      if (link.mass.mass > 0) controls.set("mass." + link.name, write_(link.mass.mass));
    }
    controls.set("motion", write_(frame_name_));
    entry_.set_default("controls", std::move(controls));
  }

  /// The link that a sensor on this name moves with, or null.
  const robot::Link* link_under(const std::string& name) const {
    if (name == root_name_) return robot_.links.data();
    for (const robot::Joint& joint : robot_.joints) {
      if (full_name(joint.name) == name) return joint.of.empty() ? &robot_.links[joint.child] : nullptr;
    }
    const auto part = std::ranges::find(names_, name);
    if (part == names_.end()) return nullptr;
    return &*std::ranges::find(robot_.links, parts_.all[part - names_.begin()].name, &robot::Link::name);
  }

  /// A sensor's own axes are its link's, as the file has them.
  void align(Node& sensor) const {
    if (sensor["axes"].text != "own" || sensor.find("rotate") != nullptr) return;
    const Node* mount = sensor.find("on");
    const robot::Link* link = link_under((mount != nullptr ? *mount : sensor["sum"].children[0]).text);
    if (link == nullptr) return;
    const auto [w, x, y, z] = quaternion_of(link->axes);
    const double sine = norm(Vec3{x, y, z});
    if (sine == 0) return;
    sensor.set_default("rotate",
                       write_.map({{"axis", write_(Vec3{x, y, z} / sine)},
                                   {"degrees", write_(360 / std::numbers::pi * std::atan2(sine, w))}}));
  }

  Node &root_, &entry_;
  const std::filesystem::path& folder_;
  Scene& scene_;
  NodeWriter write_;
  robot::Robot robot_;
  robot::Parts parts_;
  std::vector<RobotDrive> drives_;
  std::vector<std::string> names_;  ///< of the parts
  std::string root_name_, frame_name_;
  Notes notes_;
};

}  // namespace

void expand_robots(Node& root, const std::filesystem::path& folder, Scene& scene) {
  Node* robots = root.find("robots");
  if (robots == nullptr) return;
  for (Node& entry : robots->children) RobotExpansion(root, entry, folder, scene).run();
  for (const char* key : {"bodies", "joints", "contact", "sensors"})
    check_again(*root.find(key), *scene_keys().find(key));
}

}  // namespace lissom::scene
