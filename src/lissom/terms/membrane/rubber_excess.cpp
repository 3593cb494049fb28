#include "lissom/terms/membrane/rubber_excess.hpp"

namespace lissom {
namespace {

// No change of the deformation gradient meets more curvature from the first law than from the second, plus
// this. It takes wrinkled film for taut.
double excess_curvature(const Principal<double>& own, const Principal<double>& swept) {
  const double c1 = 1 + 2 * own.first_elastic, c2 = 1 + 2 * own.second_elastic;
  const PlaneModuli<double>&a = own.moduli, &b = swept.moduli;
  const double stretching = std::max((a.first - b.first) * c1, (a.second - b.second) * c2) +
                            std::abs(a.coupling - b.coupling) * std::sqrt(c1 * c2);
  const double shearing = (a.twice_shear - b.twice_shear) * (c1 + c2) / 2;
  return std::max({stretching, shearing, 0.0}) +
         std::max({own.first - swept.first, own.second - swept.second, 0.0});
}

}  // namespace

RubberExcess::RubberExcess(const Model& model, const Topology& topology)
    : model_(model), topology_(topology) {
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film || !body.film.rubber) continue;
    films_.push_back(&body);
    corners_.resize(std::max(corners_.size(), std::size_t(body.faces.size())));
    springs_.resize(model.vertex_count());
  }
}

MembraneElement<double> RubberExcess::element_at(const FilmLaw<double>& law, Index face,
                                                 const Field& position, double inverse_dt) const {
  const auto in = [](const Field& field) { return [&](Index vertex) { return field[vertex]; }; };
  const Triangle& corners = model_.faces[face];
  return {law, rest_triangle(model_, corners), corners, in(position), in(*start_), inverse_dt};
}

void RubberExcess::gather(const Body& film, const auto& add) const {
  parallel_for(film.vertices.size(), light_grain, [&](std::size_t i) {
    const Index vertex = film.vertices.begin + Index(i);
    for (const Index face : topology_.faces_at[vertex]) {
      const Triangle& corners = model_.faces[face];
      add(vertex,
          corners_[face - film.faces.begin][int(std::ranges::find(corners, vertex) - corners.begin())]);
    }
  });
}

void RubberExcess::begin_step(const Field& start, double inverse_dt) {
  start_ = &start;
  inverse_dt_ = inverse_dt;
  renew_springs(start);
}

void RubberExcess::evaluate(const Field& position, Field& gradient, EnergySums& sums) {
  for (const Body* film : films_) {
    const FilmLaw<double> law = law_of(film->film);
    sums += parallel_total(film->faces.size(), [&](std::size_t i) {
      const MembraneElement<double> element =
          element_at(law, film->faces.begin + Index(i), position, inverse_dt_);
      const double area = element.rest.area(), weight = law.stiffness * area;
      const RubberFloor<double> rubber{{law.floor / area}, &law.rubber, false};
      const DampedMembrane<double> own = element.respond(rubber), swept = element.respond(rubber.floor);
      corners_[i] = element.gradient(weight * own.gain * (own.state.stress - swept.state.stress));
      const auto elastic = [&](const auto& bounds) {
        return membrane_state(element.tangents.strain(), law.poisson, bounds).principal.energy;
      };
      const double energy = own.energy - swept.energy;
      const double stored = own.gain == 1 ? energy : elastic(rubber) - elastic(rubber.floor);
      return EnergySums{
          .total = weight * energy, .elastic = weight * stored, .viscous = weight * (energy - stored)};
    });
    gather(*film, [&](Index vertex, const Vec3& share) { gradient[vertex] += share; });
  }
}

void RubberExcess::renew_springs(const Field& position) {
  std::ranges::fill(springs_, 0);
  for (const Body* film : films_) {
    const FilmLaw<double> law = law_of(film->film);
    const double gain = 1 + law.retardation * inverse_dt_;
    parallel_for(film->faces.size(), 64, [&](std::size_t i) {
      const MembraneElement<double> element = element_at(law, film->faces.begin + Index(i), position, 0);
      const RestTriangle<double>& rest = element.rest;
      const RubberFloor<double> rubber{{law.floor / rest.area()}, &law.rubber};
      const Principal<double> own = element.respond(rubber).state.principal;
      const double weight = gain * law.stiffness * rest.area() *
                            excess_curvature(own, element.respond(rubber.floor).state.principal);
      // Gershgorin's circles of the triangle's Laplacian.
      const Vec3 x = rest.slopes(1, 0), y = rest.slopes(0, 1);
      for (int corner = 0; corner < 3; ++corner) {
        const Vec3 row = x[corner] * x + y[corner] * y;
        corners_[i][corner].x = weight * (std::abs(row.x) + std::abs(row.y) + std::abs(row.z));
      }
    });
    gather(*film, [&](Index vertex, const Vec3& share) { springs_[vertex] += share.x; });
  }
}

}  // namespace lissom
