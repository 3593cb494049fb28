#include <fmt/format.h>

#include <numbers>

#include "lissom/geometry/sheet.hpp"
#include "lissom/io/mesh/array_mesh.hpp"
#include "mesh/reading.hpp"

namespace lissom::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int cells = 4, sheet_vertices = 25, sheet_faces = 32, sheet_rim = 16;

Mesh square_sheet() { return make_sheet({1, 1}, {cells, cells}); }

// Its two ends meet, and each has its own vertices.
Mesh slit_sleeve() {
  Mesh mesh = square_sheet();
  for (Vec3& at : mesh.vertices)
    at = {std::cos(2 * std::numbers::pi * at.x), std::sin(2 * std::numbers::pi * at.x), at.y};
  return mesh;
}

Mesh as_soup(const Mesh& mesh) {
  Mesh soup;
  for (const Triangle& face : mesh.triangles) {
    const auto first = Index(soup.vertices.size());
    for (const Index corner : face) soup.vertices.push_back(mesh.vertices[corner]);
    soup.triangles.push_back({first, first + 1, first + 2});
  }
  return soup;
}

Mesh beside(Mesh mesh, const Mesh& other, const Vec3& shift = {}) {
  const auto first = Index(mesh.vertices.size());
  for (const Vec3& at : other.vertices) mesh.vertices.push_back(at + shift);
  for (const auto& [a, b, c] : other.triangles) mesh.triangles.push_back({first + a, first + b, first + c});
  return mesh;
}

Mesh turned_over(Mesh mesh) {
  for (Triangle& face : mesh.triangles) std::swap(face[1], face[2]);
  return mesh;
}

std::string obj_text(const Mesh& mesh) {
  std::string text;
  for (const Vec3& at : mesh.vertices) text += fmt::format("v {:.8f} {:.8f} {:.8f}\n", at.x, at.y, at.z);
  for (const auto& [a, b, c] : mesh.triangles) text += fmt::format("f {} {} {}\n", a + 1, b + 1, c + 1);
  return text;
}

std::string stl_text(const Mesh& mesh) {
  std::string text = "solid\n";
  for (const Triangle& face : mesh.triangles) {
    text += "facet normal 0 0 0 outer loop";
    for (const Index k : face)
      text += fmt::format(" vertex {} {} {}", mesh.vertices[k].x, mesh.vertices[k].y, mesh.vertices[k].z);
    text += " endloop endfacet\n";
  }
  return text + "endsolid\n";
}

class Seams : public MeshReading {
 protected:
  /// Its vertices, triangles and open edges.
  std::array<Index, 3> film(const Mesh& given, std::optional<Welding> welding = {}, bool as_stl = false) {
    read(as_stl ? "a.stl" : "a.obj", as_stl ? stl_text(given) : obj_text(given),
         {.use = MeshOptions::Use::film, .welding = welding});
    return {summary.vertices, summary.triangles, summary.edges.open};
  }

  std::string film_refusal(const Mesh& given, std::optional<Welding> welding = {}, bool as_stl = false) {
    try {
      film(given, welding, as_stl);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }
};

TEST_F(Seams, OfASleeveAreWeldedUnlessTheSlitIsKept) {
  EXPECT_THAT(film(slit_sleeve()), ElementsAre(20, sheet_faces, 8));
  EXPECT_THAT(notes, ElementsAre(AllOf(HasSubstr("welded 5 repeated vertices"), HasSubstr("weld: none"))));
  const Field given = slit_sleeve().vertices;
  ASSERT_EQ(details.welded_numbers.size(), given.size());
  for (std::size_t i = 0; i < given.size(); ++i)
    EXPECT_LT(norm(mesh.vertices[details.welded_numbers[i]] - given[i]), 1e-7);

  EXPECT_THAT(film(slit_sleeve(), Welding::none), ElementsAre(sheet_vertices, sheet_faces, sheet_rim));
  EXPECT_THAT(notes, IsEmpty());
  EXPECT_THAT(details.welded_numbers, IsEmpty());
}

TEST_F(Seams, RoundEveryFaceAreWelded) {
  for (const bool as_stl : {false, true})
    EXPECT_THAT(film(as_soup(slit_sleeve()), {}, as_stl), ElementsAre(20, sheet_faces, 8));
  EXPECT_THAT(film_refusal(slit_sleeve(), Welding::none, true), HasSubstr("toughness: 0"));
}

TEST_F(Seams, OfArraysAreWeldedAndStrayVerticesRefused) {
  Mesh soup = as_soup(slit_sleeve());
  const auto from_arrays = [&] {
    return mesh_from_arrays(soup.vertices, {soup.triangles[0].data(), 3 * soup.triangles.size()}, 3,
                            {.use = MeshOptions::Use::film}, notes);
  };
  const BodyMesh welded = from_arrays();
  EXPECT_EQ(welded.mesh.vertices.size(), 20);
  EXPECT_EQ(welded.details.welded_numbers.size(), 3 * sheet_faces);
  soup.vertices.push_back({9, 9, 9});
  EXPECT_THROW(from_arrays(), InputError);
}

TEST_F(Seams, KeepTheirGroups) {
  read("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\ng a\nf 1 2 3\ng b\nf 4 5 6\n",
       {.use = MeshOptions::Use::film});
  EXPECT_THAT(group("a").vertices, ElementsAre(0, 1, 2));
  EXPECT_THAT(group("b").vertices, ElementsAre(1, 2, 3));
  EXPECT_THAT(group("b").triangles, ElementsAre(Triangle{1, 3, 2}));
}

TEST_F(Seams, JoinAStrapToTheMiddleOfASheet) {
  Mesh strap = square_sheet();
  for (Vec3& at : strap.vertices) at = {at.x, 0.5, at.y};
  film(beside(square_sheet(), strap));
  EXPECT_EQ(summary.parts, 1);
  EXPECT_EQ(summary.edges.non_manifold, cells);
}

TEST_F(Seams, DoNotJoinSheetsThatTouchAtACornerOrOverlap) {
  for (const Vec3& shift : {Vec3{1, 1, 0}, Vec3{0.75, 0, 0}, Vec3{0.5, 0.25, 0}, Vec3{}}) {
    EXPECT_THAT(film(beside(square_sheet(), square_sheet(), shift)),
                ElementsAre(2 * sheet_vertices, 2 * sheet_faces, 2 * sheet_rim));
  }
  EXPECT_THAT(notes, ElementsAre(AllOf(HasSubstr("16 edges"), HasSubstr("weld: rims"))));
}

TEST_F(Seams, OfEachLayerAreWeldedOnTheirOwn) {
  for (const bool as_stl : {false, true}) {
    EXPECT_THAT(film(as_soup(beside(square_sheet(), square_sheet())), {}, as_stl),
                ElementsAre(2 * sheet_vertices, 2 * sheet_faces, 2 * sheet_rim));
    EXPECT_EQ(summary.parts, 2);
  }
}

TEST_F(Seams, LeaveTheMouthOfAFlatBagOpen) {
  Mesh bag = make_sheet({2, 1}, {2 * cells, cells});
  for (Vec3& at : bag.vertices) at.x = std::abs(at.x - 1);
  EXPECT_THAT(film(bag), ElementsAre(45, 2 * sheet_faces, 24));
  read("a.obj", obj_text(bag));
  EXPECT_EQ(summary.vertices, 45);
}

TEST_F(Seams, BetweenLayersBackToBackAreAskedFor) {
  const Mesh layers = beside(square_sheet(), turned_over(square_sheet()));
  for (const bool as_stl : {false, true}) {
    EXPECT_THAT(film_refusal(layers, {}, as_stl), AllOf(HasSubstr("weld: all"), HasSubstr("weld: rims")));
    EXPECT_THAT(film(layers, Welding::all, as_stl), ElementsAre(sheet_vertices, sheet_faces, sheet_rim));
    EXPECT_THAT(film(layers, Welding::seams, as_stl),
                ElementsAre(2 * sheet_vertices, 2 * sheet_faces, 2 * sheet_rim));
    const auto pouch = film(layers, Welding::rims, as_stl);
    EXPECT_EQ(pouch[0], 2 * sheet_vertices - sheet_rim);
    EXPECT_EQ(summary.parts, 1);
  }
}

TEST_F(Seams, OfAMeshForDisplayAreWeldedThroughBothSides) {
  Mesh shared = slit_sleeve();
  for (const Triangle& face : turned_over(slit_sleeve()).triangles) shared.triangles.push_back(face);
  for (const Mesh& given : {shared, beside(slit_sleeve(), turned_over(slit_sleeve()))}) {
    EXPECT_THAT(film(given), ElementsAre(20, sheet_faces, 8));
    EXPECT_THAT(notes, Contains(HasSubstr("32 repeated faces")));
  }
}

}  // namespace
}  // namespace lissom::testing
