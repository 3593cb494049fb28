#include "lissom/energy/membrane.hpp"

#include <numbers>

#include "lissom/energy/tension_cone.hpp"

namespace lissom {
namespace {

// Deeper than any stress or strain, and still finite in single precision.
constexpr double unbounded = 1e30;

double green_strain(double extension) { return extension * (1 + extension / 2); }

using Element = MembraneElement<double>;

Element element_of(const Model& model, const FilmLaw<double>& law, const Triangle& face,
                   const Field& position, const Field& start, double inverse_dt) {
  const auto in = [](const Field& field) { return [&](Index vertex) { return field[vertex]; }; };
  return {law, rest_triangle(model, face), face, in(position), in(start), inverse_dt};
}

PlaneModuli<double> wrinkled_moduli(const MembraneState<double>& state) {
  const Principal<double>& principal = state.principal;
  PlaneModuli<double> own = principal.moduli;
  if (!principal.is_plain)
    own.twice_shear = std::clamp(state.twice_shear, 0.0, std::max(own.twice_shear, 0.0));
  if (principal.first_bears && principal.second_bears) return own;
  const double squared = own.coupling * own.coupling;
  return {principal.first_bears ? own.first - squared / own.second : 0,
          principal.second_bears ? own.second - squared / own.first : 0, 0, own.twice_shear};
}

// A tension s resists a change of strain in its plane by at least s over the largest squared stretch.
PlaneModuli<double> made_positive(PlaneModuli<double> own, const Principal<double>& principal,
                                  const Tangents<double>& at) {
  if (std::min({own.first, own.second, own.twice_shear,
                own.first * own.second - own.coupling * own.coupling}) >= 0)
    return own;
  const double largest = std::max(1 + 2 * cone::larger(vector_of(at.strain())), 1.0);
  const double a = std::max(principal.first, 0.0) / largest, b = std::max(principal.second, 0.0) / largest;
  const double first = own.first + a, second = own.second + b;
  const double lack =
      std::max(-cone::smaller({(first + second) / 2, (first - second) / 2, own.coupling}), 0.0);
  return {own.first + lack, own.second + lack, own.coupling,
          std::max(own.twice_shear, a * b > 0 ? -2 * a * b / (a + b) : 0)};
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

FilmLaw<double> law_of(const FilmMaterial& film) {
  const Material rubber = film.rubber.value_or(Material());
  return {membrane_stiffness(film),
          limiter_stiffness(film),
          film.poisson,
          stress_floor(film, 1).depth,
          strain_caps(film),
          retardation_time(film),
          {double(rubber.law), rubber.mu, rubber.extras}};
}

bool has_rubber_films(const Model& model) {
  return std::ranges::any_of(model.bodies, [](const Body& body) { return body.film.rubber.has_value(); });
}

// Plastics, paper and cloth have torn or yielded by half their length. A film that keeps its volume is taken
// for a rubber, which stiffens beyond the neo-Hookean law from about three times its length, and breaks by
// ten.
double trusted_stretch(const FilmMaterial& film) {
  const double own = film.rubber ? 10 : std::abs(film.poisson - 0.5) < 0.025 ? 3 : 1.5;
  return own + (film.limiter ? film.limiter->cap : 0);
}

PlaneTensor<double> membrane_stress(const FilmMaterial& film, double area,
                                    const PlaneTensor<double>& strain) {
  PlaneTensor<double> sum{};
  law_of(film).for_each_layer(area, [&](double stiffness, const auto& bounds) {
    sum = sum + stiffness * membrane_state(strain, film.poisson, bounds).stress;
  });
  return sum;
}

Field limiter_forces(const Model& model, const Field& position, const Field& start, double inverse_dt) {
  Field forces;
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film || limiter_stiffness(body.film) == 0) continue;
    const FilmLaw<double> law = law_of(body.film);
    forces.resize(position.size());
    for (Index index = body.faces.begin; index < body.faces.end; ++index) {
      const Triangle& face = model.faces[index];
      const Element element = element_of(model, law, face, position, start, inverse_dt);
      const Mat3 gradient = element.gradient(element.stress(law.limiter_stiffness, law.caps));
      for (int corner = 0; corner < 3; ++corner) forces[face[corner]] -= gradient[corner];
    }
  }
  return forces;
}

Mat3 membrane_modulus(const MembraneState<double>& state, const Tangents<double>& at, Curvature curvature) {
  PlaneModuli<double> own = wrinkled_moduli(state);
  if (curvature != Curvature::exact) own = made_positive(own, state.principal, at);
  // The cosine and the sine of twice the principal axis's angle.
  const bool has_axes = state.radius > 1e-17;
  const double cosine = has_axes ? state.strain.skew / state.radius : 1,
               sine = has_axes ? state.strain.shear / state.radius : 0;
  const Vec3 turning{0, -sine, cosine}, splitting{0, cosine, sine};
  const double mean = (own.first + own.second) / 2;
  Mat3 modulus =
      outer(own.twice_shear * turning, turning) + outer((mean - own.coupling) * splitting, splitting);
  modulus.x = (own.first - own.second) / 2 * splitting;
  modulus.y.x = modulus.x.y;
  modulus.z.x = modulus.x.z;
  modulus.x.x = mean + own.coupling;
  return modulus;
}

Vec3 geometric_stress(const Vec3& stress, Curvature curvature) {
  if (curvature == Curvature::exact || cone::smaller(stress) >= 0) return stress;
  return cone::with_values(stress, std::max(cone::larger(stress), 0.0), 0);
}

void add_stiffness(const RestTriangle<double>& rest, const Tangents<double>& at, const Mat3& modulus,
                   const Vec3& stress, Stencil<3>& stencil) {
  const Vec3 a = rest.slopes(1, 0), b = rest.slopes(0, 1);
  std::array<Mat3, 3> slopes;  // twice the strain's, by each corner
  for (int i = 0; i < 3; ++i) slopes[i] = {at.along(a[i], b[i]), at.along(a[i], -b[i]), at.along(b[i], a[i])};
  for (int i = 0; i < 3; ++i) {
    const Mat3 left = slopes[i] * (0.5 * modulus);
    const double x = (stress.x + stress.y) * a[i] + stress.z * b[i],
                 y = stress.z * a[i] + (stress.x - stress.y) * b[i];
    for (int j = i; j < 3; ++j) {
      const Mat3 block = left * transposed(slopes[j]) + Mat3::diagonal(x * a[j] + y * b[j]);
      stencil.blocks[i][j] += block;
      if (j > i) stencil.blocks[j][i] += transposed(block);
    }
  }
}

void add_membrane_hessian(const Model& model, const Field& position, const Field& start, double inverse_dt,
                          Curvature curvature, BlockMatrix& hessian) {
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film) continue;
    const FilmLaw<double> law = law_of(body.film);
    hessian.add_stencils<3>(body.faces.size(), [&](std::size_t i, Stencil<3>& stencil) {
      stencil = {model.faces[body.faces.begin + i]};
      const Element element = element_of(model, law, stencil.vertices, position, start, inverse_dt);
      const double area = element.rest.area();
      law.for_each_layer(area, [&](double stiffness, const auto& bounds) {
        const DampedMembrane<double> response = element.respond(bounds);
        const double weight = stiffness * response.gain * area;
        add_stiffness(element.rest, element.tangents,
                      weight * membrane_modulus(response.state, element.tangents, curvature),
                      weight * geometric_stress(vector_of(response.state.stress), curvature), stencil);
      });
    });
  }
}

}  // namespace lissom
