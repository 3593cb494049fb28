#include "lissom/terms/membrane/strain_projection.hpp"

#include <map>

#include "lissom/energy/membrane.hpp"

namespace lissom {
namespace {

constexpr int most_sweeps = 16;
constexpr double close_enough = 0.01;  // of the cap

}  // namespace

StrainProjection::StrainProjection(Potential& potential) : potential_(potential) {
  const Model& model = potential.model();
  for (const Body& body : model.bodies) {
    const std::optional<Limiter>& limiter = body.film.limiter;
    if (body.kind != Body::Kind::film || !limiter || limiter->kind != Limiter::Kind::projection) continue;
    Film film{&body, strain_caps(body.film), 1 - limiter->compress_cap.value_or(1), 1 + limiter->cap};
    for (Index face = body.faces.begin; face < body.faces.end; ++face)
      film.triangles.push_back(rest_triangle(model, model.faces[face]));
    films_.push_back(std::move(film));
  }
}

// A vertex is pinched if something else touches it, and the forces that press on it mostly cancel.
StrainProjection::Pinch StrainProjection::pinch_of(const Body& body) const {
  struct Pressed {
    Vec3 net;
    double total = 0, friction = 0;
  };
  std::map<Index, Pressed> pressed;
  const auto is_own = [&](Index vertex) {
    return vertex >= body.vertices.begin && vertex < body.vertices.end;
  };
  for (const Constraint& constraint : potential_.constraints()) {
    if (constraint.kind != Constraint::Kind::contact) continue;
    const double force = -constraint.pressing(constraint.gap).slope;
    double own_weight = 0;  // zero where the film touches itself
    for (int i = 0; i < constraint.count; ++i)
      own_weight += is_own(constraint.vertices[i]) ? constraint.weights[i] : 0;
    for (int i = 0; i < constraint.count; ++i) {
      if (!is_own(constraint.vertices[i])) continue;
      Pressed& sum = pressed[constraint.vertices[i]];
      sum.net += constraint.weights[i] * force * constraint.normal;
      sum.total += std::abs(constraint.weights[i]) * force;
      if (std::abs(own_weight) > 0.5)
        sum.friction += std::abs(constraint.weights[i]) * constraint.friction.limit;
    }
  }
  Pinch pinch;
  for (const auto& [vertex, sum] : pressed) {
    if (sum.friction == 0 || norm(sum.net) > sum.total / 2 || potential_.inertia.free[vertex] == Vec3())
      continue;
    pinch.vertices.push_back(vertex);
    pinch.friction += sum.friction;
  }
  return pinch;
}

void StrainProjection::find_mobilities(Film& film, std::span<const Index> pinched) {
  const InertiaTerm& inertia = potential_.inertia;
  std::vector<bool> is_pinned(inertia.free.size()), is_bonded(inertia.free.size());
  for (const Constraint& constraint : potential_.ties()) {
    for (int i = 0; i < constraint.count; ++i) is_bonded[constraint.vertices[i]] = true;
  }
  for (Index vertex = film.body->vertices.begin; vertex < film.body->vertices.end; ++vertex) {
    const bool is_held = potential_.topology().rigid_of[vertex] >= 0 || is_bonded[vertex] ||
                         std::ranges::binary_search(pinched, vertex);
    mobility_[vertex] = is_held ? Vec3() : inertia.free[vertex] / inertia.stiffness[vertex];
    is_pinned[vertex] = mobility_[vertex] == Vec3();
  }
  if (is_pinned == film.is_pinned) return;
  film.is_pinned = std::move(is_pinned);
  film.tethers = tethers_of(potential_.model(), potential_.topology(), *film.body, film.is_pinned);
}

void StrainProjection::push(Index vertex, const Vec3& force) {
  position_[vertex] += times(mobility_[vertex], force);
  forces_[vertex] += force;
}

// Corrections go by a vertex's whole mobility, so that one on a rail across the force is not flung along it.
void StrainProjection::pull_together(Index first, Index second, double reach) {
  const Vec3 way = position_[second] - position_[first];
  if (squared_norm(way) <= reach * reach) return;
  const double mobility = largest_magnitude(mobility_[first]) + largest_magnitude(mobility_[second]);
  if (mobility == 0) return;
  const Vec3 force = (1 - reach / norm(way)) / mobility * way;
  push(first, force);
  push(second, -force);
}

// Takes each principal stretch that is past its cap back to it. Returns whether one was far past.
bool StrainProjection::project_face(const Film& film, Index face) {
  const Triangle& corners = potential_.model().faces[film.body->faces.begin + face];
  const RestTriangle<double>& rest = film.triangles[face];
  const PlaneTensor<double> strain = deformed(rest, position_, corners).strain();
  const double radius = strain.radius(), largest = strain.mean + radius, least = strain.mean - radius;
  if (largest <= film.caps.upper && least >= film.caps.lower) return false;
  // The edges first: between two heavy corners, the light third would else take all of the move in vain.
  const Field& at_rest = potential_.model().rest;
  for (int i = 0; i < 3; ++i) {
    const Index from = corners[i], to = corners[(i + 1) % 3];
    pull_together(from, to, film.most_stretch * norm(at_rest[to] - at_rest[from]));
  }
  const auto project_along = [&](double x, double y) {
    const Vec3 image = deformed(rest, position_, corners).along(x, y), slopes = rest.slopes(x, y);
    const double stretch = norm(image);
    const double excess = stretch - std::clamp(stretch, film.least_stretch, film.most_stretch);
    double mobility = 0;
    for (int i = 0; i < 3; ++i) mobility += slopes[i] * slopes[i] * largest_magnitude(mobility_[corners[i]]);
    if (excess == 0 || mobility * stretch == 0) return;
    for (int i = 0; i < 3; ++i) push(corners[i], -excess * slopes[i] / (mobility * stretch) * image);
  };
  const auto [x, y] = major_axis(strain, radius);
  project_along(x, y);
  project_along(-y, x);
  return largest > (1 + close_enough) * film.caps.upper || least < (1 + close_enough) * film.caps.lower;
}

// Gauss and Seidel's order, there and back in turn.
void StrainProjection::project(const Film& film) {
  const Index count = film.body->faces.size();
  bool is_far = true;
  for (int sweep = 0; sweep < most_sweeps && is_far; ++sweep) {
    for (const auto& [vertex, pin, length] : film.tethers)
      pull_together(vertex, pin, film.most_stretch * length);
    is_far = false;
    for (Index i = 0; i < count; ++i)
      is_far = project_face(film, sweep % 2 == 0 ? i : count - 1 - i) || is_far;
  }
}

// A pinch that would need more than its friction slips: the film then takes the blend of the held and the
// loose result that needs just that much.
void StrainProjection::project_within_friction(Film& film, const Field& solved) {
  const Pinch pinch = pinch_of(*film.body);
  find_mobilities(film, pinch.vertices);
  project(film);
  Vec3 pull;
  for (const Index vertex : pinch.vertices) pull += forces_[vertex];
  if (norm(pull) <= pinch.friction) return;

  const Field held = position_, held_forces = forces_;
  const auto [begin, end] = film.body->vertices;
  for (Index vertex = begin; vertex < end; ++vertex) position_[vertex] = solved[vertex], forces_[vertex] = {};
  find_mobilities(film, {});
  project(film);
  const double fraction = pinch.friction / norm(pull);
  for (Index vertex = begin; vertex < end; ++vertex) {
    position_[vertex] += fraction * (held[vertex] - position_[vertex]);
    forces_[vertex] += fraction * (held_forces[vertex] - forces_[vertex]);
  }
}

void StrainProjection::apply(Iterate& iterate, std::span<Vec3> forces) {
  position_ = iterate.position;
  mobility_.resize(position_.size());
  forces_.assign(position_.size(), {});
  for (Film& film : films_) project_within_friction(film, iterate.position);
  if (position_ != iterate.position && potential_.filter() != nullptr) {
    potential_.filter()->forbid_overlap(true);
    potential_.filter_step(iterate.position, position_, FilterScope::points);
  }
  iterate.position.swap(position_);
  for (std::size_t i = 0; i < forces.size(); ++i) {
    forces[i] += forces_[i];
    iterate.gradient[i] -= times(Vec3{1, 1, 1} - potential_.inertia.free[i], forces_[i]);
  }
}

}  // namespace lissom
