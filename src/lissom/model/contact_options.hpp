#pragma once

#include <optional>
#include <set>

#include "lissom/geometry/mesh.hpp"
#include "lissom/model/motion.hpp"

namespace lissom {

/// An obstacle whose place is prescribed. Its members give its rest shape, which `motion` moves.
struct Collider {
  enum class Shape : std::uint8_t {
    plane,          ///< bodies stay where normal . x > offset
    sphere,         ///< they stay outside the radius about `center`
    hollow_sphere,  ///< they stay inside it
    capsule,        ///< they stay further than the radius from the segment from `center` to `end`
    mesh,           ///< they do not cross its triangles; a box is such a mesh
  };

  std::string name;
  std::string origin;  ///< "file:line", for messages
  Shape shape = Shape::plane;
  Vec3 normal{0, 0, 1};  ///< unit
  double offset = 0;
  Vec3 center, end;
  double radius = 0;
  Mesh mesh;                       ///< placed; open or closed
  bool is_container = false;       ///< bodies belong inside its closed mesh
  std::optional<double> friction;  ///< Coulomb's coefficient, which wins over a body's and the scene's
  std::optional<Motion> motion;    ///< a run starts from its pose at time 0

  /// A mesh without faces, which only gives joints a pose.
  bool is_frame() const { return shape == Shape::mesh && mesh.triangles.empty(); }
  Pose pose_at(double time) const { return motion ? motion->at(time) : Pose(); }
};

/// In the order of `Collider::Shape`.
inline constexpr std::array<std::string_view, 5> shape_names{"plane", "sphere", "hollow_sphere", "capsule",
                                                             "mesh"};

enum class ContactLaw : std::uint8_t {
  barrier,  ///< the log barrier on each pair's gap
  planes,   ///< a cubic on each vertex's nearness to a plane between the pair
  coupled,  ///< a cubic on the gap between smooth extremes of the pair's two sides
  voxel,    ///< a quadratic on spheres at the carriers' faces; nothing keeps surfaces from crossing
  exact,    ///< a steep barrier within a tiny gap, which iterates may pass
};
enum class Guard : std::uint8_t { ccd, planes };

/// As a scene writes them, in the order of their enums.
inline constexpr std::array<std::string_view, 5> contact_law_names{"barrier", "planes", "coupled", "voxel",
                                                                   "exact"};
inline constexpr std::array<std::string_view, 2> guard_names{"ccd", "planes"};

struct ContactOptions {
  bool enabled = false;
  bool self_collision = true;  ///< within a body, also between its loose parts; bodies always meet each other
  bool simplifies = true;      ///< hard meshes, as `hard_surface` does
  std::vector<Collider> colliders;
  std::set<std::pair<Index, Index>> excluded;  ///< bodies that never meet, the lesser first
  double friction = 0;  ///< two bodies that both have their own take the geometric mean instead

  std::optional<double> range;      ///< d_hat: the gap below which surfaces repel
  std::optional<double> stiffness;  ///< kappa: the barrier's scale, a pressure
  std::optional<double> slip;       ///< how far a stuck contact gives before it slides
  /// For each body, in place of those that `contact_gaps` finds. Under any law they set how finely hard
  /// meshes are met.
  std::vector<double> gaps;
  std::optional<double> least_gap;  ///< in place of the least of those, for a part of a scene
  bool penalty = false;       ///< a quadratic in place of the barrier, which then guards only its last tenth
  double gap_fraction = 0.9;  ///< the fraction of a gap that one move may use up

  ContactLaw law = ContactLaw::barrier;
  Guard guard = Guard::ccd;  ///< the voxel law has none
  int final_rounds = 3;      ///< in which division planes are rebuilt for what they have cut from a move
  /// Of a penalty: a closing contact's viscosity over its stiffness, in time steps.
  double damping = 0;
  bool lists_pair_loads = false;  ///< in each report, for pads

  bool is_exact() const { return law == ContactLaw::exact; }
  /// Whether its law's force is bounded.
  bool has_penalty_law() const { return law != ContactLaw::barrier && !is_exact(); }
};

}  // namespace lissom
