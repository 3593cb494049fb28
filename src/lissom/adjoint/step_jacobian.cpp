#include "lissom/adjoint/step_jacobian.hpp"

#include "lissom/adjoint/preconditioner.hpp"

namespace lissom {

StepJacobian::StepJacobian(Potential& potential, bool is_rough)
    : potential_(potential),
      reach_(is_rough && !has_films(potential.model()) ? 1e-5 * typical_spacing(potential.model()) : 0),
      bending_(potential.model(), potential.topology()) {
  const Model& model = potential.model();
  for (Index vertex = 0; vertex < model.vertex_count(); ++vertex) {
    for (const Index other : potential.topology().neighbours[vertex]) {
      if (std::min(vertex, other) >= model.body_vertex_count()) corners_pattern_.items.push_back(other);
    }
    corners_pattern_.end_list();
  }
}

void StepJacobian::begin_step(const SolveView& view) {
  view_ = &view;
  const Model& model = potential_.model();
  if (reach_ > 0) {
    potential_.sweep().load(view.position);
    potential_.sweep().evaluate(gradient_);
  } else if (!model.tets.empty()) {
    add_solid_hessian(model, view.position, view.start.position, potential_.inverse_dt(), Curvature::exact,
                      solids_.emplace(potential_.topology().neighbours));
  }
  if (!potential_.embedding().is_identity()) {
    const CarrierEnergy& carriers = potential_.carrier_energy();
    corners_.emplace(carriers.inverted_tets(view.position).empty() ? corners_pattern_
                                                                   : potential_.topology().neighbours);
    potential_.rigidity.add_hessian(view.position, Curvature::exact, *corners_);
    carriers.add_hessian(view.position, view.start.position, potential_.inverse_dt(), Curvature::exact,
                         *corners_);
  }
  bending_.begin_step(view.position, view.start.position, potential_.anchors.free, potential_.inverse_dt());
  taped_.record(view);
}

// With the anchors.
void StepJacobian::apply_solids(const Field& dual, Field& slopes) {
  const double largest = reach_ > 0 ? largest_magnitude(dual) : 0;
  slopes.resize(dual.size());
  if (largest == 0) {
    parallel_for(dual.size(), light_grain,
                 [&](std::size_t i) { slopes[i] = potential_.anchors.stiffness[i] * dual[i]; });
    if (solids_) solids_->add_product(dual, slopes);
    return;
  }
  const double step = reach_ / largest;
  moved_.resize(dual.size());
  parallel_for(dual.size(), light_grain,
               [&](std::size_t i) { moved_[i] = view_->position[i] + step * dual[i]; });
  potential_.sweep().load(moved_);
  potential_.sweep().evaluate(slopes);
  parallel_for(dual.size(), light_grain,
               [&](std::size_t i) { slopes[i] = 1 / step * (slopes[i] - gradient_[i]); });
}

void StepJacobian::apply(const Field& of_links, const Field& of_smooth, bool with_loss, Field& slopes) {
  apply_solids(of_smooth, slopes);
  bending_.add_by_position(of_smooth, slopes);
  if (corners_) corners_->add_product(of_links, slopes);
  if (!taped_.empty()) taped_.add_slopes(of_links, of_smooth, with_loss, slopes);
}

void StepJacobian::deposit(const Field& of_smooth) {
  taped_.deposit();
  Constants& by_constants = view_->cotangents.constants;
  potential_.carrier_energy().add_slopes(
      view_->position, view_->start.position, potential_.inverse_dt(), of_smooth,
      {view_->by_start.position, by_constants.tets, by_constants.carriers});
  bending_.add_others(of_smooth, view_->by_start.position, by_constants);
}

}  // namespace lissom
