#include <gtest/gtest.h>

#include <set>

#include "contact/crowds.hpp"
#include "lissom/contact/hit.hpp"
#include "lissom/contact/merge_pairs.hpp"
#include "lissom/contact/patch_tree.hpp"
#include "lissom/contact/query.hpp"

namespace lissom::testing {
namespace {

// Pairs among few points of a coarse grid, so that many are parallel, degenerate or meet.
struct GridPairs {
  GridPairs(Random& random, Primitives primitives) : block(primitives) {
    const double jitter = random.below(2) * random.magnitude(-17, 0), move = random.magnitude(-2, 0.5);
    for (int i = 0; i < 20; ++i) {
      const Vec3 node{double(random.below(3)), double(random.below(3)), double(random.below(2))};
      from.push_back(node + jitter * random.vector());
      to.push_back(from.back() + move * random.vector());
    }
    block.count = 1 + random.below(PairBlock::capacity);
    for (int i = 0; i < block.count; ++i) {
      for (Index& point : block.points[i]) point = random.below(20);
      block.radius[i] = random.below(2) * 0.1;
      block.range[i] = random.magnitude(-3, 0);
    }
  }

  Passage passage(int i) const {
    const Pair pair{kind_of(block.primitives), block.points[i]};
    return {block.primitives, stencil_of(pair, from), stencil_of(pair, to)};
  }

  Field from, to;
  PairBlock block;
};

template <class Check>
void for_grid_pairs(const Check& check) {
  for (const InstructionSet set : supported_instruction_sets()) {
    SCOPED_TRACE(name_of(set));
    Random random(1);
    for (int trial = 0; trial < 400; ++trial) {
      GridPairs pairs(random, trial % 2 == 0 ? Primitives::point_triangle : Primitives::edge_edge);
      check(DetectionKernels(set), pairs);
    }
  }
}

auto bits_of(const Closest& nearest) { return std::bit_cast<std::array<std::uint64_t, 8>>(nearest); }

TEST(PairKernels, MeasureToTheBitAsOnePairIs) {
  for_grid_pairs([](const PairKernels& kernels, GridPairs& pairs) {
    kernels.measure(pairs.block, pairs.from.data());
    for (int i = 0; i < pairs.block.count; ++i)
      ASSERT_EQ(bits_of(pairs.block.nearest(i)),
                bits_of(closest(pairs.block.primitives, pairs.passage(i).from)));
  });
}

TEST(PairKernels, HitToTheBitAsOnePairIs) {
  int later_hits = 0;
  for_grid_pairs([&](const PairKernels& kernels, GridPairs& pairs) {
    PairBlock& block = pairs.block;
    kernels.hit(block, pairs.from.data(), pairs.to.data(), kept);
    for (int i = 0; i < block.count; ++i) {
      const Hit<double> hit = hit_of(pairs.passage(i), block.radius[i], kept, block.range[i]);
      ASSERT_EQ(block.time[i], hit.time);
      if (hit.time == forever) continue;
      ASSERT_EQ(bits_of(block.nearest(i)), bits_of(hit.nearest));
      later_hits += int(hit.time > 0);
    }
  });
  EXPECT_GT(later_hits, 500);
}

TEST(PairKernels, BoundTheDistanceAllAlongThePath) {
  for_grid_pairs([](const PairKernels& kernels, GridPairs& pairs) {
    kernels.bound(pairs.block, pairs.from.data(), pairs.to.data(), 0.7);
    for (int i = 0; i < pairs.block.count; ++i) {
      for (int sample = 0; sample <= 16; ++sample) {
        ASSERT_LE(pairs.block.bound[i],
                  closest(pairs.block.primitives, pairs.passage(i).at(sample / 16.0)).distance + 1e-14);
      }
    }
  });
}

std::multiset<Pair> close_in_patches(const PatchKernels& kernels, const ContactSurface& surface,
                                     const Path& path, double width) {
  std::vector<Patch> patches;
  for (const PatchTree& tree : PatchTree::of(surface))
    patches.insert(patches.end(), tree.patches().begin(), tree.patches().end());
  const auto close = std::make_unique<ClosePairs>();
  std::multiset<Pair> found;
  for (auto first = patches.begin(); first != patches.end(); ++first) {
    for (auto second = first; second != patches.end(); ++second) {
      kernels.close_boxes(*first, *second, path, width, *close);
      for (std::size_t i = 0; i < close->with_face_count; ++i)
        found.insert({Pair::Kind::vertex_face, close->with_face[i]});
      for (std::size_t i = 0; i < close->of_edges_count; ++i)
        found.insert({Pair::Kind::edge_edge, close->of_edges[i]});
    }
  }
  return found;
}

TEST(PatchKernels, FindEachPairOfCloseBoxesOnceAndHardlyAnyOther) {
  const DetectionScene scene(model_of(
      {box_at({-0.5, 0, 0}, {2, 0.3, 0.08}, {9, 2, 1}), box_at({0, 0, 0.12}, 0.3 * unit, {2, 2, 2})}));
  const std::vector<Pair> pairs = every_pair(scene.surface);
  Random random(1);
  for (int trial = 0; trial < 8; ++trial) {
    const Field from = stirred(scene, scene.surface.rest, 0.1, random),
                to = stirred(scene, from, random.magnitude(-1.5, 0.5), random);
    const Path path{from, to};
    const double width = random.magnitude(-3, -1);
    for (const InstructionSet set : supported_instruction_sets()) {
      const std::multiset<Pair> found = close_in_patches(DetectionKernels(set), scene.surface, path, width);
      std::size_t count = 0;
      for (const Pair& pair : pairs) {
        const std::span<const Index> points = pair.points;
        const MovingBox first = path.box_of(points.first(pair.split())),
                        second = path.box_of(points.subspan(pair.split()));
        const std::size_t times = found.count(pair);
        ASSERT_GE(times, std::size_t(come_within(width, first, second))) << name_of(set);
        ASSERT_LE(times, std::size_t(come_within(width + 1e-3, first, second))) << name_of(set);
        count += times;
      }
      EXPECT_EQ(count, found.size());
    }
  }
}

TEST(MergePairs, SortsSparseCrowdedAndRepeatedPairs) {
  Random random(1);
  for (const int points : {2, 6, 50, 100000}) {
    Parts<Impact> parts(5);
    std::vector<Pair> expected;
    for (int i = 0; i < 1000; ++i) {
      Pair pair{Pair::Kind(random.below(3))};
      for (Index& point : pair.points) point = random.below(points);
      if (pair.kind == Pair::Kind::vertex_wall) pair = Pair::at_wall(pair.points[0], random.below(3));
      parts[random.below(5)].push_back({pair});
      expected.push_back(pair);
    }
    std::vector<Impact> merged(3);
    merge_pairs(parts, points, merged);
    std::ranges::sort(expected);
    EXPECT_TRUE(std::ranges::equal(merged, expected, {}, &Impact::pair)) << points;
  }
}

}  // namespace
}  // namespace lissom::testing
