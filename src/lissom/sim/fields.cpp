#include "lissom/sim/fields.hpp"

#include "lissom/energy/laws.hpp"
#include "lissom/energy/membrane.hpp"
#include "lissom/math/decompose.hpp"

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
  const auto& [xx, yy, zz, xy, yz, xz] = strain;
  const Vec3 values = eigenvalues({{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}});
  return -values.x > values.z ? values.x : values.z;
}

}  // namespace lissom
