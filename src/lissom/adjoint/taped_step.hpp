#pragma once

#include "lissom/adjoint/constants.hpp"
#include "lissom/adjoint/read_out_weights.hpp"
#include "lissom/adjoint/tape.hpp"

namespace lissom {

/// The loss's derivatives by a state.
struct StateSlopes {
  Field position, velocity;
  std::vector<Grip> grips;  ///< with the derivative in place of each slip
  std::vector<double> damage;
};

/// One solve, as the adjoint meets it.
struct SolveView {
  const Potential& potential;  ///< which has followed the solution
  const State& start;
  const Field& position;
  const Constants& constants;
  const Schedule& schedule;
  const ReadOutWeights& weights;
  const StateSlopes& by_end;  ///< of which only the grips and the damage are read

  // These are added to.
  Cotangents& cotangents;
  Schedule& by_schedule;
  StateSlopes& by_start;
};

struct TapedPose {
  TapedMatrix turn;
  TapedVector shift;

  TapedVector operator()(const TapedVector& rest) const { return turn * rest + shift; }
};

/// The forces of a solve that are few or intricate, on one tape: membranes, pressures, contact, friction,
/// drives and bonds. With them goes the part of the loss that they give directly, through read-outs, grips
/// and damage. Nothing is frozen: normals, closest points and friction's normal forces all follow the
/// positions.
class TapedStep {
 public:
  /// The view must last until the next call.
  void record(const SolveView& view);

  bool empty() const { return tape_.empty(); }

  /// Adds the derivative by the positions of: `of_links` . the gradient of contact and ties, plus `of_smooth`
  /// . that of the rest, plus the direct loss if `with_loss`.
  void add_slopes(const Field& of_links, const Field& of_smooth, bool with_loss, Field& slopes);

  /// Adds the last such sum's other derivatives to the view's.
  void deposit() const { tape_.deposit(); }

  // For the recording of each kind of term.
  Tape& tape() { return tape_; }
  const TapedVector& position(Index vertex) { return vertex_at(vertex).position; }
  const TapedVector& start(Index vertex);
  TapedPose pose(const Pose& value, Pose& sink) {
    return {tape_.input(value.turn, sink.turn), tape_.input(value.shift, sink.shift)};
  }
  void add_link_gradient(Index vertex, const TapedVector& more) { vertex_at(vertex).of_links += more; }
  void add_loss(const Taped& more) { loss_ = loss_ + more; }
  void add_loss(const Wrench& weights, const TapedVector& force, const TapedVector& place);

 private:
  struct Vertex {
    Index index;
    TapedVector position, start, of_links, of_smooth;
  };
  Vertex& vertex_at(Index vertex);
  void record_film(Index index);
  void record_pressures();

  const SolveView* view_ = nullptr;
  Tape tape_;
  std::vector<Vertex> vertices_;
  std::vector<Index> place_of_;  // in `vertices_`, or -1
  Taped loss_;
};

void record_contact(const SolveView& view, TapedStep& step);
void record_ties(const SolveView& view, TapedStep& step);

/// `Friction::secant`.
Taped friction_secant(const Taped& limit, const Taped& give, const Taped& slip);

}  // namespace lissom
