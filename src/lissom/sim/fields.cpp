#include "lissom/sim/fields.hpp"

#include "lissom/energy/solid.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

Symmetric packed(const Mat3& tensor) {
  return {tensor.x.x, tensor.y.y, tensor.z.z, tensor.x.y, tensor.y.z, tensor.x.z};
}

}  // namespace

TetFields tet_fields(const Model& model, const Field& position, Index tet) {
  const Mat3 gradient = deformation(model, position, tet);
  // A flattened tet has no finite Cauchy stress; the floor keeps the stored number finite.
  const double volume_ratio = determinant(gradient);
  const double divisor = std::copysign(std::max(std::abs(volume_ratio), 1e-6), volume_ratio);
  return {packed((1 / divisor) * elastic_stress(model.material_of(tet), gradient) * transposed(gradient)),
          packed(0.5 * (transposed(gradient) * gradient - Mat3::identity()))};
}

double von_mises(const Symmetric& stress) {
  const auto& [xx, yy, zz, xy, yz, xz] = stress;
  return std::sqrt(squared_norm(Vec3{xx - yy, yy - zz, zz - xx}) / 2 + 3 * squared_norm(Vec3{xy, yz, xz}));
}

double largest_principal(const Symmetric& strain) {
  const auto& [xx, yy, zz, xy, yz, xz] = strain;
  const Vec3 values = eigenvalues({{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}});
  return -values.x > values.z ? values.x : values.z;
}

}  // namespace lissom
