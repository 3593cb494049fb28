#include <fmt/ranges.h>

#include <cstdio>
#include <set>

#include "cli/commands.hpp"
#include "lissom/model/given_mesh.hpp"
#include "lissom/sim/outputs.hpp"
#include "lissom/solve/accelerator.hpp"

namespace lissom::cli {
namespace {

template <class Value>
void print(std::string_view name, const Value& value) {
  std::fputs(fmt::format("{}: {}\n", name, value).c_str(), stdout);
}

std::string convergence(const Scene& scene, const RunSummary& summary) {
  if (summary.steps == 0) return "no step was completed";
  const std::string residual =
      fmt::format("worst residual {:.3g}, tolerance {:g}", summary.worst_residual, scene.solver.tolerance);
  if (summary.unconverged_steps == 0) return fmt::format("yes ({})", residual);
  return fmt::format("NO, {} of {} steps fell short ({})", summary.unconverged_steps, summary.steps,
                     residual);
}

std::string warning_kinds(std::span<const Warning> warnings) {
  std::set<std::string_view> kinds;
  for (const Warning& warning : warnings) kinds.insert(warning.kind);
  return fmt::format("{} ({})", warnings.size(), fmt::join(kinds, ", "));
}

void print_forces(const Model& model, const RunSummary& summary) {
  constexpr std::size_t most_pairs = 10;
  const StepReport& step = summary.last_step;
  const auto print_force = [](std::string_view name, const Vec3& force) {
    print(name, fmt::format("{:.6g} {:.6g} {:.6g}", force.x, force.y, force.z));
  };
  for (const auto& [name, force] : summary.forces) print_force(name, force);
  for (std::size_t i = 0; i < summary.peaks.size() && summary.steps > 1; ++i) {
    print("peak_" + summary.forces[i].name,
          fmt::format("{:.6g} at t = {:g}", summary.peaks[i].force, summary.peaks[i].time));
  }
  for (const Output& output : summary.steps > 0 ? outputs_of(model) : std::vector<Output>()) {
    if (output.width == 1 && output.first && *output.first < model.counts.outputs)
      print(output.name, fmt::format("{:.6g}", step.outputs[*output.first]));
  }
  if (step.body_contacts.size() > most_pairs) return print("touching_pairs", step.body_contacts.size());
  for (const BodyContact& contact : step.body_contacts) {
    print_force("force/" + model.bodies[contact.from].name + '/' + model.bodies[contact.on].name,
                Vec3{} - contact.load.total.force);
  }
}

void print_film_triangles(const Model& model) {
  Index count = 0;
  for (const Body& body : model.bodies) count += body.kind == Body::Kind::film ? body.faces.size() : 0;
  if (count > 0) print("film_triangles", count);
}

void print_film_peaks(const Model& model, std::span<const FilmPeak> peaks) {
  for (const FilmPeak& peak : peaks) {
    const std::string& name = model.bodies[peak.body].name;
    print("max_tension/" + name, fmt::format("{:.6g}", peak.tension));
    print("max_von_mises/" + name, fmt::format("{:.6g}", peak.von_mises));
  }
}

}  // namespace

void print_summary(const Scene& scene, const std::filesystem::path& output, const RunSummary& summary) {
  const Outcome& outcome = summary.outcome;
  const bool is_on_gpu = scene.solver.platform == Platform::gpu;
  print("backend", platform_names[std::size_t(scene.solver.platform)]);
  print("devices", fmt::format("{}cpu, {} thread{}", is_on_gpu ? Gpu::linked->name() + "; " : "",
                               outcome.threads, outcome.threads == 1 ? "" : "s"));
  print("config", scene.file.string());
  print("steps", summary.steps);
  print("final_time", fmt::format("{:.6f}", summary.final_time));
  print("output", output.string());
  print("frames", summary.frames);
  print("vertices", given_vertex_count(scene.model));

  print("tets", scene.model.tets.size());
  if (!scene.model.edge_nodes.empty()) print("edge_nodes", scene.model.edge_nodes.size());
  print_film_triangles(scene.model);
  print("method", name_in_scene(scene.solver.method));
  print("converged", convergence(scene, summary));
  print("iterations", summary.iterations);
  if (is_on_gpu) {
    const GpuWork work = Gpu::linked->work();
    print("gpu_work", fmt::format("{} launches, {} reads, {} bytes copied", work.launches, work.reads,
                                  work.copied_bytes));
  }
  print("setup_seconds", fmt::format("{:.3f}", outcome.setup_seconds));
  print("solver_seconds", fmt::format("{:.3f}", outcome.solver_seconds));
  print("output_seconds", fmt::format("{:.3f}", summary.output_seconds));
  print_forces(scene.model, summary);
  print_film_peaks(scene.model, summary.films);
  for (const auto& [body, share] : outcome.mesh_errors)
    print("mesh_error/" + body, fmt::format("{:.2g}", share));
  if (!outcome.warnings.empty()) print("warnings", warning_kinds(outcome.warnings));
}

}  // namespace lissom::cli
