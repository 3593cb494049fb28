#include "lissom/model/rigid.hpp"

namespace lissom {

std::array<double, 4> Rigid::weights_at(const Vec3& offset) const {
  const Vec3 along = transposed(axes) * offset;
  const Vec3 scaled{along.x / radii.x, along.y / radii.y, along.z / radii.z};
  std::array<double, 4> weights{};
  for (int corner = 0; corner < 4; ++corner) weights[corner] = (1 + dot(control_signs[corner], scaled)) / 4;
  return weights;
}

Mat3 Rigid::deformation(std::span<const Vec3> position) const {
  Mat3 images;  // of the principal axes
  for (int corner = 1; corner < 4; ++corner)
    images += outer(position[first_control + corner] - position[first_control], control_signs[corner]);
  for (int axis = 0; axis < 3; ++axis) images[axis] = images[axis] / (4 * radii[axis]);
  return images * transposed(axes);
}

}  // namespace lissom
