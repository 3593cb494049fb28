// The inputs of a pair's law on the tape. The closest points slide on the features where the solver found
// them.
#include "lissom/contact/narrow_phase.hpp"
#include "lissom/terms/contact/contact_term.hpp"

namespace lissom {
namespace {

using Corners = std::array<TapedVector, 4>;

using TapedSeparation = BasicSeparation<Taped>;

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

// Its gap is the distance, with no radius taken off.
TapedSeparation closest_on(const Features& features, const Corners& corners, const Vec3& normal) {
  TapedSeparation apart;
  apart.weights[features.bases[0]] = 1;
  apart.weights[features.bases[1]] = -1;
  const TapedVector offset = corners[features.bases[0]] - corners[features.bases[1]];
  const auto way = [&](int i) { return corners[features.ways[i][1]] - corners[features.ways[i][0]]; };
  const auto slide = [&](int i, const Taped& fraction) {
    apart.weights[features.ways[i][0]] = apart.weights[features.ways[i][0]] - fraction;
    apart.weights[features.ways[i][1]] = apart.weights[features.ways[i][1]] + fraction;
  };
  if (features.count == 2) {
    const TapedVector first = way(0), second = way(1), across = cross(first, second);
    const Taped squared = squared_norm(across);
    const TapedVector turned = cross(offset, across) / squared;
    slide(0, dot(turned, second));
    slide(1, -dot(turned, first));
    apart.normal = Taped(dot(across, constant(normal)).value > 0 ? 1 : -1) / sqrt(squared) * across;
    apart.gap = dot(apart.normal, offset);
    return apart;
  }
  TapedVector between = offset;
  if (features.count == 1) {
    const TapedVector along = way(0);
    const Taped fraction = -dot(offset, along) / squared_norm(along);
    slide(0, fraction);
    between += fraction * along;
  }
  apart.gap = norm(between);
  apart.normal = between / apart.gap;
  return apart;
}

const FrictionState* find(std::span<const FrictionState> friction_states, const FrictionState& like) {
  const auto found = std::ranges::lower_bound(friction_states, like.pair, {}, &FrictionState::pair);
  return found != friction_states.end() && found->pair == like.pair ? &*found : nullptr;
}

struct TapedWall {
  bool is_plane;
  TapedVector center, normal;
  Taped offset, radius;
};

// It stands at one pair at a time.
class TapedSource {
 public:
  using Scalar = Taped;

  TapedSource(const Contact& contact, TapedStep& step)
      : surface(contact.surface()), contact_(contact), step_(step), own_(step.row<ContactConstants>(0)) {
    surface.gather(step.view().position, points_);
    surface.gather(step.view().start.position, start_points_);
    for (const Wall rest : surface.model.contact.colliders) {
      const auto i = Index(poses_.size());
      const TapedPose& pose = poses_.emplace_back(step.pose(i));
      moves_.emplace_back(pose, step.start_pose(i));
      const WallConstants<Taped> wall = step.row<WallConstants>(i);
      const TapedVector center = pose(wall.center), normal = pose.rotation * wall.normal;
      walls_.push_back({rest.is_plane, center, normal, dot(normal, center), wall.radius});
    }
  }

  const ContactSurface& surface;
  Pair pair{};
  TapedSeparation apart;
  PairConstants<Taped> constants;

  void go_to(const ActivePair& active, PairConstants<double>& by_constants) {
    pair = active.pair;
    constants = step_.input(constants_of(contact_, pair), by_constants);
    for (int i = 0; i < 4; ++i) corners_[i] = point(pair.points[i]);
    apart = pair.count() == 1
                ? wall_separation(walls_[surface.objects[pair.wall].collider], corners_[0], constants.radius)
                : between(active, points_, corners_);
  }

  const TapedVector& corner(int i) const { return corners_[i]; }
  const TapedVector& start(int i) const { return step_.start(surface.vertex_of[pair.points[i]]); }
  const TapedVector& place(Index point) const { return step_.position(surface.vertex_of[point]); }
  const TapedVector& start_place(Index point) const { return step_.start(surface.vertex_of[point]); }
  // One that stands still has a derivative by its motion too.
  const ColliderMove<Taped>* move_of(Index object) const {
    const Index collider = surface.objects[object].collider;
    return collider < 0 ? nullptr : &moves_[collider];
  }
  std::optional<Taped> start_gap() const {
    if (!contact_.has_start_gap(pair)) return {};
    return between({pair, separation(surface, pair, start_points_)}, start_points_,
                   {start(0), start(1), start(2), start(3)})
        .gap;
  }
  Fading<Taped> mollifier() const {
    if (surface.model.contact.is_exact() || Mollifier(surface, pair, points_).value == 1) return {};
    return {corner(1) - corner(0), corner(3) - corner(2), constants.parallel_threshold};
  }
  Taped damping() const { return own_.damping; }
  Taped friction() const { return constants.friction; }
  Taped stick_distance() const { return constants.stick_distance; }
  Taped falling() const { return constants.falling; }
  double dashpot_rate() const { return contact_.dashpot_rate; }
  bool is_hard() const { return contact_.scales().is_hard(pair); }

 private:
  TapedVector point(Index index) {
    if (surface.is_vertex(index)) return step_.position(surface.vertex_of[index]);
    const auto [place, is_new] = collider_points_.try_emplace(index);
    if (is_new) {
      const std::size_t own = index - surface.vertex_of.size();
      place->second =
          poses_[surface.objects[surface.object_of[index]].collider](step_.row<ColliderPoint>(own).rest);
    }
    return place->second;
  }

  TapedSeparation between(const ActivePair& active, const Field& points, const Corners& corners) const {
    TapedSeparation found =
        closest_on(features_of(active, stencil_of(pair, points)), corners, active.separation.normal);
    found.gap = found.gap - constants.radius;
    return found;
  }

  const Contact& contact_;
  TapedStep& step_;
  ContactConstants<Taped> own_;
  Field points_, start_points_;
  std::vector<TapedPose> poses_;  // this and the next two: for each collider
  std::vector<ColliderMove<Taped>> moves_;
  std::vector<TapedWall> walls_;
  std::map<Index, TapedVector> collider_points_;
  Corners corners_;
};

void record_pair(const TapedSource& in, const Constraint& solved, const FrictionState& state,
                 std::optional<std::size_t> carries, TapedStep& step) {
  const Barrier& plain = solved.barrier;
  const SolveView& view = step.view();
  const auto add_force = [&](int i, const TapedVector& force) {
    if (in.surface.is_vertex(in.pair.points[i]))
      step.add_constraint_gradient(in.surface.vertex_of[in.pair.points[i]], -force);
  };
  BasicConstraint<Taped> constraint{
      .normal = in.apart.normal,
      .gap = in.apart.gap,
      .barrier = {in.constants.range, in.constants.force, plain.penalty, plain.power, 0, 0, plain.is_steep}};
  if (plain.is_steep) {
    const NormalDashpot<Taped> dashpot(in, in.constants.range);
    const Taped gap = in.apart.gap - dashpot.shift();
    // So steep a law has its force from the solve, whose gap may be off by the tolerance.
    constraint.gap = gap + (solved.gap - gap.value);
    constraint.barrier.range = dashpot.share * in.constants.range;
  }
  std::optional<BasicFrozenPenalty<Taped>> frozen;
  const BasicFrozenPenalty<Taped>* penalty =
      plain.power > 0 ? &frozen.emplace(in, in.constants.range) : nullptr;
  apply_law(in, penalty, constraint, add_force);
  TapedVector carried;
  if (carries)
    carried = step.tape().input(view.start.friction_states[*carries].slip,
                                view.by_start.friction_states[*carries].slip);
  add_friction(in, carried, constraint);
  const PairForces<Taped> forces(in.pair, constraint, in.apart.weights, penalty);
  for (int i = 0; i < in.pair.count(); ++i) add_force(i, forces.on_corners[i]);

  if (const FrictionState* later = find(view.by_end.friction_states, state))
    step.add_loss(dot(constant(later->slip), carried_slip(in, carried, constraint)));
  for_each_load(in.surface, in.pair, [&](std::size_t first, int i, double sign) {
    if (!is_zero(view.weights.wrench_at(first)))
      step.add_loss(first, sign > 0 ? forces.on_corners[i] : -forces.on_corners[i], in.corner(i));
  });
}

}  // namespace

void record_contact(const Contact& contact, TapedStep& step, PairCotangents& by_pairs) {
  if (contact.active_pairs().empty()) return;
  TapedSource source(contact, step);
  const std::vector<FrictionState> friction_states = contact.friction_states();
  for (std::size_t i = 0; i < friction_states.size(); ++i) {
    const ActivePair& active = contact.active_pairs()[i];
    if (contact.constraints()[i].barrier.force == 0) continue;
    source.go_to(active, by_pairs[active.pair]);
    record_pair(source, contact.constraints()[i], friction_states[i], contact.carried_by(active.pair), step);
  }
}

}  // namespace lissom
