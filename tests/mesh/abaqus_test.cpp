// Surfaces and constraints, as Abaqus's manual defines them.
#include <fmt/format.h>

#include "mesh/reading.hpp"

namespace lissom::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Abaqus = MeshReading;

constexpr MeshOptions as_solid{.use = MeshOptions::Use::solid}, as_film{.use = MeshOptions::Use::film};

const std::string cube_nodes =
    "*Node\n1, 0, 0, 0\n2, 1, 0, 0\n3, 1, 1, 0\n4, 0, 1, 0\n5, 0, 0, 1\n6, 1, 0, 1\n7, 1, 1, 1\n8, 0, 1, 1\n";
const std::string unit_cube = cube_nodes + "*Element, type=C3D8, elset=Bulk\n1, 1, 2, 3, 4, 5, 6, 7, 8\n";

// The second cube is placed by `where`. Its face at x = 0 is Left, and the first's at x = 1 is Right.
std::string two_cubes(const std::string& joint, const std::string& where = "1, 0, 0") {
  return "*Part, name=Cube\n" + unit_cube +
         "*End Part\n*Assembly, name=All\n*Instance, name=A, part=Cube\n*End Instance\n"
         "*Instance, name=B, part=Cube\n" +
         where + "\n*End Instance\n*Surface, name=Right\nA.1, S4\n*Surface, name=Left\nB.1, S6\n" + joint +
         "*End Assembly\n";
}

const std::string cube_tie = "*Tie, name=Joint\nLeft, Right\n";

const std::string shell_square =
    "*Node\n1, 0, 0, 0\n2, 1, 0, 0\n3, 1, 1, 0\n4, 0, 1, 0\n*Element, type=S4, elset=Skin\n1, 1, 2, 3, 4\n";

TEST_F(Abaqus, FacesOfEverySolidAreTheManuals) {
  struct Solid {
    const char *type, *nodes;
    std::vector<std::string> faces;  // by the element's own corners
  };
  const Solid solids[]{{"C3D4", "1, 2, 4, 5", {"123", "142", "243", "341"}},
                       {"C3D5", "1, 2, 3, 4, 5", {"1234", "152", "253", "354", "451"}},
                       {"C3D6", "1, 2, 4, 5, 6, 8", {"123", "465", "1452", "2563", "3641"}},
                       {"C3D8", "1, 2, 3, 4, 5, 6, 7, 8", {"1234", "5876", "1562", "2673", "3784", "4851"}},
                       {"SC8R", "1, 2, 3, 4, 5, 6, 7, 8", {"1234", "5876", "1562", "2673", "3784", "4851"}}};
  for (const auto& [type, nodes, faces] : solids) {
    for (std::size_t face = 0; face < faces.size(); ++face) {
      read("a.inp", fmt::format("{}*Element, type={}\n1, {}\n*Surface, name=F\n1, S{}\n", cube_nodes, type,
                                nodes, face + 1));
      std::vector<Index> corners;
      for (const char digit : faces[face]) corners.push_back(digit - '1');
      std::ranges::sort(corners);
      EXPECT_THAT(group("F").vertices, ElementsAreArray(corners)) << type << " S" << face + 1;
      EXPECT_EQ(group("F").triangles.size(), corners.size() - 2);
    }
  }
}

TEST_F(Abaqus, EdgesOfShellsAndPlaneElements) {
  const std::array<Index, 2> edges[]{{0, 1}, {1, 2}, {2, 3}, {0, 3}};
  for (const auto& [type, letter] : {std::pair{"S4", 'E'}, {"CPS4", 'S'}}) {
    for (int edge = 0; edge < 4; ++edge) {
      read("a.inp", replaced(shell_square, "S4", type) +
                        fmt::format("*Surface, name=Hem\nSkin, {}{}\n", letter, edge + 1));
      EXPECT_THAT(group("Hem").vertices, ElementsAreArray(edges[edge]));
      EXPECT_THAT(group("Hem").triangles, IsEmpty());
    }
  }
  EXPECT_THAT(refusal("a.inp", shell_square + "*Surface, name=Hem\nSkin, E5\n"), HasSubstr("has only 4"));
  read("a.inp", shell_square + "*Surface, name=Hem\nSkin, EDGE\n");
  EXPECT_THAT(notes, Contains(HasSubstr("passed over the side \"EDGE\"")));
}

TEST_F(Abaqus, SidesOfAShellFaceTheirWay) {
  read("a.inp",
       shell_square +
           "*Surface, name=Up\nSkin, SPOS\n*Surface, name=Down\nSkin, sneg\n*Surface, name=Both\n"
           "Skin, SPOS\nSkin, SNEG\n",
       as_film);
  EXPECT_THAT(details.sided_groups, ElementsAre("Both", "Down", "Up"));
  for (const auto& [name, expected] : {std::pair{"Up", 1}, {"Down", -1}, {"Both", 0}}) {
    double upward = 0;
    for (const Triangle& face : group(name).triangles) upward += area_vector(mesh.vertices, face).z;
    EXPECT_EQ(upward, expected) << name;
  }
}

TEST_F(Abaqus, TiesWhoseNodesMeetMakeOneSolid) {
  for (const std::string& joint :
       {cube_tie, std::string("*Contact Pair, interaction=Glue, tied\nLeft, Right\n"),
        "*Nset, nset=Ends, instance=B\n1, 4, 5, 8\n*Surface, name=Nodes, type=NODE\nEnds, 1.\n" +
            replaced(cube_tie, "Left", "Nodes"),
        std::string("*MPC\nTIE, B.1, A.2\nPIN, B.4, A.3\nTIE, B.5, A.6\nTIE, B.8, A.7\n")}) {
    read("a.inp", two_cubes(joint, "1.000001, 0, 0"), as_solid);
    EXPECT_EQ(summary.vertices, 12) << joint;
    EXPECT_NEAR(summary.area, 10, 1e-5);
    EXPECT_EQ(group("Left").vertices, group("Right").vertices);
    EXPECT_THAT(details.welded_numbers, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 1, 8, 9, 2, 5, 10, 11, 6));
    EXPECT_THAT(notes,
                AllOf(Contains(HasSubstr("joining 4 nodes")), Not(Contains(HasSubstr("passed over")))));
  }
  read("a.inp", two_cubes(cube_tie), {.use = MeshOptions::Use::solid, .constraints = Constraints::none});
  EXPECT_EQ(summary.parts, 2);
  EXPECT_THAT(notes, Contains(EndsWith("passed over *Tie")));
}

TEST_F(Abaqus, TiesWhoseNodesDoNotMeetAreRefused) {
  for (const char* where : {"1, 0.5, 0", "1.5, 0, 0"}) {
    EXPECT_THAT(
        refusal("a.inp", two_cubes(cube_tie, where)),
        AllOf(HasSubstr("a.inp:24:"), HasSubstr("*Tie"), HasSubstr("bonds"), HasSubstr("constraints: ties")));
  }
  // Two nodes meet, and the other two lie in the middle of the face.
  const std::string half =
      "*Node\n11, 1, 0, 0\n12, 2, 0, 0\n13, 2, .5, 0\n14, 1, .5, 0\n15, 1, 0, 1\n16, 2, 0, 1\n17, 2, .5, 1\n"
      "18, 1, .5, 1\n*Element, type=C3D8\n2, 11, 12, 13, 14, 15, 16, 17, 18\n"
      "*Surface, name=Right\n1, S4\n*Surface, name=Left\n2, S6\n";
  for (const char* pair : {"Left, Right", "Right, Left"})
    EXPECT_THAT(refusal("a.inp", unit_cube + half + "*Tie, name=T\n" + pair), HasSubstr("do not meet"));
}

TEST_F(Abaqus, ShellsOfTwoInstancesAreJoinedOnlyByATie) {
  const std::string model =
      "*Part, name=P\n" + shell_square +
      "*End Part\n*Instance, name=A, part=P\n*End Instance\n*Instance, name=B, part=P\n"
      "1, 0, 0\n*End Instance\n*Surface, name=Right\nA.1, E2\n*Surface, name=Left\nB.1, E4\n";
  read("a.inp", model, as_film);
  EXPECT_EQ(summary.parts, 2);
  read("a.inp", model + cube_tie, as_film);
  EXPECT_EQ(summary.vertices, 6);
  EXPECT_EQ(summary.edges.open, 6);
}

TEST_F(Abaqus, WhatWouldMakeTheAnswerWrongIsRefused) {
  const std::pair<const char*, const char*> cases[]{
      {"*Equation", "*Equation\n2\n1, 1, 1., 2, 1, -1.\n"},
      {"*MPC", "*MPC\nBEAM, 1, 2\n"},
      {"*Coupling", "*Coupling, constraint name=C, ref node=1, surface=S\n*Kinematic\n"},
      {"*Rigid Body", "*Rigid Body, ref node=1, elset=Bulk\n"},
      {"*Embedded Element", "*Embedded Element, host elset=Bulk\n1\n"},
      {"*Cohesive Behavior", "*Surface Interaction, name=G\n*Cohesive Behavior\n"},
      {"SPRINGA", "*Element, type=SPRINGA\n2, 1, 7\n"},
      {"CONN3D2", "*Element, type=CONN3D2\n2, A.1, B.7\n"},
      {"MASS", "*Element, type=MASS\n2, 7\n"},
      {"B31", "*Element, type=B31, elset=Rod\n2, 1, 2\n*Beam Section, elset=Rod, section=CIRC\n"},
      {"M3D4", "*Element, type=M3D4, elset=Skin\n2, 1, 2, 3, 4\n*Membrane Section, elset=Skin\n"}};
  for (const auto& [name, cards] : cases) {
    EXPECT_THAT(refusal("a.inp", unit_cube + cards), AllOf(HasSubstr("would be wrong"), HasSubstr(name)));
    read("a.inp", unit_cube + cards);
    EXPECT_THAT(notes.back(), AllOf(HasSubstr(name), EndsWith("is refused")));
    read("a.inp", unit_cube + cards, {.use = MeshOptions::Use::solid, .constraints = Constraints::ties});
    EXPECT_THAT(notes.back(), AllOf(HasSubstr("passed over"), HasSubstr(name), Not(HasSubstr("refused"))));
  }
}

TEST_F(Abaqus, AllElseIsNamedInOneNote) {
  read("a.inp",
       "*Heading\n" + unit_cube +
           "*Node\n9, 5, 0, 0\n10, 6, 0, 0\n11, 5, 1, 0\n*Element, type=R3D3, elset=Tool\n2, 9, 10, 11\n"
           "*Rigid Body, ref node=9, elset=Tool\n*Element, type=T3D2\n3, 1, 2\n*Solid Section, elset=Bulk\n"
           "*Transform, nset=All\n*Material, name=A\n*MATERIAL, name=B\n*Step\n*Dload\n*End Step\n",
       as_solid);
  EXPECT_THAT(notes.back(), EndsWith(": passed over *Solid Section, *Transform, *Material, *Step, *Dload, "
                                     "the R3D3 elements, the T3D2 elements, *Rigid Body"));
  read("a.inp", replaced(shell_square, "S4", "CAX4"));
  EXPECT_THAT(notes.back(), HasSubstr("axisymmetry"));
}

}  // namespace
}  // namespace lissom::testing
