#pragma once

#include "lissom/solve/factored_hessian.hpp"
#include "lissom/solve/material_frames.hpp"

namespace lissom {

/// A Hessian that the CPU has factored, and has turned with the material since.
class HostHessian final : public FactoredHessian {
 public:
  /// The unknowns of a step: the nodes of a coarse grid, every vertex, or the corners of rigids and carriers
  /// alone.
  enum class Space : std::uint8_t { coarse, full, rigids };

  /// A `tangent` stands in for the membranes. The factor is then not turned, except at rigids.
  HostHessian(const Potential& potential, Space space, MembraneTangent* tangent = nullptr);

  /// As `Cholesky::solve_roughly`.
  void solve_roughly() { factor_->solve_roughly(); }
  const Cholesky& cholesky() const { return factor_->cholesky(); }

  bool is_coarse() const override { return space_ != Space::full; }
  void serialise(Archive& archive, bool is_in_use) override;

 private:
  void load(const Field& position, double lm_damping) override;
  void load_lm_damping(double lm_damping) override;
  bool update(const Field& position) override;
  void map_constraints() override;
  void gather(const Field& of_vertices, Field& of_nodes) override;
  void spread(const Field* from, double size, Field& to) const override;

  bool feeds_sweeps() const;
  void measure_frames(const Field& position, std::vector<Mat3>& rotations);
  void turn_to(std::vector<Mat3> rotations);
  void rotate_rigids(const Field& position);
  BlockMatrix restricted(BlockMatrix hessian) const;
  void follow_contacts();

  Space space_;
  MembraneTangent* tangent_;
  std::optional<CoarseSpace> coarse_;
  std::optional<ContactNodes> contact_nodes_;  // likewise
  std::optional<ContactNodes::Parts> parts_;   // of the Hessian, if those may change
  Lists own_pattern_;                          // of the rigids' space
  MaterialFrames frames_;
  std::vector<Mat3> factored_rotations_, rotations_, turned_rotations_;  // of the nodes
  std::vector<Mat3>
      turns_;  // of the vertices since the factoring, with the rows and columns of held axes zero
  std::vector<Mat3> factored_poses_;  // the rigids' rotations
  std::vector<double> factored_rigidity_;
  std::optional<BlockMatrix> bare_, inertia_;  // the matrix without damping, and a unit of it; made on demand
};

}  // namespace lissom
