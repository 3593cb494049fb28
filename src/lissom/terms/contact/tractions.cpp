// Pairs share a load in no telling way, but the sum on a soft vertex is what its material bears.
#include <map>

#include "lissom/geometry/surface.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/terms/contact/contact_term.hpp"

namespace lissom {
namespace {

// What presses on a vertex from one side.
struct Load {
  Vec3 pressing, friction;
  double size = 0, area = 0;
};

// An even pressure loads only the edge nodes of a quadratic face. So loads and areas go to the corners.
class SoftLoads {
 public:
  SoftLoads(const Model& model, const Field& position)
      : model_(model),
        position_(position),
        loads_(position.size()),
        ends_(position.size(), {-1, -1}),
        fronts_(position.size()) {
    for (const EdgeNode& node : model.edge_nodes) ends_[node.vertex] = node.ends;
    for (const Body& body : model.bodies) {
      for (const Triangle& face :
           body.kind == Body::Kind::film ? model.faces_of(body) : std::span<const Triangle>()) {
        for (const Index vertex : face) fronts_[vertex] += area_vector(position, face);
      }
    }
  }

  void add(Index vertex, const Vec3& pressing, const Vec3& friction) {
    for_corners(vertex, [&](Index corner, double share) {
      Load& load = loads_[corner][std::size_t(dot(pressing, fronts_[corner]) > 0)];
      load.pressing += share * pressing;
      load.friction += share * friction;
      load.size += share * norm(pressing);
    });
  }

  // Of two solids, with the shares of their vertices in a pair's force.
  void face(Index vertex, Index other, double force) {
    for_corners(vertex, [&](Index first, double share) {
      for_corners(other, [&](Index second, double other_share) {
        facings_.push_back({first, second, share * other_share * force});
      });
    });
  }

  // The area is that which faces the load, so a block's side adds none at the rim of its foot.
  void write(std::span<double> pressure, std::span<Vec3> shear) {
    for (auto& sides : loads_) {
      if (sides[1].size > sides[0].size) sides[0] = sides[1];
    }
    for_areas([&](Index corner, double area, const Triangle&, Index) { loads_[corner][0].area += area; });
    for (std::size_t vertex = 0; vertex < loads_.size(); ++vertex) {
      const Load& load = loads_[vertex][0];
      if (!(load.area > 0)) continue;
      pressure[vertex] = norm(load.pressing) / load.area;
      shear[vertex] = load.friction / load.area;
    }
    fill_edges(pressure);
    center(pressure, shear);
    blend_sides(pressure);
    fill_edges(pressure);
    fill_edges(shear);
  }

 private:
  struct Facing {
    Index first, second;
    double force;
  };

  // Calls `use(corner, area, face, vertex)` with what each face's vertex adds to a loaded corner's area.
  template <class Use>
  void for_areas(const Use& use) const {
    for (const Triangle& face : model_.faces) {
      for (const Index vertex : face) {
        for_corners(vertex, [&](Index corner, double share) {
          const Vec3& pressing = loads_[corner][0].pressing;
          if (pressing == Vec3()) return;
          const double facing = -dot(area_vector(position_, face), normalized(pressing)) / 3;
          if (facing > 0 || (facing < 0 && fronts_[corner] != Vec3()))
            use(corner, share * std::abs(facing), face, vertex);
        });
      }
    }
  }

  template <class Value>
  void fill_edges(std::span<Value> values) const {
    for (const EdgeNode& node : model_.edge_nodes)
      values[node.vertex] = (values[node.ends[0]] + values[node.ends[1]]) / 2;
  }

  // Force over area is the pressure at that area's centroid, from where its slope leads to the vertex.
  void center(std::span<double> pressure, std::span<Vec3> shear) const {
    Field offsets(pressure.size()), slopes(pressure.size());  // times the area
    for_areas([&](Index corner, double area, const Triangle& face, Index vertex) {
      const auto& [a, b, c] = face;
      offsets[corner] +=
          area * ((position_[a] + position_[b] + position_[c] + position_[vertex]) / 4 - position_[corner]);
      const Vec3 normal = area_vector(position_, face);
      const Vec3 turned = (pressure[c] - pressure[a]) * (position_[b] - position_[a]) -
                          (pressure[b] - pressure[a]) * (position_[c] - position_[a]);
      slopes[corner] += area / (2 * squared_norm(normal)) * cross(normal, turned);
    });
    for (std::size_t vertex = 0; vertex < pressure.size(); ++vertex) {
      const double area = loads_[vertex][0].area;
      if (!(area > 0 && pressure[vertex] > 0)) continue;
      const double factor =
          std::max(1 - dot(offsets[vertex], slopes[vertex]) / (area * area * pressure[vertex]), 0.5);
      pressure[vertex] *= factor;
      shear[vertex] = factor * shear[vertex];
    }
  }

  // Meshes that do not match scatter each other's pressure by some per cent. Where the two sides agree that
  // well they are averaged by their areas, while a rim or a much coarser mesh keeps its own.
  void blend_sides(std::span<double> pressure) const {
    constexpr double agreement = 0.15;
    Field sums(facings_.empty() ? 0
                                : pressure.size());  // force, and times the other side's pressure and area
    for (const auto& [first, second, force] : facings_) {
      sums[first] += force * Vec3{1, pressure[second], loads_[second][0].area};
      sums[second] += force * Vec3{1, pressure[first], loads_[first][0].area};
    }
    for (std::size_t vertex = 0; vertex < sums.size(); ++vertex) {
      if (!(sums[vertex].x > 0 && pressure[vertex] > 0)) continue;
      const double excess = sums[vertex].y / sums[vertex].x - pressure[vertex],
                   area = sums[vertex].z / sums[vertex].x;
      pressure[vertex] += std::exp(-std::pow(excess / (agreement * pressure[vertex]), 4)) * area /
                          (area + loads_[vertex][0].area) * excess;
    }
  }

  template <class Use>
  void for_corners(Index vertex, const Use& use) const {
    if (ends_[vertex][0] < 0) return use(vertex, 1.0);
    for (const Index end : ends_[vertex]) use(end, 0.5);
  }

  const Model& model_;
  const Field& position_;
  std::vector<std::array<Load, 2>> loads_;  // a film may be pressed from behind too
  std::vector<std::array<Index, 2>> ends_;
  Field fronts_;  // of films
  std::vector<Facing> facings_;
};

// The pairs of two hard objects that have about one normal.
struct Seat {
  std::array<Index, 2> objects;
  Vec3 normal, origin;  // towards the first, and on the first's surface
  double force = 0;
  Vec3 moment, friction;  // the first is the sum of force x (place - origin)
  double reach = 0;       // within which surfaces lie on each other
};

using Polygon = std::vector<Vec3>;

// What is left of it within a triangle, seen along the normal (Sutherland and Hodgman 1974).
Polygon clipped(Polygon polygon, const Polygon& triangle, const Vec3& normal) {
  for (int side = 0; side < 3; ++side) {
    Vec3 inward = cross(normal, triangle[(side + 1) % 3] - triangle[side]);
    if (dot(inward, triangle[(side + 2) % 3] - triangle[side]) < 0) inward = -inward;
    Polygon left;
    for (std::size_t i = 0; i < polygon.size(); ++i) {
      const Vec3 &from = polygon[i], &to = polygon[(i + 1) % polygon.size()];
      const double first = dot(inward, from - triangle[side]), last = dot(inward, to - triangle[side]);
      if (first >= 0) left.push_back(from);
      if ((first >= 0) != (last >= 0)) left.push_back(from + first / (first - last) * (to - from));
    }
    polygon = std::move(left);
  }
  return polygon;
}

// The triangles in which both surfaces lie in the seat's plane.
std::vector<std::array<Vec3, 3>> overlap_of(const Seat& seat, const ContactSurface& surface,
                                            const Lists& faces_of, const Field& points) {
  std::array<std::vector<Polygon>, 2> flats;
  for (int side = 0; side < 2; ++side) {
    for (const Index face : faces_of[seat.objects[side]]) {
      const auto& [a, b, c] = surface.faces[face];
      const auto is_level = [&](Index point) {
        return std::abs(dot(seat.normal, points[point] - seat.origin)) <= seat.reach;
      };
      if (b != c && is_level(a) && is_level(b) && is_level(c))
        flats[side].push_back({points[a], points[b], points[c]});
    }
  }
  std::vector<std::array<Vec3, 3>> triangles;
  const auto add = [&](const Polygon& polygon) {
    for (std::size_t i = 2; i < polygon.size(); ++i)
      triangles.push_back({polygon[0], polygon[i - 1], polygon[i]});
  };
  for (const Polygon& flat : flats[0]) {
    if (std::ranges::count(surface.walls, seat.objects[1]) > 0) add(flat);
    for (const Polygon& other : flats[1]) add(clipped(flat, other, seat.normal));
  }
  return triangles;
}

// Hard bodies do not tell how they share a load. The pressure is taken to be linear, with the true resultant.
void add_patches(const Seat& seat, std::span<const std::array<Vec3, 3>> triangles,
                 const std::array<Index, 2>& owners, std::vector<HardPatch>& patches) {
  double area = 0;
  Vec3 center;
  Mat3 spread;
  for (const auto& [a, b, c] : triangles) {
    const double own = norm(cross(b - a, c - a)) / 2;
    area += own;
    for (const Vec3& middle :
         {(a + b) / 2 - seat.origin, (b + c) / 2 - seat.origin, (c + a) / 2 - seat.origin}) {
      center += own / 3 * middle;
      spread += outer(own / 3 * middle, middle);
    }
  }
  if (!(area > seat.reach * seat.reach)) return;
  center = center / area;
  spread += outer(-area * center, center) + outer(trace(spread) * seat.normal, seat.normal);
  const Vec3 slope = inverse(spread) * (seat.moment - seat.force * center);
  for (const auto& corners : triangles) {
    HardPatch patch{owners[0], owners[1], corners, {}, seat.friction / seat.force};
    for (int i = 0; i < 3; ++i)
      patch.pressures[i] = seat.force / area + dot(slope, corners[i] - seat.origin - center);
    patches.push_back(patch);
    patches.push_back({owners[1], owners[0], corners, patch.pressures, -patch.shear});
  }
}

class Seats {
 public:
  Seats(const Contact& contact, const Field& position) : contact_(contact) {
    contact.surface().gather(position, points_);
  }

  void add(const ActivePair& active, const PairForces<double>& forces) {
    const Pair& pair = active.pair;
    const Separation& apart = active.separation;
    const ContactSurface& surface = contact_.surface();
    std::array objects = objects_of(surface, pair);
    const double sign = objects[0] < objects[1] ? 1 : -1;
    std::ranges::sort(objects);
    Vec3 place;
    for (int i = 0; i < pair.count(); ++i) {
      if (surface.object_of[pair.points[i]] == objects[0])
        place += sign * apart.weights[i] * points_[pair.points[i]];
    }
    std::vector<Seat>& seats = seats_[objects];
    auto seat = std::ranges::find_if(
        seats, [&](const Seat& one) { return sign * dot(one.normal, apart.normal) > 0.999; });
    const double skins = surface.objects[objects[0]].radius + surface.objects[objects[1]].radius;
    if (seat == seats.end())
      seat = seats.insert(
          seat,
          {objects, sign * apart.normal, place, 0, {}, {}, 3 * contact_.scales().range_of(pair) + skins});
    seat->force += forces.pressing;
    seat->moment += forces.pressing * (place - seat->origin);
    seat->friction += sign * forces.friction;
  }

  void write(std::vector<HardPatch>& patches) const {
    if (seats_.empty()) return;
    const ContactSurface& surface = contact_.surface();
    const Lists faces_of = Lists::collect(Index(surface.objects.size()), [&](const auto& add) {
      for (Index face = 0; face < Index(surface.faces.size()); ++face)
        add(surface.object_of[surface.faces[face][0]], face);
    });
    for (const auto& [objects, seats] : seats_) {
      if (surface.objects[objects[1]].is_round) continue;
      for (const Seat& seat : seats)
        add_patches(seat, overlap_of(seat, surface, faces_of, points_),
                    {surface.owner_of(objects[0]), surface.owner_of(objects[1])}, patches);
    }
  }

 private:
  const Contact& contact_;
  Field points_;
  std::map<std::array<Index, 2>, std::vector<Seat>> seats_;
};

}  // namespace

void read_tractions(const Contact& contact, const Field& position, StepReport& report) {
  const ContactSurface& surface = contact.surface();
  SoftLoads soft(surface.model, position);
  Seats seats(contact, position);
  for (std::size_t index = 0; index < contact.active_pairs().size(); ++index) {
    const auto& [pair, apart] = contact.active_pairs()[index];
    const PairForces<double> forces = contact.forces_of(index);
    if (!(forces.pressing > 0)) continue;
    const auto is_hard = [&](Index object) { return surface.objects[object].is_hard; };
    if (std::ranges::all_of(objects_of(surface, pair), is_hard)) seats.add({pair, apart}, forces);
    const std::array<double, 4> shares = contact.pressing_weights(index);
    for (int i = 0; i < pair.count(); ++i) {
      if (const Index point = pair.points[i]; !is_hard(surface.object_of[point]))
        soft.add(surface.vertex_of[point], shares[i] * forces.pressing * apart.normal,
                 apart.weights[i] * forces.friction);
    }
    const auto is_solid = [&](Index object) { return !is_hard(object) && !surface.objects[object].is_film; };
    for (int i = 0; i < pair.split() && std::ranges::all_of(objects_of(surface, pair), is_solid); ++i) {
      for (int j = pair.split(); j < 4; ++j)
        soft.face(surface.vertex_of[pair.points[i]], surface.vertex_of[pair.points[j]],
                  std::abs(shares[i] * shares[j]) * forces.pressing);
    }
  }
  Field shear(position.size());
  soft.write(report.field<double>(contact_pressure.name, position.size()), shear);
  if (surface.model.contact.is_exact() || surface.model.contact.lists_pair_loads)
    std::ranges::copy(shear, report.field<Vec3>(contact_shear.name, shear.size()).begin());
  seats.write(report.hard_patches);
}

}  // namespace lissom
