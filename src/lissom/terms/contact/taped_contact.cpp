#include "lissom/contact/distributed_penalty.hpp"
#include "lissom/contact/mollifier.hpp"
#include "lissom/contact/narrow_phase.hpp"
#include "lissom/terms/contact/contact_term.hpp"

namespace lissom {
namespace {

using Corners = std::array<TapedVector, 4>;

struct TapedSeparation {
  Taped distance;
  TapedVector normal;
  std::array<Taped, 4> weights;
};

// The corners between which the closest points may slide: each pair is (from, to) within one primitive.
struct Features {
  std::array<int, 2> bases{};
  std::array<std::array<int, 2>, 2> ways{};
  int count = 0;
};

// A closest point that lies exactly on a border, as in a symmetric scene, still has the face's normal. On a
// flat wall of several faces only that is right.
Features features_of(const ActivePair& active, const PairCorners& corners) {
  const int split = active.pair.split();
  const Features whole =
      split == 2 ? Features{{0, 2}, {{{0, 1}, {2, 3}}}, 2} : Features{{0, 1}, {{{1, 2}, {1, 3}}}, 2};
  const auto way = [&](int i) { return corners[whole.ways[i][1]] - corners[whole.ways[i][0]]; };
  const Vec3 across = cross(way(0), way(1));
  if (squared_norm(across) > 1e-12 * squared_norm(way(0)) * squared_norm(way(1)) &&
      squared_norm(cross(across, active.separation.normal)) < 1e-18 * squared_norm(across))
    return whole;
  Features features{{-1, -1}};
  for (int corner = 0; corner < 4; ++corner) {
    if (std::abs(active.separation.weights[corner]) < 1e-14) continue;
    int& base = features.bases[corner < split ? 0 : 1];
    if (base < 0) {
      base = corner;
    } else if (corners[corner] != corners[base]) {
      features.ways[features.count++] = {base, corner};
    }
  }
  return features;
}

TapedSeparation closest_on(const Features& features, const Corners& corners, const Vec3& normal) {
  TapedSeparation apart;
  apart.weights[features.bases[0]] = 1;
  apart.weights[features.bases[1]] = -1;
  const TapedVector offset = corners[features.bases[0]] - corners[features.bases[1]];
  const auto way = [&](int i) { return corners[features.ways[i][1]] - corners[features.ways[i][0]]; };
  const auto slide = [&](int i, const Taped& share) {
    apart.weights[features.ways[i][0]] = apart.weights[features.ways[i][0]] - share;
    apart.weights[features.ways[i][1]] = apart.weights[features.ways[i][1]] + share;
  };
  if (features.count == 2) {
    const TapedVector first = way(0), second = way(1), across = cross(first, second);
    const Taped squared = squared_norm(across);
    const TapedVector turned = cross(offset, across) / squared;
    slide(0, dot(turned, second));
    slide(1, -dot(turned, first));
    apart.normal = Taped(dot(across, constant(normal)).value > 0 ? 1 : -1) / sqrt(squared) * across;
    apart.distance = dot(apart.normal, offset);
    return apart;
  }
  TapedVector between = offset;
  if (features.count == 1) {
    const TapedVector along = way(0);
    const Taped share = -dot(offset, along) / squared_norm(along);
    slide(0, share);
    between += share * along;
  }
  apart.distance = norm(between);
  apart.normal = between / apart.distance;
  return apart;
}

const FrictionState* find(std::span<const FrictionState> friction_states, const FrictionState& like) {
  const auto found = std::ranges::lower_bound(friction_states, like.pair, {}, &FrictionState::pair);
  return found != friction_states.end() && found->pair == like.pair ? &*found : nullptr;
}

// The force of a pair, with nothing lagged. `Contact` is its override for the forward solve.
class ContactRecorder {
 public:
  ContactRecorder(const SolveView& view, TapedStep& step)
      : view_(view),
        step_(step),
        tape_(step.tape()),
        contact_(*contact_of(view.potential.filter())),
        surface_(contact_.surface()),
        own_(step.row<ContactConstants>(0)) {
    surface_.gather(view.position, points_);
    surface_.gather(view.start.position, start_points_);
    for (Index i = 0; i < Index(view.schedule.colliders.size()); ++i) {
      poses_.push_back(step.pose(i));
      backs_.push_back(poses_[i].motion_to(step.start_pose(i)));
      walls_.push_back(step.row<WallConstants>(i));
    }
  }

  void record(const ActivePair& active, const FrictionState& friction_state) {
    const Pair& pair = active.pair;
    const PairConstants constants = constants_of(contact_, pair);
    PairConstants& sink = view_.cotangents.pairs[pair];
    const auto input = [&](double PairConstants::*member) {
      return tape_.input(constants.*member, sink.*member);
    };
    const int count = pair.kind == Pair::Kind::vertex_wall ? 1 : 4;
    Corners corners;
    for (int i = 0; i < count; ++i) corners[i] = point(pair.points[i]);
    const TapedSeparation apart = count == 1 ? from_wall(pair, corners[0])
                                             : closest_on(features_of(active, stencil_of(pair, points_)),
                                                          corners, active.separation.normal);

    const Taped range = input(&PairConstants::range),
                true_gap = apart.distance - input(&PairConstants::radius);
    const DistributedPenalty<Taped> penalty =
        penalty_of(surface_, pair, corners, apart.normal, apart.weights, true_gap, range);
    const Taped scale = penalty.scale * input(&PairConstants::force), gap = true_gap - penalty.softening,
                ratio = gap / range;
    const Barrier barrier = contact_.scales().barrier_of(pair);
    const Curve unit = Barrier{1, 1, barrier.penalty, barrier.power}.at(ratio.value);
    Taped pressing = -scale * Tape::result(unit.slope, ratio, unit.curvature);
    if (barrier.power == 0 && Mollifier(surface_, pair, points_).value < 1) {
      const Fading<Taped> fading(corners[1] - corners[0], corners[3] - corners[2],
                                 input(&PairConstants::parallel_threshold));
      pressing = fading.value * pressing;
      const Taped energy = scale * range * Tape::result(unit.value, ratio, unit.slope);
      for (int i = 0; i < 4; ++i) add_gradient(pair.points[i], energy * fading.gradient[i]);
    }

    TapedVector slip = slide_of(pair, apart, corners);
    Taped resisting;
    if (barrier.power > 0) {
      const Taped closing = std::min(
          contact_.closes_linearly(pair) ? -dot(apart.normal, slip) : start_distance(pair) - apart.distance,
          range - gap);
      if (closing.value > 0) resisting = own_.damping * scale / range * closing;
    }
    if (const FrictionState* carried = find(view_.start.friction_states, friction_state))
      slip += tape_.input(carried->slip,
                          view_.by_start.friction_states[carried - view_.start.friction_states.data()].slip);
    slip -= dot(apart.normal, slip) * apart.normal;
    const Taped length = norm(slip);
    const TapedVector force =
        (pressing + resisting) * apart.normal -
        Friction<Taped>{input(&PairConstants::friction) * pressing, own_.stick_distance}.secant(length) *
            slip;
    Corners forces;
    for (int i = 0; i < count; ++i) {
      forces[i] = apart.weights[i] * force;
      if (barrier.power == 3)
        forces[i] += (penalty.weights[i] - apart.weights[i]) * (pressing + resisting) * apart.normal;
      add_gradient(pair.points[i], -forces[i]);
    }

    if (const FrictionState* later = find(view_.by_end.friction_states, friction_state))
      step_.add_loss(dot(constant(later->slip), slip) *
                     (length < own_.stick_distance ? Taped(1) : own_.stick_distance / length));
    if (view_.weights.reads_contact) read_out(pair, corners, forces);
  }

 private:
  TapedVector point(Index index) {
    if (surface_.is_vertex(index)) return step_.position(surface_.vertex_of[index]);
    const auto [place, is_new] = collider_points_.try_emplace(index);
    if (is_new) {
      const std::size_t own = index - surface_.vertex_of.size();
      place->second =
          poses_[surface_.objects[surface_.object_of[index]].collider](step_.row<ColliderPoint>(own).rest);
    }
    return place->second;
  }

  void add_gradient(Index index, const TapedVector& more) {
    if (surface_.is_vertex(index)) step_.add_constraint_gradient(surface_.vertex_of[index], more);
  }

  Taped start_distance(const Pair& pair) {
    const ActivePair active{pair, separation(surface_, pair, start_points_)};
    Corners corners;
    for (int i = 0; i < 4; ++i) corners[i] = step_.start(surface_.vertex_of[pair.points[i]]);
    return closest_on(features_of(active, stencil_of(pair, start_points_)), corners, active.separation.normal)
        .distance;
  }

  TapedSeparation from_wall(const Pair& pair, const TapedVector& place) {
    const Index collider = surface_.objects[pair.wall].collider;
    const WallConstants<Taped>& wall = walls_[collider];
    const TapedVector offset = place - poses_[collider](wall.center);
    if (collider_of(surface_, pair.wall).shape == Collider::Shape::plane) {
      const TapedVector normal = poses_[collider].turn * wall.normal;
      return {dot(normal, offset), normal, {1}};
    }
    const Taped distance = norm(offset);
    return {wall.radius - distance, -offset / distance, {1}};
  }

  TapedVector slide_of(const Pair& pair, const TapedSeparation& apart, const Corners& corners) {
    TapedVector moved, place;
    Index collider = -1;
    for (const Index object : objects_of(surface_, pair))
      collider = std::max(collider, surface_.objects[object].collider);
    for (int i = 0; i < (pair.kind == Pair::Kind::vertex_wall ? 1 : 4); ++i) {
      if (!surface_.is_vertex(pair.points[i])) continue;
      moved += apart.weights[i] * (corners[i] - step_.start(surface_.vertex_of[pair.points[i]]));
      if (collider >= 0) place += apart.weights[i] * corners[i];
    }
    if (collider < 0) return moved;
    // `place` has the sign of the body's side.
    const TapedPose& back = backs_[collider];
    return moved - place + back.turn * place +
           Taped(surface_.is_vertex(pair.points[0]) ? 1 : -1) * back.shift;
  }

  void read_out(const Pair& pair, const Corners& corners, const Corners& forces) {
    const auto [first, second] = objects_of(surface_, pair);
    const Index collider = std::max(surface_.objects[first].collider, surface_.objects[second].collider);
    const int count = pair.kind == Pair::Kind::vertex_wall ? 1 : 4;
    for (int i = 0; i < count; ++i) {
      const Index point = pair.points[i], rigid = surface_.rigid_of[point];
      if (rigid >= 0) {
        const Wrench& weights =
            (collider >= 0 ? view_.weights.rigids_by_colliders : view_.weights.rigids)[rigid];
        if (!is_zero(weights)) step_.add_loss(weights, forces[i], corners[i]);
      }
      // A collider takes its load at the body's closest point.
      if (collider >= 0 && surface_.is_vertex(point) && !is_zero(view_.weights.colliders[collider]))
        step_.add_loss(view_.weights.colliders[collider], -forces[i], corners[i]);
    }
  }

  const SolveView& view_;
  TapedStep& step_;
  Tape& tape_;
  const Contact& contact_;
  const ContactSurface& surface_;
  ContactConstants<Taped> own_;
  std::vector<WallConstants<Taped>> walls_;
  Field points_, start_points_;
  std::vector<TapedPose> poses_, backs_;  // for each collider; the second goes from the end to the start
  std::map<Index, TapedVector> collider_points_;
};

}  // namespace

void record_contact(TapedStep& step) {
  const SolveView& view = step.view();
  const Contact& contact = *contact_of(view.potential.filter());
  if (contact.active_pairs().empty()) return;
  ContactRecorder recorder(view, step);
  const std::vector<FrictionState> friction_states = contact.friction_states();
  for (std::size_t i = 0; i < friction_states.size(); ++i)
    recorder.record(contact.active_pairs()[i], friction_states[i]);
}

}  // namespace lissom
