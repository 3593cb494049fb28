#include "lissom/io/scene/robot_drives.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "lissom/io/robot/placing.hpp"
#include "lissom/io/scene/arrays.hpp"
#include "lissom/io/scene/bodies.hpp"
#include "lissom/io/scene/check_document.hpp"
#include "lissom/io/scene/idle_keys.hpp"

namespace lissom::scene {
namespace {

using robot::Actuator;
using robot::Robot;

struct OrderKind {
  const char *list, *key, *actuator;
};
constexpr std::array<OrderKind, 3> order_kinds{{{"targets", "target", "position servo"},
                                                {"speeds", "speed", "velocity servo"},
                                                {"forces", "force", "motor"}}};

const OrderKind& order_kind_of(const Actuator& actuator) {
  return order_kinds[actuator.by_length < 0 ? 0 : actuator.by_speed < 0 ? 1 : 2];
}

/// The joint feels gear x (gain u + bias + by_length gear q + by_speed gear dq/dt).
void take_actuator(const Actuator& actuator, RobotDrive& drive) {
  const double gear = actuator.gear, kp = -actuator.by_length * gear * gear,
               kd = -actuator.by_speed * gear * gear,
               per_force = gear / (kp > 0   ? kp
                                   : kd > 0 ? kd
                                            : 1);
  drive.joint = actuator.joint;
  drive.conversion = {per_force * actuator.gain, per_force * actuator.bias, actuator.controls};
  drive.gear = std::abs(gear);
  if (kp > 0) drive.kp = kp;
  if (kd > 0) drive.kd = kd;
  if (actuator.most_force) drive.most_force = drive.gear * *actuator.most_force;
}

/// An actuator often has its joint's name, and is then meant if it takes this kind of order.
RobotDrive drive_named(const Node& formula, const OrderKind& kind, const Robot& robot) {
  RobotDrive drive{.name = formula.key, .list = kind.list, .key = kind.key, .formula = &formula};
  const auto actuator = std::ranges::find(robot.actuators, formula.key, &Actuator::name);
  const bool is_actuator = actuator != robot.actuators.end();
  if (is_actuator && &order_kind_of(*actuator) == &kind) {
    take_actuator(*actuator, drive);
  } else if (is_actuator && std::ranges::count(robot.joints, formula.key, &robot::Joint::name) == 0) {
    formula.fail("this is a {}; put it under '{}', or name its joint, '{}'",
                 order_kind_of(*actuator).actuator, order_kind_of(*actuator).list,
                 robot.joints[actuator->joint].name);
  } else {
    drive.joint = robot_joint_named(formula, robot);
    if (&kind != &order_kinds[2]) drive.most_speed = robot.joints[drive.joint].most_speed;
  }
  if (const std::optional<double> effort = robot.joints[drive.joint].effort)
    drive.most_force = std::min(*effort, drive.most_force.value_or(*effort));
  return drive;
}

PoseOptions log_options(const Node& log, const Robot& robot, const Scene& scene) {
  PoseOptions options{.length_scale = log.number_at("length_scale"),
                      .rate = log.number_at("rate"),
                      .start = log.number_at("start"),
                      .run_end = scene.solver.dt * scene.run.steps};
  for (const Node& column : log["columns"].children) {
    if (column.key != "t") robot_joint_named(column, robot);
    options.columns[column.key] = column.text;
  }
  if (const Node* unit = log.find("time_unit")) options.time_unit = unit->text;
  if (const Node* degrees = log.find("degrees")) options.degrees = degrees->boolean();
  return options;
}

/// Positions that the joint cannot take are mostly in another unit.
void check_logged(const Node& log, const LoggedJoint& logged, const robot::Joint& joint, Scene& scene) {
  const auto [least, most] =
      std::ranges::minmax(collected(logged.rows, [](const auto& row) { return row[1]; }));
  const double end = scene.solver.dt * scene.run.steps;
  if (logged.rows.back()[0] < end - 0.5 * scene.solver.dt) {
    scene.notes.push_back(fmt::format("{}: it ends at t = {:.3g} and the run at {:g}; the last targets hold",
                                      log.label(), logged.rows.back()[0], end));
  }
  if (!joint.range) return;
  const auto [low, high] = *joint.range;
  const double excess = std::max(low - least, most - high) / (high - low);
  const std::string problem = fmt::format("it takes '{}' from {:g} to {:g}, but its limits are {:g} and {:g}",
                                          joint.name, least, most, low, high);
  const char* key = logged.is_angle ? "degrees" : "length_scale";
  if (excess > 1 && log.find(key) == nullptr) log.fail("{}; give '{}'", problem, key);
  if (excess > 0.01) scene.notes.push_back(log.label() + ": " + problem);
}

/// A log also has the joints that others move: mimics, and in a loop those without a motor.
void add_logged(const Node& log, const std::filesystem::path& folder, const Robot& robot, Scene& scene,
                std::vector<RobotDrive>& drives) {
  const std::vector<bool> is_in_loop = robot::joints_in_loops(robot);
  std::vector<LoggedJoint> logged;
  for (Index index = 0; index < Index(robot.joints.size()); ++index) {
    const robot::Joint& joint = robot.joints[index];
    const bool is_moved = joint.follows || (is_in_loop[index] && !joint.effort);
    if (joint.has_coordinate() && joint.of.empty() &&
        std::ranges::count(drives, index, &RobotDrive::joint) == 0 &&
        (!is_moved || log["columns"].find(joint.name) != nullptr))
      logged.push_back({joint.name, joint.kind == robot::Joint::Kind::hinge});
  }
  if (logged.empty()) log.fail("no joint is left for it to drive; remove it, or some other targets");
  const PoseOptions options = log_options(log, robot, scene);
  const std::filesystem::path file = scene.tables.emplace_back(named_file(log["path"], folder));
  blaming(log["path"], [&] { read_joint_log(file, options, logged, scene.notes); });
  for (LoggedJoint& one : logged) {
    if (one.rows.empty()) continue;
    const auto joint = std::ranges::find(robot.joints, one.name, &robot::Joint::name);
    check_logged(log, one, *joint, scene);
    drives.push_back({.name = joint->name,
                      .joint = Index(joint - robot.joints.begin()),
                      .logged = std::move(one),
                      .most_force = joint->effort,
                      .most_speed = joint->most_speed});
  }
}

void check_limits(const Node& entry, std::span<const RobotDrive> drives, Notes& notes) {
  const std::vector<std::string> limited = collected(drives, &RobotDrive::name);
  for (const Node& limit : entry["max_force"].children) {
    if (limit.key != "*" && std::ranges::count(limited, limit.key) == 0)
      limit.fail(no_such("drive for", limit.key, limited));
  }
  if (limited.empty())
    IdleKeys().add(entry, {"max_force"}).note("without a target, a speed or a force", notes);
}

void note_idle_actuators(const Node& entry, const Robot& robot, std::span<const RobotDrive> drives,
                         Notes& notes) {
  std::vector<std::string> idle;
  for (const Actuator& actuator : robot.actuators) {
    if (std::ranges::count(drives, actuator.name, &RobotDrive::name) == 0) idle.push_back(actuator.name);
  }
  if (!idle.empty())
    notes.push_back(
        fmt::format("{}: these actuators have no order, and are off: {}", entry.label(), listed(idle)));
}

/// `first` is the value at t = 0 of an array, which otherwise begins with its first step's.
Node converted(const Node& given, const Conversion& conversion, std::optional<double> first,
               const Scene& scene) {
  Node formula = make_scalar(given.text, given.origin);
  formula.path = given.path;
  if (given.is_array()) {
    expect_rows(given, scene.run.steps, "step");
    const std::vector<double> values = collected(given.array->values, conversion);
    formula.text = fmt::format("table(0, {}, {}, {})", scene.solver.dt, first.value_or(values[0]),
                               fmt::join(values, ", "));
  } else if (const Expression expression = expression_of(given); expression.is_constant()) {
    formula.text = fmt::format("{}", conversion(expression(0)));
  } else {
    if (const auto& bounds = conversion.bounds)
      formula.text = fmt::format("min(max({}, {}), {})", formula.text, (*bounds)[0], (*bounds)[1]);
    if (conversion.scale != 1) formula.text = fmt::format("{}*({})", conversion.scale, formula.text);
    if (conversion.offset != 0) formula.text += fmt::format(" + {}", conversion.offset);
  }
  return formula;
}

/// A gripper is told to close a little past its stop. Far more is mostly an angle in degrees.
void note_overshoot(const Node& joint, const Node& range, Scene& scene) {
  const double low = range.children[0].number(), high = range.children[1].number();
  const Expression target = expression_of(joint["target"]);
  if (!target.is_constant() || std::max(low - target(0), target(0) - high) <= high - low) return;
  scene.notes.push_back(
      fmt::format("{}: the target {:g} is far beyond the limits, {:g} and {:g}; angles are in radians",
                  joint["name"].text, target(0), low, high));
}

double top_speed(const Node& joint, const Scene& scene) {
  const bool is_speed = joint.find("speed") != nullptr;
  const Expression order = expression_of(joint[is_speed ? "speed" : "target"]);
  double last = joint["position"].number(), top = 0;
  for (int step = 1; step <= std::min(scene.run.steps, 100'000); ++step) {
    const double now = order(step * scene.solver.dt);
    top = std::max(top, std::abs(is_speed ? now : (now - std::exchange(last, now)) / scene.solver.dt));
  }
  return top;
}

}  // namespace

void note_haste(const Node& entry, const Node& joints, Scene& scene) {
  std::vector<std::string> hasty;
  for (const Node& joint : joints.children) {
    const Node* limit = joint.is_default ? joint.find("max_speed") : nullptr;
    if (limit == nullptr || !joint["name"].text.starts_with(entry["name"].text + "/")) continue;
    const bool has_order = joint.find("target") != nullptr || joint.find("speed") != nullptr;
    if (has_order && joint.find("position") != nullptr && top_speed(joint, scene) > 1.001 * limit->number())
      hasty.push_back(fmt::format("{} ({:g})", joint["name"].text, limit->number()));
  }
  if (hasty.empty()) return;
  scene.notes.push_back(
      fmt::format("{}: these joints are told to move faster than their max_speed, and will lag: {}",
                  entry.label(), listed(hasty)));
}

Index robot_joint_named(const Node& entry, const Robot& robot) {
  std::vector<std::string> known;
  for (const robot::Joint& joint : robot.joints) {
    if (!joint.has_coordinate()) continue;
    if (joint.name == entry.key) return Index(&joint - robot.joints.data());
    known.push_back(joint.name);
  }
  for (const Actuator& actuator : robot.actuators) known.push_back(actuator.name);
  entry.fail(no_such("joint that turns or slides", entry.key, known));
}

const Node* joint_change(const Node& entry, const std::string& joint, std::string_view key) {
  for (const Node* changes : {entry["joints"].find(joint), entry["joints"].find("*")}) {
    if (const Node* value = changes != nullptr ? changes->find(key) : nullptr) return value;
  }
  return nullptr;
}

std::vector<RobotDrive> drives_of(const Node& entry, const std::filesystem::path& folder, Robot& robot,
                                  Scene& scene) {
  std::vector<RobotDrive> drives;
  for (const OrderKind& kind : order_kinds) {
    for (const Node& formula : entry[kind.list].children) {
      RobotDrive drive = drive_named(formula, kind, robot);
      if (std::ranges::count(drives, drive.joint, &RobotDrive::joint) > 0) {
        const robot::Joint& joint = robot.joints[drive.joint];
        if (std::ranges::count(robot.joints, drive.name, &robot::Joint::name) > 0)
          formula.fail("joint '{}' has another order already; give it one", joint.name);
        robot::Joint twin{.name = drive.name, .kind = robot::Joint::Kind::coupling, .of = joint.of};
        if (twin.of.empty()) twin.of.push_back({drive.joint});
        drive.joint = Index(robot.joints.size());
        robot.joints.push_back(std::move(twin));
      }
      drives.push_back(std::move(drive));
    }
  }
  if (const Node* log = entry.find("log")) add_logged(*log, folder, robot, scene, drives);
  check_limits(entry, drives, scene.notes);
  note_idle_actuators(entry, robot, drives, scene.notes);
  return drives;
}

void write_drive(const RobotDrive& drive, const Node& entry, double position, Scene& scene, Node& joint,
                 Node& controls) {
  const NodeWriter write(entry.origin);
  const auto set = [&](const char* list, const char* key, const Node& given, const Conversion& conversion) {
    joint.set(key, converted(given, conversion,
                             key == order_kinds[0].key ? std::optional(position) : std::nullopt, scene));
    if (given.key != drive.name) return;
    const auto [low, high] = conversion.bounds.value_or(robot::Interval{-forever, forever});
    controls.set(fmt::format("{}.{}", list, drive.name),
                 write.list({joint["name"], write(key), write(conversion.scale), write(conversion.offset),
                             write(low), write(high)}));
  };
  if (drive.formula != nullptr) {
    set(drive.list, drive.key, *drive.formula, drive.conversion);
  } else {
    joint.set(drive.key, write(drive.logged.formula()));
  }
  if (const Node* range = joint.find("range"); range != nullptr && drive.key == std::string_view("target"))
    note_overshoot(joint, *range, scene);
  if (drive.kp) joint.set("kp", write(*drive.kp));
  if (drive.kd) joint.set("kd", write(*drive.kd));
  if (drive.most_speed) joint.set("max_speed", write(*drive.most_speed));
  const Node* limit = entry["max_force"].find(drive.name);
  if (limit == nullptr) limit = entry["max_force"].find("*");
  if (limit != nullptr)
    set("max_force", "max_force", *limit, {drive.gear});
  else if (drive.most_force)
    joint.set("max_force", write(*drive.most_force));
}

}  // namespace lissom::scene
