#include "standard_weights.hpp"

#include "lissom/learned/weights_file.hpp"

namespace lissom {

WeightsFile WeightsFile::standard() {
  return parse({standard_weights, sizeof standard_weights - 1}, "the default weights");
}

}  // namespace lissom
