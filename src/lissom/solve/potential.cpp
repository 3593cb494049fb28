#include "lissom/solve/potential.hpp"

#include "lissom/energy/membrane_tangent.hpp"

namespace lissom {
namespace {

// A renewal of bending's forces leaves at most spring / (spring + inertia) of their error, where the spring
// is that of `freeze_bending`. They are renewed just so often that this comes to 0.7 a sweep, or else in
// every sweep.
int sweeps_per_renewal(double stiffness_ratio) {
  return int(std::clamp(std::log1p(1 / stiffness_ratio) / -std::log(0.7), 1.0, 10.0));
}

}  // namespace

double trapezoid_rise(const Iterate& from, const Iterate& to) {
  return 0.5 * parallel_total(from.position.size(), [&](std::size_t i) {
           return dot(from.gradient[i] + to.gradient[i], to.position[i] - from.position[i]);
         });
}

Potential::Potential(const Model& model, const Topology& topology)
    : rigidity(model),
      model_(model),
      topology_(topology),
      sweep_(model, topology),
      embedding_(model, topology),
      part_sweep_(model, topology, anchors),
      carrier_energy_(model),
      bending_(model, topology) {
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
  set_bending_width(bending_width_);
  if (embedding_.is_identity()) return;
  for (Index vertex = 0; vertex < model.body_vertex_count(); ++vertex) {
    if (topology.rigid_of[vertex] >= 0 && model.body_of(vertex).kind != Body::Kind::rigid)
      attached_.push_back(vertex);
  }
}

void Potential::set_bending_width(BendingWidth width) {
  bending_width_ = width;
  if (!bending_.empty()) bending_pattern_ = bending_.pattern(width);
  if (!embedding_.is_identity()) folded_pattern_ = embedding_.folded(vertex_pattern());
}

Material Potential::material_of_part(Index part) const {
  const Index vertex = topology_.parts[part][0];
  if (model_.body_of(vertex).kind != Body::Kind::rigid) return topology_.material_at(model_, vertex);
  // What leans on a rigid is about this much softer than it.
  constexpr double softer = 1e-4;
  const Index rigid = topology_.rigid_of[vertex];
  const double size = 2 * model_.rigids[rigid].radii.x;
  return {.mu = softer * rigidity.stiffness[rigid] / size, .density = part_masses_[part] / std::pow(size, 3)};
}

void Potential::begin_step(const Field& start, double inverse_dt, std::span<const Grip> grips) {
  if (contact_) contact_->begin_step(start, grips);
  free_axes_ = topology_.sum_by_part<Vec3>([&](Index vertex, Vec3& held) {
    held += Vec3{1, 1, 1} - anchors.free[vertex];
  });
  for (Vec3& axes : free_axes_) axes = {double(axes.x == 0), double(axes.y == 0), double(axes.z == 0)};
  start_ = &start;
  inverse_dt_ = inverse_dt;
  embedding_.hold(anchors.free);
  part_sweep_.begin_step(start);
  swept_ = anchors.free;
  rigid_energy_ = 0;
  for (std::size_t i = 0; i < model_.rigids.size(); ++i) {
    const Rigid& rigid = model_.rigids[i];
    for (const Index rider : rigid.riders) swept_[rider] = {};
    std::fill_n(swept_.begin() + rigid.first_corner, 4, Vec3());
    rigid_energy_ += 1e-6 * rigidity.stiffness[i] * rigid.radii.x * rigid.radii.x;
  }
  if (!model_.carriers.empty()) {
    for (std::size_t i = 0; i < swept_.size(); ++i) {
      if (topology_.carrier_of[i] >= 0) swept_[i] = {};
    }
    sweeps_anything_ = std::ranges::any_of(swept_, [](const Vec3& axes) { return axes != Vec3(); });
  }
  bending_.hold(anchors.free);
  bending_.begin_step(start, inverse_dt);
  sweeps_per_bending_ = sweeps_per_renewal(bending_.stiffness_ratio(inverse_dt));
  ties.follow(start);
  gather_links();
  prepare(sweep_);
}

void Potential::gather_links() {
  links_.clear();
  if (ties.links.empty()) return;
  if (contact_) links_.assign(contact_->lumped_links().begin(), contact_->lumped_links().end());
  std::ranges::copy_if(ties.links, std::back_inserter(links_),
                       [](const Link& link) { return link.count > 0; });
}

void Potential::evaluate_unguarded(Iterate& iterate) {
  embedding_.place(iterate.position);
  sweep_.load(iterate.position);
  iterate.energy = sweep_.evaluate(iterate.gradient);
  const BendingEnergy bent = bending_.evaluate(iterate.position, iterate.gradient);
  iterate.energy += {.total = bent.elastic + bent.viscous, .elastic = bent.elastic};
  const CarrierEnergy::Sums carried = carrier_energy_.evaluate(
      iterate.position, *start_, inverse_dt_, iterate.energy.inverted_corners > 0, iterate.gradient);
  iterate.energy += {carried.elastic + carried.viscous, carried.elastic, carried.inverted_points};
  iterate.attached.clear();
  for (const Index vertex : attached_) iterate.attached.push_back(iterate.gradient[vertex]);
  for (const auto& term : terms) iterate.energy.total += term->evaluate(iterate.position, iterate.gradient);
  for (std::size_t i = 0; i < attached_.size() && !terms.empty(); ++i) {
    if (!is_in_region(attached_[i])) iterate.attached[i] = iterate.gradient[attached_[i]];
  }
  iterate.energy.total += rigidity.evaluate(iterate.position, iterate.gradient);
  iterate.energy.total += ties.evaluate(iterate.position, iterate.gradient);
  if (contact_) iterate.energy.total += contact_->add_shifts(iterate.position, iterate.gradient);
  embedding_.fold(iterate.gradient);
}

void Potential::add_contact(Iterate& iterate) {
  if (!contact_) return;
  iterate.energy.total += contact_->evaluate(iterate.position, iterate.gradient);
  embedding_.fold(iterate.gradient);
}

void Potential::lag_friction(double share, Iterate& iterate) {
  if (!contact_) return;
  iterate.energy.total += contact_->lag_friction(share, iterate.position, iterate.gradient);
  embedding_.fold(iterate.gradient);
  gather_links();
}

double Potential::guard(const Field& from, Field& to, Restraint restraint, double collider_share) {
  embedding_.place(to);
  if (!contact_) return 1;
  double share = contact_->guard(from, to, restraint, collider_share);
  if (share == 1 || embedding_.is_identity()) return share;
  if (model_.rigids.empty()) {
    embedding_.place(to);
    return share;
  }
  // Part of the way along the chord of a turn, a rigid has shrunk. Its shape is put back if there is room,
  // and else the way to that shape is guarded in its turn, which leaves a shorter chord.
  constexpr int most_chords = 8;
  for (int chord = 0; chord < most_chords; ++chord) {
    Field reshaped = to;
    embedding_.place_rigidly(from, reshaped);
    const bool is_clear = contact_->is_clear(to, reshaped);
    if (!is_clear && collider_share > 0) break;
    to.swap(reshaped);
    const double left = is_clear ? 1 : contact_->guard(from, to, restraint);
    if (left == 1) break;
    share *= left;
  }
  return share;
}

double Potential::rise(const Iterate& from, const Iterate& to) const {
  const double difference = to.energy.total - from.energy.total;
  if (!std::isfinite(to.energy.total)) return std::numeric_limits<double>::infinity();
  if (is_clearly_above(to, from) || is_clearly_above(from, to)) return difference;
  return trapezoid_rise(from, to);
}

void Potential::follow(Iterate& iterate) {
  if (contact_) {
    iterate.energy.total += contact_->follow(iterate.position, iterate.gradient);
    embedding_.fold(iterate.gradient);
  }
  if (!ties.mounts.empty()) {
    iterate.energy.total += ties.turn(iterate.position, iterate.gradient);
    embedding_.fold(iterate.gradient);
  }
  ties.follow(iterate.position);
  gather_links();
  for (const auto& term : terms) term->follow(iterate.position);
}

void Potential::term_forces(const Field& position, Field& force) const {
  force.assign(position.size(), {});
  for (const auto& term : terms) term->evaluate(position, force);
  for (Vec3& one : force) one = -one;
}

// Bending couples vertices of one colour, so sweeps see its forces at `position`, and a spring that ties each
// vertex there. They lead downhill unless bending has become twice as stiff as that spring.
void Potential::freeze_bending(const Field& position, const Field& other_forces) {
  frozen_force_.assign(position.size(), {});
  swept_stiffness_.resize(position.size());
  bending_.evaluate(position, frozen_force_);
  parallel_for(position.size(), light_grain, [&](std::size_t i) {
    const double spring = bending_.bounds()[i];
    swept_stiffness_[i] = anchors.stiffness[i] + spring;
    frozen_force_[i] = other_forces[i] - frozen_force_[i] + spring * (position[i] - anchors.target[i]);
  });
}

// Sums the forces that sweeps hold fixed into `force_`, unless there are only the anchors'.
bool Potential::freeze_forces(const Field& position) {
  if (terms.empty() && (!contact_ || contact_->loose_forces().empty())) return false;
  term_forces(position, force_);
  if (contact_) {
    for (const auto& [vertex, force] : contact_->loose_forces()) force_[vertex] += force;
  }
  for (std::size_t i = 0; i < force_.size(); ++i) force_[i] += anchors.force[i];
  return true;
}

void Potential::relax_parts(Field& position) {
  if (links().empty()) return;
  part_sweep_.relax(links(), freeze_forces(position) ? force_ : anchors.force, position);
}

template <class Real>
void Potential::relax(Sweep<Real>& sweep, Field& position, int sweeps) {
  if (!sweeps_anything_) return;
  const bool has_forces = freeze_forces(position);
  if (has_forces) sweep.set_forces(force_);
  linked_.reset(links(), swept_, position);
  sweep.set_linked(linked_.vertices().empty() ? nullptr : &linked_);
  sweep.load(position);
  for (int i = 0; i < sweeps; ++i) {
    if (!bending_.empty() && i % sweeps_per_bending_ == 0) {
      if (i > 0) sweep.store(swept_, position);
      freeze_bending(position, has_forces ? force_ : anchors.force);
      sweep.set_forces(frozen_force_);
      if (i == 0) sweep.set_stiffness(swept_stiffness_);
    }
    sweep.relax();
  }
  sweep.store(swept_, position);
  if (has_forces || !bending_.empty()) sweep.set_forces(anchors.force);
  if (!bending_.empty()) sweep.set_stiffness(anchors.stiffness);
}

template void Potential::relax(Sweep<double>&, Field&, int);
template void Potential::relax(Sweep<float>&, Field&, int);

BlockMatrix Potential::hessian(const Field& position, Curvature curvature, MembraneTangent* tangent) const {
  BlockMatrix matrix(vertex_pattern());
  add_solid_hessian(model_, position, *start_, inverse_dt_, curvature, matrix);
  if (tangent != nullptr) {
    tangent->add_hessian(position, curvature, matrix);
  } else {
    add_membrane_hessian(model_, position, *start_, inverse_dt_, curvature, matrix);
  }
  bending_.add_hessian(position, curvature, bending_width_, matrix);
  rigidity.add_hessian(position, curvature, matrix);
  carrier_energy_.add_hessian(position, *start_, inverse_dt_, curvature, matrix);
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
  if (embedding_.is_identity()) return matrix;
  return embedding_.fold(matrix, folded_pattern_, rigidity.stiffness);
}

}  // namespace lissom
