// The graph transformer, for inference. python/lissom/learn/network.py trains the same, under the same names.
#pragma once

#include <memory>

#include "lissom/learned/features.hpp"
#include "lissom/learned/weights_file.hpp"

namespace lissom {

/// It never changes, so threads may share it.
class Network {
 public:
  /// Throws InputError, which names the tensor, if the weights are not those of their own configuration.
  explicit Network(const WeightsFile& file);
  ~Network();

  /// Of `WeightsFile::standard`.
  static std::shared_ptr<const Network> standard();

  Head head() const;
  int world_edges() const;
  const std::map<std::string, std::string>& metadata() const;

  /// What the surface encoder makes of each cell's triangles. That lasts as long as the mesh.
  Table encode_surface(const Features& features) const;

  /// For each cell, the proposed change of its modes.
  Table infer(const Features& features, const Table& surface) const;

 private:
  struct Layers;
  std::unique_ptr<const Layers> layers_;
};

}  // namespace lissom
