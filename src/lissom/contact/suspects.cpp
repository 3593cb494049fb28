#include "lissom/contact/suspects.hpp"

#include "lissom/contact/narrow_phase.hpp"

namespace lissom {

void Suspects::add(const Pair& pair, double radius, double range) {
  PairBlock& block = pair.kind == Pair::Kind::edge_edge ? of_edges_ : with_face_;
  block.points[block.count] = pair.points;
  block.radius[block.count] = radius;
  block.range[block.count] = range;
  if (++block.count == PairBlock::capacity) test(block);
}

void Suspects::finish() {
  test(with_face_);
  test(of_edges_);
}

void Suspects::test(PairBlock& block) {
  query_.kernels.hit(block, query_.path.from.data(), query_.path.to.data(), query_.kept);
  for (int i = 0; i < block.count; ++i) {
    if (block.time[i] == forever) continue;
    impacts_.push_back({{kind_of(block.primitives), block.points[i]},
                        block.time[i],
                        less_radius(block.nearest(i), block.radius[i])});
  }
  block.count = 0;
}

}  // namespace lissom
