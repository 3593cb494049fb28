// The loss's change between two models that are nearly the recorded one.
#include "lissom/adjoint/constants.hpp"
#include "lissom/adjoint/embedding.hpp"
#include "lissom/adjoint/sensitivity.hpp"

namespace lissom {
namespace {

constexpr auto require = LossChange::require;

void require_same_structure(const Model& base, const Model& other) {
  require(base.tets == other.tets && base.faces == other.faces && base.rest.size() == other.rest.size(),
          "changes the mesh's elements");
  const auto same_picks = [](const Batch& one, const Batch& another) {
    return one.kind == another.kind && (one.kind->joins || one.vertices == another.vertices);
  };
  require(std::ranges::equal(base.fixtures, other.fixtures, {}, &Fixture::vertices, &Fixture::vertices) &&
              std::ranges::equal(base.point_loads, other.point_loads, {}, &PointLoad::vertices,
                                 &PointLoad::vertices) &&
              std::ranges::equal(base.batches, other.batches, same_picks) &&
              std::ranges::equal(base.rigids, other.rigids, {}, &Rigid::embedded, &Rigid::embedded),
          "changes what a selector picks");
}

// A model as the laws read it.
struct Reading {
  Reading(const Cotangents& found, const Model& other)
      : model(with_nearest_controls(found.model, other)),
        topology(model),
        terms(make_terms(model, topology)),
        constants(model, terms),
        first(found.given_start.value_or(initial_state(model))),
        spans(found.spans),
        loadings(loadings_of(model, first, found.options, found.spans)) {}

  Schedule schedule_of(const Cotangents::Solve& solve) const {
    const Span& span = spans[solve.span];
    return {model, blend(loadings[solve.span], loadings[solve.span + 1], solve.shares),
            span.from + solve.start_fraction * span.length};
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
  Constants constants;
  State first;
  std::span<const Span> spans;
  std::vector<Loading> loadings;
};

void add_vectors(const Field& derivatives, const Field& minus, const Field& plus, LossChange& change) {
  for (std::size_t i = 0; i < 3 * derivatives.size(); ++i)
    change.add(derivatives[i / 3][i % 3], minus[i / 3][i % 3], plus[i / 3][i % 3]);
}

template <class Numbers>
void add_numbers(Numbers derivatives, Numbers minus, Numbers plus, LossChange& change) {
  change.add(derivatives.numbers(), minus.numbers(), plus.numbers());
}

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
  LossChange change{{{{low.model, low.terms}, {high.model, high.terms}}}};
  for (const auto& add_further : found.further_changes) add_further(change);
  add_numbers(found.constants, low.constants, high.constants, change);
  add_vectors(found.initial_position, low.first.position, high.first.position, change);
  add_vectors(found.initial_velocity, low.first.velocity, high.first.velocity, change);
  for (const Cotangents::Solve& solve : found.solves)
    add_numbers(solve.schedule, low.schedule_of(solve), high.schedule_of(solve), change);
  require(change.is_felt || low.contact_settings() != high.contact_settings(),
          "is no part of the balance of forces, but a switch, a time or a bound");
  return change.sum;
}

}  // namespace lissom
