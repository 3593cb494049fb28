#include "lissom/contact/contact.hpp"

#include "lissom/contact/division_planes.hpp"
#include "lissom/contact/face_samples.hpp"
#include "lissom/contact/lumping.hpp"
#include "lissom/contact/mollifier.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

constexpr double near_ranges = 1.9;  // pairs within this many ranges get a link before they press
constexpr double most_growth = 3;    // of friction's limit in one iteration
constexpr int expected_for = 3;      // the iterations for which a hit keeps its link

decltype(Grip::pair) key_of(const Pair& pair) {
  const auto& [a, b, c, d] = pair.points;
  return {Index(pair.kind), a, b, c, d, pair.wall};
}

// About that of a contact at rest, with the default stiffness.
double usual_force(const Barrier& barrier) {
  return barrier.power == 0 ? barrier.force : -barrier.at(0.95 * barrier.range).slope;
}

double add_rubbing(const Link& link, const Field& position, double sign, Field& gradient) {
  if (link.friction.limit == 0) return 0;
  const Response response = link.rubbing<false>(link.slip_at(link.offset_at(position)));
  for (int i = 0; i < link.count; ++i)
    gradient[link.vertices[i]] += sign * link.weights[i] * response.gradient;
  return sign * response.energy;
}

}  // namespace

Contact::Contact(const Model& model, const Topology& topology)
    : topology_(topology),
      surface_(model, topology),
      point_of_(model.rest.size(), -1),
      scales_(surface_, topology),
      regions_(surface_),
      detector_(surface_, near_ranges * scales_.widest_range(), near_ranges * ContactScales::rest_share) {
  for (Index point = 0; point < Index(surface_.vertex_of.size()); ++point)
    point_of_[surface_.vertex_of[point]] = point;
  collider_goals_ = surface_.collider_points;
  if (model.contact.law == ContactLaw::voxel) {
    samples_ = std::make_unique<FaceSamples>(surface_, scales_.range());
  } else if (model.contact.guard == Guard::planes) {
    planes_ = std::make_unique<DivisionPlanes>(surface_, topology, scales_.range());
  }
  if (model.bonds.empty()) return;
  surface_.gather(model.start_or_rest(), start_);
  std::vector<Touch> touches;
  detector_.find_touches(start_, touches);
  for (const auto& [pair, separation] : touches) scales_.spare_bonds(pair, separation.gap);
}

Contact::~Contact() = default;

void Contact::send_colliders(double from_time, double to_time) {
  if (surface_.moving_points == Index(surface_.vertex_of.size())) return;
  surface_.collider_points = surface_.colliders_at(from_time);
  collider_goals_ = surface_.colliders_at(to_time);
}

Contact::Lag Contact::collider_lag() const {
  Lag lag;
  const std::size_t first = surface_.vertex_of.size();
  for (std::size_t i = 0; first + i < std::size_t(surface_.moving_points); ++i) {
    const double distance = largest_magnitude(collider_goals_[i] - surface_.collider_points[i]);
    if (distance > lag.distance) lag = {distance, surface_.objects[surface_.object_of[first + i]].collider};
  }
  return lag;
}

void Contact::begin_step(const Field& start, std::span<const Grip> grips) {
  surface_.gather(start, start_);
  grips_.assign(grips.begin(), grips.end());
  followed_.clear();
  cushions_.clear();
  links_.clear();
  lumps_.clear();
  loose_forces_.clear();
  expected_.clear();
  hits_.clear();
  proposed_length_ = cut_length_ = 0;
  if (planes_) planes_->begin_step();
  if (!samples_) return;
  samples_->begin_step();
  points_.clear();
}

void Contact::find_touches(const Field& position) {
  surface_.gather(position, to_);
  if (to_ == points_) return;
  points_.swap(to_);
  if (samples_) {
    samples_->find_touches(start_, points_, near_ranges * scales_.range(), touches_);
  } else {
    detector_.find_touches(points_, touches_);
    regions_.keep_nearest(touches_);
  }
  near_.clear();
  // Smooth extremes lie up to 2 ln 2 / 10 ranges within the true ones.
  const double pressing_ranges = surface_.model.contact.law == ContactLaw::coupled ? 1.14 : 1;
  std::erase_if(touches_, [&](const Touch& touch) {
    const double ranges = touch.separation.gap / scales_.range_of(touch.pair, touch.separation.rest_gap);
    if (ranges >= pressing_ranges && ranges < near_ranges) near_.push_back(touch);
    return ranges >= pressing_ranges;
  });
}

double Contact::rub(const Field& position, double sign, Field& gradient) const {
  double energy = 0;
  for (const Link& link : links().first(followed_.size()))
    energy += add_rubbing(link, position, sign, gradient);
  return energy;
}

// Its place among those that were followed. The search goes on from `first`, so touches must come in their
// order.
std::optional<std::size_t> Contact::followed_as(const Touch& touch, std::size_t& first) const {
  const Pair name = name_of(touch.pair);
  while (first < followed_.size() && name_of(followed_[first].pair) < name) ++first;
  if (first == followed_.size() || name_of(followed_[first].pair) != name) return {};
  return first;
}

double Contact::evaluate(const Field& position, Field& gradient) {
  find_touches(position);
  double energy = rub(position, 1, gradient);
  std::size_t first = 0;
  for (const Touch& touch : touches_) {
    const auto& [pair, separation] = touch;
    Curve curve;
    Fading<double> mollifier;
    if (has_barrier()) {
      if (!(separation.gap > 0)) return forever;
      curve = scales_.barrier_of(pair, separation.rest_gap).at(separation.gap);
      mollifier = Mollifier(surface_, pair, points_);
    } else {
      const auto last = followed_as(touch, first);
      curve = (last ? links_[*last].barrier : law_of(touch, cushion_at(touch))).at(separation.gap);
    }
    energy += mollifier.value * curve.value;
    for (int i = 0; i < 4; ++i) {
      if (!surface_.is_vertex(pair.points[i])) continue;
      gradient[surface_.vertex_of[pair.points[i]]] +=
          mollifier.value * curve.slope * separation.weights[i] * separation.normal +
          curve.value * mollifier.gradient[i];
    }
  }
  return energy;
}

Link Contact::link_of(const Pair& pair, const Separation& separation, const Field& points) const {
  Link link{.normal = separation.normal,
            .gap = separation.gap,
            .barrier = scales_.barrier_of(pair, separation.rest_gap)};
  link.least_gap = has_barrier() ? tight * std::min(link.gap, link.barrier.range) : -forever;
  for (int i = 0; i < 4; ++i) {
    if (separation.weights[i] == 0 || !surface_.is_vertex(pair.points[i])) continue;
    link.vertices[link.count] = surface_.vertex_of[pair.points[i]];
    link.weights[link.count++] = separation.weights[i];
    link.origin += separation.weights[i] * points[pair.points[i]];
  }
  return link;
}

// How far the first primitive has moved past the second in this step. A collider counts with the motion that
// it has where the body is, so a sphere that only spins drags too.
Vec3 Contact::slide_of(const Touch& touch) const {
  const auto& [pair, separation] = touch;
  Vec3 moved, place;
  double side = 0;
  for (int i = 0; i < 4; ++i) {
    const Index point = pair.points[i];
    if (!surface_.is_vertex(point)) continue;
    moved += separation.weights[i] * (points_[point] - start_[point]);
    place += std::abs(separation.weights[i]) * points_[point];
    side += separation.weights[i];
  }
  for (const Index object : objects_of(surface_, pair)) {
    if (surface_.objects[object].pose_points < 0) continue;
    const Pose now = surface_.pose_of(object, points_), before = surface_.pose_of(object, start_);
    const Vec3 rest = inverse(now.turn) * (place - now.shift);
    moved -= side * ((now.turn - before.turn) * rest + (now.shift - before.shift));
  }
  return moved;
}

void Contact::add_friction(const Touch& touch, const Vec3& carried, Link& link) const {
  Barrier elastic = link.barrier;
  elastic.damping = 0;
  link.friction = {-scales_.friction_of(touch.pair) * elastic.at(link.gap).slope, scales_.give()};
  link.slip = link.slip_at(carried + slide_of(touch));
}

Link Contact::mollified_link(const Touch& touch) {
  Link link = link_of(touch.pair, touch.separation, points_);
  const Mollifier mollifier(surface_, touch.pair, points_);
  for (int i = 0; i < 4 && mollifier.value < 1 && link.gap < link.barrier.range; ++i) {
    const Index point = touch.pair.points[i];
    if (!surface_.is_vertex(point)) continue;
    loose_forces_.emplace_back(surface_.vertex_of[point],
                               -link.barrier.at(link.gap).value * mollifier.gradient[i]);
  }
  link.barrier.force *= mollifier.value;
  return link;
}

// Makes the touches that were last found the followed ones. Their cushions, if any, must be frozen already.
void Contact::link_touches() {
  last_limits_.clear();
  std::size_t first = 0;
  for (const Touch& touch : touches_) {
    const auto last = followed_as(touch, first);
    last_limits_.push_back(last ? links_[*last].friction.limit : 0);
  }
  followed_ = touches_;
  links_.clear();
  loose_forces_.clear();
  auto grip = grips_.begin();
  for (const Touch& touch : followed_) {
    const auto key = key_of(name_of(touch.pair));
    while (grip != grips_.end() && grip->pair < key) ++grip;
    Link link = has_barrier() ? mollified_link(touch) : cushioned_link(touch, cushions_[links_.size()]);
    add_friction(touch, grip != grips_.end() && grip->pair == key ? grip->slip : Vec3(), link);
    links_.push_back(link);
  }
  for (const Touch& touch : near_)
    links_.push_back(has_barrier() ? mollified_link(touch) : cushioned_link(touch, cushion_at(touch)));
}

// The barrier stays as it is, so only friction changes.
double Contact::follow_barrier(const Field& position, Field& gradient) {
  const double removed = rub(position, -1, gradient);
  find_touches(position);
  link_touches();
  return removed + rub(position, 1, gradient);
}

double Contact::follow(const Field& position, Field& gradient) {
  const double change =
      has_barrier() ? follow_barrier(position, gradient) : follow_cushions(position, gradient);
  link_expected();
  const bool can_rock = std::ranges::any_of(surface_.objects, &ContactSurface::Object::is_round);
  for (std::size_t i = 0; can_rock && i < followed_.size(); ++i)
    link_rocking(followed_[i], -links_[i].pressing(links_[i].gap).slope);
  mollifier_forces_ = loose_forces_.size();
  lump();
  return change;
}

// Only a crowd of links is worth the search.
void Contact::lump() {
  constexpr std::size_t least_links = 2000, least_per_point = 3;
  lumps_.clear();
  loose_forces_.resize(mollifier_forces_);
  if (!has_barrier() || links_.size() < std::max(least_links, least_per_point * surface_.vertex_of.size()))
    return;
  std::vector<std::pair<Index, Vec3>> missing;
  lump_links(links_, Index(point_of_.size()), lumps_, missing);
  loose_forces_.insert(loose_forces_.end(), missing.begin(), missing.end());
}

double Contact::lag_friction(double share, const Field& position, Field& gradient) {
  double change = 0;
  bool has_changed = false;
  for (std::size_t i = 0; i < followed_.size(); ++i) {
    // The force across a gap that a move has just squeezed says little of the force that will stay.
    Link& link = links_[i];
    const double plausible = most_growth * std::max(last_limits_[i], scales_.friction_of(followed_[i].pair) *
                                                                         usual_force(link.barrier));
    const double limit = share * last_limits_[i] + (1 - share) * std::min(link.friction.limit, plausible);
    if (limit == link.friction.limit) continue;
    has_changed = true;
    change += add_rubbing(link, position, -1, gradient);
    link.friction.limit = limit;
    change += add_rubbing(link, position, 1, gradient);
  }
  if (has_changed && !lumps_.empty()) lump();
  if (cushions_.empty()) return change;
  change += add_shifts(position, gradient, -1);
  for (std::size_t i = 0; i < cushions_.size(); ++i) {
    FrozenCushion& cushion = cushions_[i];
    const double plausible = most_growth * std::max(cushion.last_force, usual_force(links_[i].barrier));
    cushion.force = share * cushion.last_force + (1 - share) * std::min(cushion.force, plausible);
  }
  shift_forces();
  return change + add_shifts(position, gradient);
}

// An expected link has the geometry of the moment of its hit, and must exert no force here. It also serves a
// pair that touches already, whose primitives could pivot about their one link and meet elsewhere.
void Contact::link_expected() {
  for (Expected& expected : expected_) ++expected.age;
  std::erase_if(expected_, [](const Expected& expected) { return expected.age > expected_for; });
  for (const Expected& expected : expected_) {
    Link link = expected.link;
    Vec3 here;
    for (int i = 0; i < link.count; ++i) here += link.weights[i] * points_[point_of_[link.vertices[i]]];
    link.gap = link.gap_at(here - link.origin);
    link.origin = here;
    link.barrier.range = std::min(link.barrier.range, link.gap);
    link.least_gap = tight * link.barrier.range;
    if (link.gap > 0) links_.push_back(link);
  }
}

// A face or an edge that tilts by a on a collider of radius R nears it by R a^2 / 2. Under the force f that
// is a spring of f / R on R a, which can be far stiffer than a stiff body's inertia. On a film that wraps
// the collider it is as stiff as the tension, and steps that lack it overshoot back and forth.
void Contact::link_rocking(const Touch& touch, double force) {
  const auto& [pair, separation] = touch;
  double radius = 0;
  for (const Index object : objects_of(surface_, pair)) {
    if (surface_.objects[object].is_round) radius = surface_.objects[object].radius;
  }
  if (radius == 0) return;
  Link link = link_of(pair, separation, points_);
  if (link.count < 2) return;
  const auto corner = [&](int i) { return points_[point_of_[link.vertices[i]]]; };
  // The gradients of the second and the third corner's weights.
  const Vec3 first = corner(1) - corner(0), second = link.count == 3 ? corner(2) - corner(0) : Vec3();
  const Vec3 across = cross(first, second);
  const std::array slopes = link.count == 3 ? std::array{cross(second, across) / squared_norm(across),
                                                         cross(across, first) / squared_norm(across)}
                                            : std::array{first / squared_norm(first), Vec3()};
  const Mat3 frame = frame_from(first, second);
  link.kind = Link::Kind::axial;
  link.gap = link.barrier.range;
  link.friction = {500 * force, 1e3 * radius};  // so far from its limit that it is a spring
  for (int axis = 0; axis + 1 < link.count; ++axis) {
    const double one = radius * dot(slopes[0], frame[axis]), other = radius * dot(slopes[1], frame[axis]);
    link.weights = {-one - other, one, other, 0};
    link.origin = {};
    for (int i = 0; i < link.count; ++i) link.origin += link.weights[i] * corner(i);
    if (is_finite(link.origin)) links_.push_back(link);
  }
}

double Contact::tightest() const {
  double least = 1;
  for (const Link& link : links_) least = std::min(least, link.gap / link.barrier.range);
  return least;
}

double Contact::penetration() const {
  double most = 0;
  for (const auto& [pair, apart] : followed_)
    most = std::max(most, 1 - apart.gap / scales_.range_of(pair, apart.rest_gap));
  return most;
}

bool Contact::knows(const Grip& grip) const {
  const auto is_point = [&](Index point) { return point >= 0 && point < Index(surface_.rest.size()); };
  return std::all_of(grip.pair.begin() + 1, grip.pair.end() - 1, is_point) &&
         (Pair::Kind(grip.pair[0]) != Pair::Kind::vertex_wall ||
          std::ranges::count(surface_.walls, grip.pair[5]) > 0);
}

std::array<Index, 2> Contact::objects_in(const Grip& grip) const {
  const auto& [kind, a, b, c, d, wall] = grip.pair;
  return objects_of(surface_, {Pair::Kind(kind), {a, b, c, d}, wall});
}

std::vector<Grip> Contact::grips() const {
  std::vector<Grip> grips;
  for (std::size_t i = 0; i < followed_.size(); ++i) {
    const Link& link = links_[i];
    grips.push_back({key_of(name_of(followed_[i].pair)),
                     link.friction.give / std::max(norm(link.slip), link.friction.give) * link.slip});
  }
  return grips;
}

}  // namespace lissom
