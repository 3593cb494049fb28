#include "lissom/terms/bending/bending_slopes.hpp"

namespace lissom {
namespace {

constexpr double poisson_step = 1e-5;

// With the same rigidity, whatever else changes.
Model varied(Model model, double more_poisson, double more_retardation) {
  for (Body& body : model.bodies) {
    if (body.kind != Body::Kind::film) continue;
    FilmMaterial& film = body.film;
    const double retardation = retardation_time(film) + more_retardation;
    film.bending = film.rigidity();
    film.poisson += more_poisson;
    film.damping = 1;
    film.damping = retardation / retardation_time(film);
  }
  return model;
}

}  // namespace

struct BendingSlopes::Variant {
  Variant(Model changed, const Topology& topology) : model(std::move(changed)), bending(model, topology) {}

  Model model;
  Bending bending;
};

BendingSlopes::BendingSlopes(const Model& model, const Topology& topology)
    : model_(model), own_(model, topology) {
  for (const auto& [poisson, retardation] : {std::pair(poisson_step, 0.0), {-poisson_step, 0.0}, {0.0, 1.0}})
    variants_.push_back(std::make_unique<Variant>(varied(model, poisson, retardation), topology));
  for (const Body& body : model.bodies) {
    if (body.kind == Body::Kind::film)
      reach_ = std::min(reach_, 2e-5 * topology.spacing_at(model, body.vertices.begin));
  }
}

BendingSlopes::~BendingSlopes() = default;

void BendingSlopes::begin_step(const Field& position, const Field& start, const Field& free,
                               double inverse_dt) {
  position_ = &position, start_ = &start, free_ = &free;
  inverse_dt_ = inverse_dt;
  own_.hold(free);
  own_.begin_step(start, inverse_dt);
}

template <class Gradient>
void BendingSlopes::add_rate(const Field& dual, const Gradient& gradient_at, Field& slopes) const {
  double largest = 0;
  for (const Body& body : model_.bodies) {
    for (Index i = body.vertices.begin; body.kind == Body::Kind::film && i < body.vertices.end; ++i)
      largest = std::max(largest, largest_magnitude(dual[i]));
  }
  if (largest == 0) return;
  Field moved(dual.size()), gradient;
  for (const double step : {reach_ / largest, -reach_ / largest}) {
    for (std::size_t i = 0; i < dual.size(); ++i) moved[i] = (*position_)[i] + step * dual[i];
    gradient.assign(dual.size(), {});
    gradient_at(moved, gradient);
    for (std::size_t i = 0; i < dual.size(); ++i) slopes[i] += 0.5 / step * gradient[i];
  }
}

void BendingSlopes::add_by_position(const Field& dual, Field& slopes) {
  add_rate(
      dual, [&](const Field& moved, Field& gradient) { own_.evaluate(moved, gradient); }, slopes);
}

void BendingSlopes::add_others(const Field& dual, Field& by_start, Constants& by_constants) {
  const auto works_of = [&](Bending& bending) {
    bending.hold(*free_);
    bending.begin_step(*start_, inverse_dt_);
    Field gradient(dual.size());
    bending.evaluate(*position_, gradient);
    std::vector<double> works;
    for (const Body& body : model_.bodies) {
      works.push_back(0);
      for (Index i = body.vertices.begin; i < body.vertices.end; ++i)
        works.back() += dot(dual[i], gradient[i]);
    }
    return works;
  };
  const std::vector<double> own = works_of(own_), above = works_of(variants_[0]->bending),
                            below = works_of(variants_[1]->bending), slower = works_of(variants_[2]->bending);
  bool is_damped = false;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const Body& body = model_.bodies[i];
    if (body.kind != Body::Kind::film || body.film.rigidity() == 0) continue;
    by_constants.films[i].rigidity += own[i] / body.film.rigidity();
    by_constants.films[i].poisson += (above[i] - below[i]) / (2 * poisson_step);
    by_constants.films[i].retardation += slower[i] - own[i];
    is_damped = is_damped || body.film.damping * inverse_dt_ > 0;
  }
  if (!is_damped) return;
  // The viscous potential is symmetric in the start and the end.
  const auto gradient_at_start = [&](const Field& moved, Field& gradient) {
    own_.begin_step(moved, inverse_dt_);
    own_.evaluate(*start_, gradient);
  };
  add_rate(dual, gradient_at_start, by_start);
}

}  // namespace lissom
