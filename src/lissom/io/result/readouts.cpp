#include "lissom/io/result/readouts.hpp"

#include "lissom/sim/outputs.hpp"

namespace lissom {
namespace {

void append(Readout readout, std::vector<Readout>& readouts) {
  if (!readouts.empty()) readout.column = readouts.back().column + readouts.back().width;
  readouts.push_back(std::move(readout));
}

void append(const std::vector<Output>& outputs, std::vector<Readout>& readouts) {
  for (const Output& output : outputs) {
    append({output.name, output.is_count ? Scalar::int32 : Scalar::float64, output.width,
            [read = output.read](const Frame& frame) { return read(frame.state, frame.report); }},
           readouts);
  }
}

}  // namespace

std::vector<Readout> readouts_of(const Scene& scene) {
  using enum Scalar;
  std::vector<Readout> all;
  const auto add = [&](const char* name, Scalar type, auto read) {
    append({name, type, 1, [read](const Frame& frame) { return Readout::Values{double(read(frame))}; }}, all);
  };
  add("time", real_type(scene.solver.precision), [](const Frame& frame) { return frame.state.time; });
  add("step", int32, [](const Frame& frame) { return frame.state.step; });
  add("converged", boolean, [](const Frame& frame) { return frame.converged; });
  add("residual", float64, [](const Frame& frame) { return frame.report.residual; });
  add("iterations", int32, [](const Frame& frame) { return frame.report.iterations; });
  add("kinetic_energy", float64, [](const Frame& frame) { return frame.report.kinetic_energy; });
  add("elastic_energy", float64, [](const Frame& frame) { return frame.report.elastic_energy; });
  append(outputs_of(scene.model), all);
  if (scene.solver.method == Method::learned)
    add("rejected_queries", int32, [](const Frame& frame) { return frame.report.rejected_queries; });
  add("step_seconds", float64, [](const Frame& frame) { return frame.report.seconds; });
  all.back().is_timing = true;
  return all;
}

void add_body_contact(const Model& model, Index first, Index second, std::vector<Readout>& readouts) {
  append(contact_outputs_of(model, first, second), readouts);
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
