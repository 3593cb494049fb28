#include "lissom/solve/potential.hpp"

#include "lissom/energy/membrane.hpp"

namespace lissom {

Potential::Potential(const Model& model, const Topology& topology)
    : model_(model), topology_(topology), sweep_(model, topology) {
  const std::size_t count = model.rest.size();
  if (model.contact.enabled) contact_ = std::make_unique<Contact>(model, topology);
  part_masses_ = topology.sum_by_part<double>([&](Index vertex, double& sum) { sum += model.mass[vertex]; });
  anchors = {std::vector(count, 0.0), model.rest, Field(count), Field(count, {1, 1, 1})};
  cancelled_energy_ = parallel_total(model.tets.size(), [&](std::size_t tet) {
    return model.material_of(Index(tet)).mu * signed_volume(model.rest, model.tets[tet]);
  });
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::film) continue;
    const double shear =
        (membrane_stiffness(body.film) + limiter_stiffness(body.film)) * (1 - body.film.poisson) / 2;
    for (Index face = body.faces.begin; face < body.faces.end; ++face)
      film_modulus_ += shear * rest_triangle(model, model.faces[face]).area();
  }
}

void Potential::begin_step(const Field& start, double inverse_dt, std::span<const Grip> grips) {
  if (contact_) contact_->begin_step(start, grips);
  free_axes_ = topology_.sum_by_part<Vec3>([&](Index vertex, Vec3& held) {
    held += Vec3{1, 1, 1} - anchors.free[vertex];
  });
  for (Vec3& axes : free_axes_) axes = {double(axes.x == 0), double(axes.y == 0), double(axes.z == 0)};
  start_ = &start;
  inverse_dt_ = inverse_dt;
  sweep_.begin_step(anchors, start, inverse_dt);
}

void Potential::evaluate_unguarded(Iterate& iterate) {
  sweep_.load(iterate.position);
  iterate.energy = sweep_.evaluate(iterate.gradient);
  for (const auto& term : terms) iterate.energy.total += term->evaluate(iterate.position, iterate.gradient);
}

void Potential::add_contact(Iterate& iterate) {
  if (contact_) iterate.energy.total += contact_->evaluate(iterate.position, iterate.gradient);
}

double Potential::rise(const Iterate& from, const Iterate& to) const {
  const double difference = to.energy.total - from.energy.total;
  if (!std::isfinite(to.energy.total)) return std::numeric_limits<double>::infinity();
  if (is_clearly_above(to, from) || is_clearly_above(from, to)) return difference;
  // The trapezoid rule, which is exact for the quadratic that the potential is at this scale.
  return 0.5 * parallel_total(from.position.size(), [&](std::size_t i) {
           return dot(from.gradient[i] + to.gradient[i], to.position[i] - from.position[i]);
         });
}

void Potential::follow(Iterate& iterate) {
  if (contact_) iterate.energy.total += contact_->follow(iterate.position, iterate.gradient);
  for (const auto& term : terms) term->follow(iterate.position);
}

void Potential::term_forces(const Field& position, Field& force) const {
  force.assign(position.size(), {});
  for (const auto& term : terms) term->evaluate(position, force);
  for (Vec3& one : force) one = -one;
}

template <class Real>
void Potential::relax(Sweep<Real>& sweep, Field& position, int sweeps) {
  const bool has_forces = !terms.empty() || (contact_ && !contact_->loose_forces().empty());
  if (has_forces) {
    term_forces(position, force_);
    if (contact_) {
      for (const auto& [vertex, force] : contact_->loose_forces()) force_[vertex] += force;
    }
    for (std::size_t i = 0; i < force_.size(); ++i) force_[i] += anchors.force[i];
    sweep.set_forces(force_);
  }
  linked_.reset(links(), anchors.free, position);
  sweep.set_linked(linked_.vertices().empty() ? nullptr : &linked_);
  sweep.load(position);
  for (int i = 0; i < sweeps; ++i) sweep.relax();
  sweep.store(anchors.free, position);
  if (has_forces) sweep.set_forces(anchors.force);
}

template void Potential::relax(Sweep<double>&, Field&, int);
template void Potential::relax(Sweep<float>&, Field&, int);

BlockMatrix Potential::hessian(const Field& position, Curvature curvature, double least_strain) const {
  BlockMatrix matrix(topology_.neighbours);
  add_solid_hessian(model_, position, *start_, inverse_dt_, curvature, matrix);
  add_membrane_hessian(model_, position, *start_, inverse_dt_, curvature, least_strain, matrix);
  for (const auto& term : terms) term->add_hessian(position, curvature, matrix);
  parallel_for(position.size(), 256, [&](std::size_t index) {
    const auto vertex = Index(index);
    matrix(vertex, vertex) += Mat3::diagonal(anchors.stiffness[vertex]);
    Mat3* block = matrix.row(vertex);
    for (const Index other : matrix.pattern()[vertex]) {
      for (int axis = 0; axis < 3; ++axis) {
        (*block)[axis] = anchors.free[other][axis] * times(anchors.free[vertex], (*block)[axis]);
      }
      ++block;
    }
  });
  return matrix;
}

}  // namespace lissom
