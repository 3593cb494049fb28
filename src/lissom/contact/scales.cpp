#include "lissom/contact/scales.hpp"

#include "lissom/contact/hard_surface.hpp"
#include "lissom/contact/narrow_phase.hpp"
#include "lissom/geometry/diameter.hpp"
#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

constexpr std::array sample_times{0.0, 0.1, 1.0};

double diagonal_of(const Model& model, const Body& body) {
  return norm(bounds_of(model.rest_of(body)).size());
}

double mass_of(const Model& model, const Body& body) {
  for (const Rigid& rigid : model.rigids) {
    if (rigid.body >= 0 && &model.bodies[rigid.body] == &body) return 4 * model.mass[rigid.first_control];
  }
  return std::accumulate(model.mass.begin() + body.vertices.begin, model.mass.begin() + body.vertices.end,
                         0.0);
}

TermKind::Loads loads_at(const Batch& batch, double time) {
  std::vector<double> formulas(batch.formulas.size());
  std::ranges::transform(batch.formulas, formulas.begin(), [&](const Expression& one) { return one(time); });
  return batch.kind->loads(batch, formulas);
}

// The force of all drives and point loads. Formulas are sampled; the barrier bears a hundredfold error.
double applied_force(const Model& model) {
  double most = 0;
  for (const double time : sample_times) {
    double sum = 0;
    for (const Batch& batch : model.batches) sum += loads_at(batch, time).force;
    for (const PointLoad& load : model.point_loads)
      sum += load.mass * norm(model.gravity) +
             norm({load.force[0](time), load.force[1](time), load.force[2](time)});
    if (std::isfinite(sum)) most = std::max(most, sum);
  }
  return most;
}

// A spin counts with the speed of the body's rim.
double twice_kinetic_energy(const Model& model) {
  double sum = 0;
  for (const Body& body : model.bodies) {
    sum += mass_of(model, body) *
           std::pow(norm(body.velocity) + norm(body.spin) * diagonal_of(model, body) / 2, 2);
  }
  return sum;
}

double applied_pressure(const Model& model) {
  double most = 0;
  for (const Batch& batch : model.batches) {
    for (const double time : sample_times) {
      if (const double pressure = loads_at(batch, time).pressure; std::isfinite(pressure))
        most = std::max(most, pressure);
    }
  }
  return most;
}

bool has_motion(const Model& model) {
  const auto moves = [](const Fixture& fixture) {
    return fixture.rotation || std::ranges::any_of(fixture.components, [](const auto& axis) {
             return axis && (!axis->is_constant() || (*axis)(0) != 0);
           });
  };
  return std::ranges::any_of(model.fixtures, moves) ||
         std::ranges::any_of(model.contact.colliders,
                             [](const Collider& one) { return one.motion.has_value(); });
}

// A film lies on an area, so a row of its vertices bears its own weight and speed, and a few bear all else.
// Where motions are prescribed, it may be stretched by a fiftieth and wrapped round its own size.
double film_stiffness(const Model& model, const Body& body, double weight) {
  constexpr double few = 4;
  double area = 0, impact = 0;
  for (Index face = body.faces.begin; face < body.faces.end; ++face)
    area += norm(area_vector(model.rest, model.faces[face]));
  const double size = std::sqrt(area), count = body.vertices.size();
  const double mass = body.film.density * body.film.thickness * area, own_weight = mass * norm(model.gravity);
  for (const Body& other : model.bodies) {
    if (other.kind != Body::Kind::film) impact += mass_of(model, other) * squared_norm(other.velocity) / size;
  }
  const double own = own_weight + mass * squared_norm(body.velocity) / size;
  const double others = std::max(weight - own_weight, 0.0) + impact + applied_force(model);
  const double borne = (own / std::sqrt(count) + others / few) * count / area + applied_pressure(model);
  const bool is_stretched = borne == 0 || has_motion(model);
  return std::max(borne, is_stretched ? 0.02 * body.film.young * body.film.thickness / size : 0);
}

// The force that a rigid body may have to pass on.
double force_borne(const Model& model, const Rigid& rigid, double weight) {
  double speed = 0;
  for (const Body& body : model.bodies)
    speed = std::max(speed, norm(body.velocity) + norm(body.spin) * rigid.radii.x);
  const double mass = 4 * model.mass[rigid.first_control], size = 2 * rigid.radii.x;
  // Where nothing else sets a scale: the force that moves it by its size in a unit of time.
  return std::max(weight + applied_force(model) + mass * speed * speed / size, mass * size);
}

// Just within 0.02 % of a solid's thickness, or a tenth of a film's.
double gap_of(const Model& model, const Body& body) {
  if (body.kind == Body::Kind::film) return 0.09 * body.film.thickness;
  const double gap = 1.8e-4 * thickness_of(model, body);
  if (body.kind == Body::Kind::rigid) return gap;
  // Where a mesh is graded, its finest part tells how small the dents are that matter.
  std::vector<double> edges;
  for (const Triangle& face : model.faces_of(body))
    edges.push_back(norm(model.rest[face[1]] - model.rest[face[0]]));
  const auto tenth = edges.begin() + std::ptrdiff_t(edges.size() / 10);
  std::ranges::nth_element(edges, tenth);
  return std::min(gap, 1.5e-3 * *tenth);
}

}  // namespace

double thickness_of(const Model& model, const Body& body) {
  if (body.kind == Body::Kind::film) return body.film.thickness;
  const auto faces = model.faces_of(body);
  double area = 0;
  for (const Triangle& face : faces) area += norm(area_vector(model.rest, face));
  // An open rigid body is a sheet, and counts as a hundredth as thick as it is wide.
  if (body.kind == Body::Kind::rigid && count_edges(faces).odd > 0) return 0.01 * std::sqrt(area);
  // 6 V / A is a cube's side or a ball's diameter, and thrice a wall's thickness.
  double least = 6 * std::abs(enclosed_volume(model.rest, faces)) / area;
  for (std::size_t face = 0; face < faces.size(); face += 1 + faces.size() / 64) {
    const Vec3 normal = area_vector(model.rest, faces[face]);
    if (normal == Vec3()) continue;
    const auto [low, high] =
        std::ranges::minmax(model.rest_of(body), {}, [&](const Vec3& at) { return dot(normal, at); });
    least = std::min(least, dot(normalized(normal), high - low));
  }
  return least;
}

std::vector<double> contact_gaps(const Model& model) {
  if (!model.contact.is_exact() || !model.contact.gaps.empty()) return model.contact.gaps;
  std::vector<double> gaps(model.bodies.size());
  std::ranges::transform(model.bodies, gaps.begin(), [&](const Body& body) { return gap_of(model, body); });
  return gaps;
}

double contact_range(const Model& model) {
  if (model.contact.range) return *model.contact.range;
  if (model.contact.is_exact()) return std::ranges::min(contact_gaps(model));
  // A cubic has no wall behind it, so it needs more room than a barrier.
  const bool is_cubic = model.contact.law == ContactLaw::planes || model.contact.law == ContactLaw::coupled;
  double range = forever;
  for (const Body& body : model.bodies) {
    range = std::min(range, (is_cubic ? 5e-3 : 1e-3) * diagonal_of(model, body));
    if (body.kind == Body::Kind::rigid) continue;
    double edges = 0;
    for (Index face = body.faces.begin; face < body.faces.end; ++face) {
      edges += norm(model.rest[model.faces[face][1]] - model.rest[model.faces[face][0]]);
    }
    range = std::min(range, (is_cubic ? 0.05 : 0.1) * edges / body.faces.size());
  }
  return range;
}

ContactScales::ContactScales(const ContactSurface& surface, const Topology& topology)
    : surface_(surface),
      range_(contact_range(surface.model)),
      ranges_(surface.objects.size(), range_),
      stick_distances_(ranges_.size(), surface.model.contact.slip.value_or(0.1 * range_)),
      fallings_(ranges_.size()),
      areas_(surface.rest.size(), 0.0),
      sharpness_(sharpness_of(surface.rest, surface.hard_faces())),
      stiffness_(surface.objects.size(), forever),
      hard_forces_(surface.objects.size(), forever) {
  for (const Triangle& face : surface.faces) {
    for (const Index point : face) areas_[point] += norm(area_vector(surface.rest, face)) / 3;
  }
  for (std::size_t point = 0; point < areas_.size(); ++point) {
    if (surface.objects[surface.object_of[point]].is_round) areas_[point] = forever;
  }
  const Model& model = surface.model;
  std::vector<double> sizes;
  for (const Body& body : model.bodies) sizes.push_back(diameter_of(model.rest_of(body)));
  for (std::size_t i = 0; i < fallings_.size(); ++i) {
    if (const Index body = surface.objects[i].body; body >= 0)
      fallings_[i] = std::max(norm(model.gravity), sizes[body]);
  }
  if (model.contact.is_exact()) {
    take_exact_scales(topology, sizes);
    return;
  }
  // Under a pressure far above the stiffness the gap is a tiny fraction of the range, and far below it the
  // barrier is barely compressed; both are hard to solve for. A body that falls bears about the scene's
  // weight on one vertex. One that is driven may bear any pressure that its material can.
  const bool is_pushed = has_motion(model) || !model.point_loads.empty() || model.gravity == Vec3() ||
                         !std::ranges::all_of(model.batches, &TermKind::joins, &Batch::kind);
  const bool is_driven = is_pushed || !model.fixtures.empty();
  const double weight = norm(model.gravity) * std::accumulate(model.mass.begin(), model.mass.end(), 0.0);
  std::vector<double> area(topology.pieces.size()), points(area.size());
  for (std::size_t point = 0; point < surface.vertex_of.size(); ++point) {
    area[surface.object_of[point]] += areas_[point];
    ++points[surface.object_of[point]];
  }
  const double motion = twice_kinetic_energy(model);
  // Another law's force is bounded, and must not reach its bound.
  const double reserve = model.contact.law == ContactLaw::barrier ? 1
                         : model.contact.law == ContactLaw::voxel ? 10
                                                                  : 100;
  for (Index piece = 0; piece < topology.pieces.size(); ++piece) {
    const Body& body = model.bodies[surface.objects[piece].body];
    if (body.kind == Body::Kind::film)
      stiffness_[piece] = model.contact.stiffness.value_or(reserve * film_stiffness(model, body, weight));
    if (body.kind != Body::Kind::solid) continue;
    double volume = 0, compliance = 0, mass = 0;
    for (const Index vertex : topology.pieces[piece]) {
      if (!body.vertices.contains(vertex)) continue;
      const Material material = topology.material_at(model, vertex);
      mass += model.mass[vertex];
      volume += model.mass[vertex] / material.density;
      compliance += model.mass[vertex] / material.density / material.young();
    }
    const double young = volume / compliance;
    const double impact = mass * squared_norm(body.velocity) / std::cbrt(volume);
    const double borne = (weight + impact) * points[piece] / area[piece];
    // Without a push a very stiff body never bears anything like its modulus, and a very soft one is crushed
    // by far more.
    const double most_pressure = (weight + motion / std::cbrt(volume)) / area[piece];
    const double least =
        std::min((is_driven ? 0.02 : 1e-5) * young,
                 is_pushed || !model.start.empty() ? forever : 100 * most_pressure * points[piece]);
    stiffness_[piece] = model.contact.stiffness.value_or(
        reserve * std::clamp(borne, least, std::max(0.15 * young, most_pressure)));
  }
  for (const Rigid& rigid : model.rigids) {
    if (rigid.body < 0) continue;
    const Index piece = topology.piece_of[rigid.first_control];
    stiffness_[piece] = model.contact.stiffness.value_or(forever);
    hard_forces_[piece] = reserve * force_borne(model, rigid, weight) / 2;
  }
  for (const Batch& batch : model.batches) {
    for (std::size_t i = 0; batch.kind->joins && i < batch.element_count(); ++i) {
      const Index other = batch.collider ? Index(model.bodies.size()) + *batch.collider
                                         : model.body_index_of(batch.element(i)[1]);
      joined_ranges_[std::minmax({model.body_index_of(batch.element(i)[0]), other})] = widest_range();
    }
  }
}

// A law's force is about the most that the body is likely to bear, at which half the gap is left. A stuck
// contact gives by little beside the thickness of a solid, which it shears, or the size of a film.
void ContactScales::take_exact_scales(const Topology& topology, std::span<const double> sizes) {
  const Model& model = surface_.model;
  const std::vector<double> gaps = contact_gaps(model);
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    const Index body = surface_.objects[i].body;
    ranges_[i] = stick_distances_[i] = forever;
    if (body < 0) continue;
    const Body& own = model.bodies[body];
    const double size = sizes[body], falling = fallings_[i];
    ranges_[i] = gaps[body];
    stick_distances_[i] =
        model.contact.slip.value_or(own.kind == Body::Kind::film ? 1e-4 * size : gaps[body]);
    if (own.kind == Body::Kind::rigid) {
      hard_forces_[i] = 3 * mass_of(model, own) * falling;
    } else if (own.kind == Body::Kind::film) {
      stiffness_[i] =
          own.film.thickness * std::max(1e-3 * own.film.young / size, 10 * own.film.density * falling);
    } else {
      // Far from the origin, its own weight must still close the gap by many roundings.
      const Material material = topology.material_at(model, topology.pieces[Index(i)][0]);
      const double rounding = std::numeric_limits<double>::epsilon() * norm(model.rest[own.vertices.begin]);
      stiffness_[i] = std::min(0.1 * material.young(), material.density * falling * size *
                                                           std::pow(ranges_[i] / (1e5 * rounding), 2));
    }
  }
}

double ContactScales::stick_distance(const Pair& pair) const {
  const auto [first, second] = objects_of(surface_, pair);
  return std::min(stick_distances_[first], stick_distances_[second]);
}

double ContactScales::falling_of(const Pair& pair) const {
  const auto [first, second] = objects_of(surface_, pair);
  return std::max(fallings_[first], fallings_[second]);
}

bool ContactScales::is_hard(const Pair& pair) const {
  const auto [first, second] = objects_of(surface_, pair);
  return std::min(stiffness_[first], stiffness_[second]) == forever;
}

ContactScales::Owners ContactScales::owners_of(Index first, Index second) const {
  return std::minmax({surface_.owner_of(first), surface_.owner_of(second)});
}

double ContactScales::range_between(Index first, Index second) const {
  const bool is_hard = surface_.objects[first].is_hard || surface_.objects[second].is_hard;
  const double range = std::min(ranges_[first], ranges_[second]) * (is_hard ? 1 : widest_range() / range_);
  if (joined_ranges_.empty()) return range;
  const auto found = joined_ranges_.find(owners_of(first, second));
  return found == joined_ranges_.end() ? range : std::min(range, found->second);
}

void ContactScales::spare_joints(const Pair& pair, double gap) {
  const auto [first, second] = objects_of(surface_, pair);
  const Owners owners = owners_of(first, second);
  const bool is_spared = joined_ranges_.contains(owners) ||
                         (surface_.model.contact.is_exact() && !are_one_surface(surface_, first, second));
  if (is_spared && gap > 0 && gap < range_of(pair)) joined_ranges_[owners] = gap;
}

double ContactScales::range_of(const Pair& pair, double rest_gap) const {
  const auto [first, second] = objects_of(surface_, pair);
  if (!are_one_surface(surface_, first, second)) return range_between(first, second);
  return std::min(ranges_[first] * (widest_range() / range_),
                  rest_fraction * (rest_gap >= 0 ? rest_gap : rest_gap_of(surface_, pair)));
}

// A patch of two meshes is covered by the vertices of each and by their crossing edges, so each of those
// takes a fraction. Of two soft meshes the finer decides how many pairs there are. Against a hard mesh, a
// soft vertex always stands for its own area, and an edge for a strip as wide as the hard edges lie apart. A
// hard tip bears as much as a soft vertex, however small its faces.
double ContactScales::area_of(const Pair& pair, const std::array<double, 4>& areas) const {
  const auto area = [&](int corner) { return areas[corner]; };
  if (pair.kind == Pair::Kind::vertex_wall) return area(0);
  const auto is_hard = [&](int corner) {
    return surface_.objects[surface_.object_of[pair.points[corner]]].is_hard;
  };
  if (pair.kind == Pair::Kind::vertex_face) {
    const double face = (area(1) + area(2) + area(3)) / 3;
    if (is_hard(3) && !is_hard(0)) return area(0) / 2;
    return std::clamp(area(0), is_hard(3) ? 0 : sharpness_[pair.points[0]] * face, face) / 2;
  }
  if (is_hard(0) == is_hard(3)) return std::min(area(0) + area(1), area(2) + area(3)) / 8;
  const int hard = is_hard(0) ? 0 : 2;
  const double soft = (area(2 - hard) + area(3 - hard)) / 2;
  const double width = (area(hard) + area(hard + 1)) / 2 /
                       norm(surface_.rest[pair.points[hard + 1]] - surface_.rest[pair.points[hard]]);
  return std::min(soft, std::sqrt(soft) * width) / 4;
}

Barrier ContactScales::barrier_of(const Pair& pair, double rest_gap) const {
  const auto [first, second] = objects_of(surface_, pair);
  const double stiffness = std::min(stiffness_[first], stiffness_[second]);
  const ContactOptions& options = surface_.model.contact;
  // Two hard surfaces meet in a few points, however finely they are meshed.
  const bool is_narrow = options.is_exact() && pair.kind == Pair::Kind::edge_edge &&
                         !surface_.objects[first].is_round && !surface_.objects[second].is_round;
  return {(is_narrow ? edges_range : 1) * range_of(pair, rest_gap),
          stiffness < forever ? area_of(pair, areas_of(pair)) * stiffness
                              : std::min(hard_forces_[first], hard_forces_[second]),
          options.penalty,
          std::uint8_t(!options.has_penalty_law()         ? 0
                       : options.law == ContactLaw::voxel ? 2
                                                          : 3),
          0,
          0,
          options.is_exact()};
}

std::array<double, 4> ContactScales::areas_of(const Pair& pair) const {
  const auto& [a, b, c, d] = pair.points;
  return {areas_[a], areas_[b], areas_[c], areas_[d]};
}

std::array<double, 4> ContactScales::force_by_areas(const Pair& pair) const {
  const auto [first, second] = objects_of(surface_, pair);
  const double stiffness = std::min(stiffness_[first], stiffness_[second]);
  std::array<double, 4> slopes{};
  for (int i = 0; i < 4 && stiffness < forever; ++i) {
    std::array<double, 4> less = areas_of(pair), more = less;
    if (!(more[i] > 0 && more[i] < forever)) continue;
    less[i] *= 1 - 1e-6;
    more[i] *= 1 + 1e-6;
    slopes[i] = stiffness * (area_of(pair, more) - area_of(pair, less)) / (more[i] - less[i]);
  }
  return slopes;
}

double ContactScales::friction_of(const Pair& pair) const {
  const Model& model = surface_.model;
  int bodies = 0;
  double product = 1;
  for (const Index index : objects_of(surface_, pair)) {
    const ContactSurface::Object& object = surface_.objects[index];
    if (object.body < 0) {
      if (const auto own = model.contact.colliders[object.collider].friction) return *own;
    } else {
      product *= model.bodies[object.body].friction.value_or(model.contact.friction);
      ++bodies;
    }
  }
  return bodies == 2 ? std::sqrt(product) : product;
}

}  // namespace lissom
