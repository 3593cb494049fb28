#pragma once

#include "lissom/energy/link.hpp"

namespace lissom {

/// Links that last for a whole step and have no gap, such as those of drives.
struct Ties {
  std::vector<Link> links;

  /// Adds to the gradient and returns the energy.
  double evaluate(const Field& position, Field& gradient) const {
    double energy = 0;
    for (const Link& link : links) {
      const Response response = link.respond<false>(link.offset_at(position));
      for (int i = 0; i < link.count; ++i) gradient[link.vertices[i]] += link.weights[i] * response.gradient;
      energy += response.energy;
    }
    return energy;
  }

  /// Measures the offsets from this position, and leaves the energies as they were.
  void follow(const Field& position) {
    for (Link& link : links) {
      const Vec3 offset = link.offset_at(position);
      link.slip = link.slip_at(offset);
      link.origin += offset;
    }
  }
};

}  // namespace lissom
