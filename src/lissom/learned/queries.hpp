// The iterations of the learned solver, for inference and for training alike.
#pragma once

#include <deque>

#include "lissom/learned/cell_graph.hpp"
#include "lissom/learned/network.hpp"
#include "lissom/solve/host_hessian.hpp"

namespace lissom {

/// What training learns from one proposal, before the filter.
struct Attempt {
  std::vector<Modes> slopes;    ///< of the potential at the trial, by the network's output
  std::vector<double> rise;     ///< for each carrier, by the trapezoid rule
  std::vector<double> promise;  ///< likewise, -p . gradient
  double before, after;         ///< the potential, whose zero is free flight without strain
  double floor;                 ///< the least energy that matters
};

/// A query is `take`, or else `observe`, `propose` and `accept`.
///
/// The analytic step p solves (sigma K + M + constraints) p = -gradient, where K is the Laplacian of the
/// body's own energy and sigma its largest modulus. Only the constraints ever change that matrix. Whatever
/// has no carrier moves by p.
class Queries {
 public:
  /// The potential must outlive them.
  explicit Queries(Potential& potential);

  /// The iterate was evaluated and accepted, and stays so. It must last until the next call.
  void begin(Iterate& iterate);
  void invalidate();
  /// As `Minimiser::serialise`.
  void serialise(Archive& archive);

  /// Each is false if its first proposal was rejected.
  bool take(const Network& network);
  bool take_analytic();
  /// With a memory of 8, and the matrix of p for a start.
  bool take_lbfgs();

  const Features& observe(Head head, int world_edges);

  /// Fuses the network's output for the last features into the trial.
  void propose(const Table& output);

  /// `anchor_penalty` times mu h is a spring from each corner's trial to where the filter would leave it.
  Attempt weigh(double anchor_penalty);

  /// Moves to the trial. With `falls_back`, one that raises the potential gives way to p, which is halved
  /// until it does not, and the answer is false.
  bool accept(bool falls_back, bool is_guarded = true);

  /// Moves to the trial under the planes that there are, without the filter. Only an `accept` without a
  /// fallback may end a run of these: it truncates their whole move, and builds the planes anew.
  void defer();
  bool is_deferred() const { return !deferred_from_.empty(); }

  /// Moves the corners' free axes through the filter, whatever that does to the potential.
  void disturb(const Field& noise);

  const Iterate& iterate() const { return *iterate_; }
  /// The one before it.
  const Iterate& previous() const { return other_; }

  /// The norm of the gradient on the free axes, at the iterate or at another position.
  double imbalance(const Field* position = nullptr);

 private:
  void find_direction();
  void measure_products();
  void shift_centroids(Field& move) const;
  bool tries(FilterScope scope);
  bool descend_to(const Field& goal);
  void advance(bool has_moved);
  void remember();
  Iterate unguarded_trial();
  const Field& last_safe() const { return is_deferred() ? deferred_from_ : iterate_->position; }

  Potential& potential_;
  CellGraph graph_;
  HostHessian analytic_;
  bool is_factored_ = false, is_aimed_ = false, was_cut_ = false;
  std::deque<Fusion> fusions_;
  Iterate* iterate_ = nullptr;
  Iterate other_;
  Field stepped_, trial_;  // where p and the proposal lead
  Field deferred_from_;
  Head head_ = Head::corrector;
  Descent descent_;
  // Of this step, newest first: the update, and the gradient's change.
  std::deque<std::pair<Field, Field>> secants_;
  const Network* encoded_for_ = nullptr;
  Table surface_;
};

}  // namespace lissom
