#include "lissom/energy/pressure.hpp"

namespace lissom {
namespace {

std::array<Vec3, 3> corners_of(const Field& position, const Triangle& face) {
  return {position[face[0]], position[face[1]], position[face[2]]};
}

Vec3 twice_area(const std::array<Vec3, 3>& corners) {
  return cross(corners[1] - corners[0], corners[2] - corners[0]);
}

}  // namespace

PressureTerm::PressureTerm(std::span<const Triangle> faces, double pressure, const Field& reference)
    : faces_(faces), pressure_(pressure) {
  for (const Triangle& face : faces_) reference_.push_back(corners_of(reference, face));
}

// Pressure times the volume that the faces sweep. The area is quadratic along the path, so Simpson's
// rule is exact.
double PressureTerm::energy(const Field& position) const {
  double swept = 0;
  for (std::size_t i = 0; i < faces_.size(); ++i) {
    const Corners &from = reference_[i], to = corners_of(position, faces_[i]);
    Corners middle;
    Vec3 moves;
    for (int corner = 0; corner < 3; ++corner) {
      middle[corner] = 0.5 * (from[corner] + to[corner]);
      moves += to[corner] - from[corner];
    }
    swept += dot(moves, twice_area(from) + 4 * twice_area(middle) + twice_area(to)) / 36;
  }
  return reference_energy_ + pressure_ * swept;
}

double PressureTerm::evaluate(const Field& position, Field& gradient) const {
  for (const Triangle& face : faces_) {
    const Vec3 share = pressure_ / 6 * twice_area(corners_of(position, face));
    for (const Index corner : face) gradient[corner] += share;
  }
  return energy(position);
}

// The symmetric part of the derivative, which is all of it where the patch is closed or its rim is held.
// It has no positive part worth keeping: its trace is zero.
void PressureTerm::add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) const {
  if (curvature != Curvature::exact) return;
  hessian.add_stencils<3>(faces_.size(), [&](std::size_t index, Stencil<3>& stencil) {
    stencil.vertices = faces_[index];
    const Corners corners = corners_of(position, faces_[index]);
    const auto opposite = [&](int corner) { return corners[(corner + 2) % 3] - corners[(corner + 1) % 3]; };
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j)
        stencil.blocks[i][j] = cross_matrix(pressure_ / 12 * (opposite(j) - opposite(i)));
    }
  });
}

void PressureTerm::follow(const Field& position) {
  reference_energy_ = energy(position);
  for (std::size_t i = 0; i < faces_.size(); ++i) reference_[i] = corners_of(position, faces_[i]);
}

}  // namespace lissom
