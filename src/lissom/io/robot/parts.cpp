#include "lissom/io/robot/parts.hpp"

#include <fmt/ranges.h>

#include "lissom/io/robot/placing.hpp"
#include "lissom/io/robot/shapes.hpp"
#include "lissom/math/decompose.hpp"

namespace lissom::robot {
namespace {

/// Of the lightest part: the mass of one that has none. It changes the motion by as little.
constexpr double trifle = 1e-3;

MassMoments combined(const MassMoments& one, const MassMoments& other) {
  if (one.mass == 0 || other.mass == 0) return one.mass == 0 ? other : one;
  const double mass = one.mass + other.mass;
  const Vec3 apart = other.center - one.center;
  return {mass, one.center + other.mass / mass * apart,
          one.spread + other.spread + one.mass * other.mass / mass * outer(apart, apart)};
}

/// Gives a body some extent along each axis. Says whether its inertia was one that no mass has.
bool thicken(MassMoments& moments, double size) {
  const auto [values, axes] = eigenpairs(moments.spread);
  const double least = values.z > 0 ? 1e-4 * values.z : moments.mass * std::pow(1e-3 * size, 2);
  if (values.x >= least) return false;
  moments.spread = {};
  for (int i = 0; i < 3; ++i) moments.spread += std::max(values[i], least) * outer(axes[i], axes[i]);
  return values.z <= 0 || values.x < -0.01 * values.z;
}

void note_names(const std::vector<std::string>& names, std::string_view remark, Notes& notes) {
  if (!names.empty()) notes.push_back(fmt::format("{}: {}", remark, fmt::join(names, ", ")));
}

/// A part without a mass sits at the joint that carries it, and is as large as a typical link.
void give_trifles(const Robot& robot, Parts& parts, Notes& notes) {
  double lightest = INFINITY, radius = 0;
  for (const Part& part : parts.all) {
    if (part.mass.mass == 0 || part.mass.mass >= lightest) continue;
    lightest = part.mass.mass;
    radius = std::sqrt(trace(part.mass.spread) / lightest / 3);
  }
  if (std::isinf(lightest))
    throw InputError("no link has a mass or a shape with a volume; give them an <inertial>");
  std::vector<std::string> names;
  for (const Joint& joint : robot.joints) {
    for (const Index link : {joint.child, joint.parent}) {
      Part& part = parts.all[parts.of_link[link]];
      if (part.mass.mass > 0 || !joint.is_in_tree()) continue;
      part.mass = {trifle * lightest, joint.at, Mat3::diagonal(trifle * lightest * radius * radius)};
      names.push_back(part.name);
    }
  }
  note_names(names, fmt::format("these links have no mass, and get {:.3g} each", trifle * lightest), notes);
}

}  // namespace

void hold_floating_base(Robot& robot, Notes& notes) {
  const auto is_on_root = [](const Joint& joint) { return joint.is_in_tree() && joint.parent == 0; };
  const auto is_held = [&](const Joint& joint) {
    return is_on_root(joint) && joint.kind != Joint::Kind::free;
  };
  const auto first = std::ranges::find_if(robot.joints, is_on_root);
  if (first == robot.joints.end() || robot.links[0].mass.mass > 0 ||
      std::ranges::any_of(robot.joints, is_held))
    return;
  first->kind = Joint::Kind::weld;
  notes.push_back(
      fmt::format("link '{}' floats in the file, but is held as the root", robot.links[first->child].name));
}

void coarsen_fine_shapes(Robot& robot, Notes& notes) {
  constexpr std::size_t many_faces = 200;
  constexpr double tolerance = 1e-3;  // of a shape's diagonal; about that of a primitive's facets
  std::vector<std::string> names;
  for (Link& link : robot.links) {
    for (Shape& shape : link.shapes) {
      if (shape.surface.triangles.size() <= many_faces) continue;
      shape.surface = coarsened(shape.surface, tolerance * norm(bounds_of(shape.surface.vertices).size()));
      if (names.empty() || names.back() != link.name) names.push_back(link.name);
    }
  }
  note_names(names,
             "the fine meshes of these links are coarsened, by at most 0.1 % of their size; "
             "'contact.simplify: false' keeps them",
             notes);
}

MassMoments filling_of(const Link& link) {
  MassMoments sum;
  for (const Shape& shape : link.shapes) {
    const MassMoments own = solid_moments(shape.surface.vertices, shape.surface.triangles);
    if (own.mass > 0) sum = combined(sum, own);
  }
  return sum;
}

Parts parts_of(const Robot& robot, const std::set<std::string>& kept, double density, Notes& notes) {
  Parts parts{.of_link = std::vector<Index>(robot.links.size())};
  std::vector<std::vector<const Link*>> members{{robot.links.data()}};
  const auto gives_name = [&](const Link* link) { return !link->is_bare() || kept.contains(link->name); };
  for (const Joint& joint : robot.joints) {
    if (!joint.is_in_tree()) continue;
    const Link& child = robot.links[joint.child];
    const bool would_name_it = std::ranges::none_of(members[parts.of_link[joint.parent]], gives_name);
    const bool merges = joint.kind == Joint::Kind::weld && !kept.contains(joint.name) &&
                        (!kept.contains(child.name) || would_name_it);
    parts.of_link[joint.child] = merges ? parts.of_link[joint.parent] : Index(members.size());
    (merges ? members[parts.of_link[joint.parent]] : members.emplace_back()).push_back(&child);
  }

  const double size = size_of(robot);
  std::vector<std::string> filled, mended;
  for (const std::vector<const Link*>& links : members) {
    const auto named = std::ranges::find_if(links, gives_name);
    Part& part = parts.all.emplace_back(Part{(named != links.end() ? *named : links[0])->name});
    std::vector<Mesh> surfaces;
    for (const Link* link : links) {
      part.mass = combined(part.mass, link->mass);
      for (const Shape& shape : link->shapes) surfaces.push_back(shape.surface);
    }
    part.surface = joined(surfaces);
    if (part.mass.mass == 0) {
      for (const Link* link : links) part.mass = combined(part.mass, filling_of(*link));
      part.mass = {density * part.mass.mass, part.mass.center, density * part.mass.spread};
      if (part.mass.mass > 0) filled.push_back(part.name);
    }
    if (part.mass.mass > 0 && thicken(part.mass, size)) mended.push_back(part.name);
  }
  note_names(filled, "these links have no mass, and get that of their shapes in water", notes);
  note_names(mended, "these links have an inertia that no body has, and get a possible one", notes);
  give_trifles(robot, parts, notes);
  return parts;
}

}  // namespace lissom::robot
