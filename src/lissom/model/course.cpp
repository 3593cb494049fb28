#include "lissom/model/course.hpp"

#include <numeric>

namespace lissom {

Course course_of(std::span<const Index> bodies, std::span<const Course* const> courses) {
  Course own;
  for (const Course* course : courses) {
    if (std::ranges::equal(course->bodies, bodies)) {
      own = *course;
      break;
    }
    const auto shared = double(std::ranges::count_if(
        course->bodies, [&](Index body) { return std::ranges::binary_search(bodies, body); }));
    own.pace.debt += shared / double(bodies.size()) * course->pace.debt;
    own.pace.length = std::min(own.pace.length, course->pace.length);
  }
  own.bodies.resize(bodies.size());
  std::iota(own.bodies.begin(), own.bodies.end(), 0);
  return own;
}

}  // namespace lissom
