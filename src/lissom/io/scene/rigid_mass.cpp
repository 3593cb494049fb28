#include <fmt/format.h>

#include <map>

#include "lissom/geometry/box.hpp"
#include "lissom/geometry/closure.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/scene/build.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom::scene {
namespace {

/// The surface, followed by a fan over each of its holes.
Mesh capped(const Mesh& mesh) {
  const std::vector<Index> opposite = opposite_sides(mesh.triangles);
  std::vector<std::array<Index, 2>> open;
  DisjointSets rims(Index(mesh.vertices.size()));
  for (Index side = 0; side < Index(opposite.size()); ++side) {
    if (opposite[side] != open_side) continue;
    open.push_back(side_of(mesh.triangles, side));
    rims.join(open.back()[0], open.back()[1]);
  }
  std::map<Index, std::vector<std::array<Index, 2>>> holes;
  for (const auto& edge : open) holes[rims.find(edge[0])].push_back(edge);

  Mesh closed{.vertices = mesh.vertices, .triangles = mesh.triangles};
  for (const auto& [root, edges] : holes) {
    Vec3 sum;
    for (const auto& [from, to] : edges) {
      sum += mesh.vertices[from] + mesh.vertices[to];
      closed.triangles.push_back({to, from, Index(closed.vertices.size())});
    }
    closed.vertices.push_back(sum / double(2 * edges.size()));
  }
  return closed;
}

MassMoments with_mass(const MassMoments& moments, double mass) {
  return {mass, moments.center, mass / moments.mass * moments.spread};
}

/// None where the surface is flat, or where parts that are wound against each other give no possible mass.
std::optional<MassMoments> filling_of(const Mesh& closed, double area) {
  const MassMoments signed_moments = solid_moments(closed.vertices, closed.triangles);
  const MassMoments moments = with_mass(signed_moments, std::abs(signed_moments.mass));
  if (moments.mass <= 1e-9 * area * std::sqrt(area)) return {};
  const Vec3 spread = eigenvalues(moments.spread);
  return spread.z > 0 && spread.x > -1e-9 * spread.z ? std::optional(moments) : std::nullopt;
}

/// At a density of one; or at any, for a shell, which has a `mass`.
MassMoments shape_moments(const PlacedBody& body, Notes& notes) {
  const Node& node = *body.node;
  const MassMoments shell = shell_moments(body.mesh.vertices, body.mesh.triangles);
  if (!std::isnormal(shell.mass)) node["mesh"].fail("its faces have no area; export it again");
  const Closure closure = closure_of(body.mesh.vertices, body.mesh.triangles);
  if (closure == Closure::closed || closure == Closure::leaky) {
    if (const std::optional<MassMoments> filling = filling_of(capped(body.mesh), shell.mass)) {
      if (closure == Closure::leaky)
        notes.push_back(leak_note(node["mesh"], body.mesh) + "; its mass fills it as if it were closed");
      return *filling;
    }
  }
  const Index open = count_edges(body.mesh.triangles).open;
  const std::string surface = fmt::format("the surface of body '{}' {}encloses no volume", body.name,
                                          open > 0 ? fmt::format("has {} open edges and ", open) : "");
  if (node.find("mass") == nullptr) {
    node.fail(surface +
              ", so a density gives it no mass; give it a 'mass', which then lies on the surface as on a "
              "thin shell, or close the mesh");
  }
  notes.push_back(surface + "; its mass lies on the surface, as on a thin shell");
  return shell;
}

/// In the mesh's axes.
Mat3 given_spread(const Node& inertia) {
  std::vector<double> entries = collected(inertia.children, &Node::number);
  if (entries.size() == 3) entries = {entries[0], 0, 0, entries[1], 0, entries[2]};
  if (entries.size() != 6)
    inertia.fail("expected ixx, iyy and izz, or ixx, ixy, ixz, iyy, iyz and izz, found {}", inertia.shown());
  const Mat3 tensor{{entries[0], entries[1], entries[2]},
                    {entries[1], entries[3], entries[4]},
                    {entries[2], entries[4], entries[5]}};
  // A plate's largest moment is the sum of the others, which three printed digits may overstep.
  constexpr double rounding = 5e-3;
  const Vec3 moments = eigenvalues(tensor);
  if (!(moments.x > 0 && (1 - rounding) * moments.z <= moments.x + moments.y)) {
    inertia.fail(
        "no mass has the principal moments {}: each must be positive, and none above the sum of the other "
        "two{}",
        shown(moments), inertia.children.size() == 6 ? "; the order is ixx, ixy, ixz, iyy, iyz, izz" : "");
  }
  return MassMoments::spread_for(tensor);
}

const Node& mass_key(const Node& body) {
  if (const Node* mass = body.find("mass")) return *mass;
  const Node* material = body.find("material");
  if (material == nullptr || material->find("density") == nullptr)
    body.fail("a rigid body needs a 'mass', or a 'material' with a 'density'");
  return (*material)["density"];
}

/// Given values that no mass within the body's bounds has are mostly in other units.
void note_strays(const PlacedBody& body, const MassMoments& moments, Notes& notes) {
  const Bounds bounds = bounds_of(body.mesh.vertices);
  const double size = norm(bounds.size()), radius = std::sqrt(trace(moments.spread) / moments.mass);
  const Node *center = body.node->find("center_of_mass"), *inertia = body.node->find("inertia");
  if (center != nullptr && norm(moments.center - 0.5 * (bounds.min + bounds.max)) > size) {
    notes.push_back(fmt::format(
        "{} comes to {}, far outside the body; it is in the scene's units, since scale does not apply to it",
        center->label(), shown(moments.center)));
  }
  if (inertia != nullptr && (radius > size || radius < 0.01 * size)) {
    notes.push_back(fmt::format(
        "{} is that of a mass about {:.3g} from its centre, but the body is {:.3g} across; check its units",
        inertia->label(), radius, size));
  }
}

}  // namespace

Mesh inertia_box(const Node& body) {
  for (const char* key : {"mass", "center_of_mass", "inertia"}) {
    if (body.find(key) == nullptr)
      body.fail("a rigid body needs a 'mesh', or else its mass, center_of_mass and inertia; '{}' is missing",
                key);
  }
  const auto [squares, axes] = eigenpairs((12 / body["mass"].number()) * given_spread(body["inertia"]));
  const Mat3 frame = frame_from(axes.x, axes.y);
  Mesh box = surface_of(make_box({1, 1, 1}, {1, 1, 1}));
  for (Vec3& corner : box.vertices) {
    for (int axis = 0; axis < 3; ++axis)  // a flat inertia still needs a box
      corner[axis] = (corner[axis] - 0.5) * std::sqrt(std::max(squares[axis], 0.01 * squares.z));
    corner = (body["center_of_mass"].vector() + frame * corner) / body["scale"].number();
  }
  return box;
}

MassMoments rigid_mass(const PlacedBody& body, Notes& notes) {
  const Node& node = *body.node;
  const Node& amount = mass_key(node);
  const MassMoments shape = shape_moments(body, notes);
  MassMoments moments = with_mass(shape, amount.number() * (amount.key == "mass" ? 1 : shape.mass));
  if (!std::isnormal(moments.mass * trace(moments.spread)))
    amount.fail("{} is out of range: it gives the body the mass {:g}", amount.shown(), moments.mass);
  const Pose placement = placement_of(node);
  if (const Node* center = node.find("center_of_mass")) moments.center = placement(center->vector());
  if (const Node* inertia = node.find("inertia"))
    moments.spread = placement.rotation * given_spread(*inertia) * transposed(placement.rotation);
  note_strays(body, moments, notes);
  return moments;
}

}  // namespace lissom::scene
