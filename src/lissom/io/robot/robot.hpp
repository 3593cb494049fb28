// A mechanism as a file describes it, whatever the format. Every place and direction is in one frame, with
// each joint at its `position`.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "lissom/base/error.hpp"
#include "lissom/geometry/mass.hpp"

namespace lissom::robot {

using Interval = std::array<double, 2>;

/// Two shapes of a robot touch if the `type` of one shares a bit with the `affinity` of the other.
struct Shape {
  Mesh surface;
  std::uint32_t type = 1, affinity = 1;
};

struct Link {
  std::string name;
  MassMoments mass;  ///< zero if the file gives none
  std::vector<Shape> shapes;
  Mat3 axes = Mat3::identity();  ///< of its own frame

  bool is_bare() const { return mass.mass == 0 && shapes.empty(); }
};

/// `ratio` times a joint's coordinate, plus `offset`.
struct Gearing {
  Index joint = 0;
  double ratio = 1, offset = 0;
};

struct Joint {
  /// A `free` one holds nothing. A `coupling` has no links: its coordinate is the sum over `of`.
  enum class Kind : std::uint8_t { weld, hinge, slide, ball, free, coupling };

  std::string name;
  Kind kind = Kind::weld;
  Index parent = 0, child = 0;
  bool closes_loop = false;
  Vec3 at, axis;
  double position = 0;
  std::optional<Interval> range;
  double stiffness = 0, rest = 0, damping = 0, friction = 0, armature = 0;
  std::optional<double> effort, most_speed;  ///< of its motor
  std::optional<Gearing> follows;
  std::vector<Gearing> of;

  bool has_coordinate() const { return kind == Kind::hinge || kind == Kind::slide || kind == Kind::coupling; }
  bool is_in_tree() const { return kind != Kind::coupling && !closes_loop; }
};

/// As in MuJoCo: with L = gear x the joint's coordinate and a control u, it pulls on L with the force
/// gain u + bias + by_length L + by_speed dL/dt.
struct Actuator {
  std::string name;
  Index joint = 0;
  double gear = 1, gain = 1, bias = 0, by_length = 0, by_speed = 0;
  std::optional<Interval> controls;  ///< to which u is clamped
  std::optional<double> most_force;
};

/// The first link is the root. Every other is the child of one joint of the tree, which comes after that of
/// its parent.
struct Robot {
  std::vector<Link> links;
  std::vector<Joint> joints;
  std::vector<Actuator> actuators;
  std::vector<std::array<Index, 2>> excluded;  ///< links that do not touch
  std::uint64_t checksum = 0;                  ///< of its text, with all that this includes
};

/// The folder of each ROS package that is not found from the file's own.
using Packages = std::map<std::string, std::filesystem::path>;

/// Whether the extension is one that such files have.
bool is_robot_file(const std::filesystem::path& file);

/// Reads a URDF or an MJCF file, and notes what it passes over. Throws InputError.
Robot read_robot(const std::filesystem::path& file, const Packages& packages, Notes& notes);

/// Gives the JSON that `lissom.mjcf.describe` makes of a file.
using MjcfCompiler = std::string (*)(const std::filesystem::path&);

/// MuJoCo's compiler is a Python package, so the program must say how to reach it before it loads a scene.
void use_mjcf_compiler(MjcfCompiler compiler);

}  // namespace lissom::robot
