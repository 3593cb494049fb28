#pragma once

#include <gmock/gmock.h>

#include "lissom/geometry/summary.hpp"
#include "lissom/io/mesh/read_mesh.hpp"
#include "support/scratch.hpp"

namespace lissom::testing {

/// Writes files into a folder of its own and reads them as meshes.
class MeshReading : public ::testing::Test {
 protected:
  void read(const std::string& name, std::string_view bytes, const MeshOptions& options = {}) {
    notes.clear();
    std::filesystem::remove(scratch.folder() / name);  // overwriting can wait for the disk
    BodyMesh body = read_body(scratch.write(name, bytes), options, notes);
    mesh = std::move(body.mesh);
    details = std::move(body.details);
    summary = summarize(mesh);
  }

  /// The message with which the file is refused as a solid.
  std::string refusal(const std::string& name, std::string_view bytes) {
    try {
      read_solid(scratch.write(name, bytes), notes);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

  const MeshGroup& group(const std::string& name) const { return mesh.groups.at(position(name)); }
  const GroupSummary& figures(const std::string& name) const { return summary.groups.at(position(name)); }

  Scratch scratch;
  Mesh mesh;
  MeshDetails details;
  MeshSummary summary;
  Notes notes;

 private:
  std::size_t position(const std::string& name) const {
    return std::ranges::find(mesh.groups, name, &MeshGroup::name) - mesh.groups.begin();
  }
};

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace lissom::testing
