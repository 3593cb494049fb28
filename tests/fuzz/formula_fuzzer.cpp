#include "fuzz/fuzzing.hpp"
#include "lissom/model/expression.hpp"

namespace lissom::testing {

void read_input(std::string_view input) {
  const Expression formula = Expression::parse(input);
  for (const double time : {0.0, -1.0, 0.37, 1e300}) formula(time);
  require(!formula.text().empty());
}

}  // namespace lissom::testing
