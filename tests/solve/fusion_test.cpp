// The learned solver's modes, frames and fusion.
#include <gtest/gtest.h>

#include "lissom/learned/cell_graph.hpp"
#include "lissom/math/field_algebra.hpp"
#include "support/carriers.hpp"

namespace lissom::testing {
namespace {

std::vector<Modes> modes_in(const Carrier& carrier, const Field& values) {
  std::vector<Modes> modes;
  modes.reserve(carrier.cells.size());
  for (const Carrier::Cell& one : carrier.cells) modes.push_back(modes_of(carrier, one, values));
  return modes;
}

// Nothing held, and then a corner and one axis of another.
std::vector<Field> holds_of(const Model& model) {
  std::vector holds(2, Field(model.rest.size(), {1, 1, 1}));
  holds[1][model.carriers[0].corners.begin + 2] = {1, 0, 0};
  holds[1][model.carriers[0].corners.begin + 9] = {1, 1, 0};
  return holds;
}

// The finer grid falls into groups of cells that share no corner.
constexpr std::array<Carrier::Place, 2> grids{{{4, 3, 2}, {13, 11, 7}}};

TEST(Fusion, ReturnsARealDisplacementFromItsModes) {
  for (const Carrier::Place& grid : grids) {
    const Model model = carried_block({4, 3, 2}, grid);
    const Carrier& carrier = model.carriers[0];
    for (const Field& free : holds_of(model)) {
      Field real = Random().shaken(Field(free.size()), cell);
      for (std::size_t i = 0; i < real.size(); ++i) real[i] = times(free[i], real[i]);
      // Only the centres of mass are read from the move that it is given.
      const Fusion fusion(model, carrier, free);
      Field fused = real;
      fusion.fuse(std::vector<Modes>(carrier.cells.size()), fused);
      ASSERT_GT(distance(fused, real), 0.5 * cell);
      fusion.fuse(modes_in(carrier, real), fused);
      EXPECT_LT(distance(fused, real), 1e-12 * length(real));
    }
  }
}

TEST(Fusion, HasItsTranspose) {
  const Model model = carried_block({4, 3, 2}, grids[0]);
  const Carrier& carrier = model.carriers[0];
  Random random;
  for (const Field& free : holds_of(model)) {
    const Fusion fusion(model, carrier, free);
    std::vector<Modes> changes(carrier.cells.size()), slopes = changes;
    for (Modes& modes : changes) std::ranges::generate(modes, [&] { return random.vector(); });
    const Field gradient = random.shaken(Field(free.size()), 1);
    Field move(free.size());
    fusion.fuse(changes, move);
    fusion.project(gradient, slopes);
    double work = 0;
    for (std::size_t i = 0; i < 7 * changes.size(); ++i)
      work += dot(slopes[i / 7][i % 7], changes[i / 7][i % 7]);
    EXPECT_NEAR(work / dot_product(gradient, move), 1, 1e-10);
  }
}

TEST(CellFrame, TurnsWithACellOfAnyShape) {
  Random random;
  for (const Vec3& stretches : {Vec3{1.3, 1, 0.8}, {1.3, 1, 0}, {1.3, 1, -0.5}, {1, 0, 0}, {0, 0, 0}}) {
    const Mat3 turn = random.turn();
    const Modes modes{stretches.x * turn.x, stretches.y * turn.y, stretches.z * turn.z};
    EXPECT_LT(distance(cell_frame(modes, turn), turn), 1e-6);
  }
}

}  // namespace
}  // namespace lissom::testing
