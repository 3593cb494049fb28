// The device as the solver sees it. A program that links this folder has a GPU platform.
#include "lissom/device/runtime.hpp"
#include "lissom/device/system.hpp"
#include "lissom/device/vertex_descent.hpp"

namespace lissom::device {
namespace {

class OnDevice final : public Accelerator {
 public:
  OnDevice(const Model& model, const Topology& topology) : model_(model), topology_(topology), tets_(model) {}
  ~OnDevice() override { wait_for_all(); }

  void begin_step(const Stage& stage) override { tets_.begin_step(stage); }
  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override {
    tets_.evaluate(position, gradient, sums);
  }
  std::unique_ptr<DeviceSystem> make_system() override {
    return std::make_unique<System>(model_, topology_, tets_);
  }
  void relax(const InertiaTerm& inertia, const VbdOptions& options, Field& position) override {
    if (!descent_) descent_.emplace(topology_, tets_);
    descent_->relax(inertia, options, position);
  }

 private:
  const Model& model_;
  const Topology& topology_;
  Tets tets_;
  std::optional<VertexDescent> descent_;
};

class Device final : public Gpu {
 public:
  Device() { linked = this; }

  std::string name() const override { return device_name(); }
  void limit_memory(const GpuMemory& memory) override { device::limit_memory(memory); }
  std::unique_ptr<Accelerator> load(const Model& model, const Topology& topology) override {
    return std::make_unique<OnDevice>(model, topology);
  }
  GpuWork work() const override { return {counters().launches, counters().reads, counters().bytes}; }
};

Device the_device;

}  // namespace
}  // namespace lissom::device
