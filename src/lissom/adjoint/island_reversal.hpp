#pragma once

#include "lissom/adjoint/growth.hpp"
#include "lissom/adjoint/reversal.hpp"
#include "lissom/model/submodel.hpp"

namespace lissom {

/// One backward pass. Each island has a `Reversal` of its own for as long as it lasts, so a differentiable
/// run takes the substeps that any other does.
class IslandReversal {
 public:
  IslandReversal(const Model& model, const SolverOptions& options, const State& first, int steps,
                 bool is_lenient)
      : model_(model),
        options_(options),
        first_(first),
        is_lenient_(is_lenient),
        whole_(model, options, steps, is_lenient) {}

  void reverse(int step, const State& start, const StepRecord& record, Seed seed);
  void warn(const std::string& kind, double time, const std::string& body, const std::string& message) {
    whole_.warn(kind, time, body, message);
  }
  std::shared_ptr<Cotangents> finish();

 private:
  struct Island {
    std::shared_ptr<const Submodel> part;
    std::unique_ptr<Reversal> reversal;
  };

  void reverse_islands(int step, const State& start, const StepRecord& record, const Seed& seed);
  void reverse_sensors(int step, const State& start, const StepRecord& record, Seed& seed);
  void keep_only(std::span<const IslandRecord> records);
  void reverse_island(int step, const State& start, double end_time, const IslandRecord& record,
                      const Seed& seed, std::vector<FrictionState>& by_first_slips);

  const Model& model_;
  const SolverOptions& options_;
  const State& first_;
  bool is_lenient_;
  Reversal whole_;  // which also holds the derivatives by the state between two steps
  Growth growth_{model_, whole_.dofs()};
  std::map<std::vector<Index>, Island> islands_;  // by their bodies
};

}  // namespace lissom
