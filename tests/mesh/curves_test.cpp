// The mid-edge nodes of 10-node tets.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lissom/io/mesh/array_mesh.hpp"
#include "mesh/reading.hpp"

namespace lissom::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Curves = MeshReading;

// Node 10 a + b lies between corners a and b, which count from 1.
const std::vector<int> nodes{12, 13, 14, 1, 2, 23, 24, 3, 4, 34};
const Field corners{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

// Each edge is bent by an amount of its own.
Vec3 place_of(int node) {
  if (node < 10) return corners[node - 1];
  return 0.5 * (corners[node / 10 - 1] + corners[node % 10 - 1]) + Vec3{node / 1024.0, 0, 0};
}

// In the form, {0} is a node's number and {1} its row from 1.
std::string node_lines(const char* form) {
  std::string text;
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    const Vec3 point = place_of(nodes[row]);
    text += fmt::format(fmt::runtime(form), nodes[row], row + 1, point.x, point.y, point.z);
  }
  return text;
}

std::vector<Index> rows_of(std::vector<Index> tet, int first) {
  for (Index& node : tet) node = Index(std::find(nodes.begin(), nodes.end(), node) - nodes.begin()) + first;
  return tet;
}

std::string row_line(const std::vector<Index>& tet, int first) {
  return fmt::format("{}", fmt::join(rows_of(tet, first), " "));
}

const std::vector<Index> as_vtk{1, 2, 3, 4, 12, 23, 13, 14, 24, 34},
    as_gmsh{1, 2, 3, 4, 12, 23, 13, 14, 34, 24};

std::string abaqus(const std::string& elements = "1, 1, 2, 3, 4, 12, 23, 13, 14, 24, 34\n") {
  return "*Node\n" + node_lines("{0}, {2}, {3}, {4}\n") + "*Element, type=C3D10\n" + elements;
}

std::string medit(const std::vector<Index>& tet) {
  return "MeshVersionFormatted 2\nDimension 3\nVertices\n10\n" + node_lines("{2} {3} {4} 0\n") +
         "TetrahedraP2\n1\n" + row_line(tet, 1) + " 0\nEnd\n";
}

std::string vtk(int type) {
  return "# vtk DataFile Version 3.0\ntet\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 10 double\n" +
         node_lines("{2} {3} {4}\n") +
         fmt::format("CELLS 1 11\n10 {}\nCELL_TYPES 1\n{}\n", row_line(as_vtk, 0), type);
}

void expect_bent(const Mesh& mesh, double share = 1) {
  EXPECT_EQ(mesh.vertices, corners);
  ASSERT_EQ(mesh.curved.size(), 6);
  const int names[]{12, 13, 14, 23, 24, 34};
  for (int k = 0; k < 6; ++k) {
    const int a = names[k] / 10 - 1, b = names[k] % 10 - 1;
    EXPECT_THAT(mesh.curved[k].ends, ElementsAre(a, b));
    EXPECT_EQ(mesh.curved[k].middle,
              share * place_of(names[k]) + (1 - share) / 2 * (corners[a] + corners[b]));
  }
}

TEST_F(Curves, EachFormatHasItsOwnOrder) {
  scratch.write("a.node", "10 3 0 0\n" + node_lines("{1} {2} {3} {4}\n"));
  const std::pair<const char*, std::string> files[]{
      {"a.inp", abaqus()},
      {"a.mesh", medit(as_vtk)},
      {"a.vtk", vtk(24)},
      {"lagrange.vtk", vtk(71)},
      {"a.ele", "1 10 0\n1 " + row_line({1, 2, 3, 4, 34, 14, 12, 23, 24, 13}, 1) + "\n"},
      {"a.msh", "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n10\n" + node_lines("{1} {2} {3} {4}\n") +
                    "$EndNodes\n$Elements\n1\n1 11 0 " + row_line(as_gmsh, 1) + "\n$EndElements\n"}};
  for (const auto& [name, text] : files) {
    SCOPED_TRACE(name);
    read(name, text);
    expect_bent(mesh);
    std::erase_if(notes,
                  [](const std::string& note) { return note.find("renumbered") != std::string::npos; });
    EXPECT_THAT(notes, IsEmpty());
  }
}

TEST_F(Curves, ABezierEdgePassesHalfwayToItsControlPoint) {
  read("a.vtk", vtk(78));
  expect_bent(mesh, 0.5);
}

TEST_F(Curves, AnotherFormatsOrderIsRecognised) {
  read("a.mesh", medit(as_gmsh));
  expect_bent(mesh);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("in Gmsh's order")));
}

TEST_F(Curves, TheyOutliveATurnAndADuplicate) {
  read("a.inp", abaqus("1, 1, 2, 4, 3, 12, 24, 14, 13, 23, 34\n2, 2, 1, 3, 4, 12, 13, 23, 24, 14, 34\n"));
  expect_bent(mesh);
  ASSERT_EQ(mesh.tets.size(), 1);
  EXPECT_GT(signed_volume(mesh.vertices, mesh.tets[0]), 0);
}

TEST_F(Curves, AnEdgeWithTwoMiddlesIsStraightenedAndNamed) {
  read("a.inp",
       abaqus() + "*Node\n99, 0.5, 0.1, 0\n*Element, type=C3D10\n2, 1, 2, 3, 4, 99, 23, 13, 14, 24, 34\n");
  EXPECT_EQ(mesh.curved.size(), 5);
  EXPECT_THAT(notes, Contains(HasSubstr("straightened 1 edge whose tets disagree")));
}

TEST_F(Curves, ATieJoinsEdgesAndTakesTheirMiddlesAlong) {
  // The second tet is the first turned about x, so they share that edge. Its end is then moved by the tie.
  read("a.inp",
       "*Part, name=P\n" + abaqus() +
           "*End Part\n*Instance, name=A, part=P\n*End Instance\n*Instance, name=B, part=P\n"
           "1e-6, 0, 0\n0, 0, 0, 1, 0, 0, 180\n*End Instance\n*MPC\nTIE, B.1, A.1\nTIE, B.2, A.2\n",
       {.use = MeshOptions::Use::solid});
  ASSERT_EQ(mesh.vertices.size(), 6);
  ASSERT_EQ(mesh.curved.size(), 11);
  std::vector<long> bends;
  for (const auto& [ends, middle] : mesh.curved) {
    const Vec3 bend = middle - 0.5 * (mesh.vertices[ends[0]] + mesh.vertices[ends[1]]);
    bends.push_back(std::lround(1024 * bend.x));
    EXPECT_LT(norm(bend - Vec3{double(bends.back()) / 1024, 0, 0}), 1e-12);
  }
  EXPECT_THAT(bends, ElementsAre(12, 13, 14, 13, 14, 23, 24, 23, 24, 34, 34));
}

TEST_F(Curves, RoundingIsNoCurve) {
  const auto far_tet = [](int digits) {
    std::string text = "*Node\n";
    for (const int node : nodes) {
      const Vec3 straight = place_of(node) - Vec3{node > 10 ? node / 1024.0 : 0, 0, 0};
      const Vec3 point = straight / 3 + Vec3{20, 10, 30 + (node == 12 ? 1e-4 : 0)};
      text += fmt::format("{1}, {2:.{0}g}, {3:.{0}g}, {4:.{0}g}\n", digits, node, point.x, point.y, point.z);
    }
    return text + "*Element, type=C3D10\n1, 1, 2, 3, 4, 12, 23, 13, 14, 24, 34\n";
  };
  read("a.inp", far_tet(6));
  EXPECT_THAT(mesh.curved, IsEmpty());
  read("a.inp", far_tet(9));
  ASSERT_EQ(mesh.curved.size(), 1);
  EXPECT_THAT(mesh.curved[0].ends, ElementsAre(0, 1));
}

TEST_F(Curves, WhatDropsThemSaysSo) {
  for (const auto use : {MeshOptions::Use::film, MeshOptions::Use::rigid}) {
    read("a.mesh", medit(as_vtk), {.use = use});
    EXPECT_THAT(mesh.curved, IsEmpty());
    EXPECT_THAT(notes, ElementsAre(HasSubstr("straightened its curved edges")));
  }
  read("a.inp",
       "*Node\n" + node_lines("{0}, {2}, {3}, {4}\n") + "*Element, type=STRI65\n1, 1, 2, 3, 12, 23, 13\n");
  EXPECT_THAT(notes, Contains(HasSubstr("reduced 1 element of second or higher order")));
}

TEST_F(Curves, ArraysGiveThemAfterTheCorners) {
  Field points;
  for (const Index node : as_vtk) points.push_back(place_of(node));
  std::vector<Index> tet{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  expect_bent(mesh_from_arrays(points, tet, 10, {}, notes).mesh);
  std::swap(points[0], points[9]);
  std::swap(tet[0], tet[9]);
  EXPECT_THROW(mesh_from_arrays(points, tet, 10, {}, notes), InputError);
}

}  // namespace
}  // namespace lissom::testing
