// The loss's change between two models that are nearly the recorded one.
#include <fmt/format.h>

#include "lissom/adjoint/constants.hpp"
#include "lissom/adjoint/sensitivity.hpp"
#include "lissom/contact/narrow_phase.hpp"

namespace lissom {
namespace {

void require(bool condition, std::string_view reason) {
  if (!condition) throw InputError(fmt::format("it {}, which has no gradient", reason));
}

// A carried body may be shifted as a whole. The reset's pose also follows how its mass is spread.
void require_same_carrier(const Model& base, const Model& other, std::size_t index) {
  const Carrier &carrier = base.carriers[index], &moved = other.carriers[index];
  const Index first = carrier.vertices.begin;
  require(carrier.options.resets == moved.options.resets,
          "turns off a carrier's reset, unless carrier.reset is given");
  const std::string& name = base.bodies[carrier.body].name;
  const bool is_lattice = carrier.is_lattice();
  for (Index vertex = first; vertex < carrier.vertices.end; ++vertex) {
    const Vec3 change = other.rest[vertex] - other.rest[first] - (base.rest[vertex] - base.rest[first]);
    require(norm(change) < 1e-10 * carrier.spacing(),
            fmt::format("changes the shape or the attitude of carried body '{}'", name));
    require(!carrier.options.resets || is_lattice ||
                std::abs(other.mass[vertex] * base.mass[first] / (other.mass[first] * base.mass[vertex]) -
                         1) < 1e-10,
            fmt::format("shifts the mass within body '{}', whose carrier is reset", name));
  }
  require(std::ranges::equal(carrier.cells, moved.cells, {}, &Carrier::Cell::tet, &Carrier::Cell::tet),
          "changes a carrier's cells");
}

void require_same_structure(const Model& base, const Model& other) {
  require(base.tets == other.tets && base.faces == other.faces && base.rest.size() == other.rest.size(),
          "changes the mesh's elements");
  for (std::size_t i = 0; i < base.carriers.size(); ++i) require_same_carrier(base, other, i);
  require(std::ranges::equal(base.fixtures, other.fixtures, {}, &Fixture::vertices, &Fixture::vertices) &&
              std::ranges::equal(base.point_loads, other.point_loads, {}, &PointLoad::vertices,
                                 &PointLoad::vertices) &&
              std::ranges::equal(base.batches, other.batches, {}, &Batch::vertices, &Batch::vertices) &&
              std::ranges::equal(base.rigids, other.rigids, {}, &Rigid::riders, &Rigid::riders),
          "changes what a selector picks");
  const auto same_points = [](const Bond& one, const Bond& another) {
    return std::ranges::equal(one.points, another.points, {}, &BondPoint::vertices, &BondPoint::vertices);
  };
  require(std::ranges::equal(base.bonds, other.bonds, same_points), "changes what a bond joins");
  for (const Body& body : base.bodies) {
    if (body.kind != Body::Kind::film || body.film.rigidity() == 0) continue;
    for (Index face = body.faces.begin; face < body.faces.end; ++face) {
      const Triangle& corners = base.faces[face];
      for (int i = 0; i < 3; ++i) {
        const auto length = [&](const Model& model) {
          return norm(model.rest[corners[i]] - model.rest[corners[(i + 1) % 3]]);
        };
        require(std::abs(length(other) / length(base) - 1) < 1e-10,
                "changes the rest shape of a film that bends");
      }
    }
  }
}

// A rigid's corners lie along its principal axes, which rounding chooses for a cube. So they are put where
// the recorded ones would be.
Model with_recorded_corners(const Model& base, Model other) {
  for (std::size_t i = 0; i < base.rigids.size(); ++i) {
    const Rigid& recorded = base.rigids[i];
    Rigid& rigid = other.rigids[i];
    const Index center = recorded.center();
    const Vec3 shift = other.rest[center] - base.rest[center];
    const auto spread = [](const Rigid& one) {
      const Mat3 scaled{one.radii.x * one.axes.x, one.radii.y * one.axes.y, one.radii.z * one.axes.z};
      return scaled * transposed(scaled);
    };
    const double size = recorded.radii.x;
    const auto keeps_its_place = [&](Index rider) {
      return norm(other.rest[rider] - base.rest[rider] - shift) < 1e-10 * size;
    };
    require(std::ranges::all_of(rigid.riders, keeps_its_place) &&
                std::sqrt(squared_norm(spread(rigid) - spread(recorded))) < 1e-10 * size * size,
            fmt::format("changes the shape, the attitude or the inertia of rigid '{}'", rigid.name));
    const Field& base_start = base.start_or_rest();
    for (Index corner = recorded.first_corner; corner < center; ++corner) {
      other.rest[corner] = base.rest[corner] + shift;
      if (!other.start.empty())
        other.start[corner] = base_start[corner] + (other.start[center] - base_start[center]);
    }
    rigid.axes = recorded.axes;
    rigid.radii = recorded.radii;
  }
  return other;
}

// A model as the laws read it.
struct Reading {
  Reading(const Cotangents& found, const Model& other)
      : model(with_recorded_corners(found.model, other)),
        topology(model),
        terms(make_terms(model, topology)),
        contact(contact_of(filter_of(terms))),
        constants(model, terms),
        first(found.given_start.value_or(initial_state(model))),
        loadings(loadings_of(model, first, found.dt, found.steps)) {}

  Schedule schedule_of(const Cotangents::Solve& solve) const {
    const Loading &from = loadings[solve.step - 1], &to = loadings[solve.step];
    return {model, blend(from, to, solve.share), from.time + solve.start_share * (to.time - from.time)};
  }

  // These reach the loss only through the pairs that touched, if any did.
  std::vector<double> contact_settings() const {
    const ContactOptions& options = model.contact;
    std::vector settings{options.friction, options.range.value_or(0), options.stiffness.value_or(0)};
    for (const Body& body : model.bodies) settings.push_back(body.friction.value_or(0));
    for (const Collider& collider : options.colliders) settings.push_back(collider.friction.value_or(0));
    return settings;
  }

  Model model;
  Topology topology;
  TermList terms;
  const Contact* contact;
  Constants constants;
  State first;
  std::vector<Loading> loadings;
};

class Change {
 public:
  void add(double slope, double minus, double plus) {
    if (minus == plus) return;
    sum += slope * (plus - minus);
    is_felt = true;
  }
  void add(const Field& slopes, const Field& minus, const Field& plus) {
    for (std::size_t i = 0; i < 3 * slopes.size(); ++i)
      add(slopes[i / 3][i % 3], minus[i / 3][i % 3], plus[i / 3][i % 3]);
  }
  template <class Numbers>
  void add_all(Numbers slopes, Numbers minus, Numbers plus) {
    const auto weights = slopes.numbers(), low = minus.numbers(), high = plus.numbers();
    const auto is_alike = [&](const auto& other) {
      return std::ranges::equal(weights, other, {}, std::ranges::size, std::ranges::size);
    };
    require(is_alike(low) && is_alike(high), "changes what the scene is made of");
    for (std::size_t i = 0; i < weights.size(); ++i) {
      for (std::size_t k = 0; k < weights[i].size(); ++k) add(weights[i][k], low[i][k], high[i][k]);
    }
  }

  double sum = 0;
  bool is_felt = false;
};

}  // namespace

double Sensitivity::change(const Model& minus, const Model& plus) const {
  const Cotangents& found = *cotangents_;
  require_same_structure(found.model, minus);
  require_same_structure(found.model, plus);
  const Reading low(found, minus), high(found, plus);
  const auto end_alike = [](const auto& one, const auto& other) { return one.until == other.until; };
  require(std::ranges::equal(minus.fixtures, plus.fixtures, end_alike) &&
              std::ranges::equal(minus.point_loads, plus.point_loads, end_alike) &&
              std::ranges::equal(minus.batches, plus.batches, end_alike),
          "changes the step in which something lets go");
  Change change;
  change.add_all(found.constants, low.constants, high.constants);
  change.add(found.initial_position, low.first.position, high.first.position);
  change.add(found.initial_velocity, low.first.velocity, high.first.velocity);
  for (const Cotangents::Solve& solve : found.solves) {
    change.add_all(solve.schedule, low.schedule_of(solve), high.schedule_of(solve));
  }
  if (low.contact != nullptr && high.contact != nullptr) {
    for (const Reading* reading : {&low, &high})
      require(reading->contact->surface().faces == found.contact_faces,
              "changes how finely a hard mesh is met");
    for (const auto& [pair, slopes] : found.pairs) {
      const PairConstants before = constants_of(*low.contact, pair),
                          after = constants_of(*high.contact, pair);
      for (const auto member : {&PairConstants::force, &PairConstants::range, &PairConstants::radius,
                                &PairConstants::friction, &PairConstants::parallel_threshold})
        change.add(slopes.*member, before.*member, after.*member);
    }
  }
  require(change.is_felt || low.contact_settings() != high.contact_settings(),
          "is no part of the balance of forces, but a switch, a time or a bound");
  return change.sum;
}

}  // namespace lissom
