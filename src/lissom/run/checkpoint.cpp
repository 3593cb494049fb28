#include "lissom/run/checkpoint.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <iterator>

#include "lissom/base/checksum.hpp"
#include "lissom/base/version.hpp"
#include "lissom/io/result/file.hpp"
#include "lissom/math/instruction_set.hpp"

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
}

Origin origin_of(const Scene& scene, const std::string& caller) {
  Origin origin{std::string(version()), std::string(name_of(preferred_instruction_set())), scene.settings,
                contents_of(scene)};
  std::erase_if(origin.settings, [](const Setting& setting) {
    return setting.first == "simulation.steps" || setting.first == "output";
  });
  origin.settings.emplace_back("the caller", caller);
  return origin;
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
          report.elastic_energy, report.penetration, report.truncation);
  const auto serialise_list = [&](auto& list, std::size_t size) {
    archive(list);
    archive.expect(list.empty() || list.size() == size);
  };
  report.reactions.resize(model.fixtures.size());
  archive.block(std::span(report.reactions));
  serialise_list(report.collider_loads, model.contact.colliders.size());
  serialise_list(report.rigid_loads, model.rigids.size());
  if (format == 2) {  // whose only outputs were the drives', which it counts in pairs
    std::vector<std::array<double, 2>> pairs;
    serialise_list(pairs, model.counts.outputs / 2);
    for (const auto& pair : pairs) report.outputs.insert(report.outputs.end(), pair.begin(), pair.end());
  } else {
    serialise_list(report.outputs, model.counts.outputs);
  }
  serialise_list(report.sensors, model.sensors.size());
  serialise_list(report.bonds, model.bonds.size());
  serialise_list(report.contact_pressure, model.rest.size());
  serialise_list(report.limiter_forces, model.rest.size());
  serialise_list(report.bond_damage, model.rest.size());
  archive(report.body_contacts);
  archive.expect(std::ranges::all_of(report.body_contacts, [&](const BodyContact& contact) {
    return contact.from >= 0 && contact.from < contact.on && contact.on < Index(model.bodies.size());
  }));
}

void CheckpointSchedule::note_checkpoint(double seconds) {
  constexpr double longest_wait = 1, work_per_cost = 500;
  const std::chrono::duration<double> wait(std::min(longest_wait, work_per_cost * seconds));
  due_ = std::chrono::steady_clock::now() + std::chrono::duration_cast<std::chrono::nanoseconds>(wait);
}

}  // namespace lissom
