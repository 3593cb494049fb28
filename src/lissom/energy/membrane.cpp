#include "lissom/energy/membrane.hpp"

#include <numbers>

namespace lissom {
namespace {

// Deeper than any stress or strain, and still finite in single precision.
constexpr double unbounded = 1e30;

double green_strain(double extension) { return extension * (1 + extension / 2); }

// Calls `use(stiffness, bounds)` for each layer.
template <class Use>
void for_each_layer(const FilmMaterial& film, double area, const Use& use) {
  use(membrane_stiffness(film), stress_floor(film, area));
  if (const double stiffness = limiter_stiffness(film); stiffness > 0) use(stiffness, strain_caps(film));
}

// One triangle during a step.
class Element {
 public:
  Element(const Model& model, const FilmMaterial& film, const Triangle& face, const Field& position,
          const Field& start, double inverse_dt)
      : rest(rest_triangle(model, face)),
        tangents(deformed(rest, position, face)),
        poisson_(film.poisson),
        ratio_(retardation_time(film) * inverse_dt) {
    if (ratio_ > 0) start_ = deformed(rest, start, face).strain();
  }

  template <class Bounds>
  DampedMembrane<double> respond(const Bounds& bounds) const {
    if (ratio_ > 0) return DampedMembrane<double>::at(tangents.strain(), start_, poisson_, bounds, ratio_);
    const MembraneState<double> state = membrane_state(tangents.strain(), poisson_, bounds);
    return {state, 1, state.principal.energy};
  }

  RestTriangle<double> rest;
  Tangents<double> tangents;

 private:
  double poisson_, ratio_;
  PlaneTensor<double> start_{};
};

// In the principal axes, with their images f and g, the strain changes by f . df, g . dg and
// (f . dg + g . df) / 2. The moduli weigh the squares of those, and the stresses |df|^2 and |dg|^2.
void add_layer(const Element& element, const MembraneState<double>& state, double poisson, double weight,
               double least_stress, Stencil<3>& stencil) {
  const Principal<double>& principal = state.principal;
  const bool both = principal.first_bears && principal.second_bears;
  const double normal = weight * (both ? 1 : 1 - poisson * poisson), coupling = both ? weight * poisson : 0;
  const double first = principal.first_bears ? normal : 0, second = principal.second_bears ? normal : 0;
  const double shear = weight * std::clamp(state.twice_shear, 0.0, 1 - poisson) / 2;
  const double first_stress = weight * std::max(principal.first, least_stress);
  const double second_stress = weight * std::max(principal.second, least_stress);

  const auto [x, y] = major_axis(state.strain, state.radius);
  const Vec3 f = element.tangents.along(x, y), g = element.tangents.along(-y, x);
  const Vec3 a = element.rest.slopes(x, y), b = element.rest.slopes(-y, x);
  for (int i = 0; i < 3; ++i) {
    for (int j = i; j < 3; ++j) {
      const double aa = a[i] * a[j], ab = a[i] * b[j], ba = b[i] * a[j], bb = b[i] * b[j];
      stencil.blocks[i][j] += outer((first * aa + shear * bb) * f + (coupling * ba + shear * ab) * g, f) +
                              outer((coupling * ab + shear * ba) * f + (second * bb + shear * aa) * g, g) +
                              Mat3::diagonal(first_stress * aa + second_stress * bb);
    }
  }
}

}  // namespace

double membrane_stiffness(const FilmMaterial& film) {
  return film.stretch_stiffness() * (film.limiter ? film.limiter->softness : 1);
}

// Green's strain grows faster than the stretch, so the force's slope at the cap would be too steep by the
// square of the stretch there.
double limiter_stiffness(const FilmMaterial& film) {
  if (!film.limiter || film.limiter->kind != Limiter::Kind::stress) return 0;
  const double stretch = 1 + film.limiter->cap;
  return (film.stretch_stiffness() - membrane_stiffness(film)) / (stretch * stretch);
}

// Euler's load is pi^2 D / length^2, and twice the area stands for the squared length.
StressFloor<double> stress_floor(const FilmMaterial& film, double area) {
  if (film.wrinkling != Wrinkling::automatic) return {film.wrinkling == Wrinkling::never ? unbounded : 0};
  constexpr double pi = std::numbers::pi;
  return {pi * pi * film.rigidity() / (2 * area * membrane_stiffness(film))};
}

StrainCaps<double> strain_caps(const FilmMaterial& film) {
  const Limiter limiter = film.limiter.value_or(Limiter());
  return {limiter.compress_cap ? green_strain(-*limiter.compress_cap) : -unbounded,
          green_strain(limiter.cap)};
}

PlaneTensor<double> membrane_stress(const FilmMaterial& film, double area,
                                    const PlaneTensor<double>& strain) {
  PlaneTensor<double> sum{};
  for_each_layer(film, area, [&](double stiffness, const auto& bounds) {
    sum = sum + stiffness * membrane_state(strain, film.poisson, bounds).stress;
  });
  return sum;
}

double membrane_energy(const Model& model, const Field& position, const Field& start, double inverse_dt) {
  double total = 0;
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film) continue;
    total += parallel_total(body.faces.size(), [&](std::size_t i) {
      const Element element(model, body.film, model.faces[body.faces.begin + i], position, start, inverse_dt);
      double density = 0;
      for_each_layer(body.film, element.rest.area(), [&](double stiffness, const auto& bounds) {
        density += stiffness * element.respond(bounds).energy;
      });
      return element.rest.area() * density;
    });
  }
  return total;
}

Field limiter_forces(const Model& model, const Field& position, const Field& start, double inverse_dt) {
  Field forces;
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film || limiter_stiffness(body.film) == 0) continue;
    forces.resize(position.size());
    for (Index index = body.faces.begin; index < body.faces.end; ++index) {
      const Triangle& face = model.faces[index];
      const Element element(model, body.film, face, position, start, inverse_dt);
      const DampedMembrane<double> response = element.respond(strain_caps(body.film));
      const double weight = limiter_stiffness(body.film) * response.gain * element.rest.area();
      const auto [mean, skew, shear] = weight * response.state.stress;
      const Vec3 x = element.rest.slopes(mean + skew, shear), y = element.rest.slopes(shear, mean - skew);
      for (int corner = 0; corner < 3; ++corner)
        forces[face[corner]] -= element.tangents.along(x[corner], y[corner]);
    }
  }
  return forces;
}

void add_membrane_hessian(const Model& model, const Field& position, const Field& start, double inverse_dt,
                          Curvature curvature, double least_strain, BlockMatrix& hessian) {
  const double least_stress =
      curvature == Curvature::positive || least_strain > 0 ? least_strain : -unbounded;
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film) continue;
    hessian.add_stencils<3>(body.faces.size(), [&](std::size_t i, Stencil<3>& stencil) {
      stencil = {model.faces[body.faces.begin + i]};
      const Element element(model, body.film, stencil.vertices, position, start, inverse_dt);
      const double area = element.rest.area();
      for_each_layer(body.film, area, [&](double stiffness, const auto& bounds) {
        const DampedMembrane<double> response = element.respond(bounds);
        add_layer(element, response.state, body.film.poisson, stiffness * response.gain * area,
                  least_stress / response.gain, stencil);
      });
      for (int row = 1; row < 3; ++row) {
        for (int column = 0; column < row; ++column)
          stencil.blocks[row][column] = transposed(stencil.blocks[column][row]);
      }
    });
  }
}

}  // namespace lissom
