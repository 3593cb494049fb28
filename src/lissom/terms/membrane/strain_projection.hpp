#pragma once

#include "lissom/energy/membrane_law.hpp"
#include "lissom/solve/potential.hpp"
#include "lissom/terms/membrane/tethers.hpp"

namespace lissom {

/// `Limiter::Kind::projection`: moves the vertices of such films back to their caps, after a step's solve.
///
/// Each correction is a set of impulses without a net force or torque, which moves the free axes by their
/// inverse masses and leaves the rest to the pins. A light film between a pin and a heavy load would pass
/// those on far too slowly, so each vertex is also tethered to its nearest pin. Vertices in rigids count as
/// pinned, and so do bonded vertices: a move that is no force must not open a bond. Those in a pinch do as
/// far as its friction can hold them.
class StrainProjection {
 public:
  /// The potential must outlive it.
  explicit StrainProjection(Potential& potential);

  /// Takes the result of a dynamic step, and moves it through the filter. Adds the projection's force on each
  /// vertex to `forces`, and its reaction to the gradient's held axes. What the filter takes from a move
  /// reaches nothing.
  void apply(Iterate& iterate, std::span<Vec3> forces);
  bool empty() const { return films_.empty(); }

 private:
  struct Film {
    const Body* body;
    StrainCaps<double> caps;
    double least_stretch, most_stretch;
    std::vector<RestTriangle<double>> triangles;
    std::vector<Tether> tethers;
    std::vector<bool> is_pinned;  // for which the tethers were laid
  };

  struct Pinch {
    std::vector<Index> vertices;
    double friction = 0;  // the most that other things can exert on them
  };

  Pinch pinch_of(const Body& body) const;
  void find_mobilities(Film& film, std::span<const Index> pinched);
  void project_within_friction(Film& film, const Field& solved);
  void push(Index vertex, const Vec3& force);
  void pull_together(Index first, Index second, double reach);
  bool project_face(const Film& film, Index face);
  void project(const Film& film);

  Potential& potential_;
  std::vector<Film> films_;
  Field mobility_;  // dt^2 / mass on each free axis
  Field position_, forces_;
};

}  // namespace lissom
