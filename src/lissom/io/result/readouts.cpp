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
  all.push_back(number("step_seconds", float64, [](const Frame& frame) { return frame.report.seconds; }));
  all.back().is_timing = true;

  for (std::size_t i = 1; i < all.size(); ++i) all[i].column = all[i - 1].column + all[i - 1].width;
  return all;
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
