#include "lissom/adjoint/sensitivity.hpp"

#include <fmt/format.h>

#include "lissom/adjoint/bond_shape.hpp"
#include "lissom/adjoint/constants.hpp"
#include "lissom/adjoint/embedding.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/geometry/tet_shape.hpp"
#include "lissom/model/given_mesh.hpp"
#include "lissom/model/load_shares.hpp"

namespace lissom {
namespace {

double contract(const Pose& derivatives, const Pose& minus, const Pose& plus) {
  return trace(transposed(derivatives.rotation) * (plus.rotation - minus.rotation)) +
         dot(derivatives.shift, plus.shift - minus.shift);
}

// The derivative by the angle of a pose that is a function of its degrees.
template <class PoseAt>
double by_degrees(const Pose& derivatives, double degrees, const PoseAt& pose_at) {
  constexpr double step = 1e-3;
  return contract(derivatives, pose_at(degrees - step), pose_at(degrees + step)) / (2 * step);
}

void add_colliders(const Model& model, const std::vector<Pose>& derivatives, double time, double weight,
                   Sensitivity::Step& step) {
  for (std::size_t i = 0; i < derivatives.size() && weight != 0; ++i) {
    step.collider_translations[i] += weight * derivatives[i].shift;
    const std::optional<Motion>& motion = model.contact.colliders[i].motion;
    if (!motion || !motion->rotation) continue;
    Motion turned = *motion;
    step.collider_degrees[i] +=
        weight * by_degrees(derivatives[i], motion->rotation->degrees(time), [&](double degrees) {
          turned.rotation = Rotation{motion->rotation->axis, motion->rotation->center, degrees};
          return turned.at(time);
        });
  }
}

void add_loading(const Model& model, const Schedule& derivatives, const Loading& loading, double weight,
                 Sensitivity::Step& step) {
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    step.fixture_components[i] += weight * derivatives.fixtures[i].shift;
    step.fixture_degrees[i] +=
        weight * by_degrees(derivatives.fixtures[i], loading.fixtures[i].degrees,
                            [&](double degrees) { return pose_of(model.fixtures[i], {.degrees = degrees}); });
  }
  for (std::size_t i = 0; i < derivatives.forces.size(); ++i)
    step.forces[i] += weight * derivatives.forces[i];
  for (std::size_t i = 0; i < derivatives.formulas.size(); ++i)
    step.formulas[i] += weight * derivatives.formulas[i];
  add_colliders(model, derivatives.colliders, loading.time, weight, step);
}

void add_loads(const Model& model, Sensitivity::Step& step, Sensitivity::Step& sum) {
  add_scaled(1, step.forces, sum.forces);
  for (const Batch& batch : model.batches) {
    for (std::size_t i = 0; i < batch.formulas.size(); ++i) {
      if (batch.kind->formulas[i].nature == TermKind::Formula::Nature::load)
        batch.formulas_in(sum.formulas)[i] += batch.formulas_in(step.formulas)[i];
    }
  }
}

// What has let go reads no formula.
void drop_released(const Model& model, double time, double dt, Sensitivity::Step& step) {
  const auto drop = [&](const auto& things, auto&... derivatives) {
    for (std::size_t i = 0; i < things.size(); ++i) {
      if (!still_acts(things[i].until, time, dt)) ((derivatives[i] = {}), ...);
    }
  };
  drop(model.fixtures, step.fixture_components, step.fixture_degrees);
  drop(model.point_loads, step.forces);
  for (const Batch& batch : model.batches) {
    if (!still_acts(batch.until, time, dt)) std::ranges::fill(batch.formulas_in(step.formulas), 0.0);
  }
}

double sum_over(const std::vector<double>& values, std::span<const Index> corners) {
  double sum = 0;
  for (const Index corner : corners) sum += values[corner];
  return sum;
}

double by_tet_mass(const Cotangents& found, Index tet) {
  return found.model.with_nodes(tet, [&]<std::size_t N>(const std::array<Index, N>& nodes) {
    double sum = 0;
    for (int i = 0; i < int(N); ++i) sum += TetShape<N>::lumped_mass(i) * found.constants.mass[nodes[i]];
    return sum;
  });
}

// The rest shape sets the lumped masses.
void add_through_masses(const Cotangents& found, const Body& body, Field& derivatives) {
  const Model& model = found.model;
  for (Index index = body.tets.begin; index < body.tets.end; ++index) {
    const double by_volume = model.material_of(index).density * by_tet_mass(found, index);
    model.with_nodes(
        index, [&](const auto& nodes) { add_volume_gradient(model.rest, nodes, by_volume, derivatives); });
  }
  const double film_density = body.film.density * body.film.thickness;
  for (const Triangle& face : model.faces_of(body))
    add_area_gradient(model.rest, face, film_density / 3 * sum_over(found.constants.mass, face), derivatives);
}

}  // namespace

Sensitivity::Sensitivity(std::shared_ptr<const Cotangents> cotangents) : cotangents_(std::move(cotangents)) {}

Sensitivity::Elements Sensitivity::elements() const {
  const Model& model = cotangents_->model;
  Elements derivatives;
  for (std::size_t i = 0; i < model.tets.size(); ++i) {
    const TetConstants& tet = cotangents_->constants.tets[i];
    derivatives.mu.push_back(tet.mu);
    derivatives.lam.push_back(tet.lam);
    derivatives.damping.push_back(tet.damping);
    for (std::size_t k = 0; k < most_extras; ++k) derivatives.extras[k].push_back(tet.extras[k]);
    derivatives.density.push_back(tet.density +
                                  model.volume_of(Index(i)) * by_tet_mass(*cotangents_, Index(i)));
  }
  return derivatives;
}

Field Sensitivity::rest(Index index, const Reload& reload) const {
  const Cotangents& found = *cotangents_;
  const Model& model = found.model;
  const Body& body = model.bodies.at(index);
  const auto refuse = [&](std::string_view reason) {
    throw InputError(fmt::format("body '{}' has no gradient by its vertices, as it {}", body.name, reason));
  };
  if (found.without_rest.contains(index)) refuse(found.without_rest.at(index));
  if (body.spin != Vec3() && body.kind != Body::Kind::rigid)
    refuse("begins with a spin; give its initial velocities instead");
  if (is_bonded(model, body) && !reload) refuse("is bonded, and cannot be loaded again in another shape");
  Field derivatives = found.constants.rest;
  for (Index vertex = body.vertices.begin; vertex < body.vertices.end; ++vertex)
    derivatives[vertex] += found.derived_rest[vertex] + found.constants.start[vertex];
  for (const auto& add_further : found.further_rests) add_further(body, derivatives);
  add_through_masses(found, body, derivatives);
  std::span<const double> by_shares = found.constants.load_shares;
  for (const PointLoad& load : model.point_loads) {
    add_through_shares(model, load, by_shares, derivatives);
    by_shares = by_shares.subspan(load.shares.size());
  }
  for (Index vertex = body.vertices.begin; vertex < body.vertices.end && !found.given_start; ++vertex)
    derivatives[vertex] += found.initial_position[vertex];
  gather_edge_nodes(model, body, derivatives);
  Field own = through_bonds(index, reload);
  for (std::size_t i = 0; i < own.size(); ++i) own[i] += derivatives[body.vertices.begin + i];
  return own;
}

Field Sensitivity::through_bonds(Index index, const Reload& reload) const {
  return by_bond_shape(*cotangents_, cotangents_->model.bodies.at(index), reload);
}

MassMoments Sensitivity::mass_moments(Index index) const {
  const std::vector<Rigid>& rigids = cotangents_->model.rigids;
  const auto rigid = std::ranges::find(rigids, index, &Rigid::body);
  if (rigid == rigids.end()) throw InputError(fmt::format("body {} is not rigid", index));
  return by_mass_moments(*cotangents_, *rigid);
}

const Field& Sensitivity::collider_vertices(Index index) const {
  const auto found = cotangents_->collider_vertices.find(index);
  if (found != cotangents_->collider_vertices.end()) return found->second;
  throw InputError(fmt::format("collider '{}' has no gradient by its vertices, as it {}",
                               cotangents_->model.contact.colliders.at(index).name, met_with_fewer_faces));
}

const Field& Sensitivity::reference_position() const { return cotangents_->constants.start; }

const Field& Sensitivity::initial_position() const { return cotangents_->initial_position; }

const Field& Sensitivity::initial_velocity() const { return cotangents_->initial_velocity; }

std::vector<Sensitivity::Step> Sensitivity::steps() const {
  const Cotangents& found = *cotangents_;
  const Model& model = found.model;
  const std::vector<Loading> loadings =
      loadings_of(model, found.given_start.value_or(initial_state(model)), found.options, found.spans);
  const double dt = found.options.dt;
  const std::size_t fixtures = model.fixtures.size(), colliders = model.contact.colliders.size();
  // The first stands for the start, which is no step.
  std::vector steps(found.steps + 1, Step{Field(fixtures), std::vector<double>(fixtures), Field(colliders),
                                          std::vector<double>(colliders), Field(model.point_loads.size()),
                                          std::vector<double>(model.counts.formulas)});
  // Within a step, a value goes straight from that of the last step to its own.
  for (const auto& [span, shares, start_fraction, derivatives] : found.solves) {
    const int step = found.spans[span].step;
    const Loading &from = loadings[span], &to = loadings[span + 1];
    const auto share_out = [&](double time, const auto& add) {
      const double share = (time - loadings[0].time) / dt - (step - 1);
      add(share > 1 - 1e-9 ? 1 : share, steps[step]);
      if (share <= 1 - 1e-9) add(1 - share, steps[step - 1]);
    };
    const Loading loading = blend(from, to, shares);
    const double start_time = found.spans[span].from + start_fraction * found.spans[span].length;
    const Schedule& slopes = derivatives;
    share_out(loading.time,
              [&](double share, Step& sum) { add_loading(model, slopes, loading, share, sum); });
    share_out(start_time, [&](double share, Step& sum) {
      add_colliders(model, slopes.colliders_before, start_time, share, sum);
    });
  }
  // A load has its first value throughout the first step, but in statics it rises from nothing.
  const bool rises = found.options.is_static && (!found.given_start || found.given_start->step == 0);
  if (found.steps > 0 && !rises) add_loads(model, steps[0], steps[1]);
  for (int step = 1; step <= found.steps; ++step)
    drop_released(model, loadings[0].time + step * dt, dt, steps[step]);
  // A velocity moves its fixture in all later steps.
  for (std::size_t i = 0; i < fixtures; ++i) {
    Vec3 later;
    for (int step = found.steps; step > 0 && model.fixtures[i].is_velocity; --step) {
      later += steps[step].fixture_components[i];
      steps[step].fixture_components[i] = dt * later;
    }
  }
  steps.erase(steps.begin());
  return steps;
}

int Sensitivity::iterations() const { return cotangents_->iterations; }

const std::vector<Warning>& Sensitivity::warnings() const { return cotangents_->warnings; }

}  // namespace lissom
