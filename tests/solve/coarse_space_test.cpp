#include "lissom/solve/coarse_space.hpp"

#include <gtest/gtest.h>

#include "lissom/math/field_algebra.hpp"
#include "support/energies.hpp"
#include "support/models.hpp"

namespace lissom::testing {
namespace {

TEST(CoarseSpace, SpreadsByItsWeightsAndGathersByTheirTranspose) {
  const Model model = solid(rough_block({9, 5, 4}), {material(Law::neo_hookean)});
  const Topology topology(model);
  const CoarseSpace space(model, topology);
  Random random;
  const Field coarse = random.shaken(Field(space.node_count()), 1),
              fine = random.shaken(Field(model.rest.size()), 1);
  std::vector<Mat3> turns;
  Field expected;
  for (Index vertex = 0; vertex < model.vertex_count(); ++vertex) {
    turns.push_back(rotation(normalized(fine[vertex]), vertex));
    Vec3 sum;
    for (int corner = 0; corner < 8; ++corner)
      sum += space.weights_of(vertex)[corner] * coarse[space.nodes_of(vertex)[corner]];
    expected.push_back(model.rest[vertex] + 0.5 * (turns.back() * sum));
  }
  Field moves(fine.size()), gathered;
  space.spread(turns, coarse, 0.5, &model.rest, moves);
  EXPECT_LT(distance(moves, expected), 1e-12);
  space.spread(turns, coarse, 1, nullptr, moves);
  space.gather(turns, fine, gathered);
  EXPECT_NEAR(dot_product(gathered, coarse), dot_product(fine, moves), 1e-11);
}

}  // namespace
}  // namespace lissom::testing
