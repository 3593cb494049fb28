// The parts of a checkpoint that belong to no one class. `Run` puts them together.
#pragma once

#include "lissom/base/archive.hpp"
#include "lissom/model/scene.hpp"
#include "lissom/sim/report.hpp"

namespace lissom {

/// Of all but the solver's memory. Raise it with any change, and keep reading the released layouts.
constexpr int checkpoint_version = 3;

/// What wrote a checkpoint, and for which scene. It comes first, with the format's version.
struct Origin {
  std::string release, instruction_set;
  std::vector<Setting> settings;  ///< without those that only say where a run ends and goes
  std::vector<Setting> contents;  ///< checksums of what its files and arrays gave
  int format = checkpoint_version;
  Defaults defaults = Defaults::first_release;

  /// Its `instruction_set` on a GPU, whose solver keeps nothing in a checkpoint.
  static constexpr std::string_view gpu_kernels = "gpu";
  bool is_on_gpu() const { return instruction_set == gpu_kernels; }

  /// Throws InputError for a version that it cannot read.
  void serialise(Archive& archive);
};

Origin origin_of(const Scene& scene, const std::string& caller);

/// Those under which the scene must be loaded to resume the run to this output.
Defaults defaults_to_resume(const std::filesystem::path& output);

/// Throws InputError, which names what differs in the scenes, unless nothing does.
void refuse_changes(const Origin& stored, const Origin& present);

/// All that frames and the summary read.
void serialise_report(Archive& archive, int format, const Model& model, StepReport& report);

}  // namespace lissom
