#include "lissom/terms/tie_term.hpp"

namespace lissom {
namespace {

double add_constraint(const Constraint& constraint, const Field& position, double sign, Field& gradient) {
  const Response response = constraint.respond<false>(constraint.offset_at(position));
  for (int i = 0; i < constraint.count; ++i)
    gradient[constraint.vertices[i]] += constraint.shared(i, sign * response.gradient);
  return sign * response.energy;
}

}  // namespace

TieTerm::TieTerm(const Model& model, bool turn) : Term(Role::constraint), model_(model), turn_(turn) {
  for (const Collider& collider : model.contact.colliders) first_poses_.push_back(collider.pose_at(0));
}

std::vector<Constraint> TieTerm::frozen_at(const Field& position) const {
  std::vector<Constraint> constraints = constraints_at(step_at(position));
  for (Constraint& constraint : constraints) constraint.origin = constraint.offset_at(position);
  return constraints;
}

void TieTerm::begin_step(const Stage& stage) {
  start_ = &stage.start;
  schedule_ = Schedule(model_, stage.loading, stage.start.time);
  constraints_ = frozen_at(stage.start.position);
}

void TieTerm::evaluate(const Field& position, Field& gradient, EnergySums& sums) {
  double energy = 0;
  for (const Constraint& constraint : constraints_)
    energy += add_constraint(constraint, position, 1, gradient);
  sums.total += energy;
}

std::optional<double> TieTerm::update_lagged(const Field& position, Field& gradient) {
  const std::vector<Constraint> turned = turn_ ? frozen_at(position) : std::vector<Constraint>();
  double change = 0;
  for (std::size_t i = 0; i < constraints_.size(); ++i) {
    Constraint& constraint = constraints_[i];
    // No force stands for the turning of the closing direction, so iterates would chase it at a wide opening.
    if (turn_ && !constraint.softens) {
      const double removed = add_constraint(constraint, position, -1, gradient);
      change += removed + add_constraint(constraint = turned[i], position, 1, gradient);
    } else {
      const Vec3 offset = constraint.offset_at(position);
      constraint.slip = constraint.slip_at(offset);
      constraint.origin += offset;
    }
  }
  return turn_ ? std::optional(change) : std::nullopt;
}

}  // namespace lissom
