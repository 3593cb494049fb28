#pragma once

#include "lissom/solve/potential.hpp"

namespace lissom {

/// The rigid motions that fixtures and acting constraints leave to each connected part, at a static balance.
/// Those that the loads are indifferent to are neutral: the balance does not determine them.
class FreeMotions {
 public:
  /// The velocity shift + turn x (x - center).
  struct Twist {
    Vec3 shift, turn;
  };
  struct Part {
    Index index = 0;
    Vec3 center;        ///< of mass
    double radius = 0;  ///< of gyration
    bool is_supported = false;
    /// Orthonormal under the mean by mass. `toppling` are those that the loads drive on.
    std::vector<Twist> neutral, toppling;
    std::vector<double> stiffness;  ///< along each of `toppling`
  };

  /// The iterate must be the accepted one, and must outlive this.
  FreeMotions(Potential& potential, const Iterate& iterate);

  std::span<const Part> parts() const { return parts_; }

  /// Makes a move orthogonal to the neutral motions, by mass; and the transpose, for a force.
  void project_move(Field& move, bool with_toppling = false) const;
  void project_force(Field& force, bool with_toppling = false) const;

  /// The iterate's position, with one part moved so far along a twist. The turn is a true one.
  Field moved(const Part& part, const Twist& twist, double amount) const;

  /// The position nearest to `start`, by mass, that neutral motions lead to. None if that shortens the way of
  /// no part by `fraction` of it.
  std::optional<Field> nearest_to(const Field& start, double fraction) const;

  /// Takes a loss's derivatives back through the choice of that position. `total` is `by_position` and what
  /// the read-outs add to it.
  void reverse(const Field& start, const Field& total, Field& by_position, Field& by_start,
               std::span<double> by_mass) const;

 private:
  void classify(Potential& potential, std::span<const std::vector<Twist>> free);
  std::span<const Index> vertices_of(const Part& part) const {
    return potential_.topology().parts[part.index];
  }
  template <class Use>
  void for_twists(bool with_toppling, const Use& use) const;

  const Potential& potential_;
  const Iterate& iterate_;
  std::vector<Part> parts_;  // those that have any
};

}  // namespace lissom
