#include "lissom/energy/membrane_tangent.hpp"

#include "lissom/energy/tension_cone.hpp"

namespace lissom {
namespace {

constexpr std::size_t grain = 512;

// The strain's change for a small change of the deformation gradient.
Vec3 strain_rate(const Tangents<double>& at, const Tangents<double>& change) {
  const double xx = dot(at.x, change.x), yy = dot(at.y, change.y);
  return 0.5 * Vec3{xx + yy, xx - yy, dot(at.x, change.y) + dot(at.y, change.x)};
}

Tangents<double> change_of(const RestTriangle<double>& rest, const Triangle& face, const Field& from,
                           const Field& to) {
  const auto move = [&](int corner) { return to[face[corner]] - from[face[corner]]; };
  return rest.deformed(move(1) - move(0), move(2) - move(0));
}

double contract(const Tangents<double>& a, const Tangents<double>& b) {
  return dot(a.x, b.x) + dot(a.y, b.y);
}

// The first Piola stress, F S.
Tangents<double> pulled(const Tangents<double>& at, const Vec3& stress) {
  return {at.along(stress.x + stress.y, stress.z), at.along(stress.z, stress.x - stress.y)};
}

// For a symmetric matrix that is no less than the plain law's compliance, and may be 1e20 times more along
// one axis: by its factors, whose pivots cannot truly be small.
Mat3 stiffness_of(const Mat3& compliance) {
  constexpr double least_pivot = 0.3;
  const double first = compliance(0, 0), second_on_first = compliance(1, 0) / first,
               third_on_first = compliance(2, 0) / first;
  const double second = std::max(compliance(1, 1) - second_on_first * compliance(1, 0), least_pivot);
  const double third_on_second = (compliance(2, 1) - third_on_first * compliance(1, 0)) / second;
  const double third = std::max(
      compliance(2, 2) - third_on_first * compliance(2, 0) - third_on_second * third_on_second * second,
      least_pivot);
  const Vec3 a{1, 0, 0}, b{-second_on_first, 1, 0},
      c{second_on_first * third_on_second - third_on_first, -third_on_second, 1};
  return outer(a / first, a) + outer(b / second, b) + outer(c / third, c);
}

}  // namespace

LISSOM_INLINE MembraneState<double> MembraneTangent::Layer::state_at(const Vec3& at) const {
  if (is_limiter) return membrane_state(tensor_of(at), law->poisson, law->caps);
  if (law->rubber.exists()) {
    return membrane_state(tensor_of(at), law->poisson,
                          RubberFloor<double>{floor, &law->rubber}.for_stiffness_over(1 / gain));
  }
  return membrane_state(tensor_of(at), law->poisson, floor.for_stiffness_over(1 / gain));
}

// With the free strain up to a limiter's cap.
Vec3 MembraneTangent::Layer::elastic_strain_of(const Vec3& some_stress) const {
  return vector_of(elastic_strain(tensor_of(some_stress), law->poisson)) +
         (is_limiter ? Vec3{law->caps.upper, 0, 0} : nonlinear_strain);
}

void MembraneTangent::Layer::note_nonlinearity(const MembraneState<double>& state) {
  nonlinear_strain = vector_of(state.elastic - elastic_strain(state.stress, law->poisson));
}

// The moduli change by about four times the strain, and each iteration on the linear ones leaves that share
// of its error.
bool MembraneTangent::Layer::is_nearly_linear(const Vec3& some_stress) const {
  constexpr double most_strain = 0.05;
  const PlaneTensor<double> own = elastic_strain(tensor_of(some_stress), law->poisson);
  return is_limiter || gain * (std::abs(own.mean) + own.radius()) < most_strain;
}

void MembraneTangent::Layer::sharpen() {
  if (is_soft) own_strain = elastic_strain_of(tension - offset()) - wrinkle;
  is_soft = false;
}

void MembraneTangent::Layer::linearise(const Field& position, double softening, Curvature curvature) {
  tangents = deformed(rest, position, face);
  strain = vector_of(tangents.strain()) - shift;
  const MembraneState<double> state = state_at(strain);
  true_stress = vector_of(state.stress);
  true_energy = state.principal.energy;
  if (!is_soft) {
    const MembraneState<double> own = state_at(own_strain);
    modulus = membrane_modulus(own, tangents, curvature);
    stress = vector_of(own.stress);
    miss = strain - own_strain;
    return;
  }
  const double shear = 1 / (1 - law->poisson);
  const Mat3 compliance{{1 / (1 + law->poisson), 0, 0}, {0, shear, 0}, {0, 0, shear}};
  modulus = stiffness_of(compliance + cone::scaling(tension, wrinkle));
  stress = tension - offset();
  if (!is_limiter) note_nonlinearity(state_at(elastic_strain_of(stress)));
  miss = strain - elastic_strain_of(stress) + softening * cone::inverse(tension);
}

// A slack triangle has next to no stiffness, so what the Hessian leaves out, such as the curvature of a
// contact, can make it swing to and fro. It then gets the tension that its swing would cause.
void MembraneTangent::Layer::brake_swings(const Tangents<double>& change) {
  const double before = contract(last_change, last_change);
  if (contract(change, last_change) < -0.3 * before) {
    const double usual = std::abs(stress.x) + (floor.depth < 1 ? offset().x : 0);
    brake = std::max(4 * brake, 0.3 * std::min(contract(change, change) * trace(modulus), usual));
  } else {
    brake /= 2;
  }
  last_change = change;
}

// Each triangle stays inside its cones by itself. One step length for all would be tiny. True if it was held
// back.
bool MembraneTangent::Layer::advance_softly(double fraction, double softening) {
  constexpr double kept = 0.05, least_product = 0.3;
  const Vec3 stress_change = modulus * (miss + strain_change);
  const Vec3 wrinkle_change = elastic_strain_of(stress + stress_change) - (strain + strain_change) - wrinkle;
  const Vec3 next_tension = tension + fraction * stress_change,
             next_wrinkle = wrinkle + fraction * wrinkle_change;
  tension = cone::stepped(tension, next_tension, kept);
  wrinkle = cone::stepped(wrinkle, next_wrinkle, kept);
  // Back towards the central path, where each product of principal values is the softening.
  const double product = least_product * softening;
  const auto lift = [&](const Vec3& own, const Vec3& other) {
    const double wanted = product / cone::larger(other);
    return std::max(0.0, std::min(wanted, std::sqrt(wanted * cone::larger(own))) - cone::smaller(own));
  };
  const double of_tension = lift(tension, wrinkle);
  wrinkle.x += lift(wrinkle, tension);
  tension.x += of_tension;
  return cone::smaller(next_tension) < 0 || cone::smaller(next_wrinkle) < 0;
}

MembraneTangent::MembraneTangent(const Model& model) {
  laws_.reserve(model.bodies.size());
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film) continue;
    const FilmLaw<double>& law = laws_.emplace_back(law_of(body.film));
    for (Index index = body.faces.begin; index < body.faces.end; ++index) {
      const Triangle& face = model.faces[index];
      const RestTriangle<double> rest = rest_triangle(model, face);
      Layer& own = layers_.emplace_back(Layer{face, rest, &law, false, stress_floor(body.film, rest.area())});
      own.least_stress = own.state_at({-1, 0, 0}).stress.mean;
      if (law.limiter_stiffness > 0) layers_.push_back({face, rest, &law, true});
    }
  }
  forces_.resize(3 * layers_.size());
  corners_at_ = Lists::collect(model.vertex_count(), [&](const auto& add) {
    for (Index corner = 0; corner < Index(forces_.size()); ++corner)
      add(layers_[corner / 3].face[corner % 3], corner);
  });
}

void MembraneTangent::begin_step(const Field& start, double inverse_dt) {
  softening_ = 0;
  parallel_for(layers_.size(), grain, [&](std::size_t i) {
    Layer& layer = layers_[i];
    const double ratio = layer.law->retardation * inverse_dt;
    const Vec3 strain = vector_of(deformed(layer.rest, start, layer.face).strain());
    layer.gain = 1;
    layer.shift = {};
    if (ratio > 0) layer.shift = ratio / (1 + ratio) * vector_of(layer.state_at(strain).elastic);
    layer.gain = 1 + ratio;
    layer.own_strain = strain - layer.shift;
    layer.is_soft = false;
    layer.brake = 0;
    layer.last_change = {};
  });
}

void MembraneTangent::sharpen() {
  parallel_for(layers_.size(), grain, [&](std::size_t i) { layers_[i].sharpen(); });
}

void MembraneTangent::soften() {
  // The tension and the wrinkle strain of a triangle that is just slack.
  constexpr double strain = 1e-2, least_stress = 1e-7;
  const double mean_stress =
      parallel_total(
          layers_.size(),
          [&](std::size_t i) { return std::abs(layers_[i].state_at(layers_[i].own_strain).stress.mean); }) /
      double(layers_.size());
  const double stress = 0.3 * std::max(mean_stress, least_stress);
  first_softening_ = softening_ = stress * strain;
  parallel_for(layers_.size(), grain, [&](std::size_t i) {
    Layer& layer = layers_[i];
    const MembraneState<double> own = layer.state_at(layer.own_strain);
    const Vec3 own_stress = vector_of(own.stress);
    // A law with no corner, or with two, stays as it is.
    const bool has_one_corner = layer.is_limiter ? layer.law->caps.lower < -1 : layer.floor.depth < 1;
    layer.is_soft = has_one_corner && layer.is_nearly_linear(own_stress);
    if (!layer.is_soft) return;
    layer.note_nonlinearity(own);
    const Vec3 tautness = (own_stress + layer.offset()) / stress -
                          (layer.elastic_strain_of(own_stress) - layer.own_strain) / strain;
    const auto positive_part = [](const Vec3& tensor) {
      // The root of x - 1 / x = value.
      const auto root = [](double value) {
        const double spread = std::sqrt(value * value + 4);
        return value > 0 ? (value + spread) / 2 : 2 / (spread - value);
      };
      return cone::with_values(tensor, root(cone::larger(tensor)), root(cone::smaller(tensor)));
    };
    layer.tension = cone::inside(stress * positive_part(tautness));
    layer.wrinkle = cone::inside(strain * positive_part(-tautness));
  });
}

void MembraneTangent::add_hessian(const Field& position, Curvature curvature, BlockMatrix& hessian) {
  hessian.add_stencils<3>(layers_.size(), [&](std::size_t index, Stencil<3>& stencil) {
    Layer& layer = layers_[index];
    stencil = {layer.face};
    layer.linearise(position, softening_, curvature);
    const Vec3 stress = geometric_stress(layer.stress, curvature) + Vec3{layer.brake, 0, 0};
    add_stiffness(layer.rest, layer.tangents, layer.weight() * layer.modulus, layer.weight() * stress,
                  stencil);
  });
}

void MembraneTangent::correct(Field& gradient) {
  parallel_for(layers_.size(), grain, [&](std::size_t i) {
    const Layer& layer = layers_[i];
    const Tangents<double> pull =
        pulled(layer.tangents, layer.stress + layer.modulus * layer.miss - layer.true_stress);
    const double weight = layer.weight();
    const Vec3 a = weight * layer.rest.slopes(1, 0), b = weight * layer.rest.slopes(0, 1);
    for (int corner = 0; corner < 3; ++corner) forces_[3 * i + corner] = pull.along(a[corner], b[corner]);
  });
  parallel_for(gradient.size(), light_grain, [&](std::size_t vertex) {
    for (const Index corner : corners_at_[Index(vertex)]) gradient[vertex] += forces_[corner];
  });
}

double MembraneTangent::predict(const Field& from, const Field& to) {
  struct Largest {
    double value = 0;
    void operator+=(const Largest& other) { value = std::max(value, other.value); }
  };
  return std::sqrt(parallel_total(layers_.size(), [&](std::size_t i) {
                     Layer& layer = layers_[i];
                     const Tangents<double> change = change_of(layer.rest, layer.face, from, to);
                     layer.strain_change = strain_rate(layer.tangents, change);
                     return Largest{std::max(squared_norm(change.x), squared_norm(change.y))};
                   }).value);
}

MembraneTangent::Rise MembraneTangent::excess(const Field& from, const Field& to, double fraction) const {
  return parallel_total(layers_.size(), [&](std::size_t i) {
    const Layer& layer = layers_[i];
    const Tangents<double> end = deformed(layer.rest, to, layer.face),
                           change = change_of(layer.rest, layer.face, from, to);
    const MembraneState<double> state = layer.state_at(vector_of(end.strain()) - layer.shift);
    const Vec3 last_rate = strain_rate(end, change), first_rate = last_rate - strain_rate(change, change);
    const Vec3 rate = fraction * layer.strain_change;
    const Vec3 first = layer.stress + layer.modulus * layer.miss, gained = layer.modulus * rate;
    const double work = dot(first, first_rate + last_rate) + dot(gained, rate + last_rate - first_rate);
    return Rise{layer.weight() * (work - (state.principal.energy - layer.true_energy)),
                layer.weight() *
                    (work - dot(layer.true_stress, first_rate) - dot(vector_of(state.stress), last_rate))};
  });
}

void MembraneTangent::advance(const Field& from, const Field& to, double fraction) {
  struct Sums {
    double soft = 0, held_back = 0, products = 0, disturbances = 0;
    void operator+=(const Sums& other) {
      *this = {soft + other.soft, held_back + other.held_back, products + other.products,
               disturbances + other.disturbances};
    }
  };
  const Sums sums = parallel_total(layers_.size(), [&](std::size_t i) {
    Layer& layer = layers_[i];
    const Tangents<double> change = change_of(layer.rest, layer.face, from, to);
    layer.brake_swings(change);
    if (!layer.is_soft) {
      layer.own_strain += fraction * (layer.miss + layer.strain_change);
      return Sums();
    }
    const bool was_held_back = layer.advance_softly(fraction, softening_);
    if (!layer.is_nearly_linear(layer.tension - layer.offset())) {
      layer.sharpen();
      return Sums();
    }
    return Sums{1, double(was_held_back), dot(layer.tension, layer.wrinkle),
                contract(change, change) * layer.tension.x};
  });
  if (sums.soft == 0) return;
  // The less of the step was taken, the less the corner may sharpen. Nor may it get sharper than the strains
  // that the move itself has caused.
  const double left = std::max(1 - fraction, 3 * sums.held_back / sums.soft);
  softening_ = std::max({sums.products / sums.soft * std::clamp(left * left, 0.1, 0.9),
                         0.3 * sums.disturbances / sums.soft, 1e-10 * first_softening_});
}

}  // namespace lissom
