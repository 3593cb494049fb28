#include "lissom/sim/fields.hpp"

#include <numbers>

#include "lissom/energy/laws.hpp"
#include "lissom/energy/membrane.hpp"
#include "lissom/math/threads.hpp"

namespace lissom {
namespace {

// A tensor of the rest plane, with the two axes taken to these vectors.
Mat3 carried(const PlaneTensor<double>& tensor, const Tangents<double>& axes) {
  const auto [mean, skew, shear] = tensor;
  return outer(axes.along(mean + skew, shear), axes.x) + outer(axes.along(shear, mean - skew), axes.y);
}

// Kirchhoff's: the force per length, times the ratio of the areas.
Mat3 weighted_tension(const FilmMaterial& film, const RestTriangle<double>& rest,
                      const Tangents<double>& tangents) {
  return carried(membrane_stress(film, rest.area(), tangents.strain()), tangents);
}

struct WorstFace {
  double value = 0;
  Index face = 0;

  void operator+=(const WorstFace& other) {
    if (other.value > value) *this = other;
  }
};

// Replaces each r by cos(acos(r) / 3). That is the largest root c of 4 c^3 - 3 c = r, and is double at r =
// -1. But t = sqrt(1 + c) is a simple root of 2 t^3 - 3 t = sqrt(1 + r), and three Newton steps from the
// chord reach rounding.
template <std::size_t Count>
void trisect(std::array<double, Count>& cosines) {
  constexpr double least = std::numbers::sqrt3 / std::numbers::sqrt2, slope = 1 - least / std::numbers::sqrt2;
  std::array<double, Count> sides, roots;
  for (std::size_t i = 0; i < Count; ++i) {
    sides[i] = std::sqrt(1 + cosines[i]);
    roots[i] = least + slope * sides[i];
  }
  for (int step = 0; step < 3; ++step) {
    for (std::size_t i = 0; i < Count; ++i) {
      const double square = roots[i] * roots[i];
      roots[i] = (4 * square * roots[i] + sides[i]) / (6 * square - 3);
    }
  }
  for (std::size_t i = 0; i < Count; ++i) cosines[i] = roots[i] * roots[i] - 1;
}

// The principal values are mean + 2 radius cos(angle), where cos(3 angle) = det(deviator / radius) / 2. That
// is one long chain of operations, so up to `Count` strains go through each stage together.
template <std::size_t Count>
void find_principals(std::span<const Symmetric> strains, std::span<double> principals) {
  std::array<double, Count> means, radii;
  std::array<double, 2 * Count> cosines{};
  for (std::size_t i = 0; i < strains.size(); ++i) {
    const auto& [xx, yy, zz, xy, yz, xz] = strains[i];
    const double mean = means[i] = (xx + yy + zz) / 3;
    const Mat3 deviator{{xx - mean, xy, xz}, {xy, yy - mean, yz}, {xz, yz, zz - mean}};
    const double radius = radii[i] = std::sqrt(squared_norm(deviator) / 6);
    const double bound = 2 * radius * radius * radius;
    cosines[i] = bound > 0 ? std::clamp(determinant(deviator) / bound, -1.0, 1.0) : 0;
    cosines[Count + i] = -cosines[i];
  }
  trisect(cosines);
  for (std::size_t i = 0; i < strains.size(); ++i) {
    const double most = means[i] + 2 * radii[i] * cosines[i],
                 least = means[i] - 2 * radii[i] * cosines[Count + i];
    principals[i] = -least > most ? least : most;
  }
}

}  // namespace

FilmFields film_fields(const Model& model, const Body& film, const Field& position, Index face) {
  const RestTriangle<double> rest = rest_triangle(model, model.faces[face]);
  const Tangents<double> tangents = deformed(rest, position, model.faces[face]);
  const Mat3 weighted = weighted_tension(film.film, rest, tangents);
  const Mat3 tension = (1 / std::max(norm(cross(tangents.x, tangents.y)), 1e-6)) * weighted;
  const double mean = trace(tension) / 2,
               radius = std::sqrt(std::max(squared_norm(tension) / 2 - mean * mean, 0.0));
  const Symmetric stress = packed((1 / film.film.thickness) * weighted);
  return {packed(tension),
          {mean + radius, mean - radius},
          packed(carried(tangents.strain(), deformed(rest, model.rest, model.faces[face]))),
          stress,
          von_mises(stress)};
}

std::vector<Overload> find_overloads(const Model& model, const Field& position) {
  std::vector<Overload> overloads;
  for (Index index = 0; index < Index(model.bodies.size()); ++index) {
    const Body& body = model.bodies[index];
    if (body.kind != Body::Kind::film) continue;
    const double stretch = trusted_stretch(body.film);
    const WorstFace worst = parallel_total(body.faces.size(), [&](std::size_t i) {
      const Index face = body.faces.begin + Index(i);
      if (body.film.yield_stress) return WorstFace{film_fields(model, body, position, face).von_mises, face};
      const Triangle& corners = model.faces[face];
      const PlaneTensor<double> strain = deformed(rest_triangle(model, corners), position, corners).strain();
      return WorstFace{strain.mean + strain.radius(), face};
    });
    if (worst.value > body.film.yield_stress.value_or((stretch * stretch - 1) / 2))
      overloads.push_back({index, worst.face, film_fields(model, body, position, worst.face).von_mises});
  }
  return overloads;
}

double von_mises(const Symmetric& stress) {
  const auto& [xx, yy, zz, xy, yz, xz] = stress;
  return std::sqrt(squared_norm(Vec3{xx - yy, yy - zz, zz - xx}) / 2 + 3 * squared_norm(Vec3{xy, yz, xz}));
}

double largest_principal(const Symmetric& strain) {
  double principal = 0;
  find_principals<1>({&strain, 1}, {&principal, 1});
  return principal;
}

void largest_principals(std::span<const Symmetric> strains, std::span<double> principals) {
  constexpr std::size_t run = 32;
  for (std::size_t first = 0; first < strains.size(); first += run)
    find_principals<run>(strains.subspan(first, std::min(run, strains.size() - first)),
                         principals.subspan(first));
}

}  // namespace lissom
