#include "lissom/solve/linkage.hpp"

#include "lissom/solve/potential.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

std::vector<Index> places_among(std::span<const Index> some, std::size_t count) {
  std::vector<Index> places(count, -1);
  for (Index place = 0; place < Index(some.size()); ++place) places[some[place]] = place;
  return places;
}

Lists pattern_of_links(const Potential& potential, std::span<const Index> link_of, Index count) {
  const auto link_at = [&](Index vertex) { return link_of[potential.topology().rigid_of[vertex]]; };
  const Lists coupled = Lists::collect(count, [&](const auto& add) {
    for (const Batch& batch : potential.model().batches) {
      for (std::size_t i = 0; batch.kind->articulates && i < batch.vertices.size(); i += 4) {
        for (std::size_t k = 0; k < batch.vertices.size(); k += 4)
          add(link_at(batch.vertices[i]), link_at(batch.vertices[k]));
      }
    }
  });
  return Lists::distinct(2 * count, 2 * count, [&](Index node, const auto& add) {
    for (const Index other : coupled[node / 2]) add(2 * other), add(2 * other + 1);
  });
}

Lists riders_of(const Potential& potential, std::span<const Index> link_of, Index count) {
  const Topology& topology = potential.topology();
  return Lists::collect(count, [&](const auto& add) {
    for (Index piece = 0; piece < topology.pieces.size(); ++piece) {
      const std::span<const Index> vertices = topology.pieces[piece];
      const Body& body = potential.model().body_of(vertices[0]);
      if (body.kind != Body::Kind::solid || potential.model().is_held(body)) continue;
      std::vector<Index> rigids;
      for (const Index vertex : vertices) {
        if (topology.rigid_of[vertex] >= 0) rigids.push_back(topology.rigid_of[vertex]);
      }
      keep_distinct(rigids);
      if (rigids.size() != 1 || link_of[rigids[0]] < 0) continue;
      for (const Index vertex : vertices) {
        if (topology.rigid_of[vertex] < 0) add(link_of[rigids[0]], vertex);
      }
    }
  });
}

Vec3 centre_of(const Rigid& rigid, const Field& position) {
  const Vec3* const corners = &position[rigid.first_control];
  return 0.25 * (corners[0] + corners[1] + corners[2] + corners[3]);
}

}  // namespace

std::unique_ptr<Linkage> Linkage::of(const Potential& potential) {
  std::vector<Index> links;
  for (const Batch& batch : potential.model().batches) {
    for (std::size_t i = 0; batch.kind->articulates && i < batch.vertices.size(); ++i)
      links.push_back(potential.topology().rigid_of[batch.vertices[i]]);
  }
  keep_distinct(links);
  return std::unique_ptr<Linkage>(links.empty() ? nullptr : new Linkage(potential, std::move(links)));
}

Linkage::Linkage(const Potential& potential, std::vector<Index> links)
    : potential_(potential),
      links_(std::move(links)),
      link_of_(places_among(links_, potential.model().rigids.size())),
      riders_(riders_of(potential, link_of_, Index(links_.size()))),
      pattern_(pattern_of_links(potential, link_of_, Index(links_.size()))),
      cholesky_(pattern_, preferred_instruction_set(), Ordering::least_degree) {}

std::vector<ConstraintRows> Linkage::rows_at(const Field& position) const {
  std::vector<ConstraintRows> all;
  for (const auto& term : potential_.terms()) {
    if (!term->is_idle) term->add_rows(position, all);
  }
  return all;
}

// For each control point of a link that fixtures hold, the part of its move that they forbid.
std::vector<ConstraintRows> Linkage::holds() const {
  std::vector<ConstraintRows> all;
  for (const Index index : links_) {
    const Index first = potential_.model().rigids[index].first_control;
    for (Index control = first; control < first + 4; ++control) {
      std::array<Vec3, 4> forbidden{};
      forbidden[control - first] = {1, 1, 1};
      potential_.dofs().for_unknowns(
          control, [&](Index unknown, const Vec3& shares) { forbidden[unknown - first] -= shares; });
      if (largest_magnitude(forbidden[control - first]) < tuning::least_hold) continue;
      ConstraintRows& rows = all.emplace_back();
      for (Index corner = first; const auto& [x, y, z] : forbidden)
        rows.ends.push_back({corner++, {{x, 0, 0}, {0, y, 0}, {0, 0, z}}});
      rows.laws.fill({potential_.rigidity[index]});
    }
  }
  return all;
}

Linkage::Goals Linkage::predicted(const Field& from, const Field& to) const {
  Goals goals;
  for (const ConstraintRows& rows : rows_at(from)) {
    Goal& goal = goals.emplace_back(Goal{rows.stretch});
    for (const auto& [vertex, slopes] : rows.ends) goal.stretch += slopes * (to[vertex] - from[vertex]);
    for (int row = 0; row < 3; ++row) goal.stiffness[row] = rows.laws[row].tangent(goal.stretch[row]);
  }
  return goals;
}

void Linkage::add_inertia(const Field& position, BlockMatrix& matrix) const {
  for (Index link = 0; link < Index(links_.size()); ++link) {
    const Rigid& rigid = potential_.model().rigids[links_[link]];
    const double weight = std::max(potential_.inertia.stiffness[rigid.first_control],
                                   tuning::lightest_link * potential_.rigidity[links_[link]]);
    const Vec3 centre = centre_of(rigid, position);
    for (Index control = rigid.first_control; control < rigid.center(); ++control) {
      const Vec3 arm = position[control] - centre;
      matrix(2 * link, 2 * link) += Mat3::diagonal(weight);
      matrix(2 * link + 1, 2 * link + 1) += weight * (Mat3::diagonal(squared_norm(arm)) - outer(arm, arm));
    }
  }
}

void Linkage::add_springs(const ConstraintRows& rows, const Goal& goal, const Field& position,
                          BlockMatrix& matrix, Field& load) const {
  if (goal.stiffness == Vec3()) return;
  std::vector<std::pair<Index, Mat3>> slopes;  // by the nodes
  for (const auto& [vertex, by_vertex] : rows.ends) {
    const Index rigid = potential_.topology().rigid_of[vertex], node = 2 * link_of_[rigid];
    if (slopes.empty() || slopes.back().first != node + 1)
      slopes.insert(slopes.end(), {{node, {}}, {node + 1, {}}});
    const Vec3 arm = position[vertex] - centre_of(potential_.model().rigids[rigid], position);
    slopes[slopes.size() - 2].second += by_vertex;
    slopes.back().second += by_vertex * cross_matrix(-arm);
  }
  const auto& [x, y, z] = goal.stiffness;
  for (const auto& [row, left] : slopes) {
    const Mat3 weighted = transposed(left) * Mat3{{x, 0, 0}, {0, y, 0}, {0, 0, z}};
    load[row] += weighted * (goal.stretch - rows.stretch);
    for (const auto& [column, right] : slopes) matrix(row, column) += weighted * right;
  }
}

// Returns the largest turn.
double Linkage::turn_links(const Field& twists, Field& position) const {
  double largest = 0;
  for (std::size_t link = 0; link < links_.size(); ++link)
    largest = std::max(largest, norm(twists[2 * link + 1]));
  const double fraction = std::min(1.0, tuning::longest_link_turn / largest);
  for (std::size_t link = 0; link < links_.size(); ++link) {
    const Rigid& rigid = potential_.model().rigids[links_[link]];
    const Vec3 centre = centre_of(rigid, position), turn = fraction * twists[2 * link + 1];
    const Mat3 bend = norm(turn) > 0 ? rotation(normalized(turn), norm(turn)) - Mat3::identity() : Mat3();
    for (Index control = rigid.first_control; control < rigid.center(); ++control)
      position[control] += fraction * twists[2 * link] + bend * (position[control] - centre);
  }
  return largest;
}

void Linkage::meet(const Goals& goals, Field& position) {
  std::vector<ConstraintRows> held = holds();
  Field at_first;
  for (const ConstraintRows& rows : held) at_first.push_back(rows.change_by(position));
  BlockMatrix matrix(pattern_);
  for (int round = 0; round < tuning::most_closing_rounds; ++round) {
    Field twists(pattern_.size());
    matrix.clear();
    add_inertia(position, matrix);
    const std::vector<ConstraintRows> all = rows_at(position);
    for (std::size_t i = 0; i < all.size(); ++i) add_springs(all[i], goals[i], position, matrix, twists);
    for (std::size_t i = 0; i < held.size(); ++i) {
      held[i].stretch = held[i].change_by(position);
      const double stiffness = held[i].laws[0].stiffness;
      add_springs(held[i], {at_first[i], {stiffness, stiffness, stiffness}}, position, matrix, twists);
    }
    if (!cholesky_.factor(matrix, tuning::shifts[0])) break;
    cholesky_.solve(twists);
    if (!(turn_links(twists, position) > tuning::closed_turn)) break;
  }
  potential_.dofs().prolong(position);
}

void Linkage::close(Field& position) {
  Goals goals;
  for (const ConstraintRows& rows : rows_at(position)) {
    Goal& goal = goals.emplace_back(Goal{rows.expected});
    for (int row = 0; row < 3; ++row) {
      // A stop that was pressed is expected to stay so.
      if (const ClampedSpring<>& law = rows.laws[row]; law.is_hard)
        goal.stiffness[row] = std::max(law.tangent(rows.stretch[row]), law.tangent(rows.expected[row]));
    }
  }
  const Model& model = potential_.model();
  std::vector<Pose> before;
  before.reserve(links_.size());
  for (const Index rigid : links_) before.push_back(model.pose_of(model.rigids[rigid], position));
  meet(goals, position);
  for (Index link = 0; link < riders_.size(); ++link) {
    const Pose motion = before[link].motion_to(model.pose_of(model.rigids[links_[link]], position));
    for (const Index vertex : riders_[link]) position[vertex] = motion(position[vertex]);
  }
}

}  // namespace lissom
