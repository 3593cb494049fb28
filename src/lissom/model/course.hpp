// What the time integration carries from one step to the next.
#pragma once

#include <cstdint>
#include <span>

#include "lissom/model/forces.hpp"

namespace lissom {

/// The energy that has come and gone. The work less the losses is the change of kinetic plus stored energy,
/// but for the work of the forces that solves have left unbalanced.
struct Account {
  double work = 0;  ///< of gravity, loads, fixtures, colliders, drives and the fluid in cavities
  double damping = 0, friction = 0, damage = 0, time_step = 0;

  void operator+=(const Account& other) {
    work += other.work;
    damping += other.damping;
    friction += other.friction;
    damage += other.damage;
    time_step += other.time_step;
  }
};

/// The same for each unit of time, at the end of a stage.
struct Powers {
  double steady = 0, varying = 0;  ///< supplied by constant forces, and by all others
  double unbalanced = 0;
  double damping = 0, friction = 0, damage = 0;
};

enum class Scheme : std::uint64_t {
  euler,   ///< implicit Euler: first order, and it takes an impact without a rebound
  sdirk2,  ///< second order, and it needs no acceleration to start from
  trbdf2,  ///< second order too, and it keeps the spin of a stiff body
};

/// The controller's memory.
struct Pace {
  Scheme scheme = Scheme::sdirk2;  ///< of the next substep
  double length = 1;               ///< of that, as a fraction of the step: a power of two
  double debt = 0;                 ///< the solves that it has spent beyond its budget
  double kinetic = 0;              ///< the recent peak of the kinetic energy
  double force = 0;                ///< and that of the forces
  double allowance = 0;            ///< what the last landing may yet take of the energy
  double taken = 0;                ///< what the last few substeps have lost, and the next may give back
  double drift = 0;                ///< the share of the energy that many long substeps have lost
  double hard_landing = 0;         ///< the energy of one among rigid bodies in the last substep
  std::uint64_t is_still = 0;      ///< whether it takes implicit Euler because nothing moves
  double wait = 0,
         patience = 1;  ///< the quiet Euler substeps before second order is tried: now, and next time
};

/// Where some bodies that are stepped together stand. The forces are numbered as in a model of those alone.
struct Course {
  std::vector<Index> bodies;  ///< ascending
  Pace pace;

  // These are of the last stage. Without `last`, they are found anew.
  Forces last;
  double energy = 0, vagueness = 0;  ///< kinetic and stored, and by how much that may be off
  Powers powers;
  double lag = 0;  ///< of the velocities, which under implicit Euler are those of the substep's middle
  bool is_tangled = false;  ///< since the course began

  /// The time over which peak forces are smoothed, and the forces so smoothed.
  double window = 0;
  Forces smoothed;
  double jolting = 0;  ///< the time for which the last landing still spoils the forces that are not

  bool is_known() const { return !last.outputs.empty(); }
};

/// That of a model of these bodies alone: the one that they have, or else a new one that takes after those
/// that they were in.
Course course_of(std::span<const Index> bodies, std::span<const Course* const> courses);

}  // namespace lissom
