#pragma once

#include "lissom/device/tet_kernels.hpp"
#include "lissom/energy/term.hpp"

namespace lissom::device {

/// All tets of a model on the device: the elements of `TetElement` under the laws of `Laws`.
class Tets {
 public:
  explicit Tets(const Model& model);

  void begin_step(const Stage& stage);
  /// As `Term::evaluate`.
  void evaluate(const Field& position, Field& gradient, EnergySums& sums);
  /// What it returns is good until the next call.
  BlockGatherer linearise(const Field& position, Curvature curvature);

  TetsView view() const;
  StageView stage() const;
  /// The positions that the kernels read.
  Buffer<Vec3>& position() { return position_; }

 private:
  void move_to(const Field& position);
  /// Calls `use(law, row, first point, points)` for each law that a tet has.
  template <class Use>
  void for_laws(const Use& use) const;

  std::array<std::size_t, law_count + 1> first_point_{};  // of each law
  bool is_damped_ = false, is_quadratic_ = false;
  Vec3 gravity_;
  double inverse_dt_ = 0, per_mass_ = 0;
  Buffer<Element> elements_;
  Buffer<Point> points_;
  Buffer<Index> nodes_;
  Buffer<Material> materials_;
  Buffer<std::size_t> first_incidence_;
  Buffer<Incidence> incidences_;
  Buffer<Vec3> shapes_, position_, start_, target_, gradient_;
  Buffer<double> mass_excess_, ratios_, energies_;
  Buffer<Mat3> by_edges_, growths_;
  Buffer<Tangent> tangents_;
  Totals<EnergySums> sums_{law_count + 1};
};

template <class Use>
void Tets::for_laws(const Use& use) const {
  std::size_t row = 0;
  const auto visit = [&](auto law) {
    if (first_point_[row + 1] > first_point_[row])
      use(law, row, first_point_[row], first_point_[row + 1] - first_point_[row]);
    ++row;
  };
  std::apply([&](auto... laws) { (visit(laws), ...); }, Laws());
}

}  // namespace lissom::device
