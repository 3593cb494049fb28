#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "lissom/math/cholesky.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/model/topology.hpp"
#include "support/models.hpp"

namespace lissom::testing {
namespace {

using Edges = std::vector<std::pair<Index, Index>>;

Lists pattern_of(Index size, const Edges& edges) {
  return Lists::distinct(size, size, [&](Index row, const auto& add) {
    add(row);
    for (const auto& [a, b] : edges) {
      if (a == row) add(b);
      if (b == row) add(a);
    }
  });
}

Lists block_pattern(Index cells) {
  return Topology(solid(make_box({1, 1, 1}, {cells, cells, cells}), {material(Law::smith)})).neighbours;
}

/// The identity plus, for each edge, (A, B)^T (A, B) with random A and B.
BlockMatrix positive_definite(const Lists& pattern, Random& random) {
  BlockMatrix matrix(pattern);
  for (Index row = 0; row < pattern.size(); ++row) {
    matrix(row, row) += Mat3::identity();
    for (const Index column : pattern[row]) {
      if (column >= row) break;
      const Mat3 a = random.matrix(), b = random.matrix();
      matrix(row, row) += transposed(a) * a;
      matrix(row, column) += transposed(a) * b;
      matrix(column, row) += transposed(b) * a;
      matrix(column, column) += transposed(b) * b;
    }
  }
  return matrix;
}

Dense dense_of(const BlockMatrix& matrix, double shift) {
  Dense dense(std::size_t{3} * matrix.size(), std::vector(std::size_t{3} * matrix.size(), 0.0));
  for (Index row = 0; row < matrix.size(); ++row) {
    const Mat3* block = matrix.row(row);
    for (const Index column : matrix.pattern()[row]) {
      for (int k = 0; k < 9; ++k) dense[3 * row + k / 3][3 * column + k % 3] = (*block)(k / 3, k % 3);
      ++block;
    }
  }
  for (std::size_t i = 0; i < dense.size(); ++i) dense[i][i] *= 1 + shift;
  return dense;
}

TEST(Cholesky, AgreesWithADenseSolveOnRandomPatterns) {
  const auto property = [] {
    const Index size = *rc::gen::inRange(1, 80);
    const auto node = rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, size));
    const std::size_t edge_count = *rc::gen::inRange(0, 6 * size);
    const Lists pattern = pattern_of(size, *rc::gen::container<Edges>(edge_count, rc::gen::pair(node, node)));
    const double shift = *rc::gen::element(0.0, 0.25);
    Random random(*rc::gen::arbitrary<unsigned>());
    const BlockMatrix matrix = positive_definite(pattern, random);
    const Field load = random.shaken(Field(size), 1), expected = dense_solve(dense_of(matrix, shift), load);
    for (const InstructionSet set : supported_instruction_sets()) {
      Cholesky cholesky(pattern, set);
      RC_ASSERT(cholesky.factor(matrix, shift));
      Field solution = load;
      cholesky.solve(solution);
      RC_ASSERT(distance(solution, expected) <= 1e-12 * length(expected));
    }
  };
  rc::detail::TestParams seeded;
  seeded.seed = 1;
  seeded.maxSuccess = 200;
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), seeded, silent);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << result;
}

TEST(Cholesky, SolvesWidePanelsToTheSameBitsOnAnyNumberOfThreads) {
  const Lists pattern = block_pattern(12);
  Random random;
  const BlockMatrix matrix = positive_definite(pattern, random);
  const Field expected = random.shaken(Field(pattern.size()), 1);
  for (const InstructionSet set : supported_instruction_sets()) {
    std::vector<Field> solutions;
    for (const int threads : {1, 2, 5}) {
      ThreadPool(threads).run([&] {
        Cholesky cholesky(pattern, set);
        ASSERT_TRUE(cholesky.factor(matrix, 0));
        cholesky.solve(solutions.emplace_back(product(matrix, expected)));
      });
      EXPECT_LT(distance(solutions.back(), expected), 1e-12 * length(expected)) << name_of(set);
      EXPECT_TRUE(solutions.back() == solutions.front()) << name_of(set) << " on " << threads;
    }
  }
}

TEST(Cholesky, RefactorsAfterALocalChangeToTheBitsOfAFreshFactor) {
  const Lists pattern = block_pattern(6);
  Random random;
  BlockMatrix matrix = positive_definite(pattern, random);
  const Field load = random.shaken(Field(pattern.size()), 1);
  Cholesky kept(pattern);
  for (Index node = 0; node < pattern.size(); node += 13) {
    const Index other = pattern[node].back();
    for (const Index row : {node, other}) {
      for (const Index column : {node, other}) matrix(row, column) += Mat3::diagonal(row == column ? 2 : -2);
    }
    if (node % 3 == 2) {  // a failure must leave nothing behind
      BlockMatrix negative = matrix;
      negative(1, 1).z.z = -1;
      ASSERT_FALSE(kept.refactor(negative, 0, std::array{1}));
    }
    const double shift = node % 5 == 4 ? 0.25 : 0;
    Cholesky fresh(pattern);
    ASSERT_TRUE(kept.refactor(matrix, shift, std::array{node, other}) && fresh.factor(matrix, shift));
    Field solution = load, expected = load;
    kept.solve(solution);
    fresh.solve(expected);
    EXPECT_TRUE(solution == expected) << node;
  }
}

TEST(Cholesky, KeepsTheOrderOfAnotherAndSolvesToItsBits) {
  const Lists pattern = block_pattern(7), smaller = block_pattern(3);
  Random random;
  const BlockMatrix matrix = positive_definite(pattern, random);
  for (const Ordering ordering : {Ordering::dissection, Ordering::least_degree}) {
    Cholesky first(pattern, preferred_instruction_set(), ordering), second(smaller);
    ASSERT_TRUE(second.factor(positive_definite(smaller, random), 0));
    second.replan(pattern, first.order());
    EXPECT_EQ(second.order(), first.order());
    ASSERT_TRUE(first.factor(matrix, 0) && second.refactor(matrix, 0, {}));
    Field expected = random.shaken(Field(pattern.size()), 1), solution = expected;
    first.solve(expected);
    second.solve(solution);
    EXPECT_TRUE(solution == expected);
  }
}

TEST(Cholesky, RefusesWhatIsNotPositiveDefiniteAndThenGoesOn) {
  const Lists pattern = block_pattern(3);
  Random random;
  const BlockMatrix sound = positive_definite(pattern, random);
  const Field expected = random.shaken(Field(pattern.size()), 1);
  for (const InstructionSet set : supported_instruction_sets()) {
    Cholesky cholesky(pattern, set);
    for (Index node = 0; node + 1 < pattern.size(); ++node) {
      BlockMatrix negative = sound, coupled = sound, not_finite = sound;
      negative(node, node).z.z = -1;
      const Index other = pattern[node].back();
      coupled(node, other).x.x = coupled(other, node).x.x = 1e3;  // its diagonal is still positive
      not_finite(node, node).y.y = std::nan("");
      for (const BlockMatrix* matrix : {&negative, &coupled, &not_finite}) {
        EXPECT_FALSE(cholesky.factor(*matrix, 0)) << name_of(set) << " at " << node;
      }
    }
    ASSERT_TRUE(cholesky.factor(sound, 0));
    Field solution = product(sound, expected);
    cholesky.solve(solution);
    EXPECT_LT(distance(solution, expected), 1e-12 * length(expected));
  }
}

TEST(Cholesky, TakesAZeroRowAsThatOfTheIdentity) {
  const Lists pattern = pattern_of(2, {{0, 1}});
  BlockMatrix matrix(pattern);
  matrix(0, 0) = {{4, 0, 0}, {0, 0, 0}, {0, 0, 16}};
  Cholesky cholesky(pattern);
  ASSERT_TRUE(cholesky.factor(matrix, 0));
  Field vector{{4, 5, 4}, {1, 2, 3}};
  cholesky.solve(vector);
  EXPECT_LT(distance(vector, {{1, 5, 0.25}, {1, 2, 3}}), 1e-15);
}

Mat3 diagonal(const Vec3& values) { return {{values.x, 0, 0}, {0, values.y, 0}, {0, 0, values.z}}; }

void expect_rotation(const Mat3& matrix) {
  EXPECT_LT(distance(transposed(matrix) * matrix, Mat3::identity()), 1e-7);
  EXPECT_GT(determinant(matrix), 0);
}

// They come from F^T F, so those that are small or nearly equal keep only half of the digits.
TEST(SingularValues, OfRepeatedVanishingAndNegativeStretches) {
  const Vec3 cases[] = {{3, 2, 1}, {3, 2, -1},   {1, 1, 1},        {1, 1, -1},     {2, 1, 1},
                        {2, 2, 1}, {2, 1, -1},   {2, 1, 0},        {1, 1, 0},      {1, 0, 0},
                        {0, 0, 0}, {1, 1e-9, 0}, {1 + 1e-9, 1, 1}, {1, 1, -1e-12}, {1, 1e-3, 1e-6}};
  Random random;
  for (const Vec3& stretches : cases) {
    for (int trial = 0; trial < 60; ++trial) {
      SCOPED_TRACE(::testing::Message() << stretches.x << ' ' << stretches.y << ' ' << stretches.z);
      const double scale = std::pow(1e6, trial % 3 - 1);
      const Mat3 before = random.turn(), after = random.turn(), plain = diagonal(scale * stretches);
      const Mat3 matrix = trial < 3 ? plain : after * plain * before;
      const auto [left, values, right] = singular_values(matrix);
      expect_rotation(left);
      expect_rotation(right);
      EXPECT_LT(norm(values - scale * stretches), 1e-7 * scale);
      EXPECT_LT(distance(left * diagonal(values) * transposed(right), matrix), 1e-7 * scale);
    }
  }
}

TEST(Frame, IsARotationEvenFromZeroOrParallelAxes) {
  const Vec3 slanted{1, -2, 3};
  for (const Vec3& first : {Vec3{}, Vec3{0, 1, 0}, slanted}) {
    for (const Vec3& second : {Vec3{}, -2 * first, Vec3{1, 1, 1}}) {
      const Mat3 frame = frame_from(first, second);
      expect_rotation(frame);
      EXPECT_NEAR(dot(frame.x, first), norm(first), 1e-14);
    }
  }
}

}  // namespace
}  // namespace lissom::testing
