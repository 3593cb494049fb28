#include "lissom/adjoint/constants.hpp"

#include "lissom/contact/mollifier.hpp"
#include "lissom/contact/narrow_phase.hpp"

namespace lissom {
namespace {

// Each element must be made of doubles alone.
template <class... Containers>
std::vector<std::span<double>> spans_of(Containers&... containers) {
  return {std::span(reinterpret_cast<double*>(containers.data()),
                    std::span(containers).size_bytes() / sizeof(double))...};
}

FilmConstants constants_of(const FilmMaterial& film) {
  const StrainCaps<double> caps = strain_caps(film);
  return {membrane_stiffness(film),
          limiter_stiffness(film),
          film.poisson,
          stress_floor(film, 1).depth,
          caps.lower,
          caps.upper,
          retardation_time(film),
          film.rigidity()};
}

}  // namespace

PairConstants constants_of(const Contact& contact, const Pair& pair) {
  const ContactSurface& surface = contact.surface();
  const Barrier barrier = contact.scales().barrier_of(pair);
  return {
      barrier.force, barrier.range,
      pair.kind == Pair::Kind::vertex_wall ? radius_at(surface, pair.points[0]) : radius_of(surface, pair),
      contact.scales().friction_of(pair),
      pair.kind == Pair::Kind::edge_edge ? parallel_threshold(surface, pair) : 0};
}

Constants::Constants(const Model& model, const Contact* contact)
    : rest(model.rest), start(model.start_or_rest()), mass(model.mass) {
  for (const PointLoad& load : model.point_loads)
    load_shares.insert(load_shares.end(), load.shares.begin(), load.shares.end());
  for (const Index index : model.tet_material) {
    const Material& material = model.materials[index];
    tets.push_back({material.mu, material.lam, material.damping, material.extras});
  }
  for (const Carrier& carrier : model.carriers)
    carriers.push_back({carrier.options.weight, carrier.options.inversion_factor});
  faces.resize(model.faces.size());
  for (const Body& body : model.bodies) {
    const bool is_film = body.kind == Body::Kind::film;
    films.push_back(is_film ? constants_of(body.film) : FilmConstants());
    for (Index face = body.faces.begin; is_film && face < body.faces.end; ++face)
      faces[face] = rest_triangle(model, model.faces[face]);
  }
  for (const Bond& bond : model.bonds) {
    for (const BondPoint& point : bond.points) {
      const auto law = Cohesion<>::of(bond.toughness, bond.strength, point.area, 0);
      bond_points.push_back({law.peak, law.end, point.offset, point.normal, point.weights});
    }
    for (const SeamHinge& hinge : bond.hinges) hinges.push_back({hinge.stiffness, hinge.weights});
  }
  for (const Collider& collider : model.contact.colliders) {
    const Wall wall(collider);
    walls.push_back({wall.center, wall.normal, wall.radius});
    first_poses.push_back(collider.pose_at(0));
  }
  for (const Batch& batch : model.batches) std::ranges::copy(batch.constants, std::back_inserter(batches));
  for (const Sensor& sensor : model.sensors) sensor_points.push_back(sensor.point);
  if (contact == nullptr) return;
  const ContactSurface& surface = contact->surface();
  collider_points.assign(surface.rest.begin() + surface.vertex_of.size(), surface.rest.end());
  give[0] = contact->scales().give();
  contact_damping[0] = model.contact.damping;
}

std::vector<std::span<double>> Constants::numbers() {
  return spans_of(rest, start, mass, load_shares, tets, carriers, films, faces, bond_points, hinges,
                  collider_points, walls, first_poses, batches, sensor_points, give, contact_damping);
}

Pose pose_of(const Fixture& fixture, const FixturePose& pose) {
  const Placement place(fixture, pose);
  return {place.rotation(), place({})};
}

Schedule::Schedule(const Model& model, const Loading& loading, double start_time)
    : gravity{loading.gravity}, masses(loading.masses), formulas(loading.formulas), forces(loading.forces) {
  for (std::size_t i = 0; i < model.fixtures.size(); ++i)
    fixtures.push_back(pose_of(model.fixtures[i], loading.fixtures[i]));
  for (const Collider& collider : model.contact.colliders) {
    colliders_before.push_back(collider.pose_at(start_time));
    colliders.push_back(collider.pose_at(loading.time));
  }
}

std::vector<std::span<double>> Schedule::numbers() {
  return spans_of(gravity, fixtures, masses, formulas, forces, colliders_before, colliders);
}

std::vector<Loading> loadings_of(const Model& model, const State& first, double dt, int steps) {
  std::vector<Loading> loadings{loading_of(model, first, dt)};
  Field travel = first.travel;
  double time = first.time;
  for (int step = 0; step < steps; ++step, time += dt) {
    loadings.push_back(loading_after(model, time, travel, dt));
    for (std::size_t i = 0; i < travel.size(); ++i) travel[i] = loadings.back().fixtures[i].travel;
  }
  return loadings;
}

}  // namespace lissom
