// What `lissom mesh` shares with the program: the descriptions of `lissom check`, nearest points, and safe
// writing.
#include "lissom/geometry/box_tree.hpp"
#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "lissom/io/result/atomic_file.hpp"
#include "lissom/io/scene/describe.hpp"
#include "python/module.hpp"

namespace lissom::python {
namespace {

using Elements = nb::ndarray<const Index, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

Mesh mesh_of(const Points& vertices, const Elements& elements) {
  const std::size_t width = elements.shape(1);
  const auto is_stray = [&](Index corner) { return std::size_t(corner) >= vertices.shape(0); };
  if ((width != 3 && width != 4) ||
      std::ranges::any_of(std::span(elements.data(), elements.size()), is_stray))
    throw InputError("each element of a mesh must be three or four of its vertices");
  if (width == 3) return {.vertices = field_of(vertices), .triangles = items_of<Triangle>(elements)};
  return {.vertices = field_of(vertices), .tets = items_of<Tet>(elements)};
}

nb::tuple nearest_points(const Points& vertices, const Elements& triangles, const Points& points,
                         double reach) {
  const Mesh surface = mesh_of(vertices, triangles);
  const BoxTree tree(boxes_of(surface.vertices, surface.triangles));
  Field places = field_of(points);
  std::vector<Index> owners(places.size(), -1);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Vec3 point = places[i];
    double least = reach;
    const auto measure = [&](Index triangle) {
      const auto& corners = surface.triangles[triangle];
      const Vec3 &a = surface.vertices[corners[0]], &b = surface.vertices[corners[1]],
                 &c = surface.vertices[corners[2]];
      const Closest found = closest(Primitives::point_triangle, {point, a, b, c});
      if (found.distance > least) return false;
      least = found.distance;
      owners[i] = triangle;
      // From a corner, so that a coordinate which all three share is kept to the last bit.
      places[i] = a - found.weights[2] * (b - a) - found.weights[3] * (c - a);
      return false;
    };
    tree.find([&](const Bounds& box) { return gap_to(box, point) <= least; }, measure);
  }
  return nb::make_tuple(array_of(std::move(places)), array_of<Index>(std::move(owners)));
}

void check_output(const nb::bytes& file, const std::vector<nb::bytes>& inputs) {
  std::vector<std::filesystem::path> paths(inputs.size());
  std::ranges::transform(inputs, paths.begin(), path_of);
  check_writable(path_of(file), paths);
}

void write_file(const nb::bytes& file, const nb::bytes& content) {
  AtomicFile draft(path_of(file));
  draft.write({content.c_str(), content.size()});
  draft.commit();
}

}  // namespace

void bind_meshes(nb::module_& module) {
  module.def("is_mesh_file", [](const nb::bytes& file) { return is_mesh_file(path_of(file)); });
  module.def("boundary_faces", [](const Points& vertices, const Elements& tets) {
    return array_of<Index>(boundary_faces(mesh_of(vertices, tets).tets, Index(vertices.shape(0))));
  });
  module.def("describe_mesh", [](const Points& vertices, const Elements& elements) {
    return text_of(describe_mesh(mesh_of(vertices, elements), {}, Style::json));
  });
  module.def("describe_scene", [](const Loaded& loaded) {
    return text_of(without_gil([&] { return describe_scene(loaded.scene, Style::json); }));
  });
  module.def("nearest_points", nearest_points);
  module.def("check_writable", check_output);
  module.def("write_file", write_file);
}

}  // namespace lissom::python
