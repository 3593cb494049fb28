#include "lissom/sim/strain_projection.hpp"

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

void StrainProjection::find_mobilities() {
  const Anchors& anchors = potential_.anchors;
  mobility_.assign(anchors.free.size(), {});
  std::vector<bool> is_pinned(anchors.free.size()), is_bonded(anchors.free.size());
  for (const Link& link : std::span(potential_.ties.links).subspan(potential_.ties.first_bond)) {
    for (int i = 0; i < link.count; ++i) is_bonded[link.vertices[i]] = true;
  }
  for (const Film& film : films_) {
    for (Index vertex = film.body->vertices.begin; vertex < film.body->vertices.end; ++vertex) {
      if (potential_.topology().rigid_of[vertex] < 0 && !is_bonded[vertex])
        mobility_[vertex] = anchors.free[vertex] / anchors.stiffness[vertex];
      is_pinned[vertex] = mobility_[vertex] == Vec3();
    }
  }
  if (is_pinned == is_pinned_) return;
  is_pinned_ = std::move(is_pinned);
  for (Film& film : films_)
    film.tethers = tethers_of(potential_.model(), potential_.topology(), *film.body, is_pinned_);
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

void StrainProjection::apply(Iterate& iterate, Field& forces) {
  if (films_.empty()) return;
  find_mobilities();
  position_ = iterate.position;
  forces_.assign(position_.size(), {});
  for (const Film& film : films_) project(film);
  if (position_ != iterate.position) potential_.guard(iterate.position, position_, Restraint::points);
  iterate.position.swap(position_);
  forces.resize(forces_.size());
  for (std::size_t i = 0; i < forces.size(); ++i) {
    forces[i] += forces_[i];
    iterate.gradient[i] -= times(Vec3{1, 1, 1} - potential_.anchors.free[i], forces_[i]);
  }
}

}  // namespace lissom
