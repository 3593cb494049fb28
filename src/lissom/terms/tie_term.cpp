#include "lissom/terms/tie_term.hpp"

namespace lissom {
namespace {

double add_link(const Link& link, const Field& position, double sign, Field& gradient) {
  const Response response = link.respond<false>(link.offset_at(position));
  for (int i = 0; i < link.count; ++i) gradient[link.vertices[i]] += link.shared(i, sign * response.gradient);
  return sign * response.energy;
}

}  // namespace

TieTerm::TieTerm(const Model& model, bool turn) : Term(Role::constraint), model_(model), turn_(turn) {
  for (const Collider& collider : model.contact.colliders) first_poses_.push_back(collider.pose_at(0));
}

std::vector<Link> TieTerm::frozen_at(const Field& position) const {
  std::vector<Link> links = links_at({model_, position, *start_, schedule_, constants_, first_poses_});
  for (Link& link : links) link.origin = link.offset_at(position);
  return links;
}

void TieTerm::begin_step(const Stage& stage) {
  if (start_ == nullptr) list_constants(constants_);
  start_ = &stage.start;
  schedule_ = Schedule(model_, stage.loading, stage.start.time);
  links_ = frozen_at(stage.start.position);
}

void TieTerm::evaluate(const Field& position, Field& gradient, EnergySums& sums) {
  double energy = 0;
  for (const Link& link : links_) energy += add_link(link, position, 1, gradient);
  sums.total += energy;
}

std::optional<double> TieTerm::follow(const Field& position, Field& gradient) {
  const std::vector<Link> turned = turn_ ? frozen_at(position) : std::vector<Link>();
  double change = 0;
  for (std::size_t i = 0; i < links_.size(); ++i) {
    Link& link = links_[i];
    // No force stands for the turning of the closing direction, so iterates would chase it at a wide opening.
    if (turn_ && !link.softens) {
      const double removed = add_link(link, position, -1, gradient);
      change += removed + add_link(link = turned[i], position, 1, gradient);
    } else {
      const Vec3 offset = link.offset_at(position);
      link.slip = link.slip_at(offset);
      link.origin += offset;
    }
  }
  return turn_ ? std::optional(change) : std::nullopt;
}

}  // namespace lissom
