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

}  // namespace

Readouts::Readouts(const Scene& scene) : model_(scene.model), all_(readouts_of(scene)) {}

void Readouts::add_pair(Index first, Index second) {
  if (!touched_.emplace(first, second).second) return;
  pairs_.emplace_back(first, second);
  append(contact_outputs_of(model_, first, second), all_);
}

void Readouts::serialise(Archive& archive) {
  for (const auto& [first, second] : archive.exchange(pairs_)) {
    archive.expect(first >= 0 && first < second && second < Index(model_.bodies.size()));
    add_pair(first, second);
  }
  for (const Readout& readout : all_) archive.expect(archive.exchange(readout.name) == readout.name);
}

std::vector<double> Readouts::row(const Frame& frame) {
  for (const BodyContact& contact : frame.report.body_contacts) add_pair(contact.from, contact.on);
  std::vector<double> row;
  for (const Readout& readout : all_) {
    const Readout::Values value = readout.read(frame);
    std::copy_n(value.begin(), readout.width, std::back_inserter(row));
  }
  return row;
}

}  // namespace lissom
