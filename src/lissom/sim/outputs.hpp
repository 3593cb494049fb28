// The registry of read-outs. Substeps, checkpoints, results, the summary and the seeds of gradients loop over
// it, and know no kind.
#pragma once

#include <functional>

#include "lissom/model/state.hpp"
#include "lissom/sim/report.hpp"

namespace lissom {

struct Output {
  using Values = std::array<double, 4>;

  std::string name;       ///< as in a result
  std::size_t width = 1;  ///< 1 for a number, 3 for a vector, 4 for a quaternion
  std::function<Values(const State&, const StepReport&)> read;
  /// Adds a loss's derivatives by it to a seed. It is empty without a gradient.
  std::function<void(const double* by_values, Seed& seed)> add_to_seed;
  std::optional<std::size_t> first;  ///< its place in a report's `outputs`, if it is stored there
  OverSubsteps over_substeps = OverSubsteps::last;
  bool is_count = false;
};

/// In the order of a result. The model must outlive them.
std::vector<Output> outputs_of(const Model& model);

/// Those of them that are named force/NAME.
std::vector<Output> force_outputs_of(const Model& model);

/// All zero.
Forces no_forces(const Model& model);
/// Whether they could be of this model.
bool fits(const Model& model, const Forces& forces);

/// Those of the contact between two bodies, `first` being the earlier in the scene.
std::vector<Output> contact_outputs_of(const Model& model, Index first, Index second);

std::vector<VertexField> vertex_fields_of(const Model& model);

/// Its `width` values at each of these vertices.
std::vector<double> values_of(const VertexField& field, const StepReport& report,
                              std::span<const Index> vertices);

/// On the present area. A report has them on soft bodies, and `ContactMaps` carries them over to hard ones.
inline constexpr VertexField contact_pressure{"contact_pressure"};
inline constexpr VertexField contact_shear{"contact_shear", 3};
/// Of either kind of limiter, on pinned vertices too.
inline constexpr VertexField limiter_force{"limiter_force", 3, OverSubsteps::mean};

struct SensorReading {
  Wrench load;  ///< the torque is about `place`
  Vec3 place;
};

struct ContactHealth {
  double penetration = 0;  ///< the most that a contact has used of its range
  double truncation = 0;   ///< the fraction of the surface's proposed moves that the filter cut off
};

/// Where each row begins in the `outputs` of a report or a seed. The batches' own come first.
class OutputLayout {
 public:
  explicit OutputLayout(const Model& model);

  /// The `ContactLoad` that the material exerts on a collider.
  std::size_t collider(std::size_t i) const { return colliders_ + i * width<ContactLoad>; }
  /// That on a rigid from other bodies, by contact and through its attached vertices; or that from colliders.
  std::size_t rigid(std::size_t i, bool by_colliders = false) const {
    return rigids_ + (2 * i + std::size_t(by_colliders)) * width<ContactLoad>;
  }
  std::size_t sensor(std::size_t i) const { return sensors_ + i * width<SensorReading>; }
  std::size_t contact_health() const { return health_; }
  std::size_t size() const { return health_ + width<ContactHealth>; }

 private:
  template <class Row>
  static constexpr std::size_t width = sizeof(Row) / sizeof(double);

  std::size_t colliders_, rigids_, sensors_, health_;
};

template <class Row>
Row& row_at(std::vector<double>& outputs, std::size_t first) {
  return reinterpret_cast<Row&>(outputs[first]);
}
template <class Row>
const Row& row_at(const std::vector<double>& outputs, std::size_t first) {
  return reinterpret_cast<const Row&>(outputs[first]);
}

/// Calls `use(wrench)` for each that a sensor sums, in a report or in the weights on one.
void for_each_summed(const Model& model, const Sensor& sensor, auto& readings, const auto& use) {
  using enum Sensor::Source::Kind;
  const OutputLayout layout(model);
  for (const auto& [kind, index] : sensor.sources) {
    if (kind == fixture) use(readings.reactions[index]);
    if (kind == collider) use(row_at<Wrench>(readings.outputs, layout.collider(index)));
    if (kind == batch) use(row_at<Wrench>(readings.outputs, model.batches[index].first_output));
    if (kind != rigid) continue;
    for (const bool by_colliders : {false, true})
      use(row_at<Wrench>(readings.outputs, layout.rigid(index, by_colliders)));
  }
}

}  // namespace lissom
