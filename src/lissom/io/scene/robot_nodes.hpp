// What the stages of a robot's expansion share.
#pragma once

#include "lissom/io/robot/robot.hpp"
#include "lissom/io/scene/hints.hpp"

namespace lissom::scene {

/// Writes the entries that a robot stands for. They all speak of that robot's line.
class NodeWriter {
 public:
  explicit NodeWriter(Origin origin) : origin_(std::move(origin)) {}

  Node operator()(std::string text) const { return make_scalar(std::move(text), origin_); }
  Node operator()(double number) const { return (*this)(fmt::format("{}", number)); }
  Node operator()(const Vec3& vector) const { return numbers({vector.x, vector.y, vector.z}); }
  Node numbers(const std::vector<double>& values) const { return list(collected(values, *this)); }
  Node list(std::vector<Node> items = {}) const {
    return {.kind = Node::Kind::list, .children = std::move(items), .origin = origin_};
  }
  Node map(std::initializer_list<std::pair<const char*, Node>> entries) const {
    Node node{.kind = Node::Kind::map, .origin = origin_};
    for (const auto& [key, value] : entries) node.set(key, value);
    return node;
  }

 private:
  Origin origin_;
};

/// The index of the joint with a coordinate that an entry's key names. Throws InputError.
Index robot_joint_named(const Node& entry, const robot::Robot& robot);

/// A key of the `joints` of a robot's entry, for that joint or for all; or null.
const Node* joint_change(const Node& entry, const std::string& joint, std::string_view key);

}  // namespace lissom::scene
