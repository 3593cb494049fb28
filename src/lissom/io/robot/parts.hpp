// The rigid bodies of a robot: its links, merged where welds join them.
#pragma once

#include <set>

#include "lissom/io/robot/robot.hpp"

namespace lissom::robot {

struct Part {
  std::string name;  ///< of its first link that has a mass or a shape, or that was asked for
  MassMoments mass;  ///< one that a body can have
  Mesh surface;      ///< may be empty
};

struct Parts {
  std::vector<Part> all;  ///< the root's is the first
  std::vector<Index> of_link;
};

/// A file may leave a whole robot floating. This welds it to its root, which a scene holds.
void hold_floating_base(Robot& robot, Notes& notes);

/// Meshes that were made for display are far finer than contact needs, and each vertex costs in every
/// iteration.
void coarsen_fine_shapes(Robot& robot, Notes& notes);

/// The mass of a link's shapes at a density of one. Where they overlap, each counts.
MassMoments filling_of(const Link& link);

/// A weld stays a joint if `kept` has its name or that of its child. A part without a mass is filled at
/// `density`, or if it has no shape either gets a trifle. Throws InputError if nothing has a mass.
Parts parts_of(const Robot& robot, const std::set<std::string>& kept, double density, Notes& notes);

/// The pairs of parts that must not touch: neighbours, those that the file keeps apart, and with a note those
/// that overlap as they lie.
std::vector<std::array<Index, 2>> excluded_pairs(const Robot& robot, const Parts& parts, Notes& notes);

}  // namespace lissom::robot
