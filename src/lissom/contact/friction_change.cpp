#include "lissom/contact/friction_change.hpp"

namespace lissom {
namespace {

// Friction over the normal force.
Vec3 mobilised(const ContactScales& scales, const Pair& pair, const Vec3& slip) {
  return Friction<>{scales.friction_of(pair), scales.stick_distance(pair)}.secant(norm(slip)) * slip;
}

double sign_at(const Pair& pair, int corner) { return corner < pair.split() ? 1 : -1; }

}  // namespace

// Pairs come and go as surfaces slide, so each is compared with the likest of its points.
double friction_change(const Contact& contact, std::span<const FrictionState> before,
                       std::span<const FrictionState> after) {
  const ContactSurface& surface = contact.surface();
  Field frictions(surface.rest.size());
  std::vector<double> forces(frictions.size());
  for (const FrictionState& state : before) {
    const Pair pair = Contact::pair_in(state);
    const Vec3 friction = state.force * mobilised(contact.scales(), pair, state.slip);
    for (int i = 0; i < pair.count(); ++i) {
      frictions[pair.points[i]] += sign_at(pair, i) * friction;
      forces[pair.points[i]] += state.force;
    }
  }
  std::vector<double> changes(surface.objects.size()), totals(changes.size());
  for (const FrictionState& state : after) {
    const Pair pair = Contact::pair_in(state);
    const Vec3 now = mobilised(contact.scales(), pair, state.slip);
    double least = forever;
    for (int i = 0; i < pair.count(); ++i) {
      if (const Index point = pair.points[i]; forces[point] > 0)
        least = std::min(least, norm(sign_at(pair, i) * now - frictions[point] / forces[point]));
    }
    for (const Index object : objects_of(surface, pair)) {
      changes[object] += state.force * (least < forever ? least : norm(now));
      totals[object] += state.force;
    }
  }
  double most = 0;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    if (surface.objects[i].collider < 0 && totals[i] > 0) most = std::max(most, changes[i] / totals[i]);
  }
  return most;
}

}  // namespace lissom
