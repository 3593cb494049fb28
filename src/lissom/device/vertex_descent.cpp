#include "lissom/device/vertex_descent.hpp"

#include <limits>

#include "lissom/solve/sweep/layout.hpp"

namespace lissom::device {
namespace {

// The potential as one vertex sees it.
struct Local {
  Vec3 gradient;
  Mat3 hessian;
  double energy = 0, cancelled = 0;  // the second is the size of the summands that cancel in the first

  LISSOM_DEVICE void operator+=(const Local& other) {
    gradient += other.gradient;
    hessian += other.hessian;
    energy += other.energy;
    cancelled += other.cancelled;
  }
};

struct RelaxVertices {
  static constexpr int lanes = 8;
  TetsView tets;
  StageView stage;
  In<Index> vertices;
  std::size_t first;
  In<double> stiffness, step_sizes;
  In<Vec3> target, force, free;
  View<Vec3> position;

  // Of one tet, with the vertex moved on by `move`. The Hessian leaves out viscosity's negative curvature.
  LISSOM_DEVICE Local of_tet(const Incidence& at, const Vec3& move) const {
    const Element element = tets.elements[at.element];
    const Point& point = tets.points[element.first_point];
    const Material& material = tets.materials[element.material];
    const Vec3 shape = transposed(point.rest_inverse) * tets.shape(element, 0, at.node);
    const Mat3 deformation =
        tets.deformation(element, element.first_point, stage.position) + outer(move, shape);
    Stressed response{};
    LawSlopes slopes;
    with_law(material.law, [&](auto law) {
      if constexpr (!is_rubber<decltype(law)>) {
        response =
            elastic_response(law, moduli_of<double>(law, material), deformation, cofactor(deformation), 0.0);
        slopes = law_slopes(law, material, deformation);
      }
    });
    Stencil<1> stencil{};
    PointHessian<1, JacobiRotations>({shape}, deformation, point.volume, stencil)
        .add_material(material, slopes, stage.inverse_dt, Curvature::exact, [&] { return deformation; });
    Mat3& hessian = stencil.blocks[0][0];
    if (const double rate = material.damping * stage.inverse_dt; rate > 0) {
      const Mat3 start = tets.deformation(element, element.first_point, stage.start);
      const Stressed viscous = viscous_response(rate, deformation, start);
      response = {response.energy + viscous.energy, response.stress + viscous.stress};
      hessian += Mat3::diagonal(point.volume * rate *
                                greater(dot(shape, metric_change(deformation, start) * shape), 0.0));
    }
    return {point.volume * (response.stress * shape), hessian, point.volume * response.energy,
            1.5 * point.volume * material.mu};
  }

  LISSOM_DEVICE Local local(Index vertex, int lane, int stride, const Vec3& move) const {
    Local sum;
    if (lane == 0) {
      const Vec3 offset = position[vertex] + move - target[vertex];
      sum = {stiffness[vertex] * offset - force[vertex], Mat3::diagonal(stiffness[vertex]),
             dot(offset, 0.5 * stiffness[vertex] * offset - force[vertex])};
    }
    for (std::size_t i = tets.first_incidence[vertex] + lane; i < tets.first_incidence[vertex + 1];
         i += stride)
      sum += of_tet(tets.incidences[i], move);
    return sum;
  }

  // The size of lowest energy on the descending grid. It stops past a minimum that is no worse than staying.
  LISSOM_DEVICE double search(Index vertex, const Local& here, const Vec3& step) const {
    const double rounding =
        32 * std::numeric_limits<double>::epsilon() * (here.cancelled + fabs(here.energy));
    double best = std::numeric_limits<double>::max(), best_size = step_sizes[0];
    bool goes_on = -dot(here.gradient, step) > rounding;
    for (std::size_t i = 0; i < step_sizes.size && goes_on; ++i) {
      const double energy = local(vertex, 0, 1, step_sizes[i] * step).energy;
      const bool is_better = energy < best - rounding;
      if (is_better) best = energy, best_size = step_sizes[i];
      goes_on = is_better || best > here.energy + rounding;
    }
    return best_size;
  }

  LISSOM_DEVICE Local part(std::size_t item, int lane) const {
    return local(vertices[first + item], lane, lanes, {});
  }
  LISSOM_DEVICE void finish(std::size_t item, const Local& sum) const {
    const Index vertex = vertices[first + item];
    const Vec3 step = -(regular_inverse(masked(free[vertex], sum.hessian, free[vertex])) * sum.gradient);
    position[vertex] += (step_sizes.size > 0 ? search(vertex, sum, step) : 1) * step;
  }
};

// Chebyshev's extrapolation from the iterate two sweeps back.
struct Extrapolate {
  double weight;
  View<Vec3> position, last, before_last;

  LISSOM_DEVICE void operator()(std::size_t i) const {
    if (weight != 1) position[i] += (weight - 1) * (position[i] - before_last[i]);
    before_last[i] = last[i];
    last[i] = position[i];
  }
};

}  // namespace

VertexDescent::VertexDescent(const Topology& topology, Tets& tets)
    : tets_(tets), colours_(colour_classes(topology.neighbours)), vertices_(colours_.items) {}

void VertexDescent::relax(const InertiaTerm& inertia, const VbdOptions& options, Field& position) {
  std::vector<double> sizes = options.step_sizes;
  std::sort(sizes.rbegin(), sizes.rend());
  step_sizes_.assign(sizes);
  stiffness_.assign(inertia.stiffness);
  target_.assign(inertia.target);
  force_.assign(inertia.force);
  free_.assign(inertia.free);
  tets_.position().assign(position);
  if (options.chebyshev_rho) {
    last_.assign(position);
    before_last_.resize(position.size());
  }
  double weight = 1;
  for (int sweep = 0; sweep < options.sweeps; ++sweep) {
    poll_interrupt();
    for (Index colour = 0; colour < colours_.size(); ++colour) {
      for_each_sum(colours_[colour].size(),
                   RelaxVertices{tets_.view(), tets_.stage(), vertices_, colours_.first[colour], stiffness_,
                                 step_sizes_, target_, force_, free_, tets_.position()});
    }
    if (!options.chebyshev_rho) continue;
    weight = options.chebyshev_weight(sweep, weight);
    for_each(position.size(), Extrapolate{weight, tets_.position(), last_, before_last_});
  }
  tets_.position().copy_to(position);
}

}  // namespace lissom::device
