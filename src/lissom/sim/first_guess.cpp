#include "lissom/sim/first_guess.hpp"

#include <queue>

#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

std::vector<float> distances_from(std::span<const Index> sources, const Field& rest,
                                  const Lists& neighbours) {
  std::vector<float> distance(rest.size(), std::numeric_limits<float>::infinity());
  std::priority_queue<std::pair<float, Index>> nearest;  // by negated distance
  for (const Index source : sources) nearest.emplace(distance[source] = 0, source);
  while (!nearest.empty()) {
    const auto [negated, vertex] = nearest.top();
    nearest.pop();
    if (-negated > distance[vertex]) continue;
    for (const Index other : neighbours[vertex]) {
      const float through = distance[vertex] + float(norm(rest[other] - rest[vertex]));
      if (through < distance[other]) nearest.emplace(-(distance[other] = through), other);
    }
  }
  return distance;
}

// The rigid motion that takes a fixture's vertices from `guess` to their places.
struct Catch {
  Mat3 turn;  // the rotation less the identity
  Vec3 center, shift;

  Catch(const Model& model, const Fixture& fixture, const FixturePose& pose, const Field& guess) {
    const Placement place(fixture, pose);
    const double share = 1.0 / double(fixture.vertices.size());
    for (const Index vertex : fixture.vertices) {
      center += share * guess[vertex];
      shift += share * (place(model.rest[vertex]) - guess[vertex]);
    }
    if (!fixture.turn) return;
    const Vec3& axis = fixture.turn->axis;
    double sine = 0, cosine = 0;
    for (const Index vertex : fixture.vertices) {
      const Vec3 from = cross(axis, guess[vertex] - center),
                 to = cross(axis, place(model.rest[vertex]) - center - shift);
      sine += dot(axis, cross(from, to));
      cosine += dot(from, to);
    }
    turn = rotation(axis, std::atan2(sine, cosine)) - Mat3::identity();
  }
};

}  // namespace

void coasting_guess(const Potential& potential, const State& state, double dt, Method method, Field& guess) {
  const Anchors& anchors = potential.anchors;
  const Topology& topology = potential.topology();
  struct Part {
    Vec3 free{1, 1, 1}, force;
    double stiffness = 0;
  };
  std::vector<Part> parts(topology.parts.size());
  for (Index index = 0; index < topology.parts.size(); ++index) {
    Part part;
    for (const Index vertex : topology.parts[index]) {
      part.free = times(part.free, anchors.free[vertex]);
      part.force += anchors.force[vertex];
      part.stiffness += anchors.stiffness[vertex];
    }
    parts[index] = part;
  }
  const Vec3& gravity = potential.model().gravity;
  guess.resize(state.position.size());
  parallel_for(guess.size(), light_grain, [&](std::size_t i) {
    const Part& part = parts[topology.part_of[i]];
    // All of the last acceleration would overshoot where a stiff body rings.
    Vec3 acceleration = 0.75 * state.acceleration[i];
    if (method == Method::vbd && gravity != Vec3()) {
      // As much of gravity as the vertex showed in the last step, as Vertex Block Descent prescribes.
      acceleration =
          std::clamp(dot(state.acceleration[i], gravity) / squared_norm(gravity), 0.0, 1.0) * gravity;
    }
    guess[i] = anchors.target[i] + times(part.free, part.force / part.stiffness) +
               times(Vec3{1, 1, 1} - part.free, dt * dt * acceleration);
  });
}

bool FixtureDrag::is_needed(const Loading& loading, const Field& guess) const {
  const Model& model = potential_.model();
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    if (!loading.fixtures[i].holds) continue;
    const Placement place(model.fixtures[i], loading.fixtures[i]);
    for (const Index vertex : model.fixtures[i].vertices) {
      const Vec3 miss =
          times(Vec3{1, 1, 1} - potential_.anchors.free[vertex], place(model.rest[vertex]) - guess[vertex]);
      const Tet& tet = model.tets[potential_.topology().tets_at[vertex][0]];
      if (squared_norm(miss) > 1e-6 * squared_norm(edge_matrix(model.rest, tet))) return true;
    }
  }
  return false;
}

void FixtureDrag::apply(const Loading& loading, Field& guess) {
  const Model& model = potential_.model();
  std::vector<Catch> catches;
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    catches.emplace_back(model, model.fixtures[i], loading.fixtures[i], guess);
    if (i == distances_.size()) {
      distances_.push_back(
          distances_from(model.fixtures[i].vertices, model.rest, potential_.topology().neighbours));
    }
  }
  // Weights of 1 / distance make the motion linear along a bar between two fixtures.
  parallel_for(guess.size(), 512, [&](std::size_t vertex) {
    Vec3 moves, weights;
    for (std::size_t i = 0; i < catches.size(); ++i) {
      if (!loading.fixtures[i].holds || distances_[i][vertex] == 0) continue;
      const Vec3 move = catches[i].turn * (guess[vertex] - catches[i].center) + catches[i].shift;
      for (int axis = 0; axis < 3; ++axis) {
        if (!model.fixtures[i].components[axis]) continue;
        moves[axis] += move[axis] / distances_[i][vertex];
        weights[axis] += 1 / distances_[i][vertex];
      }
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (weights[axis] > 0) guess[vertex][axis] += moves[axis] / weights[axis];
    }
  });
}

}  // namespace lissom
