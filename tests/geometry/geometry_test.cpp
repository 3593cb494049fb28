#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <random>

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/inside.hpp"
#include "lissom/geometry/matching.hpp"
#include "lissom/geometry/predicates.hpp"
#include "lissom/geometry/summary.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "support/corpus.hpp"

namespace lissom {
namespace {

constexpr double scales[]{1e-4, 1e-3, 0.03, 1, 70, 1e4};

Mesh surface_of(const Mesh& solid) {
  return {solid.vertices, {}, boundary_faces(solid.tets, Index(solid.vertices.size()))};
}

template <class Number>
int sign(Number value) {
  return int(value > 0) - int(value < 0);
}

TEST(Predicates, TurnIsExactWithinUlpsOfALine) {
  const double ulp = std::ldexp(1.0, -53);
  for (int i = 0; i < 64; ++i) {
    for (int j = 0; j < 64; ++j)
      ASSERT_EQ(orient2d({0.5 + i * ulp, 0.5 + j * ulp}, {12, 12}, {24, 24}), sign(j - i));
  }
}

TEST(Predicates, SideAgreesWithIntegerArithmeticOnNearlyFlatTets) {
  std::mt19937_64 random(1);
  const auto whole = [&](std::int64_t reach) {
    std::uniform_int_distribution<std::int64_t> pick(-reach, reach);
    return Vec3{double(pick(random)), double(pick(random)), double(pick(random))};
  };
  const auto wide = [](const Vec3& a) {
    return Vector3<__int128>{__int128(a.x), __int128(a.y), __int128(a.z)};
  };
  int naive_errors = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const Vec3 a = whole(1LL << 38), along = whole(1LL << 36);
    const Vec3 b = a + along, c = a + 2 * along + whole(1), d = a + 3 * along + whole(1);
    const int exact = sign(dot(wide(b - a), cross(wide(c - a), wide(d - a))));
    ASSERT_EQ(orient3d(a, b, c, d), exact);
    naive_errors += int(sign(determinant(Mat3{b - a, c - a, d - a})) != exact);
  }
  EXPECT_GT(naive_errors, 1000) << "the cases must be ones that plain arithmetic gets wrong";
}

TEST(Predicates, ADegenerateTriangleHoldsOnlyItsSegment) {
  const Vec3 a{0, 0, 0}, b{1, 1, 1}, c{4, 4, 4};
  EXPECT_TRUE(on_triangle({2, 2, 2}, a, b, c));
  EXPECT_FALSE(on_triangle({2, 2, 3}, a, b, c));
  EXPECT_FALSE(on_triangle({5, 5, 5}, a, b, c));
}

TEST(Surface, MatchesAPlainCountOfFacesInOrder) {
  Mesh mesh = make_box({1, 1, 1}, {5, 4, 3});
  std::shuffle(mesh.tets.begin(), mesh.tets.end(), std::mt19937(2));
  mesh.tets.resize(mesh.tets.size() / 2);
  std::vector<Triangle> faces;
  std::map<Triangle, int> uses;
  for (const Tet& tet : mesh.tets) {
    for (const auto& [a, b, c] : tet_faces)
      ++uses[sorted(faces.emplace_back(Triangle{tet[a], tet[b], tet[c]}))];
  }
  std::erase_if(faces, [&](const Triangle& face) { return uses[sorted(face)] > 1; });
  EXPECT_EQ(surface_of(mesh).triangles, faces);
}

TEST(Surface, TakesAnyNumberOfTetsAroundOneEdge) {
  constexpr Index count = 50000;
  std::vector<Tet> tets(count);
  for (Index i = 0; i < count; ++i) tets[i] = {0, 1, 2 + i, 2 + (i + 1) % count};
  EXPECT_EQ(boundary_faces(tets, count + 2).size(), 2 * count);
}

TEST(Surface, CountsOpenAndNonManifoldEdges) {
  const std::vector<Triangle> three_leaves{{0, 1, 2}, {1, 0, 3}, {0, 1, 4}};
  EXPECT_EQ(count_edges(three_leaves).open, 6);
  EXPECT_EQ(count_edges(three_leaves).non_manifold, 1);
  EXPECT_EQ(std::ranges::count(opposite_sides(three_leaves), crowded_side), 3);
}

TEST(Summary, OfABoxFarFromTheOrigin) {
  Mesh mesh = make_box({1, 2, 3}, {1, 2, 3});
  for (Vec3& vertex : mesh.vertices) vertex += {1e9, 1e9, 1e9};
  mesh.groups.push_back({"cell", {}, {}, {0, 1, 2, 3, 4, 5}});
  const MeshSummary solid = summarize(mesh), surface = summarize(surface_of(mesh));
  EXPECT_EQ(solid.triangles, 44);
  EXPECT_EQ(solid.parts, 1);
  EXPECT_NEAR(solid.area, 22, 1e-12);
  EXPECT_NEAR(solid.volume, 6, 1e-12);
  EXPECT_NEAR(surface.volume, 6, 1e-12);
  EXPECT_NEAR(solid.groups[0].volume, 1, 1e-12);
  // The squared edges are 1, 1, 1, 2, 2 and 3.
  EXPECT_NEAR(solid.quality.median, std::sqrt(2.0) / std::pow(10.0 / 6, 1.5), 1e-12);
  EXPECT_EQ(solid.quality.slivers, 0);
  EXPECT_EQ(summarize(make_box({1, 1, 1e-3}, {1, 1, 1})).quality.slivers, 6);
}

// Every ray from this lattice runs through an edge or a vertex, or along a wall.
TEST(Inside, PlacesPointsWhoseRaysGrazeEdgesAndVertices) {
  for (const double scale : scales) {
    Mesh solid = make_box({6, 6, 6}, {3, 3, 3});
    const auto reach = [](const Vec3& point) { return largest_magnitude(point - Vec3{3, 3, 3}); };
    std::erase_if(solid.tets, [&](const Tet& tet) {
      return std::ranges::all_of(tet, [&](Index i) { return reach(solid.vertices[i]) < 2; });
    });
    Mesh hollow = surface_of(solid);
    for (Vec3& vertex : hollow.vertices) vertex = scale * vertex;
    std::swap(hollow.triangles[5][0], hollow.triangles[5][1]);
    const Enclosure enclosure(hollow.vertices, hollow.triangles);
    for (Vec3 point : make_box({8, 8, 8}, {8, 8, 8}).vertices) {
      point -= {1, 1, 1};
      const double away = reach(point);
      const Location expected = away == 2                ? Location::inside
                                : away == 1 || away == 3 ? Location::boundary
                                                         : Location::outside;
      ASSERT_EQ(enclosure.locate(scale * point), expected)
          << point.x << ' ' << point.y << ' ' << point.z << " at " << scale;
    }
  }
}

TEST(Inside, OfTheUnitTetToTheLastBit) {
  const Mesh tet = surface_of({{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {{0, 1, 2, 3}}});
  const Enclosure enclosure(tet.vertices, tet.triangles);
  EXPECT_EQ(enclosure.locate({0.25, 0.25, std::nextafter(0.5, 0)}), Location::inside);
  EXPECT_EQ(enclosure.locate({0.25, 0.25, 0.5}), Location::boundary);
  EXPECT_EQ(enclosure.locate({0.25, 0.25, std::nextafter(0.5, 1)}), Location::outside);
  EXPECT_EQ(enclosure.locate({0.5, 0.5, -1}), Location::outside);
  EXPECT_EQ(enclosure.locate({0, 0, -1}), Location::outside);
}

TEST(Inside, TheMarginIsADistanceFromFacesEdgesAndCorners) {
  for (const double scale : scales) {
    const Mesh cube = surface_of(make_box(scale * Vec3{1, 1, 1}, {1, 1, 1}));
    Field points;
    for (const Vec3& outward : {Vec3{1, 0, 0}, Vec3{1, 1, 0}, Vec3{1, 1, 1}}) {
      const Vec3 foot{1, outward.y == 0 ? 0.3 : 1, outward.z == 0 ? 0.6 : 1};
      for (const double distance : {0.0099, 0.0101})
        points.push_back(scale * (foot + distance * normalized(outward)));
    }
    EXPECT_EQ(points_inside(cube, points, 0.01 * scale), (std::vector<Index>{0, 2, 4}));
  }
}

TEST(Inside, ATurnedBoxPicksAllItsOwnGridPoints) {
  for (const double scale : scales) {
    Mesh grid = make_box(scale * Vec3{1, 1, 1}, {5, 5, 5}),
         box = surface_of(make_box(scale * Vec3{1, 1, 1}, {1, 1, 1}));
    for (Mesh* mesh : {&grid, &box}) {
      for (Vec3& vertex : mesh->vertices) vertex = rotation(normalized({1, 2, 3}), 0.7) * vertex;
    }
    EXPECT_EQ(points_inside(box, grid.vertices, 1e-9 * scale).size(), 216);
  }
}

TEST(Inside, AgreesWithTheCorpusAtEveryScale) {
  SKIP_WITHOUT_CORPUS();
  std::ifstream table(testing::corpus() / "sign/points.csv");
  std::string line;
  std::getline(table, line);
  int rows = 0;
  for (; std::getline(table, line); ++rows) {
    std::ranges::replace(line, ',', ' ');
    std::string name;
    float x = 0, y = 0, z = 0;
    bool inside = false;
    ASSERT_TRUE(std::istringstream(line) >> name >> x >> y >> z >> inside);
    Notes notes;
    const Mesh mesh = read_mesh(testing::corpus() / "sign" / (name + ".obj"), notes);
    for (const double scale : scales) {
      Field vertices;
      for (const Vec3& at : mesh.vertices)
        vertices.push_back(scale * Vec3{float(at.x), float(at.y), float(at.z)});
      EXPECT_EQ(Enclosure(vertices, mesh.triangles).contains(scale * Vec3{x, y, z}, 0), inside)
          << line << " at " << scale;
    }
  }
  EXPECT_EQ(rows, 100);
}

}  // namespace
}  // namespace lissom
