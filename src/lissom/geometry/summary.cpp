#include "lissom/geometry/summary.hpp"

#include "lissom/math/disjoint_sets.hpp"

namespace lissom {
namespace {

template <class Element, class Quality>
QualitySummary summarize_quality(const Field& points, const std::vector<Element>& elements,
                                 const Quality& quality) {
  if (elements.empty()) return {};
  std::vector<double> values(elements.size());
  std::ranges::transform(elements, values.begin(),
                         [&](const Element& element) { return quality(points, element); });
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return {std::ranges::min(values), *middle,
          Index(std::ranges::count_if(values, [](double value) { return value < sliver_quality; }))};
}

template <class Element>
Index count_parts(const std::vector<Element>& elements, Index vertex_count) {
  DisjointSets sets(vertex_count);
  for (const Element& element : elements) {
    for (std::size_t k = 1; k < element.size(); ++k) sets.join(element[0], element[k]);
  }
  std::vector<Index> part_of;
  return sets.label(part_of);
}

double area_of(std::span<const Vec3> points, std::span<const Triangle> triangles) {
  double area = 0;
  for (const Triangle& triangle : triangles) area += norm(area_vector(points, triangle));
  return area;
}

GroupSummary summarize_group(const Mesh& mesh, const MeshGroup& group) {
  GroupSummary summary{group.name, Index(group.vertices.size()), Index(group.triangles.size()),
                       Index(group.tets.size())};
  for (const Index tet : group.tets) summary.volume += signed_volume(mesh.vertices, mesh.tets[tet]);
  summary.area = area_of(mesh.vertices, group.triangles);
  return summary;
}

}  // namespace

double triangle_quality(std::span<const Vec3> points, const Triangle& triangle) {
  const Vec3 &a = points[triangle[0]], &b = points[triangle[1]], &c = points[triangle[2]];
  const double squares = squared_norm(b - a) + squared_norm(c - b) + squared_norm(a - c);
  return squares == 0 ? 0 : 4 * std::sqrt(3.0) * norm(area_vector(points, triangle)) / squares;
}

MeshSummary summarize(const Mesh& mesh) {
  MeshSummary summary{Index(mesh.vertices.size()), Index(mesh.tets.size())};
  const bool solid = !mesh.tets.empty();
  const std::vector<Triangle> faces = solid ? boundary_faces(mesh.tets, summary.vertices) : mesh.triangles;
  summary.triangles = Index(faces.size());
  summary.area = area_of(mesh.vertices, faces);
  summary.bounds = bounds_of(mesh.vertices);
  summary.edges = count_edges(faces);
  if (solid) {
    for (const Tet& tet : mesh.tets) summary.volume += signed_volume(mesh.vertices, tet);
    summary.quality = summarize_quality(mesh.vertices, mesh.tets, tet_quality);
    summary.parts = count_parts(mesh.tets, summary.vertices);
  } else {
    if (summary.edges.open == 0) summary.volume = enclosed_volume(mesh.vertices, faces);
    summary.quality = summarize_quality(mesh.vertices, faces, triangle_quality);
    summary.parts = count_parts(faces, summary.vertices);
  }
  for (const MeshGroup& group : mesh.groups) summary.groups.push_back(summarize_group(mesh, group));
  return summary;
}

}  // namespace lissom
