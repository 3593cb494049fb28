// Every number of a model on which a step depends, as the laws read it. The adjoint gives the loss's
// derivative by each, in the same structures; a parameter's derivative is their product with the numbers'
// change.
#pragma once

#include <map>

#include "lissom/base/error.hpp"
#include "lissom/contact/contact.hpp"
#include "lissom/energy/membrane.hpp"
#include "lissom/energy/term.hpp"

namespace lissom {

/// The numbers of a tet's material, or derivatives by them.
struct TetConstants {
  double mu, lam, damping;
  Extras<double> extras{};

  void operator+=(const TetConstants& other) {
    mu += other.mu;
    lam += other.lam;
    damping += other.damping;
    for (std::size_t i = 0; i < most_extras; ++i) extras[i] += other.extras[i];
  }
};

struct PairConstants {
  double force, range, radius, friction, parallel_threshold;
};

PairConstants constants_of(const Contact& contact, const Pair& pair);

/// Those that last for the whole run.
struct Constants {
  Constants(const Model& model, const TermList& terms);

  Field rest, start;
  std::vector<double> mass;
  std::vector<double> load_shares;  ///< of all point loads
  std::vector<TetConstants> tets;
  std::vector<RestTriangle<double>> faces;  ///< for each face; only films' are set
  std::vector<Pose> first_poses;            ///< for each collider
  Field sensor_points;
  std::vector<double> batches;
  ConstantTables of_terms;

  /// All of them, in a fixed order.
  std::vector<std::span<double>> numbers();
};

/// Those of one solve.
struct Schedule {
  Schedule() = default;
  Schedule(const Model& model, const Loading& loading, double start_time);

  std::array<Vec3, 1> gravity{};
  std::vector<Pose> fixtures;
  std::vector<double> masses, formulas;
  Field forces;
  std::vector<Pose> colliders_before, colliders;

  std::vector<std::span<double>> numbers();
};

/// A copy with every number zero.
template <class Numbers>
Numbers zeroed(Numbers numbers) {
  for (const std::span<double> some : numbers.numbers()) std::ranges::fill(some, 0.0);
  return numbers;
}

Pose pose_of(const Fixture& fixture, const FixturePose& pose);

/// The loadings of a run's steps, from the one under which its first state was reached.
std::vector<Loading> loadings_of(const Model& model, const State& first, double dt, int steps);

/// What a backward pass finds.
struct Cotangents {
  const Model& model;
  double dt;
  int steps;
  std::optional<State> given_start;
  Constants constants;
  std::vector<Triangle> contact_faces;  ///< of the surface whose points the pairs name
  std::map<Pair, PairConstants> pairs;
  std::vector<double> contact_areas;  ///< by the area that each vertex stands for; it is within `pairs` too

  struct Solve {
    int step;
    double share, start_share;  ///< of the way through its step's loading
    Schedule schedule;
  };
  std::vector<Solve> solves;
  Field initial_position, initial_velocity;
  int iterations = 0;
  std::vector<Warning> warnings;
};

}  // namespace lissom
