#include "lissom/run/checkpoint.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <iterator>

#include "lissom/base/checksum.hpp"
#include "lissom/base/version.hpp"
#include "lissom/io/result/atomic_file.hpp"
#include "lissom/io/result/file.hpp"
#include "lissom/io/result/partial_file.hpp"
#include "lissom/math/instruction_set.hpp"
#include "lissom/sim/outputs.hpp"

namespace lissom {
namespace {

template <class... Arrays>
std::string digest(const Arrays&... arrays) {
  std::uint64_t sum = 0;
  ((sum = checksum(bytes_of(arrays), sum)), ...);
  return fmt::format("{:016x}", sum);
}

template <class Item>
std::span<const Item> part_of(const std::vector<Item>& items, IndexRange range) {
  return std::span(items).subspan(range.begin, range.size());
}

std::vector<Setting> contents_of(const Scene& scene) {
  const Model& model = scene.model;
  std::vector<Setting> contents;
  for (const Body& body : model.bodies) {
    contents.emplace_back(fmt::format("the mesh of body '{}'", body.name),
                          digest(part_of(model.rest, body.vertices), part_of(model.tets, body.tets),
                                 part_of(model.faces, body.faces), part_of(model.tet_material, body.tets)));
  }
  for (const Collider& collider : model.contact.colliders) {
    contents.emplace_back(fmt::format("the mesh of collider '{}'", collider.name),
                          digest(collider.mesh.vertices, collider.mesh.triangles));
  }
  for (const Selection& selection : scene.selections)
    contents.emplace_back(fmt::format("what selector '{}' picks", selection.name),
                          digest(selection.vertices));
  for (const std::filesystem::path& table : scene.tables) {
    std::ifstream file(table, std::ios::binary);
    contents.emplace_back(fmt::format("the file '{}'", table.filename().string()),
                          digest(std::string(std::istreambuf_iterator<char>(file), {})));
  }
  contents.emplace_back("the time step, which follows from the steps,", digest(std::array{scene.solver.dt}));
  return contents;
}

// `describe` gets a name, and its value in each list or else "not given".
template <class Describe>
std::vector<std::string> differences(const std::vector<Setting>& before, const std::vector<Setting>& now,
                                     const Describe& describe) {
  std::map<std::string, std::array<std::string, 2>> values;
  for (const int side : {0, 1}) {
    for (const Setting& setting : side == 0 ? before : now) {
      std::string& value = values[setting.first][side];
      value += (value.empty() ? "" : " and ") + setting.second;
    }
  }
  std::vector<std::string> found;
  for (const auto& [name, both] : values) {
    if (both[0] == both[1]) continue;
    found.push_back(
        describe(name, both[0].empty() ? "not given" : both[0], both[1].empty() ? "not given" : both[1]));
  }
  return found;
}

template <std::size_t Width>
std::vector<double> read_rows(Archive& archive) {
  std::vector<double> numbers;
  for (const auto& row : archive.exchange(std::vector<std::array<double, Width>>()))
    numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

// Version 2 has a list of rows for each kind of read-out.
void read_second_format(Archive& archive, const Model& model, StepReport& report) {
  const auto health = archive.exchange(std::array<double, 2>());
  report.reactions.resize(model.fixtures.size());
  archive.block(std::span(report.reactions));
  const std::vector colliders = read_rows<9>(archive), rigids = read_rows<18>(archive),
                    drives = read_rows<2>(archive), sensors = read_rows<9>(archive),
                    bonds = read_rows<8>(archive);
  for (const auto* rows : {&drives, &bonds, &colliders, &rigids, &sensors})
    report.outputs.insert(report.outputs.end(), rows->begin(), rows->end());
  report.outputs.insert(report.outputs.end(), health.begin(), health.end());
  report.fields = {{"contact_pressure", read_rows<1>(archive)},
                   {"limiter_force", read_rows<3>(archive)},
                   {"bond_damage", read_rows<1>(archive)}};
  std::erase_if(report.fields, [](const auto& field) { return field.second.empty(); });
}

}  // namespace

void Origin::serialise(Archive& archive) {
  archive(format);
  if (format > checkpoint_version) {
    throw InputError(fmt::format(
        "its checkpoint is of version {}, but this release reads up to version {}; use a later Lissom",
        format, checkpoint_version));
  }
  archive.expect(format >= 2);
  archive(release, instruction_set, settings, contents);
  if (format > 2) archive(defaults);
  archive.expect(defaults <= Defaults::first_release);
}

Origin origin_of(const Scene& scene, const std::string& caller) {
  const std::string_view kernels =
      scene.solver.platform == Platform::gpu ? Origin::gpu_kernels : name_of(preferred_instruction_set());
  Origin origin{std::string(version()), std::string(kernels), scene.settings, contents_of(scene)};
  std::erase_if(origin.settings, [](const Setting& setting) {
    return setting.first == "simulation.steps" || setting.first == "output" ||
           setting.first == "solver.platform";
  });
  origin.settings.emplace_back("the caller", caller);
  origin.defaults = scene.defaults;
  return origin;
}

Defaults defaults_to_resume(const std::filesystem::path& output) {
  try {
    const std::string bytes = PartialFile::peek_checkpoint(follow_links(output));
    Archive archive = Archive::reading(bytes);
    Origin stored;
    stored.serialise(archive);
    return stored.defaults;
  } catch (const std::runtime_error&) {
    return Defaults::present;  // the run itself says what is amiss, if anything is
  }
}

void refuse_changes(const Origin& stored, const Origin& present) {
  std::vector<std::string> changes = differences(
      stored.settings, present.settings, [](const auto& name, const auto& before, const auto& now) {
        return fmt::format("{} was {:.100} and is now {:.100}", name, before, now);
      });
  // A new setting, such as a scale, changes contents too, but it is the cause.
  if (changes.empty()) {
    changes = differences(stored.contents, present.contents,
                          [](const auto& name, const auto&...) { return name + " has changed"; });
  }
  if (changes.empty()) return;
  constexpr std::size_t most_named = 5;
  if (const std::size_t count = changes.size(); count > most_named + 1) {
    changes.resize(most_named);
    changes.push_back(fmt::format("{} more have changed", count - most_named));
  }
  throw InputError(fmt::format("{}. Undo that", fmt::join(changes, ", ")));
}

void serialise_report(Archive& archive, int format, const Model& model, StepReport& report) {
  archive(report.converged, report.residual, report.worst_body, report.iterations, report.newton_iterations,
          report.increments, report.rejected_queries, report.seconds, report.kinetic_energy,
          report.elastic_energy);
  if (format == 2) {
    read_second_format(archive, model, report);
  } else {
    archive(report.reactions, report.outputs, report.hard_patches, report.stored_energy, report.substeps,
            report.peaks);
    archive.each(report.pair_peaks, [&](double& peak) { archive(peak); });
    archive.each(report.fields, [&](std::vector<double>& values) { archive(values); });
  }
  archive(report.body_contacts);
  archive.expect(fits(model, report));
  for (const VertexField& field : vertex_fields_of(model)) {
    const auto found = report.fields.find(field.name);
    archive.expect(found == report.fields.end() || found->second.size() == field.width * model.rest.size());
  }
  for (const auto& [bodies, peak] : report.pair_peaks)
    archive.expect(bodies.first >= 0 && bodies.first < bodies.second &&
                   bodies.second < Index(model.bodies.size()));
}

}  // namespace lissom
