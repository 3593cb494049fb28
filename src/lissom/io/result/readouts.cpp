#include "lissom/io/result/readouts.hpp"

#include "lissom/sim/outputs.hpp"

namespace lissom {
namespace {

constexpr std::array account_entries{
    std::pair{"work", &Account::work}, std::pair{"damping_loss", &Account::damping},
    std::pair{"friction_loss", &Account::friction}, std::pair{"damage_loss", &Account::damage},
    std::pair{"time_step_loss", &Account::time_step}};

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
  const auto add = [&](const std::string& name, Scalar type, auto read) {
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
  // A run that release 0.1.0 began keeps its columns.
  if (scene.defaults == Defaults::present) {
    const std::vector<Output> forces = force_outputs_of(scene.model);
    for (std::size_t i = 0; i < forces.size(); ++i) {
      add("peak_" + forces[i].name, float64,
          [i](const Frame& frame) { return i < frame.report.peaks.size() ? frame.report.peaks[i] : 0; });
    }
    add("substeps", int32, [](const Frame& frame) { return frame.report.substeps; });
  }
  if (scene.defaults == Defaults::present && !scene.solver.is_static) {
    add("stored_energy", float64, [](const Frame& frame) { return frame.report.stored_energy; });
    for (const auto& [name, entry] : account_entries)
      add(name, float64, [member = entry](const Frame& frame) { return frame.state.account.*member; });
  }
  if (scene.solver.method == Method::learned)
    add("rejected_queries", int32, [](const Frame& frame) { return frame.report.rejected_queries; });
  add("step_seconds", float64, [](const Frame& frame) { return frame.report.seconds; });
  all.back().is_timing = true;
  return all;
}

}  // namespace

Readouts::Readouts(const Scene& scene)
    : model_(scene.model), has_peaks_(scene.defaults == Defaults::present), all_(readouts_of(scene)) {}

void Readouts::add_pair(Index first, Index second) {
  if (!touched_.emplace(first, second).second) return;
  pairs_.emplace_back(first, second);
  firsts_.push_back(all_.size());
  const std::vector<Output> outputs = contact_outputs_of(model_, first, second);
  append(outputs, all_);
  if (!has_peaks_) return;
  const auto read = [bodies = pairs_.back()](const Frame& frame) {
    const auto found = frame.report.pair_peaks.find(bodies);
    return Readout::Values{found != frame.report.pair_peaks.end() ? found->second : 0};
  };
  append({"peak_" + outputs[0].name, Scalar::float64, 1, read}, all_);
}

void Readouts::keep_columns(std::size_t width) {
  while (!pairs_.empty() && all_[firsts_.back()].column >= width) {
    all_.resize(firsts_.back());
    touched_.erase(pairs_.back());
    pairs_.pop_back();
    firsts_.pop_back();
  }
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
  for (const auto& [bodies, peak] : frame.report.pair_peaks) {
    if (has_peaks_) add_pair(bodies.first, bodies.second);
  }
  std::vector<double> row;
  for (const Readout& readout : all_) {
    const Readout::Values value = readout.read(frame);
    std::copy_n(value.begin(), readout.width, std::back_inserter(row));
  }
  return row;
}

}  // namespace lissom
