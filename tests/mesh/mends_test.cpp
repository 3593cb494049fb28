#include <fmt/format.h>

#include <numeric>
#include <random>

#include "lissom/geometry/box.hpp"
#include "mesh/reading.hpp"
#include "support/corpus.hpp"

namespace lissom::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Mends = MeshReading;

// Each cell is in the region of its own number, from 1.
template <class Cells>
std::string as_medit(const Field& vertices, const char* keyword, const Cells& cells) {
  std::string text = fmt::format("MeshVersionFormatted 2\nVertices {}\n", vertices.size());
  for (const Vec3& at : vertices) text += fmt::format("{} {} {} 0\n", at.x, at.y, at.z);
  text += fmt::format("{} {}\n", keyword, cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    for (const Index corner : cells[i]) text += fmt::format("{} ", corner + 1);
    text += fmt::format("{}\n", i + 1);
  }
  return text;
}

std::string as_medit(const Mesh& solid) { return as_medit(solid.vertices, "Tetrahedra", solid.tets); }

TEST_F(Mends, ASoundMeshKeepsItsOrderAndBits) {
  Mesh box = make_box({0.1, 0.7, 1e-3}, {3, 2, 2});
  std::shuffle(box.tets.begin(), box.tets.end(), std::mt19937(1));
  read("a.mesh", as_medit(box));
  EXPECT_EQ(mesh.vertices, box.vertices);
  EXPECT_EQ(mesh.tets, box.tets);
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(Mends, TheMinorityWindingIsNamed) {
  Mesh box = make_box({1, 1, 1}, {1, 1, 1});
  for (const int tet : {1, 4, 0, 2, 3, 5}) {
    std::swap(box.tets[tet][0], box.tets[tet][1]);
    read("a.mesh", as_medit(box));
    EXPECT_DOUBLE_EQ(summary.volume, 1);
    if (tet == 4) {
      EXPECT_THAT(notes, ElementsAre(AllOf(HasSubstr("2 tets"), EndsWith("elements 2, 5"))));
    }
    if (tet == 3) {
      EXPECT_THAT(notes, ElementsAre(AllOf(HasSubstr("5 tets"), EndsWith("element 6"))));
    }
  }
  EXPECT_THAT(notes, ElementsAre(EndsWith("6 tets with the opposite winding")));
}

TEST_F(Mends, ADuplicateTetLeavesItsGroupToTheFirst) {
  Mesh box = make_box({1, 1, 1}, {1, 1, 1});
  const Tet first = box.tets[0];
  box.tets.insert(box.tets.begin() + 2, Tet{first[1], first[0], first[3], first[2]});
  read("a.mesh", as_medit(box));
  EXPECT_DOUBLE_EQ(summary.volume, 1);
  EXPECT_THAT(group("3").tets, ElementsAre(0));
  EXPECT_THAT(group("4").tets, ElementsAre(2));
  EXPECT_THAT(notes, ElementsAre(EndsWith("1 duplicate tet: element 3")));
}

TEST_F(Mends, FlatTetsAreNamedAtEveryScale) {
  for (const double scale : {1e-6, 1.0, 1e6}) {
    Mesh box = make_box(scale * Vec3{1, 1, 1}, {1, 1, 1});
    EXPECT_EQ(refusal("a.mesh", as_medit(box)), "accepted");
    box.tets.push_back({0, 1, 2, 3});
    for (Vec3& vertex : box.vertices) vertex = rotation(normalized({1, 2, 3}), 1) * vertex;
    EXPECT_THAT(refusal("a.mesh", as_medit(box)), HasSubstr("1 degenerate tet without volume: element 7"));
    read("a.mesh", as_medit(box));
    EXPECT_THAT(notes, ElementsAre(HasSubstr("element 7")));
  }
}

TEST_F(Mends, FacesOffTheSolidAreNamed) {
  Mesh box = make_box({1, 1, 1}, {1, 1, 1});
  box.vertices.push_back({5, 5, 5});
  read("a.mesh", as_medit(box) + "Triangles 2\n1 2 4 50\n1 2 9 50\n");
  EXPECT_EQ(figures("50").triangles, 1);
  EXPECT_THAT(notes, ElementsAre(EndsWith("not on the solid: 2"), HasSubstr("1 stray vertex")));
}

// A block of 3 x 3 x 3 cells, each given as the listed pieces of its eight corners and its centre, with the
// vertices in a random order.
std::string block_of(const char* keyword, const std::vector<std::vector<int>>& pieces, std::mt19937& random) {
  const Field lattice = make_box({3, 3, 3}, {6, 6, 6}).vertices;
  std::vector<Index> place(lattice.size());
  std::iota(place.begin(), place.end(), 0);
  std::shuffle(place.begin(), place.end(), random);
  Field vertices(lattice.size());
  for (std::size_t i = 0; i < lattice.size(); ++i) vertices[place[i]] = lattice[i];
  constexpr int offsets[]{0, 98, 112, 14, 2, 100, 114, 16, 57};
  std::vector<std::vector<Index>> cells;
  for (int cell = 0; cell < 27; ++cell) {
    for (const std::vector<int>& piece : pieces) {
      cells.emplace_back();
      for (const int corner : piece)
        cells.back().push_back(place[cell / 9 * 98 + cell / 3 % 3 * 14 + cell % 3 * 2 + offsets[corner]]);
    }
  }
  return as_medit(vertices, keyword, cells);
}

TEST_F(Mends, HexesWedgesAndPyramidsSplitConformingly) {
  const std::pair<const char*, std::vector<std::vector<int>>> fillings[]{
      {"Hexahedra", {{0, 1, 2, 3, 4, 5, 6, 7}}},
      {"Hexahedra", {{0, 1, 2, 2, 4, 5, 6, 6}, {0, 2, 3, 3, 4, 6, 7, 7}}},
      {"Prisms", {{0, 1, 2, 4, 5, 6}, {0, 3, 2, 4, 7, 6}}},
      {"Pyramids",
       {{0, 1, 2, 3, 8},
        {4, 7, 6, 5, 8},
        {0, 4, 5, 1, 8},
        {1, 5, 6, 2, 8},
        {2, 6, 7, 3, 8},
        {3, 7, 4, 0, 8}}}};
  std::mt19937 random(4);
  for (int trial = 0; trial < 40; ++trial) {
    const auto& [keyword, pieces] = fillings[trial % 4];
    read("a.mesh", block_of(keyword, pieces, random));
    EXPECT_NEAR(summary.volume, 27, 1e-12) << keyword;
    EXPECT_NEAR(summary.area, 54, 1e-12) << keyword << ": a face that neighbours cut differently is exposed";
    EXPECT_NEAR(figures("1").volume, 1.0 / double(pieces.size()), 1e-12);
    EXPECT_THAT(notes, ElementsAre(HasSubstr("into tets"), HasSubstr("stray")));
  }
}

TEST_F(Mends, AGroupsQuadsAreFacesOfTheSolid) {
  const Field corners = make_box({1, 1, 1}, {1, 1, 1}).vertices;
  read("a.mesh", as_medit(corners, "Hexahedra", std::vector<std::vector<Index>>{{0, 4, 6, 2, 1, 5, 7, 3}}) +
                     "Quadrilaterals 1\n6 8 4 2 9\n");
  ASSERT_EQ(figures("9").triangles, 2);
  for (const Triangle& triangle : group("9").triangles) {
    EXPECT_THAT(boundary_faces(mesh.tets, 8), Contains(::testing::UnorderedElementsAreArray(triangle)));
  }
}

TEST_F(Mends, ARoundedSoupIsWeldedAndWoundOutwardAtEveryScale) {
  std::mt19937 random(5);
  std::uniform_real_distribution<double> error(-1e-7, 1e-7);
  for (const double scale : {1e-4, 1.0, 1e4}) {
    const Mesh box = make_box({1, 1, 1}, {2, 2, 2});
    Field soup;
    std::vector<Triangle> triangles;
    for (const Triangle& face : boundary_faces(box.tets, 27)) {
      const auto first = Index(soup.size());
      for (const Index corner : face)
        soup.push_back(scale * (box.vertices[corner] + Vec3{error(random), error(random), error(random)}));
      triangles.push_back(triangles.size() < 8 ? Triangle{first, first + 1, first + 2}
                                               : Triangle{first, first + 2, first + 1});
    }
    read("a.mesh", as_medit(soup, "Triangles", triangles));
    EXPECT_EQ(summary.vertices, 26);
    EXPECT_NEAR(summary.volume / std::pow(scale, 3), 1, 1e-6);
    EXPECT_THAT(notes, ElementsAre(HasSubstr("welded"), HasSubstr("40 triangles")));
  }
}

TEST_F(Mends, ASeamInAnOpenSheetIsKept) {
  read("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\nf 4 5 6\n");
  EXPECT_EQ(summary.parts, 2);
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(Mends, ZeroAreaFacesAreNamed) {
  read("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0.5 0 0\nf 1 2 3\nf 1 1 2\nf 2 1 4\n");
  EXPECT_EQ(summary.triangles, 2);
  EXPECT_THAT(notes, ElementsAre(EndsWith("repeated corner: element 2"), EndsWith("on a line: element 3")));
}

struct RealMesh {
  const char* name;
  Index vertices;  // 0 where mid-side nodes are dropped
  Index elements;
  double volume;
};

// As measured with meshio and NumPy for the corpus's own table.
constexpr RealMesh real_meshes[]{{"bunny_22_ascii.msh", 1869, 7356, 0.83222041},
                                 {"beams_22_ascii_named.msh", 289, 851, 0.12},
                                 {"table_22_binary.msh", 4641, 17004, 4.344807},
                                 {"shark_22_binary.msh", 429, 1073, 0.00011025606},
                                 {"mat40x40_41_ascii.msh", 3200, 9126, 0.008},
                                 {"bimetal_41_binary_named.msh", 3881, 16275, 10},
                                 {"bar_41_binary_mixed.msh", 1088, 3646, 10},
                                 {"lattice_41_binary_tet10.msh", 0, 6414, 0.04672146},
                                 {"elbow_all_negative.mesh", 1823, 8161, 0.00087736231},
                                 {"armadillo_4k.node", 1180, 3717, 1.8596001},
                                 {"armadillo_4k.ele", 1180, 3717, 1.8596001},
                                 {"pepper.vtk", 667, 2519, 0.00025871801},
                                 {"bubble_finger.vtk", 67, 212, 0.00016304473},
                                 {"wheelset_vtk51.vtk", 5457, 21934, 0.15813254},
                                 {"box_lzma.vtu", 2566, 11512, 8},
                                 {"tyre_c3d10.inp", 0, 11171, 0.22183477},
                                 {"xyz_cube_binary.stl", 132, 260, 7938.6819},
                                 {"plate_holes_solid_header.STL", 618, 1252, 767362.11},
                                 {"angle_block_unwelded.STL", 352, 704, 1.1455225},
                                 {"torus_quads.obj", 576, 1152, 1.1747346},
                                 {"torus.obj", 200, 400, 0.07265423},
                                 {"sphere_ascii.ply", 642, 1280, 4.1527401},
                                 {"octocat_binary.ply", 1416 - 146, 2536, 23639.904},
                                 // Three quarters of the unit cube, from 48 tets, 48 pyramids and 24 wedges.
                                 {"hybrid_lshape_41_ascii.msh", 75, 48 + 2 * 48 + 3 * 24, 0.75}};

class Corpus : public MeshReading {
 protected:
  void SetUp() override { SKIP_WITHOUT_CORPUS(); }
  void load(const std::string& name) {
    mesh = read_mesh(corpus() / "meshes" / name, notes);
    summary = summarize(mesh);
  }
};

TEST_F(Corpus, CountsAndVolumes) {
  for (const RealMesh& expected : real_meshes) {
    SCOPED_TRACE(expected.name);
    load(expected.name);
    if (expected.vertices > 0) {
      EXPECT_EQ(summary.vertices, expected.vertices);
    }
    EXPECT_EQ(summary.tets > 0 ? summary.tets : summary.triangles, expected.elements);
    EXPECT_NEAR(summary.volume / expected.volume, 1, 1e-7);
    EXPECT_EQ(summary.edges.open, 0);
    EXPECT_EQ(summary.edges.non_manifold, std::string_view(expected.name).starts_with("shark") ? 1 : 0);
  }
}

TEST_F(Corpus, AnOpenSheet) {
  load("cloth_sheet1000.obj");
  EXPECT_EQ(summary.triangles, 1708);
  EXPECT_EQ(summary.edges.open, 116);
  EXPECT_NEAR(summary.area, 200, 1e-9);
}

// The table's figure sums faces that are wound both ways. The two bodies are all but convex, and Qhull gives
// their hulls 0.0074240 together.
TEST_F(Corpus, TwoBodiesOfMixedWinding) {
  load("multibody_ascii_crlf.stl");
  EXPECT_EQ(summary.triangles, 32);
  EXPECT_EQ(summary.parts, 2);
  EXPECT_NEAR(summary.volume, 0.0074240, 2e-6);
  EXPECT_THAT(notes, ElementsAre(EndsWith("sums to 0.0036977473")));
}

TEST_F(Corpus, Groups) {
  load("bimetal_41_binary_named.msh");
  EXPECT_NEAR(figures("bottom_material").volume + figures("top_material").volume, 10, 1e-9);
  load("beams_22_ascii_named.msh");
  EXPECT_EQ(figures("fixed").triangles, 8);
  load("lattice_41_binary_tet10.msh");
  EXPECT_THAT(notes, Contains(HasSubstr("turned round 8 tets")));
}

}  // namespace
}  // namespace lissom::testing
