#include "lissom/terms/bond/bond_term.hpp"

#include "lissom/sim/report.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

// Takes a collider's points from where they are at the start to where they are at this time.
Pose motion_since_start(const Collider& collider, double time) {
  const Pose first = collider.pose_at(0), now = collider.pose_at(time);
  const Mat3 turn = now.turn * transposed(first.turn);
  return {turn, now.shift - turn * first.shift};
}

Link link_of(const Bond& bond, const BondPoint& point, double damage) {
  Link link{.kind = Link::Kind::bond,
            .cohesion = Cohesion<>::of(bond.toughness, bond.strength, point.area, damage)};
  if (damage == 1) return link;
  link.count = point.count;
  link.vertices = point.vertices;
  link.weights = point.weights;
  link.has_lever = point.is_above_film();
  return link;
}

// Has the last link rest where it is at the start, as its frame sees that.
void mount_last(const Triangle& frame, const Vec3& normal, const Vec3& rest, const Field& start,
                const Field& position, Ties& ties) {
  const Mat3 into_frame = transposed(frame_of(start, frame));
  ties.mounts.push_back({Index(ties.links.size()) - 1, frame, into_frame * normal, into_frame * rest});
  ties.mounts.back().place(position, ties.links.back());
}

void add_hinge_link(const Bond& bond, const SeamHinge& hinge, const Field& start, const Field& position,
                    std::span<const double> damage, Ties& ties) {
  Link& link = ties.links.emplace_back(Link{.kind = Link::Kind::bond});
  if (std::ranges::any_of(hinge.points, [&](Index point) { return damage[bond.first_point + point] > 0; }))
    return;
  link.count = 4;
  std::ranges::copy(hinge.vertices, link.vertices.begin());
  std::ranges::copy(hinge.weights, link.weights.begin());
  link.cohesion.end = 1e4;  // no change of slope comes near the onset, so it is a plain spring
  link.cohesion.peak = hinge.stiffness * link.cohesion.reached();
  mount_last({hinge.vertices[0], hinge.vertices[1], hinge.vertices[2]}, {}, link.offset_at(start), start,
             position, ties);
}

double opening_at(const Link& link, const Field& position) {
  return norm(link.opening_of(link.slip_at(link.offset_at(position))));
}

template <class Test>
bool soften_where(const Model& model, Ties& ties, const Test& test) {
  Link* const points = ties.links.data();
  Link* next = points;
  bool has_changed = false;
  for (; next != points + model.bond_point_count(); ++next) {
    if (next->softens || !test(*next)) continue;
    next->softens = has_changed = true;
  }
  for (const Bond& bond : model.bonds) {
    const auto softens = [&](Index point) { return points[bond.first_point + point].softens; };
    for (const SeamHinge& hinge : bond.hinges) {
      if (std::ranges::any_of(hinge.points, softens)) next->cohesion.peak = 0;
      ++next;
    }
  }
  return has_changed;
}

}  // namespace

void BondTerm::begin_step(const Stage& stage) {
  const Field& start = model_.start_or_rest();
  const State& state = stage.start;
  const std::span damage = std::span(state.history).subspan(model_.counts.history);
  ties_ = {};
  for (const Bond& bond : model_.bonds) {
    const Pose pose = bond.collider
                          ? motion_since_start(model_.contact.colliders[*bond.collider], stage.loading.time)
                          : Pose();
    for (std::size_t i = 0; i < bond.points.size(); ++i) {
      const BondPoint& point = bond.points[i];
      Link& link = ties_.links.emplace_back(link_of(bond, point, damage[bond.first_point + i]));
      if (link.count == 0) continue;
      if (bond.collider) {
        link.normal = pose.turn * point.normal;
        link.origin = pose(point.offset);
      } else {
        mount_last(point.frame, point.normal, point.offset, start, state.position, ties_);
      }
    }
  }
  for (const Bond& bond : model_.bonds) {
    for (const SeamHinge& hinge : bond.hinges)
      add_hinge_link(bond, hinge, start, state.position, damage, ties_);
  }
  ties_.follow(state.position);
  if (stage.is_solved_once)
    soften_where(model_, ties_, [](const Link& link) { return link.cohesion.damage > 0; });
}

bool BondTerm::revise(const Field& position) {
  return soften_where(model_, ties_,
                      [&](const Link& link) { return opening_at(link, position) > link.cohesion.reached(); });
}

void BondTerm::finish(const Field& position, State& end) const {
  for (Index i = 0; i < model_.bond_point_count(); ++i) {
    const Link& link = ties_.links[i];
    end.history[model_.counts.history + i] = link.cohesion.damage_at(opening_at(link, position));
  }
}

void BondTerm::read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const {
  const Link* link = ties_.links.data();
  const auto pull = [&] { return link->respond<false>(link->offset_at(position)).gradient; };
  report.bonds.assign(model_.bonds.size(), {});
  report.bond_damage.assign(position.size(), 0.0);
  for (std::size_t i = 0; i < model_.bonds.size(); ++i) {
    BondReading& reading = report.bonds[i];
    for (const BondPoint& point : model_.bonds[i].points) {
      const Cohesion<> left = link->cohesion.after(opening_at(*link, position));
      reading.load.add(pull(), position[point.vertices[0]]);
      if (left.damage < 1) reading.area += point.area;
      for (const Index vertex : std::span(point.vertices).first(model_.bonds[i].is_seam ? 2 : 1))
        report.bond_damage[vertex] = std::max(report.bond_damage[vertex], left.damage);
      reading.dissipated += left.dissipated();
      ++link;
    }
  }
  for (std::size_t i = 0; i < model_.bonds.size(); ++i) {
    for (const SeamHinge& hinge : model_.bonds[i].hinges) {
      // Of a hinge's vertices only the last is the substrate's.
      report.bonds[i].load.add(-hinge.weights[3] * pull(), position[hinge.vertices[3]]);
      ++link;
    }
  }
}

std::unique_ptr<Term> make_bond_term(const Model& model, const Topology& /*topology*/) {
  return model.bonds.empty() ? nullptr : std::make_unique<BondTerm>(model);
}

}  // namespace lissom
