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

class TriangleSearch {
 public:
  TriangleSearch(const Points& vertices, const Elements& triangles)
      : surface_(mesh_of(vertices, triangles)), tree_(boxes_of(surface_.vertices, surface_.triangles)) {}

  nb::tuple nearest(const Points& points, double reach) const {
    Field places = field_of(points);
    std::vector<Index> owners(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      // A short reach prunes the search, and most points need no more.
      owners[i] = -1;
      for (int halvings = 8; halvings >= 0 && owners[i] < 0; halvings -= 2)
        owners[i] = move_to_nearest(places[i], std::ldexp(reach, -halvings));
    }
    return nb::make_tuple(array_of(std::move(places)), array_of<Index>(std::move(owners)));
  }

 private:
  Index move_to_nearest(Vec3& place, double reach) const {
    const Vec3 point = place;
    Index owner = -1;
    const auto measure = [&](Index triangle) {
      const Triangle& corners = surface_.triangles[triangle];
      const Vec3 a = surface_.vertices[corners[0]], b = surface_.vertices[corners[1]],
                 c = surface_.vertices[corners[2]];
      const Closest found = closest(Primitives::point_triangle, {point, a, b, c});
      if (found.distance > reach) return false;
      reach = found.distance;
      owner = triangle;
      // From a corner, so that a coordinate which all three share is kept to the last bit.
      place = a - found.weights[2] * (b - a) - found.weights[3] * (c - a);
      return false;
    };
    tree_.find([&](const Bounds& box) { return gap_to(box, point) <= reach; }, measure);
    return owner;
  }

  Mesh surface_;
  BoxTree tree_;
};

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
  nb::class_<TriangleSearch>(module, "TriangleSearch")
      .def(nb::init<const Points&, const Elements&>())
      .def("nearest", &TriangleSearch::nearest);
  module.def("check_writable", check_output);
  module.def("write_file", write_file);
}

}  // namespace lissom::python
