// Apart from the rest, since these kernels take the longest to compile.
#include "lissom/device/tets.hpp"

namespace lissom::device {

BlockGatherer Tets::linearise(const Field& position, Curvature curvature) {
  move_to(position);
  tangents_.resize(points_.size());
  growths_.resize(is_quadratic_ ? points_.size() : 0);
  for_laws([&](auto law, std::size_t /*row*/, std::size_t first, std::size_t count) {
    using ElasticLaw = decltype(law);
    if (curvature == Curvature::exact) {
      for_each(count,
               FindTangents<ElasticLaw, Curvature::exact>{view(), stage(), first, tangents_, growths_});
    } else {
      for_each(count,
               FindTangents<ElasticLaw, Curvature::positive>{view(), stage(), first, tangents_, growths_});
    }
  });
  return {view(), tangents_, growths_, per_mass_};
}

}  // namespace lissom::device
