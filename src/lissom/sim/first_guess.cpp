#include "lissom/sim/first_guess.hpp"

#include <queue>

#include "lissom/contact/contact.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/sim/read_outs.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom {
namespace {

// Along edges. A rigid is crossed at no cost, once its embedded vertices are reached.
std::vector<float> distances_from(std::span<const Index> sources, const Model& model,
                                  const Topology& topology) {
  const Field& rest = model.rest;
  std::vector<bool> is_crossed(model.rigids.size());
  std::vector<float> distance(rest.size(), std::numeric_limits<float>::infinity());
  std::priority_queue<std::pair<float, Index>> nearest;  // by negated distance
  for (const Index source : sources) nearest.emplace(distance[source] = 0, source);
  while (!nearest.empty()) {
    const float reached = -nearest.top().first;
    const Index vertex = nearest.top().second;
    nearest.pop();
    if (reached > distance[vertex]) continue;
    const auto reach = [&](Index other, double length) {
      const float through = distance[vertex] + float(length);
      if (through < distance[other]) nearest.emplace(-(distance[other] = through), other);
    };
    for (const Index other : topology.neighbours[vertex]) reach(other, norm(rest[other] - rest[vertex]));
    if (const Index index = topology.rigid_of[vertex]; index >= 0 && !is_crossed[index]) {
      is_crossed[index] = true;
      const Rigid& rigid = model.rigids[index];
      for (const Index embedded_vertex : rigid.embedded) reach(embedded_vertex, 1e-3 * rigid.radii.x);
      for (int corner = 0; corner < 4; ++corner) reach(rigid.first_control + corner, 1e-3 * rigid.radii.x);
    }
  }
  return distance;
}

// The rigid motion that takes a fixture's vertices from `guess` to their places.
struct Catch {
  Mat3 turn;  // the rotation less the identity
  Vec3 center, shift;

  Catch(const Model& model, const Fixture& fixture, const FixturePose& pose, const Field& guess) {
    if (fixture.is_mount) return;
    const Placement place(fixture, pose);
    const double fraction = 1.0 / double(fixture.held().size());
    for (const Index vertex : fixture.held()) {
      center += fraction * guess[vertex];
      shift += fraction * (place(model.rest[vertex]) - guess[vertex]);
    }
    if (!fixture.rotation) return;
    const Vec3& axis = fixture.rotation->axis;
    double sine = 0, cosine = 0;
    for (const Index vertex : fixture.held()) {
      const Vec3 from = cross(axis, guess[vertex] - center),
                 to = cross(axis, place(model.rest[vertex]) - center - shift);
      sine += dot(axis, cross(from, to));
      cosine += dot(from, to);
    }
    turn = rotation(axis, std::atan2(sine, cosine)) - Mat3::identity();
  }
};

struct PartLoads {
  Vec3 force;
  double stiffness = 0;

  void operator+=(const PartLoads& other) {
    force += other.force;
    stiffness += other.stiffness;
  }
};

// The dot products of a part's remembered accelerations: [i][j] for i <= j.
struct Correlations {
  std::array<std::array<double, remembered_steps>, remembered_steps> products{};
  double squared_coast = 0;  // of its move without any acceleration

  void operator+=(const Correlations& other) {
    squared_coast += other.squared_coast;
    for (int i = 0; i < remembered_steps; ++i) {
      for (int j = i; j < remembered_steps; ++j) products[i][j] += other.products[i][j];
    }
  }
};

double squared_prediction(const Correlations& history, const std::array<double, 2>& weights) {
  const auto& products = history.products;
  const auto [last, before] = weights;
  return last * last * products[0][0] + 2 * last * before * products[0][1] + before * before * products[1][1];
}

// Linear prediction: the weights with which each acceleration best followed from the two before it. They
// carry a damped vibration on exactly. A poor fit, as after a blow, is trusted less.
std::array<double, 2> prediction_weights(const Correlations& history, int known) {
  const auto& products = history.products;
  const bool has_two = known == remembered_steps;
  const auto summed = [&](int i, int j) { return products[i][j] + (has_two ? products[i + 1][j + 1] : 0); };
  const double total = summed(0, 0), ridge = 1e-8 * total;
  if (!(total > 0)) return {};
  const double cross_term = has_two ? summed(1, 2) : 0;
  const std::array correlations{summed(0, 1), has_two ? summed(0, 2) : 0};
  std::array weights = correlations;
  solve_small(std::array{summed(1, 1) + ridge, cross_term, cross_term, summed(2, 2) + ridge}, weights);
  const auto [last, before] = weights;
  const double explained = (last * correlations[0] + before * correlations[1]) / total;
  // No vibration grows so fast.
  if (squared_prediction(history, weights) > 4 * std::max(products[0][0], products[1][1])) return {};
  return {explained * last, explained * before};
}

}  // namespace

void predict_motion(const Potential& potential, const State& state, double dt, Method method, Field& guess) {
  const InertiaTerm& inertia = potential.inertia;
  const Topology& topology = potential.topology();
  const std::vector<Field>& history = state.accelerations;
  const int known = std::min(int(history.size()), remembered_steps);
  auto loads = topology.sum_by_part<PartLoads>([&](Index vertex, PartLoads& sum) {
    sum += {inertia.force[vertex], inertia.stiffness[vertex]};
  });
  // What resists a part's translation is a term's own mass, and has its weight.
  for (const RankOne* dense : potential.rank_ones()) {
    const Field sums =
        topology.sum_by_part<Vec3>([&](Index vertex, Vec3& sum) { sum += dense->direction[vertex]; });
    for (std::size_t part = 0; part < sums.size(); ++part) {
      const double stiffness = dense->stiffness * squared_norm(sums[part]) / 3;
      loads[part] += {stiffness * dt * dt * potential.model().gravity, stiffness};
    }
  }
  std::vector<bool> is_touched(loads.size());
  for (const FrictionState& friction_state : state.friction_states) {
    for (const Index object : contact_of(potential.filter())->objects_in(friction_state)) {
      if (object < topology.pieces.size()) is_touched[topology.part_of[topology.pieces[object][0]]] = true;
    }
  }
  for (const Constraint& constraint : potential.ties()) {
    for (int i = 0; i < constraint.count; ++i) is_touched[topology.part_of[constraint.vertices[i]]] = true;
  }
  std::vector<std::array<double, 2>> weights(loads.size());
  if (method != Method::vbd) {
    const auto correlations = topology.sum_by_part<Correlations>([&](Index vertex, Correlations& sum) {
      sum.squared_coast += squared_norm(inertia.target[vertex] - state.position[vertex]);
      // Unrolled, the sums stay in registers.
#pragma GCC unroll 4
      for (int i = 0; i < remembered_steps; ++i) {
#pragma GCC unroll 4
        for (int j = i; j < remembered_steps; ++j) {
          if (j < known) sum.products[i][j] += dot(history[i][vertex], history[j][vertex]);
        }
      }
    });
    for (std::size_t part = 0; part < loads.size(); ++part) {
      weights[part] = prediction_weights(correlations[part], known);
      // A part that contact has stopped would be sent back the way that it came.
      if (is_touched[part] && potential.model().contact.is_exact() &&
          std::pow(dt, 4) * squared_prediction(correlations[part], weights[part]) >
              correlations[part].squared_coast)
        weights[part] = {};
    }
  }

  const Vec3& gravity = potential.model().gravity;
  guess.resize(state.position.size());
  parallel_for(guess.size(), light_grain, [&](std::size_t i) {
    const Index part = topology.part_of[i];
    Vec3 acceleration;
    for (int k = 0; k < std::min(known, 2); ++k) acceleration += weights[part][k] * history[k][i];
    if (method == Method::vbd && known > 0 && gravity != Vec3()) {
      // As much of gravity as the vertex showed in the last step, as Vertex Block Descent prescribes.
      acceleration = std::clamp(dot(history[0][i], gravity) / squared_norm(gravity), 0.0, 1.0) * gravity;
    }
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_held = is_touched[part] || potential.free_axes()[part][axis] == 0;
      guess[i][axis] = inertia.target[i][axis] + (is_held ? dt * dt * acceleration[axis]
                                                          : loads[part].force[axis] / loads[part].stiffness);
    }
  });
  for (const Carrier& carrier : potential.model().carriers) carrier.carry(guess);
}

std::optional<Field> untangled(const Potential& potential, const Field& guess) {
  const Model& model = potential.model();
  const Topology& topology = potential.topology();
  const auto part_of = [&](Index tet) { return topology.part_of[model.tets[tet][0]]; };
  std::vector<double> excess(topology.parts.size());
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet) excess[part_of(tet)] -= tuning::tangled_share;
  for (const Index tet : inverted_tets(model, potential.start())) {
    const Law law = model.material_of(tet).law;
    // Linear tets without that resistance untangle themselves.
    excess[part_of(tet)] +=
        double(model.is_quadratic(tet) || (law != Law::stable_neo_hookean && law != Law::smith));
  }
  std::optional<Field> whole;
  for (Index part = 0; part < topology.parts.size(); ++part) {
    if (excess[part] <= 0) continue;
    // Held vertices decide where they can.
    const auto weight_of = [&](Index vertex) {
      return model.mass[vertex] * (potential.inertia.free[vertex] == Vec3{1, 1, 1} ? 1e-6 : 1);
    };
    Vec3 from, to;
    double weights = 0;
    for (const Index vertex : topology.parts[part]) {
      from += weight_of(vertex) * model.rest[vertex];
      to += weight_of(vertex) * guess[vertex];
      weights += weight_of(vertex);
    }
    from = from / weights, to = to / weights;
    Mat3 mixed;
    for (const Index vertex : topology.parts[part])
      mixed += outer(weight_of(vertex) * (guess[vertex] - to), model.rest[vertex] - from);
    const auto [left, ignored, right] = singular_values(mixed);
    const Mat3 turn = left * transposed(right);
    if (!whole) whole = guess;
    for (const Index vertex : topology.parts[part])
      (*whole)[vertex] = to + turn * (model.rest[vertex] - from);
  }
  return whole;
}

bool FixtureDrag::is_needed(const Loading& loading, const Field& guess) const {
  const Model& model = potential_.model();
  for (std::size_t i = 0; i < model.fixtures.size(); ++i) {
    if (!loading.fixtures[i].holds) continue;
    const Placement place(model.fixtures[i], loading.fixtures[i]);
    for (const Index vertex : model.fixtures[i].held()) {
      const Vec3 miss =
          times(Vec3{1, 1, 1} - potential_.inertia.free[vertex], place(model.rest[vertex]) - guess[vertex]);
      if (norm(miss) > 2e-3 * potential_.topology().spacing_at(model, vertex)) return true;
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
      distances_.push_back(distances_from(model.fixtures[i].held(), model, potential_.topology()));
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
