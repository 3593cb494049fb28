#include "lissom/io/scene/key_makers.hpp"
#include "lissom/io/scene/robots.hpp"

namespace lissom::scene {
namespace keys {
namespace {

/// A map from names that the robot's file has chosen.
Key by_file_names(Text name, Text description, Key item) {
  Key key = make(Type::named, name, description, any, {std::move(item)});
  key.takes_any_name = true;
  return std::move(key).or_else("{}");
}

Key joint_changes() {
  return map("", "What differs from the file.",
             {number("position", any, "Where it starts."), number("stiffness", not_negative, "Of a spring."),
              number("rest", any, "Where that spring is slack."),
              number("damping", not_negative, "Force over speed."),
              number("friction", not_negative, "The force that it takes to move it."),
              number("armature", not_negative, "A motor's inertia, as the joint feels it."),
              number("max_speed", positive, "The speed that its drive keeps within."),
              number("kp", positive, "Makes its drive a servo with this stiffness."),
              number("kd", not_negative, "That servo's damping.")});
}

Key joint_log() {
  return map("log", "A table of joint states, which gives the targets of the joints that it has.",
             {text("path", "Its file, from the scene's folder.").required(),
              by_file_names("columns", "For t or a joint: its column's heading or number from 1, or none.",
                            text("", "")),
              number("length_scale", positive, "Multiplies the positions of slides."),
              choice("time_unit", "Of the table's times.", {"s", "ms", "us", "ns", "min", "h"}),
              number("rate", positive, "In place of time_unit: the ticks of the table's time in a second."),
              number("start", any, "The table's time, in its own unit, at which the run starts."),
              boolean("degrees", "Whether the table's angles are in degrees.")})
      .at_most_one_of({{"time_unit"}, {"rate"}})
      .short_for("path");
}

}  // namespace
}  // namespace keys

Key robot_keys(Key motion, Key rotate) {
  using namespace keys;
  Key robot = map(
      "", "A mechanism from a file, whose root is held.",
      {make(Type::name, "name", "Begins the names of its links and joints, as in hand/finger.").required(),
       text("path", "A URDF or an MJCF file, from the scene's folder.").required(),
       by_file_names("packages", "For a ROS package: its folder, from the scene's.", text("", "")),
       number("scale", positive, "The scene's units of length in one of the file's.").or_else("1"),
       std::move(rotate), vector("translate", "A shift, after rotate.").or_else("[0, 0, 0]"),
       std::move(motion).or_else("{}"),
       by_file_names("targets", "For a joint or a position servo: where it is told to be.",
                     expression("", "")),
       by_file_names("speeds", "For a joint or a velocity servo: how fast it is told to move.",
                     expression("", "")),
       by_file_names("forces", "For a joint or a motor: what it exerts.", expression("", "")), joint_log(),
       by_file_names("max_force", "For a drive, or * for all: its limit, in place of the file's.",
                     expression("", ""))
           .short_for("*"),
       by_file_names("joints", "For a joint, or * for all: changes to it.", joint_changes()),
       by_file_names("links", "For a link: changes to it.",
                     map("", "What differs from the file.",
                         {number("mass", positive, "Its inertia grows with it."),
                          number("friction_mu", not_negative, "Also that of the links welded to it.")})),
       number("friction_mu", not_negative, "Its links' own friction coefficient."),
       by_file_names("attach", "For a link: the selectors whose vertices of soft bodies ride on it.",
                     list("", "", text("", "")))});
  return list("robots", "Robots and grippers.", std::move(robot), {.low = 1});
}

}  // namespace lissom::scene
