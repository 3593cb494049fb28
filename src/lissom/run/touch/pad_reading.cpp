// From the loads of a step's pairs to a pad's taxels. Each load is shared out whole, so they sum to its
// force.
#include <map>

#include "lissom/geometry/distance.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/run/touch/pad.hpp"

namespace lissom {
namespace {

// The cosine below which a load presses on the face round the corner, and not on this one.
constexpr double least_facing = 0.25;
// In sizes of the pad: points that are the same, and how far a load may lie off a plane that it is on.
constexpr double same_place = 1e-4, same_plane = 0.02;

// One side of a pair's load.
struct Press {
  const PairLoad& pair;
  std::size_t side, begin, end;
  ContactPoint point;
  Vec3 way, rest;  // the direction of the pressing, and the point's place in the rest shape
  Mat3 to_pad;     // the pad's axes as they were while it acted
};

// Where a rigid pad lies flat on another hard surface, in the pad's frame.
struct FlatSeat {
  Index other;
  Vec3 normal, origin;
  TaxelShares footprint;
  double unit = 0;  // a pressure, which makes its weights pure numbers
  double pressing = 0;
  Vec3 moment;  // the sum of pressing x place
  Wrench load;
};

}  // namespace

class Pad::Reading {
 public:
  Reading(const Pad& pad, const Frame& frame, const Pose& start, double dt)
      : pad_(pad),
        grid_(pad.layout_.grid),
        position_(frame.state.position),
        size_(std::hypot(grid_.width, grid_.height)),
        touch_{pad.frame_at(position_), Field(grid_.size())} {
    for (const HardPatch& patch : frame.report.hard_patches) {
      if (patch.on == pad.body_) add_patch(patch);
    }
    for (const PairLoad& pair : frame.report.pair_loads) {
      for (std::size_t side = 0; side < 2; ++side) {
        if (pair.owners[side] != pad.body_) continue;
        const double lag = std::clamp((frame.state.time - pair.time) / dt, 0.0, 1.0);
        const Press press = press_of(pair, side, lag * start.rotation + (1 - lag) * touch_.frame.rotation);
        if (press.way != Vec3()) pad.is_rigid_ ? add_on_rigid(press) : add_on_soft(press);
      }
    }
  }

  PadTouch finish() && {
    for (const auto& [vertex, force] : at_vertices_)
      pad_.is_rigid_ ? spread(force, hat_of(vertex)) : spread(force, pad_.footprints_[pad_.slot_of(vertex)]);
    for (FlatSeat& seat : seats_) spread_seat(seat);
    touch_.points = joined_points(touch_.points, pad_.layout_.most_points, same_place * size_);
    return std::move(touch_);
  }

 private:
  Press press_of(const PairLoad& pair, std::size_t side, const Mat3& axes) const {
    Press press{pair, side, side == 0 ? 0 : pair.split, side == 0 ? pair.split : 4, {pair.owners[1 - side]}};
    ContactPoint& point = press.point;
    for (std::size_t i = press.begin; i < press.end; ++i) {
      point.pressing += pair.pressing[i];
      point.friction += pair.friction[i];
    }
    const double square = squared_norm(point.pressing);
    if (!(square > 0)) return press;
    for (std::size_t i = press.begin; i < press.end; ++i) {
      const double weight = dot(pair.pressing[i], point.pressing) / square;
      point.place += weight * position_.at(pair.vertices[i]);
      press.rest += weight * pad_.model_.rest[pair.vertices[i]];
    }
    press.way = point.pressing / std::sqrt(square);
    point.place -= pair.skins[side] * press.way;
    press.to_pad = transposed(frame_from(axes.x, axes.y));
    return press;
  }

  // An even pressure loads only the edge nodes of a quadratic face, so their loads go to the corners.
  template <class Use>
  void for_corners(Index vertex, const Use& use) const {
    const std::vector<EdgeNode>& nodes = pad_.model_.edge_nodes;
    const auto node = std::ranges::lower_bound(nodes, vertex, {}, &EdgeNode::vertex);
    if (node == nodes.end() || node->vertex != vertex) return use(vertex, 1.0);
    for (const Index end : node->ends) use(end, 0.5);
  }

  bool faces(Index face, const Vec3& way) const {
    const Vec3 area = area_vector(position_, pad_.faces_[face]);
    return std::abs(dot(area, way)) > least_facing * norm(area);
  }

  bool takes(Index slot, const Vec3& way) const {
    return slot >= 0 && (pad_.is_whole_ || std::ranges::any_of(pad_.faces_at_[slot],
                                                               [&](Index face) { return faces(face, way); }));
  }

  void add_on_soft(const Press& press) {
    ContactPoint point{press.point.other, press.point.place};
    for (std::size_t i = press.begin; i < press.end; ++i) {
      const Index vertex = press.pair.vertices[i];
      for_corners(vertex, [&](Index corner, double half) {
        const Index slot = pad_.slot_of(corner);
        if (!takes(slot, press.way)) return;
        const double share = half * pad_.fractions_[slot];
        const Vec3 force = press.to_pad * (share * (press.pair.pressing[i] + press.pair.friction[i]));
        at_vertices_[corner] += force;
        touch_.load.add(force, within(touch_.frame, position_[vertex]));
        point.pressing += share * press.pair.pressing[i];
        point.friction += share * press.pair.friction[i];
      });
    }
    if (point.pressing != Vec3()) touch_.points.push_back(point);
  }

  // Contact meets a rigid body in fewer and larger faces than its mesh has, so the place decides too.
  bool lies_on_rigid(const Press& press) const {
    const auto own = std::span(press.pair.vertices).subspan(press.begin, press.end - press.begin);
    if (std::ranges::all_of(own, [&](Index vertex) { return takes(pad_.slot_of(vertex), press.way); }))
      return true;
    const double reach = 2 * press.pair.skins[press.side] + same_place * size_;
    const Field& rest = pad_.model_.rest;
    return pad_.tree_.find([&](const Bounds& box) { return gap_to(box, press.rest) <= reach; },
                           [&](Index face) {
                             const auto& [a, b, c] = pad_.faces_[face];
                             const PairCorners corners{press.rest, rest[a], rest[b], rest[c]};
                             return faces(face, press.way) &&
                                    closest(Primitives::point_triangle, corners).distance <= reach;
                           });
  }

  // A rigid surface does not tell how a load is spread. The soft one against it does, or else the seat.
  void add_on_rigid(const Press& press) {
    if (!lies_on_rigid(press)) return;
    const ContactPoint& point = touch_.points.emplace_back(press.point);
    const Vec3 force = press.to_pad * (point.pressing + point.friction),
               place = within(touch_.frame, point.place), way = press.to_pad * press.way;
    touch_.load.add(force, place);
    const std::vector<Body>& bodies = pad_.model_.bodies;
    if (point.other < Index(bodies.size()) && bodies[point.other].kind != Body::Kind::rigid) {
      for (std::size_t i = 0; i < 4; ++i) {
        if (i >= press.begin && i < press.end) continue;
        const Vec3 on_other = press.to_pad * (press.pair.pressing[i] + press.pair.friction[i]);
        for_corners(press.pair.vertices[i],
                    [&](Index corner, double half) { at_vertices_[corner] -= half * on_other; });
      }
    } else if (FlatSeat* const seat = seat_at(point.other, way, place)) {
      seat->pressing += norm(point.pressing);
      seat->moment += norm(point.pressing) * place;
      seat->load.add(force, place);
    } else {
      TaxelShares footprint;
      grid_.normalise(footprint, place);
      spread(force, footprint);
    }
  }

  FlatSeat* seat_at(Index other, const Vec3& normal, const Vec3& place) {
    const auto seat = std::ranges::find_if(seats_, [&](const FlatSeat& one) {
      return one.other == other && std::abs(dot(one.normal, normal)) > 1 - same_plane &&
             std::abs(dot(one.normal, place - one.origin)) < same_plane * size_;
    });
    return seat == seats_.end() ? nullptr : &*seat;
  }

  void add_patch(const HardPatch& patch) {
    std::array<Vec3, 3> corners = patch.corners;
    for (Vec3& corner : corners) corner = within(touch_.frame, corner);
    const Vec3 area = cross(corners[1] - corners[0], corners[2] - corners[0]);
    if (!(norm(area) > std::pow(same_place * size_, 2))) return;
    FlatSeat* seat = seat_at(patch.from, normalized(area), corners[0]);
    if (seat == nullptr) seat = &seats_.emplace_back(FlatSeat{patch.from, normalized(area), corners[0]});
    const double most = std::ranges::max(patch.pressures);
    if (!(most > 0)) return;
    if (seat->unit == 0) seat->unit = most;
    const auto& [a, b, c] = patch.pressures;
    grid_.add_triangle(corners, {a / seat->unit, b / seat->unit, c / seat->unit}, seat->footprint);
  }

  void keep_on_pad(TaxelShares& footprint, const Vec3& place) const {
    for (TaxelShare& share : footprint) share.weight *= pad_.cover_[share.taxel];
    grid_.normalise(footprint, place);
  }

  // Of a soft body's vertex, on a rigid pad.
  TaxelShares hat_of(Index vertex) const {
    const Vec3 place = within(touch_.frame, position_.at(vertex));
    TaxelShares footprint;
    for (const Index face : pad_.soft_faces_at_[vertex])
      pad_.layout_.add_hat(touch_.frame, position_, pad_.soft_faces_[face], vertex, footprint);
    keep_on_pad(footprint, place);
    return footprint;
  }

  // The shear follows the pressure, with a swirl that makes up the torque about z.
  void spread_seat(FlatSeat& seat) {
    if (!(seat.pressing > 0)) return;
    keep_on_pad(seat.footprint, seat.moment / seat.pressing);
    move_centroid(seat.footprint, seat.moment / seat.pressing);
    spread(seat.load.force, seat.footprint);
    Vec3 center;
    for (const TaxelShare& share : seat.footprint) center += share.weight * share.center;
    double polar = 0;
    for (const TaxelShare& share : seat.footprint)
      polar += share.weight * squared_norm(share.center - center);
    if (!(polar > std::pow(same_place * size_, 2))) return;
    const Vec3 swirl{0, 0, (seat.load.torque - cross(center, seat.load.force)).z / polar};
    for (const TaxelShare& share : seat.footprint)
      touch_.taxels[share.taxel] += share.weight * cross(swirl, share.center - center);
  }

  void spread(const Vec3& force, const TaxelShares& footprint) {
    for (const TaxelShare& share : footprint) touch_.taxels[share.taxel] += share.weight * force;
  }

  const Pad& pad_;
  const TaxelGrid& grid_;
  const Field& position_;
  double size_;
  PadTouch touch_;
  std::map<Index, Vec3> at_vertices_;  // of a soft pad, or of the soft bodies against a rigid one
  std::vector<FlatSeat> seats_;
};

PadTouch Pad::read(const Frame& frame, const Pose& start, double dt) const {
  return Reading(*this, frame, start, dt).finish();
}

}  // namespace lissom
