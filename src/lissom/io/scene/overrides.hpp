#pragma once

#include "lissom/base/error.hpp"
#include "lissom/io/scene/translate.hpp"

namespace lissom::scene {

/// A new value for the key at a parameter path.
struct Override {
  std::string path;
  Node value;
};

/// Reads "PATH=VALUE", where the value is YAML. Throws InputError.
Override parse_override(const std::string& text);

/// Sets a value in a translated scene, and adds the keys on the way to it. Null removes a key. The value
/// displaces its rivals: `mesh.box` removes `mesh.path`, and `young` turns mu and lam into young and poisson.
/// Throws InputError if the path leads nowhere; the value is left to `check_document`.
void apply_override(Node& root, Form form, const Override& change, Notes& notes);

}  // namespace lissom::scene
