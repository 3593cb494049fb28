#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "lissom/geometry/ccd.hpp"
#include "support/corpus.hpp"
#include "support/random.hpp"

namespace lissom {
namespace {

using testing::Random;

constexpr std::array both{Primitives::point_triangle, Primitives::edge_edge};

template <class Convex>
double least_on(double low, double high, const Convex& function) {
  for (int i = 0; i < 64; ++i) {
    const double left = (2 * low + high) / 3, right = (low + 2 * high) / 3;
    function(left) < function(right) ? high = right : low = left;
  }
  return function(low);
}

// The distance by two nested ternary searches, which know of no cases.
double searched_distance(Primitives primitives, const PairCorners& x) {
  const bool edges = primitives == Primitives::edge_edge;
  return least_on(0, 1, [&](double u) {
    return least_on(0, edges ? 1 : 1 - u, [&](double v) {
      return edges ? norm(x[0] + u * (x[1] - x[0]) - x[2] - v * (x[3] - x[2]))
                   : norm(x[0] - x[1] - u * (x[2] - x[1]) - v * (x[3] - x[1]));
    });
  });
}

PairCorners random_stencil(Random& random) {
  return {random.vector(), random.vector(), random.vector(), random.vector()};
}

// General, thin, collinear or with a repeated corner.
PairCorners awkward_stencil(Random& random) {
  PairCorners x = random_stencil(random);
  const Vec3 line = random.vector();
  const double thinness = random.below(4) == 0 ? 0 : random.magnitude(-17, -2);
  switch (random.below(5)) {
    case 0: x[3] = x[2] + random.between(-2, 2) * (x[1] - x[0]) + thinness * line; break;
    case 1: x[3] = x[1] + random.between(-2, 2) * (x[2] - x[1]) + thinness * line; break;
    case 2: x[3] = x[2] + thinness * line; break;
    case 3:
      for (Vec3& corner : x) corner = random.between(-1, 1) * line + thinness * corner;
      break;
    default: break;
  }
  return x;
}

PairCorners mapped(const Mat3& map, PairCorners corners) {
  for (Vec3& corner : corners) corner = map * corner;
  return corners;
}

TEST(Distance, MatchesASearchAndItsWeightsNameThePoints) {
  Random random(1);
  for (int trial = 0; trial < 1500; ++trial) {
    const double scale = random.magnitude(-6, 6);
    const PairCorners x = mapped(Mat3::diagonal(scale), awkward_stencil(random));
    const Primitives primitives = both[trial % 2];
    const Closest found = closest(primitives, x);
    ASSERT_NEAR(found.distance, searched_distance(primitives, x), 1e-9 * scale) << trial;
    Vec3 between;
    const int first_count = primitives == Primitives::edge_edge ? 2 : 1;
    for (int i = 0; i < 4; ++i) {
      between += found.weights[i] * x[i];
      ASSERT_GE(found.weights[i] * (i < first_count ? 1 : -1), 0) << trial;
    }
    ASSERT_LT(norm(between - found.distance * found.normal), 1e-13 * scale) << trial;
  }
}

TEST(Distance, HasTheGradientThatWeightsAndNormalGive) {
  Random random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    const PairCorners x = random_stencil(random), direction = random_stencil(random);
    const Closest found = closest(both[trial % 2], x);
    PairCorners ahead = x, behind = x;
    double slope = 0;
    for (int i = 0; i < 4; ++i) {
      ahead[i] += 1e-7 * direction[i];
      behind[i] -= 1e-7 * direction[i];
      slope += found.weights[i] * dot(found.normal, direction[i]);
    }
    const double change =
        closest(both[trial % 2], ahead).distance - closest(both[trial % 2], behind).distance;
    ASSERT_NEAR(change / 2e-7, slope, 1e-6) << trial;
  }
}

TEST(Distance, KeepsTheNormalOfATinyGap) {
  Random random(3);
  const PairCorners face{{{0.3, 0.2, 1e-9}, {0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
  const PairCorners edges{{{-0.3, 0, 1e-9}, {0.7, 0, 1e-9}, {-0.1, -0.4, 0}, {0.15, 0.6, 0}}};
  for (int trial = 0; trial < 100; ++trial) {
    const Mat3 turn = random.turn();
    const Closest found = closest(both[trial % 2], mapped(turn, trial % 2 == 0 ? face : edges));
    EXPECT_LT(norm(found.normal - turn.z), 1e-14);
    EXPECT_NEAR(found.distance, 1e-9, 1e-15);
  }
}

TEST(Distance, PartsNearlyCollinearEdgesAtEveryScale) {
  const PairCorners edges{{{0, 0, 0}, {1, 0, 0}, {1.1, 0, 0}, {2.1, 1e-12, 0}}};
  for (const double scale : {1e-3, 1.0, 1e3}) {
    EXPECT_NEAR(closest(Primitives::edge_edge, mapped(Mat3::diagonal(scale), edges)).distance / scale, 0.1,
                1e-14);
  }
}

TEST(Ccd, StopsWhereSamplesOfThePathFirstReachTheLimit) {
  Random random(4);
  int stops = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Passage passage{both[trial % 2], awkward_stencil(random), awkward_stencil(random)};
    const auto distance = [&](double time) { return closest(passage.primitives, passage.at(time)).distance; };
    const double limit = 0.1 * distance(0);
    const std::optional<double> time = time_of_approach(passage, limit, 0.01 * limit);
    for (int i = 0; i <= 200; ++i) ASSERT_GE(distance(time.value_or(1) * i / 200), limit - 1e-14) << trial;
    if (!time) continue;
    ASSERT_LE(distance(*time), 1.01 * limit + 1e-13) << trial;
    ++stops;
  }
  EXPECT_GT(stops, 200);
  EXPECT_LT(stops, 1800);
}

TEST(Ccd, LetsAClosePairTurnTogether) {
  Random random(5);
  const PairCorners face{{{0.3, 0.2, 1e-4}, {0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};
  const PairCorners parallel{{{0.2, 0, 1e-4}, {1.2, 0, 1e-4}, {0, 0, 0}, {1, 0, 0}}};
  for (int trial = 0; trial < 200; ++trial) {
    const PairCorners from = mapped(random.turn(), trial % 2 == 0 ? face : parallel);
    EXPECT_FALSE(time_of_approach({both[trial % 2], from, mapped(random.turn(0.5), from)}, 1e-5, 1e-7))
        << trial;
  }
}

// Eight lines of three fractions and the answer make a query.
bool read_query(std::istream& file, Passage& passage, bool& collides) {
  std::string line;
  for (int row = 0; row < 8; ++row) {
    if (!std::getline(file, line)) return false;
    std::ranges::replace(line, ',', ' ');
    std::istringstream numbers(line);
    for (int axis = 0; axis < 3; ++axis) {
      double numerator = 0, denominator = 0;
      numbers >> numerator >> denominator;
      (row < 4 ? passage.from : passage.to)[row % 4][axis] = numerator / denominator;
    }
    numbers >> collides;
  }
  return true;
}

TEST(Ccd, MissesNoCollisionOfTheBenchmark) {
  SKIP_WITHOUT_CORPUS();
  int queries = 0, collisions = 0, false_alarms = 0, false_alarms_apart = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(testing::corpus() / "ccd/queries")) {
    if (entry.path().extension() != ".csv") continue;
    Passage passage{both[entry.path().parent_path().filename() == "edge-edge" ? 1 : 0]};
    std::ifstream file(entry.path());
    for (bool collides = false; read_query(file, passage, collides); ++queries) {
      const std::optional<double> time = time_of_approach(passage, 0, 0);
      EXPECT_TRUE(time || !collides) << entry.path() << ", query " << queries;
      collisions += int(collides);
      if (!time || collides) continue;
      ++false_alarms;
      false_alarms_apart += int(closest(passage.primitives, passage.at(*time)).distance > 1e-12);
    }
  }
  EXPECT_EQ(queries, 3159);
  EXPECT_EQ(collisions, 329);
  EXPECT_EQ(false_alarms_apart, 0);
  std::cout << false_alarms << " false alarms\n";
}

}  // namespace
}  // namespace lissom
