#pragma once

#include "lissom/adjoint/constants.hpp"
#include "lissom/terms/bending/bending.hpp"

namespace lissom {

/// The derivatives of dual . (bending's gradient). Bending is smooth and its kernels are quick, so those by
/// positions are central differences, good to about nine digits. Those by constants are differences between
/// plates of other constants.
class BendingSlopes {
 public:
  /// Both must outlive it.
  BendingSlopes(const Model& model, const Topology& topology);
  ~BendingSlopes();

  /// All must last until the next call.
  void begin_step(const Field& position, const Field& start, const Field& free, double inverse_dt);

  void add_by_position(const Field& dual, Field& slopes);
  void add_others(const Field& dual, Field& by_start, Constants& by_constants);

 private:
  struct Variant;
  template <class Gradient>
  void add_rate(const Field& dual, const Gradient& gradient_at, Field& slopes) const;

  const Model& model_;
  Bending own_;
  std::vector<std::unique_ptr<Variant>> variants_;
  double reach_ = forever;  // of a difference's step
  const Field *position_ = nullptr, *start_ = nullptr, *free_ = nullptr;
  double inverse_dt_ = 0;
};

}  // namespace lissom
