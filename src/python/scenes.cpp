// Documents, the scenes that are built from them, and what can be asked of a scene without running it.
#include "lissom/contact/scales.hpp"
#include "lissom/energy/law_keys.hpp"
#include "lissom/geometry/inside.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "lissom/io/robot/robot.hpp"
#include "lissom/io/scene/arrays.hpp"
#include "lissom/io/scene/load_document.hpp"
#include "lissom/model/carrier_fit.hpp"
#include "lissom/model/given_mesh.hpp"
#include "lissom/solve/potential.hpp"
#include "python/interrupts.hpp"

namespace lissom::python {
namespace {

using scene::Key;
using scene::Node;
using Shared = std::shared_ptr<const Loaded>;

/// From dicts, lists, texts, None and arrays of float64.
Node node_of(nb::handle value, const scene::Origin& origin) {
  Node node{.origin = origin};
  if (nb::isinstance<nb::dict>(value)) {
    node.kind = Node::Kind::map;
    for (const auto [key, entry] : nb::borrow<nb::dict>(value))
      node.children.emplace_back(node_of(entry, origin)).key = nb::cast<std::string>(key);
  } else if (nb::isinstance<nb::list>(value)) {
    node.kind = Node::Kind::list;
    for (const nb::handle entry : value) node.children.push_back(node_of(entry, origin));
  } else if (nb::isinstance<nb::str>(value)) {
    node = scene::make_scalar(nb::cast<std::string>(value), origin);
  } else if (!value.is_none()) {
    const auto array = nb::cast<Doubles>(value);
    node = scene::make_array({{array.shape_ptr(), array.shape_ptr() + array.ndim()}, items_of<double>(array)},
                             origin);
  }
  return node;
}

nb::object scalar_of(const Node& node) {
  const Key::Type type = node.rule != nullptr ? node.rule->type : Key::Type::text;
  if (type == Key::Type::boolean) return nb::bool_(node.boolean());
  if (type == Key::Type::integer) return nb::int_(node.integer());
  const std::optional<double> number = scene::parse_number(node.text);
  if (number && (type == Key::Type::number || type == Key::Type::expression)) return nb::float_(*number);
  return text_of(node.text);
}

/// The way back. The scalars of a checked document have their types.
nb::object tree_of(const Node& node, bool has_defaults) {
  if (node.is_array()) return array_over(node.array->values.data(), node.array->shape, node.array);
  if (node.is_scalar()) return scalar_of(node);
  if (node.is_null()) return nb::none();
  nb::dict map;
  nb::list list;
  for (const Node& child : node.children) {
    if (node.is_list() && (has_defaults || !child.is_default)) list.append(tree_of(child, has_defaults));
    if (node.is_map() && (has_defaults || !child.is_default))
      map[text_of(child.key)] = tree_of(child, has_defaults);
  }
  return node.is_map() ? nb::object(map) : nb::object(list);
}

scene::Origin origin_of(std::string source) {
  return {std::make_shared<const std::string>(std::move(source))};
}

std::shared_ptr<Loaded> load(const Node& document, const nb::bytes& folder, const nb::bytes& file,
                             const nb::list& overrides, bool is_of_first_release) {
  std::vector<scene::Override> changes;
  for (const nb::handle change : overrides) {
    const auto path = nb::cast<std::string>(change[0]);
    changes.push_back({path, node_of(change[1], origin_of("override " + scene::in_quotes(path)))});
  }
  auto loaded = std::make_shared<Loaded>(Loaded{.root = document});
  const std::filesystem::path from = path_of(folder);
  interruptibly([&] {
    loaded->scene = scene::load_document(loaded->root, from, changes,
                                         is_of_first_release ? Defaults::first_release : Defaults::present);
  });
  loaded->scene.file = path_of(file);
  return loaded;
}

nb::list bodies_of(const Loaded& loaded) {
  nb::list list;
  for (const Body& body : loaded.scene.model.bodies) {
    list.append(nb::make_tuple(body.name, text_of(body_kind_names[std::size_t(body.kind)]),
                               body.vertices.begin, body.mesh_vertices().end, body.tets.begin,
                               body.tets.end));
  }
  return list;
}

nb::object materials_of(const Loaded& loaded) {
  const Model& model = loaded.scene.model;
  std::vector<std::array<double, 4 + most_extras>> rows;
  for (const Index index : model.tet_material) {
    const Material& material = model.materials[index];
    rows.push_back({material.mu, material.lam, material.density, material.damping});
    std::ranges::copy(material.extras, rows.back().begin() + 4);
  }
  return array_of(std::move(rows));
}

nb::list carriers_of(const Loaded& loaded) {
  nb::list list;
  for (const Carrier& carrier : loaded.scene.model.carriers) {
    std::vector<std::array<Index, 8>> cells, indices;
    std::vector<std::array<double, 8>> weights;
    for (const Carrier::Cell& cell : carrier.cells) cells.push_back(cell.corners);
    for (const Carrier::Site& site : std::span(carrier.sites).first(carrier.vertices.size())) {
      indices.push_back(cells[site.cell]);
      weights.push_back(trilinear_weights(site.at));
    }
    list.append(nb::make_tuple(carrier.body, carrier.corners.begin, carrier.corners.end,
                               array_of<Index>(std::move(cells)), array_of<Index>(std::move(indices)),
                               array_of(std::move(weights)), carrier.options.weight, carrier.options.resets));
  }
  return list;
}

nb::tuple given_mesh_of(const Loaded& loaded) {
  const Model& model = loaded.scene.model;
  GivenMesh given(model);
  std::vector<double> masses = model.mass;
  for (const EdgeNode& node : model.edge_nodes) {
    for (const Index end : node.ends) masses[end] += model.mass[node.vertex] / 2;
  }
  nb::dict selections;
  for (const Selection& one : loaded.scene.selections)
    selections[text_of(one.name)] = array_of<Index>(given.vertices_among(one.vertices));
  return nb::make_tuple(array_of<Index>(given.nodes), array_of(given.picked(model.rest)),
                        array_of(given.picked(masses)), array_of<Index>(std::move(given.tets)),
                        array_of<Index>(std::move(given.faces)), selections);
}

nb::object for_bodies(const Loaded& loaded, const Points& values, decltype(fill_edge_nodes)* change) {
  const Model& model = loaded.scene.model;
  Field field = field_of(values);
  if (field.size() != model.rest.size()) throw InputError("the values must have a row for each vertex");
  for (const Body& body : model.bodies) change(model, body, field);
  return array_of(std::move(field));
}

nb::object with_fitted_corners(const Loaded& loaded, const Points& values) {
  const Model& model = loaded.scene.model;
  Field field = field_of(values);
  if (field.size() != model.rest.size()) throw InputError("the values must have a row for each vertex");
  interruptibly([&] {
    for (const Carrier& carrier : model.carriers) fit_corners(carrier, field);
  });
  return array_of(std::move(field));
}

/// Of the bodies and of contact, with friction's normal forces and geometry as they are at `previous`.
nb::tuple potential_at(const Loaded& loaded, const Points& positions, const Points& previous) {
  const Model& model = loaded.scene.model;
  const State start{.position = field_of(previous), .history = std::vector(model.counts.history, 0.0)};
  Iterate iterate{.position = start.position};
  Field position = field_of(positions);
  if (start.position.size() != model.rest.size() || position.size() != model.rest.size())
    throw InputError("the positions must have a row for each vertex");
  interruptibly([&] {
    const Topology topology(model);
    Potential potential(model, topology);
    potential.begin_step(start, unloaded(model), 0);
    potential.evaluate(iterate);
    if (!std::isfinite(iterate.energy.total))
      throw InputError("the previous positions touch or cross a surface, so their friction has no value");
    potential.update_lagged(iterate);
    iterate.position = std::move(position);
    potential.evaluate(iterate);
  });
  return nb::make_tuple(iterate.energy.total, array_of(std::move(iterate.gradient)));
}

void bind_loaded(nb::module_& module) {
  nb::class_<Loaded>(module, "Loaded")
      .def("tree", [](const Loaded& self, bool has_defaults) { return tree_of(self.root, has_defaults); })
      .def("notes", [](const Loaded& self) { return texts_of(self.scene.notes); })
      .def("warnings", [](const Loaded& self) { return list_of(self.scene.warnings); })
      .def("has_mean_forces",
           [](const Loaded& self) {
             return !self.scene.solver.is_static && self.scene.solver.integrator != Integration::euler;
           })
      .def("dt", [](const Loaded& self) { return self.scene.solver.dt; })
      .def("steps", [](const Loaded& self) { return self.scene.run.steps; })
      .def("contact_range", [](const Loaded& self) { return contact_range(self.scene.model); })
      .def("bodies", bodies_of)
      .def("materials", materials_of)
      .def("rest", [](const Shared& self) { return view_of<double>(self->scene.model.rest, self); })
      .def("mass", [](const Shared& self) { return view_of<double>(self->scene.model.mass, self); })
      .def("edge_nodes",
           [](const Loaded& self) {
             nb::list list;
             for (const Body& body : self.scene.model.bodies)
               list.append(nb::make_tuple(body.mesh_vertices().end, body.vertices.end));
             return list;
           })
      .def("given_mesh", given_mesh_of)
      .def("with_edge_nodes",
           [](const Loaded& self, const Points& values) { return for_bodies(self, values, fill_edge_nodes); })
      .def("without_edge_nodes",
           [](const Loaded& self, const Points& values) {
             return for_bodies(self, values, gather_edge_nodes);
           })
      .def("start",
           [](const Loaded& self) {
             State state = self.scene.start();
             return nb::make_tuple(array_of(std::move(state.position)), array_of(std::move(state.velocity)));
           })
      .def("rigids",
           [](const Shared& self) {
             nb::list list;
             for (const Rigid& rigid : self->scene.model.rigids)
               list.append(nb::make_tuple(rigid.first_control, view_of<Index>(rigid.embedded, self)));
             return list;
           })
      .def("carriers", carriers_of)
      .def("with_fitted_corners", with_fitted_corners)
      .def("potential", potential_at);
}

nb::tuple mesh_in(const nb::bytes& file) {
  const std::filesystem::path path = path_of(file);
  Notes notes;
  Mesh mesh = interruptibly([&] { return read_mesh(path, notes); });
  std::vector<std::array<Index, 2>> ends;
  Field middles;
  for (const CurvedEdge& edge : mesh.curved) {
    ends.push_back(edge.ends);
    middles.push_back(edge.middle);
  }
  return nb::make_tuple(array_of(std::move(mesh.vertices)), array_of<Index>(std::move(mesh.tets)),
                        array_of<Index>(std::move(mesh.triangles)), array_of<Index>(std::move(ends)),
                        array_of(std::move(middles)), texts_of(notes));
}

nb::object inside(const Points& vertices, const Indices& triangles, const Points& points, double margin) {
  const std::span corners(triangles.data(), triangles.size());
  if (std::ranges::any_of(corners, [&](Index corner) { return std::size_t(corner) >= vertices.shape(0); }))
    throw InputError("a triangle of the surface has a corner that is no vertex");
  const Mesh surface{.vertices = field_of(vertices), .triangles = items_of<Triangle>(triangles)};
  return array_of<Index>(points_inside(surface, field_of(points), margin));
}

Material rubber_of(const std::string& law, const Doubles& constants) {
  return material_with_keys(law_named(law), {constants.data(), constants.size()});
}

nb::object nominal_stresses(const std::string& law, const Doubles& constants, const Doubles& first,
                            const Doubles& second) {
  if (first.size() != second.size()) throw InputError("there must be as many second stretches as first ones");
  const Material material = rubber_of(law, constants);
  std::vector<double> stresses(first.size());
  for (std::size_t i = 0; i < stresses.size(); ++i)
    stresses[i] = nominal_stress(material, first.data()[i], second.data()[i]);
  return array_of(std::move(stresses));
}

nb::object values_at(const std::string& formula, const Doubles& times) {
  std::vector<double> values(times.size());
  std::transform(times.data(), times.data() + times.size(), values.begin(), Expression::parse(formula));
  return array_of(std::move(values));
}

std::string compile_mjcf(const std::filesystem::path& file) {
  const nb::gil_scoped_acquire held;
  return nb::cast<std::string>(nb::module_::import_("lissom.mjcf").attr("describe")(nb::bytes(file.c_str())));
}

}  // namespace

void bind_scenes(nb::module_& module) {
  robot::use_mjcf_compiler(compile_mjcf);
  nb::class_<Node>(module, "Document").def("tree", [](const Node& self) { return tree_of(self, true); });
  module.def("read_document", [](const nb::bytes& file) { return scene::read_scene(path_of(file)); });
  module.def("make_document", [](const nb::dict& tree, const nb::bytes& source) {
    return node_of(tree, origin_of(path_of(source)));
  });
  bind_loaded(module);
  module.def("load", load);
  module.def("law_keys", [] {
    nb::dict map;
    for (const LawKey& key : all_law_keys())
      map[key.name] = std::array{"positive", "not_negative", "any"}[std::size_t(key.sign)];
    return map;
  });
  module.def("nominal_stresses", nominal_stresses);
  module.def("instability", [](const std::string& law, const Doubles& constants) -> nb::object {
    const auto found = find_instability(rubber_of(law, constants));
    return found ? nb::object(nb::make_tuple(text_of(found->test), found->stretch)) : nb::none();
  });
  module.def("term_formulas", [] {
    nb::list paths;
    for (const TermKind* kind : term_kinds()) {
      for (std::size_t i = 0; i < kind->formulas.size(); ++i) paths.append(kind->path_of(i));
    }
    return paths;
  });
  module.def("term_outputs", [] {
    nb::dict map;
    for (const TermKind* kind : term_kinds()) {
      for (const TermKind::Output& output : kind->outputs) {
        if (output.width == 1 && output.has_gradient) map[text_of(output.name)] = text_of(output.quantity);
      }
    }
    return map;
  });
  module.def("read_mesh", mesh_in);
  module.def("inside", inside);
  module.def("evaluate", values_at);
}

}  // namespace lissom::python
