#include <fmt/format.h>

#include "lissom/io/scene/build.hpp"
#include "lissom/io/scene/check_document.hpp"

namespace lissom::scene {
namespace {

/// A run starts from the pose at time 0.
void demand_start(const Node& expression) {
  if (std::isfinite(expression_of(expression)(0))) return;
  expression.fail(expression.shown() + " is not finite at t = 0, where the collider starts");
}

}  // namespace

Turn turn_of(const Node& rotate) {
  return {rotate["axis"].direction(), rotate["center"].vector(), expression_of(rotate["degrees"])};
}

Motion motion_of(const Node& motion, const std::filesystem::path& /*folder*/, Scene& /*scene*/) {
  Motion built;
  std::ranges::for_each(motion["translate"].children, demand_start);
  std::ranges::transform(motion["translate"].children, built.translate.begin(), expression_of);
  if (const Node* rotate = motion.find("rotate")) {
    demand_start((*rotate)["degrees"]);
    built.turn = turn_of(*rotate);
  }
  return built;
}

}  // namespace lissom::scene
