#include "lissom/io/result/readouts.hpp"

namespace lissom {
namespace {

template <class Read>
Readout number(std::string name, Scalar type, Read read) {
  return {std::move(name), type, 1, [read](const Frame& frame) { return Vec3{double(read(frame))}; }};
}

Readout vector(std::string name, std::function<Vec3(const Frame&)> read) {
  return {std::move(name), Scalar::float64, 3, std::move(read)};
}

Vec3 mean_displacement(const Model& model, const Fixture& fixture, const Field& position) {
  Vec3 sum;
  for (const Index vertex : fixture.vertices) sum += position[vertex] - model.rest[vertex];
  return sum / double(fixture.vertices.size());
}

void add_load(const std::string& name, const std::function<ContactLoad(const StepReport&)>& load_in,
              std::vector<Readout>& readouts) {
  const auto add = [&](const char* prefix, Vec3 (*part)(const ContactLoad&)) {
    readouts.push_back(
        vector(prefix + name, [=](const Frame& frame) { return part(load_in(frame.report)); }));
  };
  add("force/", [](const ContactLoad& load) { return load.total.force; });
  add("torque/", [](const ContactLoad& load) { return load.total.torque; });
  add("normal_force/", [](const ContactLoad& load) { return load.total.force - load.friction; });
  add("friction_force/", [](const ContactLoad& load) { return load.friction; });
}

/// What the later body exerts on the earlier.
ContactLoad load_between(const StepReport& report, const std::pair<Index, Index>& bodies) {
  const auto key = [](const BodyContact& contact) { return std::pair(contact.from, contact.on); };
  const auto found = std::ranges::lower_bound(report.body_contacts, bodies, {}, key);
  if (found == report.body_contacts.end() || key(*found) != bodies) return {};
  const ContactLoad& load = found->load;
  constexpr Vec3 zero;  // a unary minus would write -0
  return {{zero - load.total.force, zero - load.total.torque}, zero - load.friction};
}

void number_columns(std::size_t first, std::vector<Readout>& readouts) {
  for (std::size_t i = first; i < readouts.size(); ++i) {
    readouts[i].column = readouts[i - 1].column + readouts[i - 1].width;
  }
}

}  // namespace

std::vector<Readout> readouts_of(const Scene& scene) {
  using enum Scalar;
  std::vector<Readout> all{
      number("time", real_type(scene.solver.precision), [](const Frame& frame) { return frame.state.time; }),
      number("step", int32, [](const Frame& frame) { return frame.state.step; }),
      number("converged", boolean, [](const Frame& frame) { return frame.converged; }),
      number("residual", float64, [](const Frame& frame) { return frame.report.residual; }),
      number("iterations", int32, [](const Frame& frame) { return frame.report.iterations; }),
      number("kinetic_energy", float64, [](const Frame& frame) { return frame.report.kinetic_energy; }),
      number("elastic_energy", float64, [](const Frame& frame) { return frame.report.elastic_energy; }),
  };
  const Model& model = scene.model;
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    const std::string& name = model.fixtures[i].name;
    all.push_back(
        vector("force/" + name, [i](const Frame& frame) { return frame.report.reactions[i].force; }));
    all.push_back(
        vector("torque/" + name, [i](const Frame& frame) { return frame.report.reactions[i].torque; }));
    all.push_back(vector("displacement/" + name, [i, &model](const Frame& frame) {
      return mean_displacement(model, model.fixtures[i], frame.state.position);
    }));
  }
  for (std::size_t i = 0; i < model.contact.colliders.size(); ++i) {
    const auto load_in = [i](const StepReport& report) {
      return report.collider_loads.empty() ? ContactLoad{} : report.collider_loads[i];
    };
    add_load(model.contact.colliders[i].name, load_in, all);
  }
  all.push_back(number("step_seconds", float64, [](const Frame& frame) { return frame.report.seconds; }));
  all.back().is_timing = true;
  number_columns(1, all);
  return all;
}

void add_body_contact(const Model& model, Index first, Index second, std::vector<Readout>& readouts) {
  const std::size_t known = readouts.size();
  add_load(
      model.bodies[first].name + '/' + model.bodies[second].name,
      [=](const StepReport& report) {
        return load_between(report, {first, second});
      },
      readouts);
  number_columns(known, readouts);
}

std::vector<double> readout_row(std::span<const Readout> readouts, const Frame& frame) {
  std::vector<double> row;
  for (const Readout& readout : readouts) {
    const Vec3 value = readout.read(frame);
    for (int axis = 0; axis < int(readout.width); ++axis) row.push_back(value[axis]);
  }
  return row;
}

}  // namespace lissom
