// The two halves of `load_scene`, for a caller who makes a document without a file, or loads one many times.
#pragma once

#include "lissom/io/scene/document.hpp"
#include "lissom/model/scene.hpp"

namespace lissom::scene {

/// A new value for the key at a parameter path.
struct Override {
  std::string path;
  Node value;
};

/// Reads "PATH=VALUE", where the value is YAML. Throws InputError.
Override parse_override(const std::string& text);

/// `read_document`, with advice for a mesh that is given in place of a scene. A robot's file stands for a
/// scene of that robot alone.
Node read_scene(const std::filesystem::path& file);

/// Builds the scene of a document, whose files lie relative to `folder`. It leaves `root` translated,
/// overridden and checked. Throws InputError.
Scene load_document(Node& root, const std::filesystem::path& folder, std::span<const Override> overrides,
                    Defaults defaults = Defaults::present);

// The stages of `load_document` around the check.

/// Rewrites a scene in diff-vbd's form as one solid named `body`, with diff-vbd's defaults. Any other scene
/// is left alone.
Form translate(Node& root);

/// Sets a value in a translated scene, and adds the keys on the way to it. Null removes a key. The value
/// displaces its rivals: `mesh.box` removes `mesh.path`, and `young` turns mu and lam into young and poisson.
/// Throws InputError if the path leads nowhere; the value is left to `check_document`.
void apply_override(Node& root, Form form, const Override& change, Notes& notes);

/// Each value that the user gave in a checked document. Two spellings of a number read alike, and an array
/// reads as its checksum.
std::vector<Setting> settings_of(const Node& root);

}  // namespace lissom::scene
