#include "lissom/terms/bending/bending.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "lissom/math/cholesky.hpp"
#include "support/sheets.hpp"

namespace lissom::testing {
namespace {

using std::numbers::pi;

FilmMaterial unit_plate(double poisson = 0.3, double damping = 0) {
  return {.young = 12 * (1 - poisson * poisson),
          .poisson = poisson,
          .density = 1,
          .thickness = 1,
          .damping = damping};
}

struct Film {
  explicit Film(const Mesh& mesh, const FilmMaterial& material = unit_plate(),
                InstructionSet set = preferred_instruction_set())
      : model(film_model(mesh, material)), topology(model), bending(model, topology, set) {}

  double energy(const Field& position) {
    Field unused(position.size());
    const BendingEnergy parts = bending.evaluate(position, unused);
    return parts.elastic + parts.viscous;
  }

  Field gradient(const Field& position) {
    Field sum(position.size());
    bending.evaluate(position, sum);
    return sum;
  }

  BlockMatrix hessian(const Field& position, Curvature curvature, Bandwidth width) {
    BlockMatrix matrix(patterns[int(width)] = bending.pattern(width));
    bending.add_hessian(position, curvature, width, matrix);
    return matrix;
  }

  template <class Map>
  Field mapped(const Map& map) const {
    Field position = model.rest;
    std::ranges::transform(position, position.begin(), map);
    return position;
  }

  /// The small deflection under forces along z, when the vertices at which `is_held` holds are pinned.
  template <class IsHeld>
  Field deflection(Field force, const IsHeld& is_held, Bandwidth width = Bandwidth::full) {
    const Field free = mapped([&](const Vec3& point) { return Vec3{0, 0, double(!is_held(point))}; });
    bending.hold(free);
    BlockMatrix matrix = hessian(model.rest, Curvature::positive, width);
    for (Index row = 0; row < matrix.size(); ++row) {
      force[row] = free[row].z * force[row];
      for (const Index column : matrix.pattern()[row])
        matrix(row, column) = free[row].z * free[column].z * matrix(row, column);
    }
    Cholesky cholesky(matrix.pattern());
    EXPECT_TRUE(cholesky.factor(matrix, 0));
    cholesky.solve(force);
    return force;
  }

  /// The integral of the deflection under a unit pressure.
  template <class IsHeld>
  double swept_volume(const IsHeld& is_held, Bandwidth width = Bandwidth::full) {
    Field force;
    for (const double mass : model.mass) force.push_back({0, 0, mass});
    return inner(force, deflection(force, is_held, width));
  }

  static double inner(const Field& a, const Field& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                              [](const Vec3& one, const Vec3& other) { return dot(one, other); });
  }

  Model model;
  Topology topology;
  Bending bending;
  std::array<Lists, 3> patterns;
};

bool is_on_rim(const Vec3& point) { return std::min({point.x, point.y, 1 - point.x, 1 - point.y}) < 1e-9; }

// Rolls the plane about the y axis, keeping lengths.
Vec3 rolled(const Vec3& point, double radius) {
  return {radius * std::sin(point.x / radius), point.y, radius * (1 - std::cos(point.x / radius))};
}

// A curved sheet with faces wound either way, and a strap that stands on one of its inner edges.
Mesh awkward_mesh() {
  Mesh mesh = grained_sheet(Grain::jittered, {0.4, 0.3}, {4, 3});
  for (Vec3& point : mesh.vertices) point = rolled(point, 0.3);
  for (std::size_t face = 0; face < mesh.triangles.size(); face += 3)
    std::swap(mesh.triangles[face][0], mesh.triangles[face][1]);
  const auto top = Index(mesh.vertices.size());
  for (const Index foot : {9, 10}) mesh.vertices.push_back(mesh.vertices[foot] + Vec3{-0.05, 0, 0.1});
  mesh.triangles.push_back({9, 10, top});
  mesh.triangles.push_back({10, top + 1, top});
  return mesh;
}

void expect_true_derivatives(Film& film, const Field& position) {
  const Field gradient = film.gradient(position);
  EXPECT_LT(
      distance(gradient, differenced_gradient([&](const Field& at) { return film.energy(at); }, position)),
      1e-6 * length(gradient));
  const Field direction = Random(4).shaken(Field(position.size()), 1);
  const Field change =
      differenced_along([&](const Field& at) { return film.gradient(at); }, position, direction);
  EXPECT_LT(distance(product(film.hessian(position, Curvature::exact, Bandwidth::full), direction), change),
            1e-6 * length(change));
}

TEST(Bending, DerivativesMatchDifferences) {
  Film film(awkward_mesh(), unit_plate(0.3, 0.05));
  Random random;
  film.bending.hold(film.mapped([](const Vec3& point) { return double(point.x > 0.13) * Vec3{1, 1, 1}; }));
  film.bending.begin_step(random.shaken(film.model.rest, 0.02), 60);
  expect_true_derivatives(film, random.shaken(film.model.rest, 0.03));
}

TEST(Bending, ForcesStayBoundedWhileAFaceIsCrushed) {
  Film film(make_sheet({0.3, 0.3}, {3, 3}));
  const Field bent = Random().shaken(film.model.rest, 0.02);
  const auto [a, b, c] = film.model.faces[8];
  for (const Vec3& goal : {0.5 * (bent[a] + bent[b]), bent[a]}) {
    for (const double left : {0.05, 1e-3, 1e-8, 0.0}) {
      Field position = bent;
      position[c] = goal + left * (bent[c] - goal);
      EXPECT_LT(length(film.gradient(position)), 100 * length(film.gradient(bent)));
      if (left == 0.05) expect_true_derivatives(film, position);
      for (const Bandwidth width : {Bandwidth::diagonal, Bandwidth::narrow, Bandwidth::full})
        EXPECT_TRUE(std::isfinite(length(product(film.hessian(position, Curvature::exact, width), bent))));
    }
  }
  EXPECT_EQ(length(film.gradient(Field(bent.size()))), 0);
}

TEST(Bending, IsBlindToRigidMotionAndToWinding) {
  Mesh mesh = awkward_mesh();
  Film film(mesh, unit_plate(0.3, 1));
  Random random;
  const Field bent = random.shaken(mesh.vertices, 0.03);
  const Mat3 turn = random.turn();
  Field carried = bent;
  for (Vec3& point : carried) point = turn * point + Vec3{4, -3, 2};
  const double energy = film.energy(bent);
  film.bending.begin_step(bent, 60);
  EXPECT_NEAR(film.energy(carried), energy, 1e-11 * energy);
  for (Triangle& face : mesh.triangles) std::ranges::sort(face);
  EXPECT_NEAR(Film(mesh).energy(bent), energy, 1e-11 * energy);
}

TEST(Bending, IsTheSameOnEveryInstructionSetAndThreadCount) {
  const Mesh mesh = grained_sheet(Grain::jittered, {4, 4}, {40, 41});
  const Field crumpled = Random().shaken(mesh.vertices, 0.2);
  const Field expected = Film(mesh, unit_plate(), InstructionSet::scalar).gradient(crumpled);
  for (const InstructionSet set : supported_instruction_sets()) {
    Field alone, shared;
    ThreadPool(1).run([&] { alone = Film(mesh, unit_plate(), set).gradient(crumpled); });
    ThreadPool(3).run([&] { shared = Film(mesh, unit_plate(), set).gradient(crumpled); });
    EXPECT_EQ(alone, shared);
    EXPECT_LT(distance(alone, expected), 1e-12 * length(expected)) << name_of(set);
  }
}

TEST(Bending, HasTheSameHessianOnEveryInstructionSetAndThreadCount) {
  const Mesh mesh = grained_sheet(Grain::jittered, {2, 2}, {20, 21});
  const Field crumpled = Random().shaken(mesh.vertices, 0.2);
  const auto image = [&](InstructionSet set) {
    return product(Film(mesh, unit_plate(), set).hessian(crumpled, Curvature::exact, Bandwidth::narrow),
                   crumpled);
  };
  const Field expected = image(InstructionSet::scalar);
  for (const InstructionSet set : supported_instruction_sets()) {
    Field alone, shared;
    ThreadPool(1).run([&] { alone = image(set); });
    ThreadPool(3).run([&] { shared = image(set); });
    EXPECT_EQ(alone, shared);
    EXPECT_LT(distance(alone, expected), 1e-11 * length(expected)) << name_of(set);
  }
}

TEST(Bending, AFoldsEnergyGrowsWithItsSquareThroughHalfATurn) {
  Mesh mesh = make_sheet({2, 1}, {2, 1});
  const auto folded = [flat = mesh.vertices](double degrees) {
    Field position = flat;
    for (Vec3& point : position) {
      if (point.x > 1) point = {1 + std::cos(degrees * pi / 180), point.y, std::sin(degrees * pi / 180)};
    }
    return position;
  };
  for (const double rest : {0.0, 90.0, 179.0, -170.0}) {
    mesh.vertices = folded(rest);
    Film film(mesh);
    const double per_square = film.energy(folded(rest + 1));
    for (const double start : {rest / 2 - 175, rest, rest / 2 + 175}) {
      film.bending.begin_step(folded(start), 0);
      for (double angle = start - 170; angle < start + 175; angle += 17)
        EXPECT_NEAR(film.energy(folded(angle)) / per_square, (angle - rest) * (angle - rest), 1e-6);
    }
  }
}

// The viscous stress is 2 x damping x strain rate, and the strain is depth x curvature.
TEST(Bending, DampingIsThatOfAViscousPlate) {
  const double damping = 0.7, dt = 0.01, twist = 1e-5;
  Film film(make_sheet({1, 1}, {6, 6}), unit_plate(0.3, damping));
  const auto twisted = [&](double by) {
    return film.mapped([&](const Vec3& point) { return Vec3{point.x, point.y, by * point.x * point.y}; });
  };
  film.bending.begin_step(twisted(2 * twist), 1 / dt);
  Field unused(film.model.rest.size());
  const double expected = damping / dt / 12 * 2 * twist * twist;
  EXPECT_NEAR(film.bending.evaluate(twisted(3 * twist), unused).viscous, expected, 1e-6 * expected);
}

TEST(Bending, AJoinedStrapBendsAsIfClamped) {
  Mesh mesh = make_sheet({2, 0.2}, {2, 1});
  const Mesh strap = make_sheet({1, 0.2}, {20, 1});
  for (std::size_t i = 2; i < strap.vertices.size(); ++i)
    mesh.vertices.push_back({1, strap.vertices[i].y, strap.vertices[i].x});
  for (Triangle face : strap.triangles) {
    for (Index& corner : face) corner += corner < 2 ? 2 : 4;
    mesh.triangles.push_back(face);
  }
  Film film(mesh, unit_plate(0));
  const double curvature = 1e-4;
  const Field bent = film.mapped([&](const Vec3& point) {
    return point + Vec3{curvature * point.z * point.z / 2, 0, 0};
  });
  // The last cell has the free end, where the moment falls to zero.
  EXPECT_NEAR(film.energy(bent) / (0.2 * curvature * curvature / 2), 1, 0.03);
}

TEST(Bending, SliversDoNotStiffenAPlate) {
  const auto volume_of = [](const Mesh& mesh) { return Film(mesh).swept_volume(is_on_rim); };
  const Mesh even = make_sheet({1, 1}, {16, 16});
  for (const bool is_needle : {false, true}) {
    for (const double thinness : {1e-2, 1e-3, 1e-4, 1e-6, 1e-9}) {
      Mesh mesh = even;
      for (std::size_t face = 70; face < 450; face += 75) {
        const auto [a, b, c] = mesh.triangles[face];
        const Vec3 goal = is_needle ? even.vertices[c] : 0.5 * (even.vertices[a] + even.vertices[c]);
        mesh.vertices[b] = goal + thinness * (even.vertices[b] - goal);
      }
      const double ratio = volume_of(mesh) / volume_of(even);
      EXPECT_GT(ratio, 0.99) << is_needle << " " << thinness;
      EXPECT_LT(ratio, thinness > sliver_fraction ? 1.01 : 1.05) << "a few slits soften it a little";
    }
  }
}

TEST(Bending, FilmsWithoutRigidityHaveNoHinges) {
  FilmMaterial limp = unit_plate();
  limp.bending = 0;
  Film film(awkward_mesh(), limp);
  EXPECT_TRUE(film.bending.empty());
  EXPECT_EQ(film.energy(Random().shaken(film.model.rest, 0.03)), 0);
}

class EachGrain : public ::testing::TestWithParam<Grain> {
 protected:
  // The error must fall below `bound` at 32 cells, at an order near two. Both models' errors go on record.
  template <class Error>
  void expect_convergence(const Error& error, double bound) {
    const double coarse = error(8, Bandwidth::full), fine = error(32, Bandwidth::full);
    RecordProperty("plate", std::to_string(coarse) + " " + std::to_string(error(16, Bandwidth::full)) + " " +
                                std::to_string(fine));
    EXPECT_LT(std::abs(fine), bound);
    EXPECT_LT(std::abs(fine), std::max(std::abs(coarse) / 8, bound / 4));
    RecordProperty("hinge", std::to_string(error(8, Bandwidth::narrow)) + " " +
                                std::to_string(error(32, Bandwidth::narrow)));
  }
};

INSTANTIATE_TEST_SUITE_P(
    , EachGrain, ::testing::Values(Grain::alternating, Grain::one_way, Grain::jittered, Grain::delaunay),
    [](const auto& grain) { return std::string(grain_names[std::size_t(grain.param)]); });

TEST_P(EachGrain, ASimplySupportedPlateConvergesToNaviers) {
  double expected = 0;
  for (int m = 1; m < 40; m += 2) {
    for (int n = 1; n < 40; n += 2) expected += 64 / (std::pow(pi, 8) * std::pow(m * n * (m * m + n * n), 2));
  }
  expect_convergence(
      [&](Index cells, Bandwidth width) {
        return Film(grained_sheet(GetParam(), {1, 1}, {cells, cells})).swept_volume(is_on_rim, width) /
                   expected -
               1;
      },
      0.002);
}

// The deflection sin^2(pi x) sin^2(pi y) has no slope at the rim, and its load follows from the plate's
// equation.
TEST_P(EachGrain, AClampedPlateConvergesToAClosedForm) {
  expect_convergence(
      [&](Index cells, Bandwidth width) {
        const double margin = 1.0 / cells;
        Mesh mesh = grained_sheet(GetParam(), {1 + 2 * margin, 1 + 2 * margin}, {cells + 2, cells + 2});
        for (Vec3& point : mesh.vertices) {
          for (int axis = 0; axis < 2; ++axis) {
            point[axis] -= margin;
            if (std::abs(point[axis] - std::round(point[axis])) < margin / 2)
              point[axis] = std::round(point[axis]);
          }
        }
        Film film(mesh);
        Field force;
        for (Index vertex = 0; vertex < film.model.vertex_count(); ++vertex) {
          const double x = std::cos(2 * pi * mesh.vertices[vertex].x),
                       y = std::cos(2 * pi * mesh.vertices[vertex].y);
          force.push_back({0, 0, film.model.mass[vertex] * 4 * std::pow(pi, 4) * (4 * x * y - x - y)});
        }
        return Film::inner(force, film.deflection(force, is_on_rim, width)) / (2 * std::pow(pi, 4)) - 1;
      },
      0.02);
}

// Three corners pinned and the fourth pushed give a uniform twist, with free edges all round.
TEST_P(EachGrain, APureTwistIsExact) {
  for (const auto& cells : {std::array{2, 2}, {7, 9}, {12, 3}}) {
    Film film(grained_sheet(GetParam(), {1, 1}, cells));
    Field force(film.model.rest.size());
    force.back().z = 2 * (1 - 0.3);
    const Field deflection = film.deflection(force, [](const Vec3& point) {
      return point == Vec3{} || point == Vec3{1, 0, 0} || point == Vec3{0, 1, 0};
    });
    const Field expected = film.mapped([](const Vec3& point) { return Vec3{0, 0, point.x * point.y}; });
    EXPECT_LT(distance(deflection, expected), 1e-5 * length(expected)) << cells[0];
  }
}

TEST_P(EachGrain, ANarrowStripBendsAsABeam) {
  for (const auto& [across, width] : {std::pair{1, 0.2}, {1, 0.02}, {2, 0.02}, {4, 0.2}}) {
    Mesh mesh = grained_sheet(std::min(GetParam(), Grain::jittered), {1.05, width}, {21, across});
    for (Vec3& point : mesh.vertices) {
      if (std::abs(point.x - 0.05) < 0.02) point.x = 0.05;
    }
    if (GetParam() == Grain::delaunay) make_delaunay(mesh);
    const double volume =
        Film(mesh, unit_plate(0)).swept_volume([](const Vec3& point) { return point.x <= 0.05; });
    EXPECT_NEAR(volume / (width / 20), 1, 0.01) << across << " cells across " << width;
  }
}

TEST_P(EachGrain, ACylinderRestsAndFlattensWithThePlatesEnergy) {
  const double radius = 0.2;
  Mesh mesh = grained_sheet(GetParam(), {1, 0.5}, {80, 40});
  const Field flat = mesh.vertices;
  for (Vec3& point : mesh.vertices) point = rolled(point, radius);
  Film film(mesh, unit_plate(0));
  EXPECT_EQ(length(film.gradient(mesh.vertices)), 0);
  // The cells along the two free ends carry less than the whole moment.
  EXPECT_NEAR(film.energy(flat) / (0.5 / (2 * radius * radius)), 1, 0.015);
}

// The largest ratio of one form to the other, by power iteration.
double largest_ratio(const BlockMatrix& above, const BlockMatrix& below) {
  Cholesky cholesky(below.pattern());
  EXPECT_TRUE(cholesky.factor(below, 1e-9));
  Field vector = Random().shaken(Field(above.size()), 1);
  for (int round = 0; round < 100; ++round) {
    vector = product(above, moved(Field(vector.size()), 1 / length(vector), vector));
    cholesky.solve(vector);
  }
  return Film::inner(vector, product(above, vector)) / Film::inner(vector, product(below, vector));
}

TEST_P(EachGrain, NarrowerHessiansStandInForThePlates) {
  Film film(grained_sheet(GetParam(), {1, 1}, {12, 12}));
  const Field& rest = film.model.rest;
  const BlockMatrix plate = film.hessian(rest, Curvature::positive, Bandwidth::full);
  const BlockMatrix hinge = film.hessian(rest, Curvature::positive, Bandwidth::narrow);
  const BlockMatrix vertex = film.hessian(rest, Curvature::positive, Bandwidth::diagonal);
  const double stiffer = largest_ratio(plate, hinge), softer = largest_ratio(hinge, plate);
  const double filled = largest_ratio(plate, vertex);
  RecordProperty("ratios",
                 std::to_string(1 / softer) + " " + std::to_string(stiffer) + " " + std::to_string(filled));
  EXPECT_LT(stiffer, 2);  // so that a whole step on the stand-in leads downhill
  EXPECT_LT(softer, 8);
  EXPECT_LT(filled, 1 + 1e-9);
  EXPECT_GT(filled, 0.5);
  // Sweeps lead downhill as long as that share is below 2, so it must be so in sharp pleats too.
  const Field pleated = film.mapped([](const Vec3& point) {
    return Vec3{0.2 * point.x, point.y, 0.98 * std::abs(std::remainder(point.x, 1.0 / 3))};
  });
  EXPECT_LT(largest_ratio(film.hessian(pleated, Curvature::positive, Bandwidth::full), vertex), 2);
}

}  // namespace
}  // namespace lissom::testing
