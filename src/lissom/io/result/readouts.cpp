#include "lissom/io/result/readouts.hpp"

#include "lissom/model/carrier_metrics.hpp"

namespace lissom {
namespace {

template <class Read>
Readout number(std::string name, Scalar type, Read read) {
  return {std::move(name), type, 1,
          [read](const Frame& frame) { return Readout::Values{double(read(frame))}; }};
}

Readout vector(std::string name, std::function<Vec3(const Frame&)> read) {
  return {std::move(name), Scalar::float64, 3, [read = std::move(read)](const Frame& frame) {
            const auto [x, y, z] = read(frame);
            return Readout::Values{x, y, z};
          }};
}

/// A report without the list reads as zero.
template <class Reading>
Reading entry(const std::vector<Reading>& readings, std::size_t index) {
  return readings.empty() ? Reading{} : readings[index];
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

void add_wrench(const std::string& prefix, const std::string& name,
                const std::function<Wrench(const StepReport&)>& wrench_in, std::vector<Readout>& readouts) {
  readouts.push_back(
      vector(prefix + "force/" + name, [=](const Frame& frame) { return wrench_in(frame.report).force; }));
  readouts.push_back(
      vector(prefix + "torque/" + name, [=](const Frame& frame) { return wrench_in(frame.report).torque; }));
}

void add_pose(const std::string& name, const std::function<Pose(const State&)>& pose_in,
              std::vector<Readout>& readouts) {
  readouts.push_back(
      vector("position/" + name, [=](const Frame& frame) { return pose_in(frame.state).shift; }));
  readouts.push_back({"orientation/" + name, Scalar::float64, 4,
                      [=](const Frame& frame) { return quaternion_of(pose_in(frame.state).turn); }});
}

void add_fixture(const Model& model, std::size_t i, std::vector<Readout>& readouts) {
  const Fixture& fixture = model.fixtures[i];
  add_wrench(
      "", fixture.name, [i](const StepReport& report) { return report.reactions[i]; }, readouts);
  readouts.push_back(vector("displacement/" + fixture.name, [&](const Frame& frame) {
    return mean_displacement(model, fixture, frame.state.position);
  }));
}

void add_collider(const Collider& collider, std::size_t i, std::vector<Readout>& readouts) {
  add_load(
      collider.name, [i](const StepReport& report) { return entry(report.collider_loads, i); }, readouts);
  if (collider.motion)
    add_pose(
        collider.name, [&](const State& state) { return collider.pose_at(state.time); }, readouts);
}

void add_rigid(const Model& model, std::size_t i, std::vector<Readout>& readouts) {
  const Rigid& rigid = model.rigids[i];
  add_load(
      rigid.name, [i](const StepReport& report) { return entry(report.rigid_loads, i).material; }, readouts);
  add_wrench(
      "collider_", rigid.name,
      [i](const StepReport& report) { return entry(report.rigid_loads, i).colliders.total; }, readouts);
  const auto pose_in = [&](const State& state) {
    return Pose{model.pose_of(rigid, state.position).turn, state.position[rigid.center()]};
  };
  add_pose(rigid.name, pose_in, readouts);
}

void add_batch(const Batch& batch, std::vector<Readout>& readouts) {
  std::size_t i = batch.first_output;
  for (const TermKind::Output& output : batch.kind->outputs) {
    readouts.push_back(number(std::string(output.name) + '/' + batch.name, Scalar::float64,
                              [at = i++](const Frame& frame) { return entry(frame.report.outputs, at); }));
  }
}

void add_bond(const std::string& name, std::size_t i, std::vector<Readout>& readouts) {
  add_wrench(
      "", name, [i](const StepReport& report) { return entry(report.bonds, i).load; }, readouts);
  readouts.push_back(number("bonded_area/" + name, Scalar::float64,
                            [i](const Frame& frame) { return entry(frame.report.bonds, i).area; }));
  readouts.push_back(number("dissipated/" + name, Scalar::float64,
                            [i](const Frame& frame) { return entry(frame.report.bonds, i).dissipated; }));
}

void add_sensor(const std::string& name, std::size_t i, std::vector<Readout>& readouts) {
  add_wrench(
      "", name, [i](const StepReport& report) { return entry(report.sensors, i).load; }, readouts);
  readouts.push_back(
      vector("position/" + name, [i](const Frame& frame) { return entry(frame.report.sensors, i).place; }));
}

void add_carrier(const Model& model, const Carrier& carrier, std::vector<Readout>& readouts) {
  const auto add = [&](const char* prefix, Scalar type, const std::function<double(const Field&)>& measure) {
    readouts.push_back(number(prefix + model.bodies[carrier.body].name, type,
                              [=](const Frame& frame) { return measure(frame.state.position); }));
  };
  add("carrier_edge_ratio/", Scalar::float64,
      [&](const Field& at) { return carrier_edge_ratio(carrier, at); });
  add("tet_edge_ratio/", Scalar::float64,
      [&](const Field& at) { return tet_edge_ratio(model, carrier.tets, at); });
  add("inverted_cells/", Scalar::int32, [&](const Field& at) { return count_inverted_cells(carrier, at); });
  add("inverted_tets/", Scalar::int32,
      [&](const Field& at) { return count_inverted_tets(model, carrier.tets, at); });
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
  const std::vector<Collider>& colliders = model.contact.colliders;
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) add_fixture(model, i, all);
  for (std::size_t i = 0; i < colliders.size(); ++i) add_collider(colliders[i], i, all);
  for (std::size_t i = 0; i < model.rigids.size(); ++i) add_rigid(model, i, all);
  for (const Batch& batch : model.batches) add_batch(batch, all);
  for (std::size_t i = 0; i < model.bonds.size(); ++i) add_bond(model.bonds[i].name, i, all);
  for (std::size_t i = 0; i < model.sensors.size(); ++i) add_sensor(model.sensors[i].name, i, all);
  for (const Carrier& carrier : model.carriers) add_carrier(model, carrier, all);
  const ContactOptions& contact = model.contact;
  if (contact.enabled &&
      (!model.carriers.empty() || contact.law != ContactLaw::barrier || contact.guard != Guard::ccd)) {
    all.push_back(
        number("penetration", float64, [](const Frame& frame) { return frame.report.penetration; }));
    all.push_back(
        number("truncation_fraction", float64, [](const Frame& frame) { return frame.report.truncation; }));
  }
  if (scene.solver.method == Method::learned)
    all.push_back(
        number("rejected_queries", int32, [](const Frame& frame) { return frame.report.rejected_queries; }));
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
    const Readout::Values value = readout.read(frame);
    std::copy_n(value.begin(), readout.width, std::back_inserter(row));
  }
  return row;
}

}  // namespace lissom
