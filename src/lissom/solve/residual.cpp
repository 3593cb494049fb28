#include "lissom/solve/residual.hpp"

#include "lissom/energy/membrane.hpp"

namespace lissom {
namespace {

// Scattered forces mostly cancel, so their summed magnitudes count for this much beside a net force.
constexpr double cancelling = 1.0 / 20;

struct StepSums {
  double loads = 0, stiffness = 0, reach = 0;

  void operator+=(const StepSums& other) {
    loads += other.loads;
    stiffness += other.stiffness;
    reach = std::max(reach, other.reach);
  }
};

struct ForceSums {
  double unbalanced = 0, inertia = 0, reactions = 0;
  Vec3 net;

  void operator+=(const ForceSums& other) {
    unbalanced += other.unbalanced;
    inertia += other.inertia;
    reactions += other.reactions;
    net += other.net;
  }
};

}  // namespace

ResidualMeter::ResidualMeter(const Potential& potential, double tolerance)
    : potential_(potential), tolerance_(tolerance), parts_(potential.topology().parts.size()) {
  const Model& model = potential.model();
  const Topology& topology = potential.topology();
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
    const Mat3 edges = edge_matrix(model.rest, model.tets[tet]), areas = cofactor(edges);
    // The volume times the squared gradients of the four shape functions.
    const double shape =
        (squared_norm(areas) + squared_norm(areas * Vec3{1, 1, 1})) / (6 * determinant(edges));
    const Material& material = model.material_of(tet);
    Part& part = parts_[topology.part_of[model.tets[tet][0]]];
    part.elastic_stiffness += shape * (material.lam + 2 * material.mu);
    part.viscous_stiffness += shape * 2 * material.damping;
  }
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film) continue;
    for (Index face = body.faces.begin; face < body.faces.end; ++face) {
      const RestTriangle<double> rest = rest_triangle(model, model.faces[face]);
      const double shape =
          2 * rest.area() * (rest.xx * rest.xx + rest.xy * (rest.xy + rest.yy) + rest.yy * rest.yy);
      const double stiffness = shape * (membrane_stiffness(body.film) + limiter_stiffness(body.film));
      Part& part = parts_[topology.part_of[model.faces[face][0]]];
      part.elastic_stiffness += stiffness;
      part.viscous_stiffness += stiffness * retardation_time(body.film);
    }
  }
}

void ResidualMeter::begin_step() {
  const Anchors& anchors = potential_.anchors;
  const std::span<const double> bending = potential_.bending().bounds();
  Field of_terms;
  if (!potential_.terms.empty()) potential_.term_forces(potential_.start(), of_terms);
  std::vector<StepSums> sums = potential_.topology().sum_by_part<StepSums>([&](Index vertex, StepSums& sum) {
    sum += {norm(anchors.force[vertex]) + (of_terms.empty() ? 0 : norm(of_terms[vertex])),
            anchors.stiffness[vertex] + (bending.empty() ? 0 : bending[vertex]),
            largest_magnitude(anchors.target[vertex])};
  });
  for (std::size_t i = 0; i < potential_.model().rigids.size(); ++i) {
    const Index part = potential_.topology().part_of[potential_.model().rigids[i].first_corner];
    sums[part].stiffness += potential_.rigidity.stiffness[i];
  }
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    const double stiffness =
        part.elastic_stiffness + potential_.inverse_dt() * part.viscous_stiffness + sums[i].stiffness;
    part.loads = sums[i].loads;
    part.rounding = std::numeric_limits<double>::epsilon() * sums[i].reach * stiffness;
  }
}

Residual ResidualMeter::measure(const Iterate& iterate) const {
  const Anchors& anchors = potential_.anchors;
  const std::vector<ForceSums> sums =
      potential_.topology().sum_by_part<ForceSums>([&](Index vertex, ForceSums& sum) {
        const Vec3 unbalanced = times(anchors.free[vertex], iterate.gradient[vertex]);
        const double reaction = squared_norm(iterate.gradient[vertex] - unbalanced);
        sum += {norm(unbalanced),
                anchors.stiffness[vertex] * norm(iterate.position[vertex] - anchors.target[vertex]),
                reaction == 0 ? 0 : std::sqrt(reaction), unbalanced};
      });
  std::vector<Part> parts = parts_;
  for (const Link& link : potential_.links()) {
    const Response response = link.respond({});
    for (int i = 0; i < link.count; ++i) {
      Part& part = parts[potential_.topology().part_of[link.vertices[i]]];
      const double reach = largest_magnitude(iterate.position[link.vertices[i]]);
      part.contacts += std::abs(link.weights[i]) * norm(response.gradient);
      part.rounding += std::numeric_limits<double>::epsilon() * reach * std::abs(link.weights[i]) *
                       trace(response.hessian);
    }
  }
  Residual worst{.rounding = true};
  for (Index i = 0; i < Index(parts_.size()); ++i) {
    const ForceSums& sum = sums[i];
    const Part& part = parts[i];
    const double scale = std::max(
        {part.loads, part.contacts, sum.inertia, cancelling * sum.reactions, part.rounding / tolerance_});
    double value = std::max(norm(sum.net), cancelling * sum.unbalanced) / scale;
    if (!std::isfinite(sum.unbalanced + sum.reactions + sum.inertia))
      value = std::numeric_limits<double>::infinity();
    if (value > worst.value) worst.value = value, worst.part = i;
    worst.rounding = worst.rounding && sum.unbalanced <= part.rounding;
  }
  return worst;
}

}  // namespace lissom
