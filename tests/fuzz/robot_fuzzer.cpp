// An input is a URDF, which is read and made into rigid bodies.
#include "fuzz/fuzzing.hpp"
#include "lissom/io/robot/parts.hpp"
#include "lissom/io/robot/placing.hpp"

namespace lissom::testing {

void read_input(std::string_view input) {
  Notes notes;
  robot::Robot robot = robot::read_robot(written("robot.urdf", input), {}, notes);
  robot::hold_floating_base(robot, notes);
  robot::place_robot(robot, {}, {});
  const robot::Parts parts = robot::parts_of(robot, {}, 1000, notes);
  for (const Index part : parts.of_link) require(part >= 0 && part < std::ssize(parts.all));
}

}  // namespace lissom::testing
