#include <fmt/format.h>

#include <random>

#include "mesh/reading.hpp"
#include "mesh/samples.hpp"

namespace lissom::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Formats = MeshReading;
using Refusals = MeshReading;

const std::pair<std::string, std::string> text_samples[]{
    {"a.msh", gmsh2},     {"b.msh", gmsh4},      {"a.mesh", medit}, {"a.vtk", vtk_polygons},
    {"b.vtk", vtk_voxel}, {"a.vtu", vtu_pieces}, {"a.inp", abaqus}, {"a.obj", obj},
    {"a.stl", stl},       {"a.ply", ply_strips}};

std::vector<std::pair<std::string, std::string>> binary_samples(std::endian order) {
  return {{"a.msh", gmsh2_binary(order)},
          {"b.msh", gmsh4_binary(order)},
          {"a.meshb", medit_binary(order)},
          {"a.ply", ply_binary(order)},
          {"a.STL", stl_binary()}};
}

TEST_F(Formats, BinaryInEitherByteOrder) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    for (const auto& [name, bytes] : binary_samples(order)) {
      read(name, bytes);
      EXPECT_EQ(summary.vertices, 4) << name;
      EXPECT_DOUBLE_EQ(summary.volume, 1.0 / 6) << name;
      if (name == "a.meshb") {
        EXPECT_THAT(notes, ElementsAre(EndsWith("passed over Corners")));
      } else {
        EXPECT_THAT(notes, IsEmpty());
      }
    }
  }
}

TEST_F(Formats, TextAsEditorsSaveIt) {
  for (const auto& [name, text] : text_samples) {
    read(name, text);
    const Mesh plain = mesh;
    std::string utf16 = "\xFF\xFE";
    for (const char c : text) utf16 += {c, '\0'};
    for (const std::string& saved :
         {"\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"), replaced(text, "\n", " \t\n"),
          replaced(text, "\n", "\r"), text.substr(0, text.size() - 1), text + "\n\n", utf16}) {
      read(name, saved);
      EXPECT_TRUE(mesh.vertices == plain.vertices && mesh.tets == plain.tets &&
                  mesh.triangles == plain.triangles)
          << saved;
      EXPECT_EQ(mesh.groups.size(), plain.groups.size()) << saved;
    }
  }
}

TEST_F(Formats, Gmsh2GroupsSurviveTheMends) {
  read("a.msh", gmsh2);
  EXPECT_THAT(mesh.tets, ElementsAre(Tet{0, 1, 2, 3}, Tet{1, 2, 3, 4}));
  EXPECT_THAT(group("all").tets, ElementsAre(0, 1));
  EXPECT_THAT(group("8").tets, ElementsAre(1));
  EXPECT_THAT(group("point_8").vertices, ElementsAre(4));
  EXPECT_THAT(group("the base").triangles, ElementsAre(Triangle{0, 1, 2}));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("shuffled"), HasSubstr("point_8"), HasSubstr("1 stray vertex")));
}

TEST_F(Formats, Gmsh4ParametricNodesAndSeveralGroupsOnAnEntity) {
  read("a.msh", gmsh4);
  EXPECT_DOUBLE_EQ(figures("5").volume, 1.0 / 6);
  EXPECT_DOUBLE_EQ(figures("6").volume, 1.0 / 6);
  EXPECT_DOUBLE_EQ(figures("3").area, 0.5);
}

TEST_F(Formats, GroupNamesBecomeUtf8) {
  read("a.msh", replaced(gmsh2, "all", "K\xF6rper"));
  EXPECT_EQ(figures("K\xC3\xB6rper").tets, 2);
  read("a.msh", replaced(gmsh2, "all", "\xD8"));
  EXPECT_EQ(figures("Ø").tets, 2);
  read("a.msh", replaced(gmsh2, "all", "Ø5") + "$Comments\nin Latin-1: \xB5m\n$EndComments\n");
  EXPECT_EQ(figures("Ø5").tets, 2);
}

TEST_F(Formats, MeditReferences) {
  read("a.mesh", medit);
  EXPECT_DOUBLE_EQ(figures("0").volume, 1.0 / 6);
  EXPECT_DOUBLE_EQ(figures("2").volume, 1.0 / 3);
  EXPECT_THAT(group("9").vertices, ElementsAre(4));
  EXPECT_THAT(group("4").vertices, ElementsAre(0, 1, 2));
}

TEST_F(Formats, TetGenFromOneWithRegionsAndMarkers) {
  const std::string elements = "2 4 1\n1 1 2 3 4 10\n2 2 3 4 5 -20.0 # last\n";
  EXPECT_THAT(refusal("a.1.ele", elements), HasSubstr("a.1.node is missing"));
  scratch.write("a.1.node",
                "# nodes\n5 3 1 1\n1 0 0 0 .5 0\n2 1 0 0 .5 0\n3 0 1 0 .5 0\n4 0 0 1 .5 0\n5 1 1 1 .5 3\n");
  scratch.write("a.1.face", "2 1\n1 1 2 3 7\n2 1 2 4 0\n");
  read("a.1.ele", elements);
  EXPECT_DOUBLE_EQ(figures("10").volume, 1.0 / 6);
  EXPECT_DOUBLE_EQ(figures("-20").volume, 1.0 / 3);
  EXPECT_THAT(group("7").triangles, ElementsAre(Triangle{0, 1, 2}));
  EXPECT_THAT(group("3").vertices, ElementsAre(4));
  EXPECT_EQ(mesh.groups.size(), 4);
}

TEST_F(Formats, VtkPolygonsStripsAndVoxels) {
  read("a.vtk", vtk_polygons);
  EXPECT_DOUBLE_EQ(figures("3").area, 1);
  EXPECT_DOUBLE_EQ(figures("4").area, 1);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("1 quad"), HasSubstr("the field data \"TIME\"")));
  read("a.vtk", vtk_voxel);
  EXPECT_DOUBLE_EQ(summary.volume, 1);
  EXPECT_DOUBLE_EQ(summary.area, 6);
}

TEST_F(Formats, VtuPiecesAreJoined) {
  read("a.vtu", vtu_pieces);
  EXPECT_THAT(mesh.tets, ElementsAre(Tet{0, 1, 2, 3}, Tet{1, 2, 3, 4}));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("3 shared vertices")));
}

TEST_F(Formats, AbaqusInstancesSetsAndSurfaces) {
  read("a.inp", abaqus);
  EXPECT_EQ(summary.parts, 2);
  EXPECT_NEAR(norm(mesh.vertices[14] - Vec3{8, 1, 3}), 0, 1e-14);
  EXPECT_NEAR(figures("B.Core").volume, 6, 1e-13);
  EXPECT_THAT(group("Both feet").vertices, ElementsAre(0, 1, 2, 3, 8, 9, 10, 11, 15));
  EXPECT_THAT(group("Side").vertices, ElementsAre(0, 1, 4, 5));
  EXPECT_NEAR(figures("Side").volume, 6, 1e-13);
  EXPECT_THAT(group("Lid").vertices, ElementsAre(12, 13, 14, 15));
  EXPECT_THAT(group("Flank").vertices, ElementsAre(1, 2, 5, 6));
  EXPECT_NEAR(figures("Skin").area, 22, 1e-13);
}

TEST_F(Formats, AbaqusIncludesAndLocalSystems) {
  scratch.write("nodes.txt", "1, 0, 0, 0\n2, 1, 0, 0\n3, 1, 90, 0\n");
  scratch.write("tets.txt", "1, 1, 2, 3, 4\n2, 2, 3, 4, 5\n");
  read("a.inp",
       "*SYSTEM\n5, 0, 0, 5, 1, 0\n*NODE, SYSTEM=C\n*INCLUDE, INPUT=nodes.txt\n4, 0, 0, "
       "1\n*SYSTEM\n*NODE\n5, 4, 1, 1\n"
       "*ELEMENT, TYPE=C3D4, ELSET=all, INPUT=tets.txt\n*SURFACE, NAME=skin\nALL\n*NSET, NSET=nodes, "
       "ELSET=all\n");
  EXPECT_NEAR(norm(mesh.vertices[2] - Vec3{4, 0, 0}), 0, 1e-14);
  EXPECT_NEAR(summary.volume, 0.5, 1e-14);
  EXPECT_EQ(figures("skin").triangles, 6);
  EXPECT_EQ(figures("nodes").vertices, 5);
}

TEST_F(Formats, ObjConcavePolygonsAndGroups) {
  read("a.obj", obj);
  EXPECT_DOUBLE_EQ(figures("ell").area, 3);
  EXPECT_DOUBLE_EQ(figures("tip").area, 0.5);
  EXPECT_DOUBLE_EQ(figures("both").area, 3.5);
  EXPECT_EQ(figures("plate").triangles, 5);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("1 polygon")));
}

TEST_F(Formats, PlyStripsAndPropertiesInAnyOrder) {
  read("a.ply", ply_strips);
  EXPECT_DOUBLE_EQ(summary.area, 2);
  EXPECT_EQ(summary.bounds.max, (Vec3{2, 1, 0}));
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(Formats, ObjNamesMayHoldAHash) {
  read("a.obj",
       "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0#last\no Tip#1 # a comment\nf 1 2 3# first\no Tip #2\ng a#b c "
       "#d\nf 2 4 3\n");
  EXPECT_EQ(mesh.groups.size(), 4);
  for (const char* name : {"Tip#1", "Tip #2", "a#b", "c"}) EXPECT_EQ(figures(name).triangles, 1) << name;
}

TEST_F(Formats, VtkRegionsComeFromCellDataAlone) {
  const std::string eight = "1 1 1 1 2 2 2 2\n",
                    points = "POINT_DATA 8\nSCALARS region int\nLOOKUP_TABLE default\n";
  read("a.vtk", vtk_voxel + "CELL_DATA 1\nVECTORS flow float\n1 2 3\n" + points + eight);
  EXPECT_THAT(mesh.groups, IsEmpty());
  EXPECT_THAT(notes.back(), AllOf(HasSubstr("cell data \"flow\""), HasSubstr("point data \"region\"")));

  const std::string named =
      "FIELD f 3\nv 3 1 float\n1 2 3\nMETADATA\nCOMPONENT_NAMES\n\n\nz\n\nlabel 1 1 string\n\n";
  for (const std::string& cells :
       {std::string("COLOR_SCALARS Material 1\n0.027451\n"), named + "region 1 1 int\n7\n",
        std::string("GLOBAL_IDS region vtkIdType\n7\n")}) {
    read("a.vtk", fmt::format("{}{}{}CELL_DATA 1\n{}", vtk_voxel, points, eight, cells));
    EXPECT_EQ(figures("7").tets, 6) << cells;
  }
  read("a.vtk", vtk_voxel + points + "1 1 1\nCELL_DATA 1\nSCALARS region int\n7\n");
  EXPECT_EQ(figures("7").tets, 6);
  EXPECT_THAT(notes.back(), HasSubstr("cut short"));
}

TEST_F(Formats, NameWhatIsPassedOverInOneNote) {
  const std::array<std::string, 3> files[]{
      {"a.msh", gmsh4 + "$Periodic\n0\n$EndPeriodic\n$NodeData\n1\n\"heat\"\n$EndNodeData\n",
       "$Periodic, $NodeData \"heat\""},
      {"a.mesh", replaced(medit, "End", "Ridges 1 1\nEnd"), "Corners, Ridges"},
      {"a.obj", obj + "usemtl Foil #2\nl 1 2 3\ncstype bezier\ncurv 0 1 1 2\ns off\n",
       "the material \"Foil #2\", free-form curves, 2 lines (a mark at most, with no stiffness or mass)"},
      {"a.ply",
       replaced(replaced(ply_strips, "uchar red", "uchar layer"), "end_header",
                "element edge 1\nproperty int vertex1\nproperty int vertex2\nend_header") +
           "0 1\n",
       "the vertex property \"layer\", the element \"edge\""},
      {"a.vtu", replaced(vtu_pieces, "<Points>", "<PointData><DataArray Name=\"u\"/></PointData><Points>"),
       "the point data \"u\""}};
  for (const auto& [name, text, things] : files) {
    read(name, text);
    EXPECT_THAT(notes.back(), EndsWith(": passed over " + things));
  }
}

TEST_F(Formats, Gmsh2WithoutItsGroupsNamesSaveAll) {
  const std::string nodes = gmsh2.substr(0, gmsh2.find("$Elements"));
  read("a.msh", nodes + "$Elements\n1\n1 4 2 0 1 50 30 9000 10\n$EndElements\n");
  EXPECT_THAT(mesh.groups, IsEmpty());
  EXPECT_THAT(notes.back(), AllOf(HasSubstr("2 physical groups"), HasSubstr("Mesh.SaveAll")));
}

TEST_F(Refusals, NameAnotherFormatUnderTheSameExtension) {
  EXPECT_THAT(refusal("a.msh", "(0 \"a grid\")\n(2 3)\n"),
              AllOf(HasSubstr("ANSYS"), HasSubstr("file_format")));
  EXPECT_THAT(refusal("a.mesh", "MFEM mesh v1.0\n"), HasSubstr("MFEM's format"));
  EXPECT_THAT(refusal("a.inp", "4 1 0 0 0\n"), HasSubstr("AVS"));
}

TEST_F(Refusals, OfHigherOrderUnderMeditsPlainKeywords) {
  EXPECT_THAT(refusal("a.mesh", replaced(medit, "1 2 3 4\nEnd", "1 2 3 4 5 1 4\nEnd")),
              AllOf(HasSubstr("Triangles have 6 nodes"), HasSubstr("second")));
  EXPECT_EQ(refusal("a.mesh", replaced(medit, "1 2 3 4 0\n", "1 2 3 4 0 ")), "accepted");
}

TEST_F(Refusals, GiveThePlaceAndTheValue) {
  EXPECT_THAT(refusal("a.msh", replaced(gmsh2, "30 1 0 0", "30 1,5 0 0")),
              AllOf(HasSubstr("a.msh:13:"), HasSubstr("\"1,5\"")));
  EXPECT_THAT(refusal("a.msh", replaced(gmsh2, "30 1 0 0", "30 nan 0 0")),
              HasSubstr("a.msh:13: vertex 30 is at (nan"));
  EXPECT_THAT(refusal("a.msh", replaced(gmsh2, "1 1 50 30 9000 10", "1 1 50 31 9000 10")),
              HasSubstr("a.msh:22: vertex 31"));
  EXPECT_THAT(refusal("a.msh", replaced(gmsh2, "7 9 9 9", "50 9 9 9")),
              HasSubstr("two nodes have the number 50"));
  EXPECT_THAT(refusal("a.msh", gmsh2_binary(std::endian::big).substr(0, 100)), HasSubstr("a.msh: byte 97:"));
  EXPECT_THAT(refusal("a.vtu", replaced(vtu_pieces, "1 1 1", "1 1 x")), HasSubstr("a.vtu:11:"));
  EXPECT_THAT(refusal("a.inp", replaced(abaqus, "7, 18", "7, 8")),
              HasSubstr("a.inp:17: element 4 uses node 8"));
  EXPECT_THAT(refusal("a.step", "x"), AllOf(HasSubstr("\".step\""), HasSubstr(".msh")));
  EXPECT_THROW(read_mesh(scratch.folder() / "missing.msh", notes), InputError);
}

TEST_F(Refusals, NameTheCellsThatCannotBeRead) {
  EXPECT_THAT(refusal("a.vtk", replaced(vtk_voxel, "\n11\n", "\n42\n")), HasSubstr("polyhedron"));
  EXPECT_THAT(refusal("a.vtu", replaced(vtu_pieces, ">10<", ">16<")), HasSubstr("hexagonal prism"));
  EXPECT_THAT(refusal("a.msh", replaced(gmsh2, "3 4 2 1", "3 140 2 1")), HasSubstr("trihedron"));
  EXPECT_THAT(refusal("a.mesh", replaced(medit, "Corners", "Polyhedra")), HasSubstr("Polyhedra"));
  EXPECT_THAT(refusal("a.inp", replaced(abaqus, "c3d8r", "CIN3D8")), HasSubstr("CIN3D8"));
  EXPECT_THAT(refusal("a.inp", abaqus + "*ELGEN\n"), HasSubstr("*elgen"));
}

TEST_F(Refusals, OfASurfaceSayHowToMeshIt) {
  EXPECT_THAT(refusal("a.stl", stl), AllOf(HasSubstr("0 open edges"), HasSubstr("Gmsh")));
  EXPECT_THAT(refusal("a.obj", obj), AllOf(HasSubstr("7 open edges"), HasSubstr("Close it")));
}

TEST_F(Refusals, OfHeadersThatPromiseTooMuch) {
  const std::pair<std::string, std::string> files[]{
      {"a.msh", replaced(gmsh2, "$Nodes\n6", "$Nodes\n199999999")},
      {"a.msh", replaced(gmsh4, "2 2 1 2", "2 199999999 1 2")},
      {"a.mesh", replaced(medit, "Vertices 5", "Vertices 199999999")},
      {"a.node", "199999999 3 0 0\n"},
      {"a.vtk", replaced(vtk_voxel, "POINTS 8", "POINTS 199999999")},
      {"a.ply", replaced(ply_strips, "vertex 6", "vertex 199999999")},
      {"a.vtu", replaced(vtu_pieces, "Cells=\"1", "Cells=\"199999999")},
      {"a.stl", std::string(80, ' ') + stored(std::endian::little, {199999999})}};
  for (const auto& [name, bytes] : files) EXPECT_THAT(refusal(name, bytes), HasSubstr("promises 199999999"));
}

TEST_F(Refusals, PastTheLimits) {
  EXPECT_THAT(refusal("a.inp", "*INCLUDE, INPUT=a.inp\n"), HasSubstr("limit of 16"));
  std::string polygon = "v 0 0 0\nf";
  for (int i = 0; i <= 10000; ++i) polygon += " 1";
  EXPECT_THAT(refusal("a.obj", polygon), HasSubstr("limit of 10000"));
}

std::string damaged(std::string bytes, std::mt19937& random) {
  constexpr const char* words[]{
      "-1", "0", " ", "\n", "4294967297", "9223372036854775807", "1e308", "nan", "\xFF\xFF\xFF\x7F", ","};
  const std::size_t at = random() % bytes.size(), length = random() % 12;
  switch (random() % 5) {
    case 0: return bytes.substr(0, at);
    case 1: return bytes.erase(at, length);
    case 2: return bytes.replace(at, 1, 1, char(random()));
    case 3: return bytes.insert(at, bytes.substr(random() % bytes.size(), 4 * length));
    default: return bytes.replace(at, length % 5, words[random() % std::size(words)]);
  }
}

bool is_sound(const Mesh& mesh) {
  const auto in_mesh = [&](const auto& vertices) {
    return std::ranges::all_of(
        vertices, [&](Index vertex) { return vertex >= 0 && vertex < std::ssize(mesh.vertices); });
  };
  return mesh.tets.empty() != mesh.triangles.empty() && std::ranges::all_of(mesh.vertices, is_finite) &&
         std::ranges::all_of(mesh.tets, in_mesh) && std::ranges::all_of(mesh.triangles, in_mesh) &&
         std::ranges::all_of(mesh.groups, [&](const MeshGroup& group) {
           return in_mesh(group.vertices) && std::ranges::all_of(group.triangles, in_mesh);
         });
}

TEST_F(Refusals, DamagedFilesGiveASoundMeshOrAnInputError) {
  auto samples = binary_samples(std::endian::little);
  samples.insert(samples.end(), std::begin(text_samples), std::end(text_samples));
  std::mt19937 random(3);
  for (const auto& [name, bytes] : samples) {
    for (int trial = 0; trial < 500; ++trial) {
      const std::string file = damaged(bytes, random);
      try {
        read(name, file);
        ASSERT_TRUE(is_sound(mesh)) << file;
      } catch (const InputError& error) {
        ASSERT_THAT(error.what(), HasSubstr(name));
      }
    }
  }
}

}  // namespace
}  // namespace lissom::testing
