#include <map>

#include "lissom/energy/term.hpp"
#include "lissom/terms/joint/joint.hpp"

namespace lissom {
namespace {

using Variant = std::tuple<JointKind::Family, JointDrive, bool, bool>;

// What a drive's force may come to is no guide: files give efforts that are never used.
TermKind::Loads joint_loads(const Batch& /*joint*/, std::span<const double> /*formulas*/) { return {}; }

JointKind kind_of(const Variant& variant) {
  using enum JointKind::Family;
  using Nature = TermKind::Formula::Nature;
  const auto [family, drive, is_bounded, is_compelling] = variant;
  JointKind kind{{.list = "joints",
                  .title = "Joint",
                  .nodes = joint_nodes,
                  .articulates = true,
                  .loads = joint_loads,
                  .make = make_joint_term},
                 family,
                 drive,
                 is_bounded};
  if (drive == JointDrive::target)
    kind.formulas = {{"target", "", is_compelling ? Nature::motion : Nature::other}};
  if (drive == JointDrive::speed) kind.formulas = {{"speed"}};
  if (drive == JointDrive::force) kind.formulas = {{"force", "", Nature::load}};
  if (is_bounded) kind.formulas.push_back({"max_force", "it bounds the force either way", Nature::load});
  if (family == axial || family == plain) kind.outputs = {wrench_outputs[0], wrench_outputs[1]};
  if (family == axial || family == coupling) {
    kind.outputs.insert(kind.outputs.end(), {{"joint_position", "Position"},
                                             {"joint_speed", "Speed"},
                                             {"joint_force", "Effort", "", OverSubsteps::mean}});
  }
  return kind;
}

}  // namespace

const JointKind& joint_kind(JointKind::Family family, JointDrive drive, bool is_bounded, bool is_compelling) {
  static const std::map<Variant, JointKind> kinds = [] {
    std::map<Variant, JointKind> all;
    for (int bits = 0; bits < 64; ++bits) {
      const Variant variant{JointKind::Family(bits & 3), JointDrive(bits >> 2 & 3), (bits & 16) != 0,
                            (bits & 32) != 0};
      all.emplace(variant, kind_of(variant));
    }
    return all;
  }();
  return kinds.at({family, drive, is_bounded, is_compelling});
}

}  // namespace lissom
