#pragma once

#include "lissom/learned/queries.hpp"
#include "lissom/solve/loop.hpp"

namespace lissom {

/// A network's queries: a fixed number, or up to eight and then `Method::automatic` to the tolerance. That
/// also makes the rough solves, which bring fixtures and colliders into place.
class Learned final : public Minimiser {
 public:
  Learned(Potential& potential, const ResidualMeter& meter, SolverOptions options);

  Progress minimise(Iterate& iterate, Effort effort) override;
  void invalidate() override;
  void serialise(Archive& archive) override;

  // For a caller that makes the queries itself.
  void begin(Iterate& iterate);
  Queries& queries() { return queries_; }
  void count(bool was_accepted);
  void hand_over();
  Progress progress();

 private:
  Minimiser& automatic();

  Potential& potential_;
  const ResidualMeter& meter_;
  SolverOptions options_;
  std::unique_ptr<Minimiser> automatic_;
  Queries queries_;
  Iterate* iterate_ = nullptr;
  Progress progress_;
};

}  // namespace lissom
