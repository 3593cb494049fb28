// Small files that use the less common parts of each format.
#pragma once

#include <bit>
#include <string>

namespace lissom::testing {

template <class Number>
std::string stored(std::endian order, std::initializer_list<Number> numbers) {
  std::string bytes;
  for (const Number number : numbers) {
    std::string one(reinterpret_cast<const char*>(&number), sizeof number);
    bytes += order == std::endian::native ? one : std::string(one.rbegin(), one.rend());
  }
  return bytes;
}

inline std::string unit_tet_points(std::endian order) {
  return stored<double>(order, {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1});
}

/// With no line break after the binary blocks.
inline std::string gmsh2_binary(std::endian order) {
  std::string bytes = "$MeshFormat\n2.2 1 8\n" + stored(order, {1}) + "\n$EndMeshFormat\n$Nodes\n4\n";
  for (int i = 0; i < 4; ++i) bytes += stored(order, {10 + i}) + unit_tet_points(order).substr(24 * i, 24);
  return bytes + "$EndNodes\n$Elements\n1\n" + stored(order, {4, 1, 2, 1, 5, 1, 10, 11, 12, 13}) +
         "$EndElements\n";
}

inline std::string gmsh4_binary(std::endian order) {
  const auto sizes = [&](std::initializer_list<std::uint64_t> numbers) { return stored(order, numbers); };
  return "$MeshFormat\n4.1 1 8\n" + stored(order, {1}) + "\n$EndMeshFormat\n$Nodes\n" + sizes({1, 4, 1, 4}) +
         stored(order, {3, 1, 0}) + sizes({4, 1, 2, 3, 4}) + unit_tet_points(order) +
         "\n$EndNodes\n$Elements\n" + sizes({1, 1, 1, 1}) + stored(order, {3, 1, 4}) +
         sizes({1, 1, 1, 2, 3, 4}) + "\n$EndElements\n";
}

inline std::string medit_binary(std::endian order) {
  std::string bytes = stored(order, {1, 2, 3, 20, 3, 4, 144, 4});
  for (int i = 0; i < 4; ++i) bytes += unit_tet_points(order).substr(24 * i, 24) + stored(order, {0});
  return bytes + stored(order, {13, 160, 1, 2, 8, 192, 1, 1, 2, 3, 4, 7, 54, 0});
}

inline std::string ply_binary(std::endian order) {
  std::string bytes = std::string("ply\nformat binary_") + (order == std::endian::big ? "big" : "little") +
                      "_endian 1.0\nelement face 4\nproperty list int int vertex_index\nelement vertex 4\n"
                      "property double x\nproperty double y\nproperty double z\nend_header\n";
  return bytes + stored(order, {3, 0, 2, 1, 3, 0, 1, 3, 3, 0, 3, 2, 3, 1, 2, 3}) + unit_tet_points(order);
}

inline std::string stl_binary() {
  std::string bytes = "solid" + std::string(75, ' ') + stored(std::endian::little, {4});
  const std::string points = stored<float>(std::endian::little, {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1});
  for (const auto& [a, b, c] : {std::tuple{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}) {
    bytes += std::string(12, '\0') + points.substr(12 * a, 12) + points.substr(12 * b, 12) +
             points.substr(12 * c, 12) + "  ";
  }
  return bytes;
}

// Two tets of volume 1/6 and 1/3 that share a face, with shuffled tags and a stray node.
inline const std::string gmsh2 = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$PhysicalNames
2
2 1 "the base"
3 1 "all"
$EndPhysicalNames
$Nodes
6
50 0 0 0
7 9 9 9
30 1 0 0
9000 0 1 0
10 0 0 1
20 1 1 1
$EndNodes
$Elements
5
1 2 2 1 1 50 30 9000
2 15 2 8 1 20
3 4 2 1 1 50 30 9000 10
4 4 2 1 2 30 9000 10 20
5 4 2 8 2 30 9000 10 20
$EndElements
)";

inline const std::string gmsh4 = R"($MeshFormat
4.1 0 8
$EndMeshFormat
$Comments
made for a test
$EndComments
$Entities
0 0 1 1
1 0 0 0 1 1 0 1 -3 0
1 0 0 0 1 1 1 2 5 6 1 1
$EndEntities
$Nodes
2 4 1 4
2 1 1 3
1 2 3
0 0 0 0 0
1 0 0 1 0
0 1 0 0 1
3 1 0 1
4
0 0 1
$EndNodes
$Elements
2 2 1 2
2 1 2 1
1 1 2 3
3 1 4 1
2 1 2 3 4
$EndElements
)";

inline const std::string medit = R"(# elements may precede their vertices
MeshVersionFormatted 1
Dimension
3
Tetrahedra 2
1 2 3 4 0
2 3 4 5 2
Corners 1 5
Vertices 5
0 0 0 0  1 0 0 0  0 1 0 0
0 0 +1.0D0 0 # as Fortran writes it
1 1 1 9
Triangles 1
1 2 3 4
End
)";

inline const std::string vtk_polygons = R"(# vtk DataFile Version 4.2

ASCII
DATASET POLYDATA
FIELD FieldData 2
TIME 1 1 double
0.5
Title 1 1 string
two%20squares
POINTS 6 float
0 0 0  1 0 0  0 1 0  1 1 0  2 0 0  2 1 0
METADATA
INFORMATION 0

POLYGONS 1 5
4 1 4 5 3
TRIANGLE_STRIPS 1 5
4 0 1 2 3
CELL_DATA 2
SCALARS MaterialIds int
LOOKUP_TABLE default
3 4
)";

inline const std::string vtk_voxel = R"(# vtk DataFile Version 5.1
a voxel
ASCII
DATASET UNSTRUCTURED_GRID
POINTS 8 double
0 0 0 1 0 0 0 1 0 1 1 0 0 0 1 1 0 1 0 1 1 1 1 1
CELLS 2 8
OFFSETS vtktypeint64
0 8
CONNECTIVITY vtktypeint64
0 1 2 3 4 5 6 7
CELL_TYPES 1
11
)";

inline std::string vtu_piece(const std::string& points) {
  return R"(<Piece NumberOfPoints="4" NumberOfCells="1"><Points>
<DataArray type="Float32" NumberOfComponents="3" format="ascii">
)" + points +
         R"(
</DataArray></Points><Cells>
<DataArray type="Int32" Name="connectivity" format="ascii">0 1 2 3</DataArray>
<DataArray type="Int32" Name="offsets" format="ascii">4</DataArray>
<DataArray type="UInt8" Name="types" format="ascii">10</DataArray>
</Cells></Piece>)";
}

inline const std::string vtu_pieces =
    "<VTKFile type=\"UnstructuredGrid\"><UnstructuredGrid>\n" + vtu_piece("0 0 0 1 0 0 0 1 0 0 0 1") +
    vtu_piece("1 0 0 0 1 0 0 0 1 1 1 1") + "</UnstructuredGrid></VTKFile>\n";

// A 1 x 2 x 3 brick, placed twice.
inline const std::string abaqus = R"(*Heading
** a comment
*Part, name=Brick
*Node
1, 0., 0., 0.
2, 1.
3, 1., 2.
4, , 2., 0.
5, 0., 0., 3.
6, 1., 0., 3.
7, 1., 2., 3.
18, 0., 2., 3.
*ELEMENT,
 TYPE=c3d8r, ELSET=Core
4, 1, 2, 3, 4,
** between the lines of one element
5, 6, 7, 18
*Nset, nset=Bottom, generate
1, 4, 1
*End Part
*Assembly, name=Assembly
*Instance, name=A, part=BRICK
*End Instance
*Instance, name=B, part=brick
10., 0., 0.
10., 0., 0., 10., 0., 1., 90.
*End Instance
*Nset, nset="Both feet"
a.bottom, B.Bottom, B.18
*Nset, nset=Side, instance=A
1, 2, 5, 6
*Elset, elset=Side, instance=A
4,
*Elset, elset=_Lid_S2, internal, instance=B, generate
1, 2000000000, 1
*Surface, type=ELEMENT, name=Lid
_Lid_S2, S2
*Surface, name=Flank
A.4, S4
*Surface, name=Skin
A.Core,
*End Assembly
)";

// An L of area 3 whose first corner does not see all the others, and a triangle beside it.
inline const std::string obj = R"(o plate
v 2 1 0
v 1 1 0
v 1 2 0
v 0 2 0 1.0
v 0 0 0 # a comment
v 2 0 0
vt 0 0
g ell both
f -6/1 -5/1 -4/1 \
  -3/1 -2/1 -1/1
g tip both
f 6//1 7//1 1//1
v 3 0 0
)";

inline const std::string stl = R"(SOLID tet
facet normal 0 0 0 outer loop vertex 0 0 0 vertex 0 1 0 vertex 1 0 0 endloop endfacet
facet normal 0 0 0 outer loop vertex 0 0 0 vertex 1 0 0 vertex 0 0 1 endloop endfacet
facet normal 0 0 0 outer loop vertex 0 0 0 vertex 0 0 1 vertex 0 1 0 endloop endfacet
facet normal nan 0 0 outer loop vertex 1 0 0 vertex 0 1 0 vertex 0 0 1.0000001 endloop endfacet
ENDSOLID tet
)";

inline const std::string ply_strips = R"(ply
format ascii 1.0
comment two squares
element vertex 6
property uchar red
property float y
property float x
property float z
element tristrips 1
property list int int vertex_indices
end_header
9 0 0 0
9 0 1 0
9 1 0 0
9 1 1 0
9 0 2 0
9 1 2 0
9 0 1 2 3 -1 1 4 3 5
)";

}  // namespace lissom::testing
