// A GPU, as the solver sees it. The folder `device` implements this, and only some programs link that.
#pragma once

#include <memory>

#include "lissom/energy/term.hpp"
#include "lissom/model/options.hpp"

namespace lissom {

/// Whether a vertex moves with a rigid, and so is no unknown.
inline bool is_embedded(const Model& model, const Topology& topology, Index vertex) {
  const Index rigid = topology.rigid_of[vertex];
  return rigid >= 0 && (vertex < model.body_vertex_count() || vertex == model.rigids[rigid].center());
}

/// The Hessian of a whole mesh on the device, and its solves. It is the sum of two parts. The device's own
/// has the tets and the inertia, between vertices that are unknowns. The hosted part has all else.
class DeviceSystem {
 public:
  virtual ~DeviceSystem() = default;

  /// Makes its own part. The position must last until `factor`.
  virtual void assemble(const Field& position, Curvature curvature, const InertiaTerm& inertia) = 0;
  /// Adds the blocks of the tets that it has left out, those of embedded vertices.
  virtual void add_embedded_rows(BlockMatrix& hessian) const = 0;
  /// Gives its own part that multiple of the inertia on top.
  virtual void set_lm_damping(double weight) = 0;
  /// product += its own part x vector
  virtual void add_product(const Field& vector, Field& product) = 0;

  /// Of the hosted parts to come.
  virtual void set_pattern(const Lists& hosted) = 0;
  /// Makes ready to solve. It may keep its last factor as a preconditioner, which soon goes stale if the
  /// hosted part `is_stiff`. False if none of the shifts makes a new factor positive. `hosted` must last for
  /// the solves.
  virtual bool factor(const BlockMatrix& hosted, std::span<const double> shifts, bool is_stiff) = 0;
  /// Leaves at most that fraction of the load unbalanced. False if it finds the matrix indefinite.
  virtual bool solve(Field& vector, double accuracy) = 0;
  /// The next `factor` makes a new one.
  virtual void invalidate() = 0;
  /// Whether that is one of the whole mesh.
  virtual bool is_whole() const = 0;
};

/// A model on the device.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  /// These two stand in for those of the terms that have tets.
  virtual void begin_step(const Stage& stage) = 0;
  virtual void evaluate(const Field& position, Field& gradient, EnergySums& sums) = 0;

  /// It must not outlive this.
  virtual std::unique_ptr<DeviceSystem> make_system() = 0;
  /// All the sweeps of a step of `Method::vbd`, where there are only inertia and tets that are `is_swept`.
  virtual void relax(const InertiaTerm& inertia, const VbdOptions& options, Field& position) = 0;
};

struct GpuMemory {
  bool preallocates = false;
  std::optional<double> fraction;  ///< of the device's memory, which the process may take
};

/// Since the process began.
struct GpuWork {
  std::uint64_t launches, reads, copied_bytes;
};

class Gpu {
 public:
  /// Null in a program without device code.
  static inline Gpu* linked = nullptr;

  virtual ~Gpu() = default;

  /// Throws DeviceError, with the reason, if there is no device.
  virtual std::string name() const = 0;
  virtual void limit_memory(const GpuMemory& memory) = 0;
  /// The model and the topology must outlive it.
  virtual std::unique_ptr<Accelerator> load(const Model& model, const Topology& topology) = 0;
  virtual GpuWork work() const = 0;
};

/// Why these options cannot run this model on a GPU, or nothing if they can.
std::optional<std::string> why_not_on_gpu(const Model& model, const SolverOptions& options);

/// What a run on a GPU leaves to the CPU of this model's physics.
std::vector<std::string_view> hosted_physics(const Model& model);

/// Null unless the options ask for a GPU, and can have it.
std::unique_ptr<Accelerator> make_accelerator(const Model& model, const Topology& topology,
                                              const SolverOptions& options);

}  // namespace lissom
