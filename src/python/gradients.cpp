// From the derivatives of a loss by a result's arrays to those by the model.
#include <fmt/format.h>

#include <map>

#include "lissom/io/result/element_fields.hpp"
#include "lissom/model/given_mesh.hpp"
#include "lissom/sim/outputs.hpp"
#include "python/interrupts.hpp"
#include "python/tape.hpp"

namespace lissom::python {

Tape& Tape::begin(int threads) {
  const Scene& scene = loaded_->scene;
  SolverOptions options = scene.solver;
  options.threads = threads;
  recording_ =
      std::make_unique<Recording>(scene.model, options, scene.run.steps, storage_,
                                  scene.added_velocity.empty() ? std::nullopt : std::optional(scene.start()));
  return *this;
}

namespace {

/// Adds one frame of an array's seed to that of its step.
struct Sower {
  std::size_t width;  ///< the numbers in a frame
  std::function<void(const double* row, Seed& seed)> add;
};
using Sowers = std::map<std::string, Sower>;

Vec3 vector_at(const double* row) { return {row[0], row[1], row[2]}; }

Sower field_sower(const Model& model, Field Seed::*field, std::vector<Index> vertices) {
  const std::size_t width = 3 * vertices.size();
  return {width, [&model, field, vertices = std::move(vertices)](const double* row, Seed& seed) {
            (seed.*field).resize(model.rest.size());
            for (std::size_t i = 0; i < vertices.size(); ++i)
              (seed.*field)[vertices[i]] += vector_at(row + 3 * i);
          }};
}

/// For each array of a result that a loss may read.
Sowers sowers_of(const Model& model) {
  const std::vector<Index> fine = SurfaceFields(model).vertices(), all = GivenMesh(model).nodes;
  std::vector<Index> surface;
  std::ranges::set_intersection(fine, all, std::back_inserter(surface));
  Sowers sowers{{"positions", field_sower(model, &Seed::position, surface)},
                {"velocities", field_sower(model, &Seed::velocity, surface)},
                {"all_positions", field_sower(model, &Seed::position, all)},
                {"all_velocities", field_sower(model, &Seed::velocity, all)}};
  if (!model.edge_nodes.empty()) sowers["fine/positions"] = field_sower(model, &Seed::position, fine);
  for (const Output& output : outputs_of(model)) {
    if (output.add_to_seed) sowers[output.name] = {output.width, output.add_to_seed};
  }
  for (const Carrier& carrier : model.carriers) {
    std::vector<Index> corners = all_indices(carrier.corners.size());
    for (Index& corner : corners) corner += carrier.corners.begin;
    sowers["carrier/" + model.bodies[carrier.body].name + "/positions"] =
        field_sower(model, &Seed::position, std::move(corners));
  }
  return sowers;
}

/// A sensitivity that keeps its model alive.
struct Gradient {
  std::shared_ptr<const Loaded> loaded;
  Sensitivity sensitivity;
};

/// `steps` has the step of each frame, ascending, and each seed a row for each frame.
Gradient backward(Tape& tape, const Indices& steps, const nb::dict& seeds, bool accepts_unconverged) {
  const Sowers sowers = sowers_of(tape.loaded()->scene.model);
  std::vector<std::pair<const Sower*, Doubles>> sown;
  for (const auto [name, value] : seeds) {
    const Sower& sower = sowers.at(nb::cast<std::string>(name));
    if (sown.emplace_back(&sower, nb::cast<Doubles>(value)).second.size() != sower.width * steps.size())
      throw InputError(fmt::format("the seed of '{}' does not fit the run", nb::cast<std::string>(name)));
  }
  const std::span frames(steps.data(), steps.size());
  const auto sow = [&](int step, Seed& seed) {
    check_signals();
    const auto frame = std::ranges::lower_bound(frames, step);
    if (frame == frames.end() || *frame != step) return;
    for (const auto& [sower, values] : sown) {
      const std::span row(values.data() + (frame - frames.begin()) * sower->width, sower->width);
      if (std::ranges::any_of(row, [](double value) { return value != 0; })) sower->add(row.data(), seed);
    }
  };
  return {tape.loaded(), interruptibly([&] { return tape.recording().backward(sow, accepts_unconverged); })};
}

/// Each member of the steps, joined along the first axis.
nb::dict steps_of(const Gradient& gradient) {
  using Step = Sensitivity::Step;
  const std::vector<Step> steps = gradient.sensitivity.steps();
  nb::dict map;
  const auto add = [&]<class Item>(const char* name, std::vector<Item> Step::*member) {
    std::vector<Item> all;
    for (const Step& step : steps) all.insert(all.end(), (step.*member).begin(), (step.*member).end());
    map[name] = array_of(std::move(all));
  };
  add("fixture_components", &Step::fixture_components);
  add("fixture_degrees", &Step::fixture_degrees);
  add("collider_translations", &Step::collider_translations);
  add("collider_degrees", &Step::collider_degrees);
  add("forces", &Step::forces);
  std::map<std::string, std::vector<double>> formulas;
  for (const Step& step : steps) {
    for (const Batch& batch : gradient.loaded->scene.model.batches) {
      for (std::size_t i = 0; i < batch.formulas.size(); ++i)
        formulas[batch.kind->path_of(i)].push_back(batch.formulas_in(step.formulas)[i]);
    }
  }
  for (auto& [path, slopes] : formulas) map[path.c_str()] = array_of(std::move(slopes));
  return map;
}

Sensitivity::Reload reload_by(const nb::callable& load) {
  return [&load](const Field& move) {
    const nb::gil_scoped_acquire held;
    const nb::object loaded = load(array_of(move));
    return nb::cast<const Loaded&>(loaded).scene.model;
  };
}

double change(const Gradient& gradient, const Loaded& minus, const Loaded& plus) {
  return gradient.sensitivity.change(minus.scene.model, plus.scene.model);
}

}  // namespace

void bind_gradients(nb::module_& module) {
  nb::class_<Tape>(module, "Tape")
      .def(nb::init<std::shared_ptr<const Loaded>, bool>())
      .def("seeds",
           [](const Tape& self) {
             nb::list names;
             for (const auto& entry : sowers_of(self.loaded()->scene.model)) names.append(entry.first);
             return names;
           })
      .def("backward", backward);
  nb::class_<Gradient>(module, "Sensitivity")
      .def("change", change, nb::call_guard<nb::gil_scoped_release>())
      .def("elements",
           [](const Gradient& self) {
             Sensitivity::Elements by = without_gil([&] { return self.sensitivity.elements(); });
             nb::list columns;
             for (std::vector<double>* column : {&by.mu, &by.lam, &by.density, &by.damping})
               columns.append(array_of(std::move(*column)));
             for (std::vector<double>& column : by.extras) columns.append(array_of(std::move(column)));
             return columns;
           })
      .def(
          "rest",
          [](const Gradient& self, Index body, const std::optional<nb::callable>& load) {
            return array_of(
                without_gil([&] { return self.sensitivity.rest(body, load ? reload_by(*load) : nullptr); }));
          },
          nb::arg(), nb::arg().none())
      .def("through_bonds",
           [](const Gradient& self, Index body, const nb::callable& load) {
             return array_of(
                 without_gil([&] { return self.sensitivity.through_bonds(body, reload_by(load)); }));
           })
      .def("mass_moments",
           [](const Gradient& self, Index body) {
             const auto [mass, center, spread] = self.sensitivity.mass_moments(body);
             return nb::make_tuple(mass, array_of(Field{center}),
                                   array_of(Field{spread.x, spread.y, spread.z}));
           })
      .def("collider_vertices",
           [](const Gradient& self, Index collider) {
             return array_of(self.sensitivity.collider_vertices(collider));
           })
      .def("reference", [](const Gradient& self) { return array_of(self.sensitivity.reference_position()); })
      .def("start",
           [](const Gradient& self) {
             return nb::make_tuple(array_of(self.sensitivity.initial_position()),
                                   array_of(self.sensitivity.initial_velocity()));
           })
      .def("steps", steps_of)
      .def("iterations", [](const Gradient& self) { return self.sensitivity.iterations(); })
      .def("warnings", [](const Gradient& self) { return list_of(self.sensitivity.warnings()); });
}

}  // namespace lissom::python
