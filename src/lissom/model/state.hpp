#pragma once

#include "lissom/model/model.hpp"

namespace lissom {

class Archive;

/// What friction remembers of a contact.
struct FrictionState {
  std::array<Index, 6> pair;  ///< which primitives touch
  Vec3 slip;                  ///< how far they have given
  double force = 0;           ///< along the normal
};

/// Everything that changes during a run. It may be copied, changed and handed back.
struct State {
  Field position;
  Field velocity;
  /// Over the last few steps, newest first. They only steer the first guess of the next, and may be dropped.
  std::vector<Field> accelerations;
  Field travel;                                ///< for each fixture, its displacement so far
  std::vector<FrictionState> friction_states;  ///< one for each contact, in the order of their pairs
  std::vector<double> history;                 ///< what the batches carry on
  double time = 0;
  int step = 0;  ///< the steps taken
};

/// At rest, with each body's initial velocity.
State initial_state(const Model& model);

/// Throws InputError unless it could be a state of this model. Contact tells whether it knows the friction
/// states.
void check_fit(const Model& model, const State& state, bool are_contacts_known);

/// The contacts of a checkpoint of version 2 have no forces.
void serialise(Archive& archive, State& state, bool has_forces);

}  // namespace lissom
