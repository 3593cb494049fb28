#include "lissom/adjoint/taped_step.hpp"

namespace lissom {

TapedStep::Vertex& TapedStep::vertex_at(Index vertex) {
  if (place_of_[vertex] < 0) {
    place_of_[vertex] = Index(vertices_.size());
    vertices_.push_back({vertex, tape_.input(view_->position[vertex])});
  }
  return vertices_[place_of_[vertex]];
}

const TapedVector& TapedStep::start(Index vertex) {
  TapedVector& made = vertex_at(vertex).start;
  if (made.x.tape == nullptr)
    made = tape_.input(view_->start.position[vertex], view_->by_start.position[vertex]);
  return made;
}

void TapedStep::add_loss(const Wrench& weights, const TapedVector& force, const TapedVector& place) {
  if (!is_zero(weights))
    add_loss(dot(constant(weights.force) + cross(constant(weights.torque), place), force));
}

void TapedStep::record_film(Index index) {
  const Model& model = view_->potential.model();
  const Body& body = model.bodies[index];
  const auto input = [&](double FilmConstants::*member) {
    return tape_.input(view_->constants.films[index].*member,
                       view_->cotangents.constants.films[index].*member);
  };
  const Taped stiffness = input(&FilmConstants::stiffness), poisson = input(&FilmConstants::poisson),
              limiter = input(&FilmConstants::limiter_stiffness), floor = input(&FilmConstants::floor),
              ratio = view_->potential.inverse_dt() * input(&FilmConstants::retardation);
  const StrainCaps<Taped> caps{input(&FilmConstants::lower_cap), input(&FilmConstants::upper_cap)};
  for (Index i = body.faces.begin; i < body.faces.end; ++i) {
    const auto& [a, b, c] = model.faces[i];
    const RestTriangle<double>& shape = view_->constants.faces[i];
    RestTriangle<double>& sink = view_->cotangents.constants.faces[i];
    const RestTriangle<Taped> rest{tape_.input(shape.xx, sink.xx), tape_.input(shape.xy, sink.xy),
                                   tape_.input(shape.yy, sink.yy)};
    const Tangents<Taped> now = rest.deformed(position(b) - position(a), position(c) - position(a));
    const PlaneTensor<Taped> strain = now.strain(),
                             before = rest.deformed(start(b) - start(a), start(c) - start(a)).strain();
    const Taped area = rest.area();
    const auto stress_of = [&](const Taped& modulus, const auto& bounds) {
      const auto response = DampedMembrane<Taped>::at(strain, before, poisson, bounds, ratio);
      return modulus * response.gain * area * response.state.stress;
    };
    PlaneTensor<Taped> stress = stress_of(stiffness, StressFloor<Taped>{floor / area});
    if (limiter.value > 0) stress = stress + stress_of(limiter, caps);
    const TapedVector x = rest.slopes(stress.mean + stress.skew, stress.shear),
                      y = rest.slopes(stress.shear, stress.mean - stress.skew);
    for (int corner = 0; corner < 3; ++corner)
      vertex_at(model.faces[i][corner]).of_smooth += now.along(x[corner], y[corner]);
  }
}

void TapedStep::record_pressures() {
  const Model& model = view_->potential.model();
  for (std::size_t i = 0; i < model.pressures.size(); ++i) {
    const Taped sixth = tape_.input(view_->schedule.pressures[i], view_->by_schedule.pressures[i]) / 6.0;
    for (const auto& [a, b, c] : model.pressures[i].faces) {
      const TapedVector share = sixth * cross(position(b) - position(a), position(c) - position(a));
      for (const Index corner : {a, b, c}) {
        // A rigid's read-out weighs the smooth forces, and a region's leaves out the pressure on it.
        Vertex& vertex = vertex_at(corner);
        (view_->potential.is_in_region(corner) ? vertex.of_links : vertex.of_smooth) += share;
      }
    }
  }
}

void TapedStep::record(const SolveView& view) {
  view_ = &view;
  tape_.clear();
  loss_ = {};
  place_of_.resize(view.position.size(), -1);
  for (const Vertex& vertex : vertices_) place_of_[vertex.index] = -1;
  vertices_.clear();
  vertices_.reserve(view.position.size());  // so that references to them last
  const Model& model = view.potential.model();
  for (Index body = 0; body < Index(model.bodies.size()); ++body) {
    if (model.bodies[body].kind == Body::Kind::film) record_film(body);
  }
  record_pressures();
  if (view.potential.contact() != nullptr) record_contact(view, *this);
  record_ties(view, *this);
}

void TapedStep::add_slopes(const Field& of_links, const Field& of_smooth, bool with_loss, Field& slopes) {
  tape_.begin_sum();
  for (const Vertex& vertex : vertices_) {
    tape_.weigh(vertex.of_links, of_links[vertex.index]);
    tape_.weigh(vertex.of_smooth, of_smooth[vertex.index]);
  }
  if (with_loss) tape_.weigh(loss_, 1);
  tape_.reverse();
  for (const Vertex& vertex : vertices_) slopes[vertex.index] += tape_.slope_by(vertex.position);
}

Taped friction_secant(const Taped& limit, const Taped& give, const Taped& slip) {
  const Friction unit{1, 1};
  const Taped ratio = slip / give;
  const double secant = unit.secant(ratio.value);
  const double slope = ratio.value > 0 ? (unit.at(ratio.value).curvature - secant) / ratio.value : 0;
  return limit / give * Tape::result(secant, ratio, slope);
}

}  // namespace lissom
