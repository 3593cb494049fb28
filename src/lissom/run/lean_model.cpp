#include "lissom/run/lean_model.hpp"

#include "lissom/contact/hard_surface.hpp"
#include "lissom/contact/scales.hpp"
#include "lissom/math/picked.hpp"

namespace lissom {
namespace {

constexpr std::size_t few_held = 64;  // a fixture keeps all its vertices on a rigid body if they are no more

// Visits each place at which the model needs one particular vertex.
template <class Visit>
void for_each_needed(Model& model, const Visit& visit) {
  const auto visit_all = [&](auto& vertices) { std::ranges::for_each(vertices, visit); };
  std::ranges::for_each(model.tets, visit_all);
  for (auto& middles : model.tet_middles) {
    if (middles[0] >= 0) visit_all(middles);
  }
  for (EdgeNode& node : model.edge_nodes) {
    visit_all(node.ends);
    visit(node.vertex);
  }
  std::ranges::for_each(model.faces, visit_all);
  for (PointLoad& load : model.point_loads) visit_all(load.vertices);
  for (Batch& batch : model.batches) visit_all(batch.vertices);
}

void coarsen_rigid_bodies(Model& model) {
  std::vector<Triangle> faces;
  for (Body& body : model.bodies) {
    const auto own = model.faces_of(body);
    CoarseSurface met{{own.begin(), own.end()}};
    if (body.kind == Body::Kind::rigid) {
      met = hard_surface(model.rest, own, model.contact, *model.contact.range);
      body.film.thickness = 2 * met.skin;
    }
    body.faces = {Index(faces.size()), Index(faces.size() + met.triangles.size())};
    faces.insert(faces.end(), met.triangles.begin(), met.triangles.end());
  }
  model.faces = std::move(faces);
}

// Four of the vertices, which span as much as all do. To hold them on an axis is to hold all.
std::vector<Index> spanning(const Field& rest, const std::vector<Index>& vertices) {
  const auto farthest = [&](const auto& measure) {
    return std::ranges::max(vertices, {}, [&](Index vertex) { return measure(rest[vertex]); });
  };
  const Index a = farthest([&](const Vec3& at) { return squared_norm(at - rest[vertices[0]]); });
  const Index b = farthest([&](const Vec3& at) { return squared_norm(at - rest[a]); });
  const Index c =
      farthest([&](const Vec3& at) { return squared_norm(cross(rest[b] - rest[a], at - rest[a])); });
  const Vec3 normal = cross(rest[b] - rest[a], rest[c] - rest[a]);
  return {a, b, c, farthest([&](const Vec3& at) { return std::abs(dot(normal, at - rest[a])); })};
}

// A sensor on a fixture follows the mean of its vertices, wherever the fixture does not prescribe that.
bool leads_a_sensor(const Model& model, const Fixture& fixture) {
  if (fixture.until == forever &&
      std::ranges::all_of(fixture.components, &std::optional<Expression>::has_value))
    return false;
  return std::ranges::any_of(model.sensors, [&](const Sensor& sensor) {
    return sensor.mount && sensor.mount->kind == Sensor::Source::Kind::fixture &&
           &model.fixtures[sensor.mount->index] == &fixture;
  });
}

std::vector<bool> needed_vertices(Model& model) {
  std::vector<bool> is_needed(model.rest.size(), true);
  for (const Body& body : model.bodies) {
    if (body.kind != Body::Kind::rigid) continue;
    std::fill_n(is_needed.begin() + body.vertices.begin, body.vertices.size(), false);
    for (const Fixture& fixture : model.fixtures) {
      std::vector<Index> held;
      std::ranges::copy_if(fixture.vertices, std::back_inserter(held),
                           [&](Index vertex) { return body.vertices.contains(vertex); });
      if (held.size() > few_held && !leads_a_sensor(model, fixture)) held = spanning(model.rest, held);
      for (const Index vertex : held) is_needed[vertex] = true;
    }
  }
  for_each_needed(model, [&](Index vertex) { is_needed[vertex] = true; });
  return is_needed;
}

template <class Value>
void spread(std::vector<Value>& values, std::span<const Index> kept, Index count) {
  const std::size_t width = values.size() / kept.size();
  std::vector<Value> whole(width * count);
  for (std::size_t i = 0; i < kept.size(); ++i)
    std::copy_n(&values[width * i], width, &whole[width * kept[i]]);
  values.swap(whole);
}

}  // namespace

LeanModel::LeanModel(const Model& whole) : whole_(whole) {
  if (std::ranges::count(whole.bodies, Body::Kind::rigid, &Body::kind) == 0) return;
  Model lean = whole;
  lean.contact.range = contact_range(whole);
  lean.contact.gaps = contact_gaps(whole);
  coarsen_rigid_bodies(lean);
  const std::vector<bool> is_needed = needed_vertices(lean);
  for (Index vertex = 0; vertex < whole.vertex_count(); ++vertex) {
    if (is_needed[vertex]) kept_.push_back(vertex);
  }
  if (kept_.size() == whole.rest.size()) return;
  for (const Rigid& rigid : whole.rigids) {
    std::ranges::copy_if(rigid.embedded, std::back_inserter(idle_.emplace_back()),
                         [&](Index embedded_vertex) { return !is_needed[embedded_vertex]; });
  }
  renumber(lean);
  lean_ = std::move(lean);
}

void LeanModel::renumber(Model& lean) const {
  const auto shift = [&](Index& vertex) {
    vertex = Index(std::ranges::lower_bound(kept_, vertex) - kept_.begin());
  };
  const auto thin_out = [&](std::vector<Index>& vertices) {
    std::erase_if(vertices, [&](Index vertex) { return !std::ranges::binary_search(kept_, vertex); });
    std::ranges::for_each(vertices, shift);
  };
  for_each_needed(lean, shift);
  for (Body& body : lean.bodies) {
    shift(body.vertices.begin);
    shift(body.vertices.end);
  }
  for (Fixture& fixture : lean.fixtures) {
    thin_out(fixture.vertices);
    thin_out(fixture.stand_ins);
  }
  for (Carrier& carrier : lean.carriers) {
    for (IndexRange* range : {&carrier.vertices, &carrier.corners, &carrier.samples}) {
      shift(range->begin);
      shift(range->end);
    }
  }
  for (Rigid& rigid : lean.rigids) {
    thin_out(rigid.embedded);
    shift(rigid.first_control);
  }
  lean.rest = picked(lean.rest, kept_);
  lean.mass = picked(lean.mass, kept_);
  lean.start = picked(lean.start, kept_);
}

// Velocities follow the corners by the same linear rule as positions.
void LeanModel::follow_rigids(Field& whole) const {
  for (std::size_t index = 0; index < idle_.size(); ++index) {
    const Rigid& rigid = whole_.rigids[index];
    const Mat3 map = rigid.deformation(whole);
    const Vec3 center = whole[rigid.center()], center_at_rest = whole_.rest[rigid.center()];
    for (const Index vertex : idle_[index])
      whole[vertex] = center + map * (whole_.rest[vertex] - center_at_rest);
  }
}

const State& LeanModel::widened(const State& lean) {
  if (!lean_) return lean;
  state_ = lean;
  state_.accelerations.clear();
  for (Field* const field : {&state_.position, &state_.velocity}) {
    spread(*field, kept_, whole_.vertex_count());
    follow_rigids(*field);
  }
  return state_;
}

void LeanModel::widen(StepReport& report) const {
  if (!lean_) return;
  for (auto& [name, values] : report.fields) spread(values, kept_, whole_.vertex_count());
  for (Overload& overload : report.overloads)
    overload.face += whole_.bodies[overload.body].faces.begin - model().bodies[overload.body].faces.begin;
}

}  // namespace lissom
