#include "lissom/terms/membrane/tethers.hpp"

#include <queue>
#include <utility>

#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

// A straight line through the rest shape, followed from face to face.
class Sightline {
 public:
  Sightline(const Model& model, const Topology& topology, Index from, Index to)
      : model_(model), topology_(topology), from_(from), to_(to), way_(offset(to)) {}

  bool stays_in_film() const {
    return std::ranges::any_of(topology_.faces_at[from_], [&](Index face) { return leads_through(face); });
  }

 private:
  Vec3 offset(Index vertex) const { return model_.rest[vertex] - model_.rest[from_]; }

  Index face_beyond(Index face, Index left, Index right) const {
    for (const Index other : topology_.faces_at[left]) {
      if (other != face && std::ranges::count(model_.faces[other], right) > 0) return other;
    }
    return -1;
  }

  bool leads_through(Index face) const {
    const Triangle& first = model_.faces[face];
    const auto corner = std::ranges::find(first, from_) - first.begin();
    Index right = first[(corner + 1) % 3], left = first[(corner + 2) % 3];
    const Vec3 normal = normalized(area_vector(model_.rest, first)), leftward = cross(normal, way_);
    const auto is_left = [&](Index vertex) { return dot(leftward, offset(vertex)) > 0; };
    if (is_left(right) || !is_left(left)) return false;
    for (std::size_t crossed = 0; crossed < model_.faces.size(); ++crossed) {
      face = face_beyond(face, left, right);
      if (face < 0) return false;
      const Index next =
          *std::ranges::find_if(model_.faces[face], [&](Index one) { return one != left && one != right; });
      if (std::abs(dot(normal, offset(next))) > 1e-4 * norm(offset(next))) return false;
      if (next == to_) return true;
      (is_left(next) ? left : right) = next;
    }
    return false;
  }

  const Model& model_;
  const Topology& topology_;
  Index from_, to_;
  Vec3 way_;
};

// The nearest pin along edges may have a neighbour that is nearer in a straight line.
void straighten(const Model& model, const Topology& topology, const std::vector<bool>& is_pinned,
                Tether& tether) {
  const auto distance_to = [&](Index pin) { return norm(model.rest[pin] - model.rest[tether.vertex]); };
  Index nearest = tether.pin;
  for (Index last = -1; std::exchange(last, nearest) != nearest;) {
    for (const Index other : topology.neighbours[last]) {
      if (is_pinned[other] && distance_to(other) < distance_to(nearest)) nearest = other;
    }
  }
  if (Sightline(model, topology, tether.vertex, nearest).stays_in_film())
    tether = {tether.vertex, nearest, distance_to(nearest)};
}

}  // namespace

std::vector<Tether> tethers_of(const Model& model, const Topology& topology, const Body& film,
                               const std::vector<bool>& is_pinned) {
  // Dijkstra's search from all pins at once.
  using Entry = std::tuple<double, Index, Index>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> front;
  for (Index vertex = film.vertices.begin; vertex < film.vertices.end; ++vertex) {
    if (is_pinned[vertex]) front.emplace(0, vertex, vertex);
  }
  std::vector<bool> reached(model.rest.size());
  std::vector<Tether> tethers;
  while (!front.empty()) {
    const auto [length, vertex, pin] = front.top();
    front.pop();
    if (reached[vertex]) continue;
    reached[vertex] = true;
    if (vertex != pin) tethers.push_back({vertex, pin, length});
    for (const Index other : topology.neighbours[vertex]) {
      if (!reached[other]) front.emplace(length + norm(model.rest[other] - model.rest[vertex]), other, pin);
    }
  }
  parallel_for(tethers.size(), 64,
               [&](std::size_t i) { straighten(model, topology, is_pinned, tethers[i]); });
  return tethers;
}

}  // namespace lissom
