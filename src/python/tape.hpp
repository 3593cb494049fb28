#pragma once

#include "lissom/adjoint/recording.hpp"
#include "lissom/run/run.hpp"
#include "python/module.hpp"

namespace lissom::python {

/// Takes the steps of a differentiable run, and keeps what its backward pass needs.
class Tape : public Stepping {
 public:
  Tape(std::shared_ptr<const Loaded> loaded, bool has_checkpoints)
      : loaded_(std::move(loaded)), storage_(has_checkpoints ? Storage::checkpoints : Storage::states) {}

  Tape& begin(int threads);
  StepReport step() override { return recording_->step(); }
  const State& state() const override { return recording_->state(); }

  const std::shared_ptr<const Loaded>& loaded() const { return loaded_; }
  Recording& recording() { return *recording_; }

 private:
  std::shared_ptr<const Loaded> loaded_;
  Storage storage_;
  std::unique_ptr<Recording> recording_;
};

}  // namespace lissom::python
