#include <fmt/ranges.h>

#include "lissom/contact/start/piece.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/io/robot/parts.hpp"
#include "lissom/math/disjoint_sets.hpp"

namespace lissom::robot {
namespace {

using PairSet = std::set<std::pair<Index, Index>>;

/// Of the smaller part. Contact would push two parts apart that start nearer, against their joints.
constexpr double least_clearance = 1e-3;

/// Labels the links that welds join. One that has no shape goes with its parent, so that the links on either
/// side of it count as neighbours.
std::vector<Index> clusters_of(const Robot& robot) {
  DisjointSets welded(robot.links.size());
  for (const Joint& joint : robot.joints) {
    if (joint.kind == Joint::Kind::weld) welded.join(joint.parent, joint.child);
  }
  std::set<Index> shaped;
  for (Index link = 0; link < Index(robot.links.size()); ++link) {
    if (!robot.links[link].shapes.empty()) shaped.insert(welded.find(link));
  }
  DisjointSets clusters = welded;
  for (const Joint& joint : robot.joints) {
    if (joint.is_in_tree() && joint.kind != Joint::Kind::free && !shaped.contains(welded.find(joint.child)))
      clusters.join(joint.parent, joint.child);
  }
  std::vector<Index> labels;
  clusters.label(labels);
  return labels;
}

bool have_affinity(const Link& one, const Link& other) {
  return std::ranges::any_of(one.shapes, [&](const Shape& ours) {
    return std::ranges::any_of(other.shapes, [&](const Shape& theirs) {
      return ((ours.type & theirs.affinity) | (theirs.type & ours.affinity)) != 0;
    });
  });
}

/// Those that are no neighbours, and that the file lets touch.
PairSet touching_pairs(const Robot& robot, const Parts& parts) {
  const std::vector<Index> cluster = clusters_of(robot);
  PairSet neighbours, touching;
  for (const Joint& joint : robot.joints) {
    if (joint.kind != Joint::Kind::free && joint.kind != Joint::Kind::coupling)
      neighbours.insert(std::minmax(cluster[joint.parent], cluster[joint.child]));
  }
  for (std::size_t one = 0; one < cluster.size(); ++one) {
    for (std::size_t other = 0; other < one; ++other) {
      if (cluster[one] != cluster[other] && !neighbours.contains(std::minmax(cluster[one], cluster[other])) &&
          have_affinity(robot.links[one], robot.links[other]))
        touching.insert(std::minmax(parts.of_link[one], parts.of_link[other]));
    }
  }
  for (const auto& [one, other] : robot.excluded)
    touching.erase(std::minmax(parts.of_link[one], parts.of_link[other]));
  return touching;
}

start::Piece piece_for(const Mesh& surface) {
  start::Piece piece{.points = surface.vertices,
                     .rigid_of = std::vector<Index>(surface.vertices.size(), -1),
                     .faces = surface.triangles,
                     .has_inside = count_edges(surface.triangles).odd == 0};
  piece.index();
  return piece;
}

bool overlap(const start::Piece& one, const start::Piece& other) {
  const double gap = least_clearance * std::min(norm(one.bounds.size()), norm(other.bounds.size()));
  return start::distance(one.bounds, other.bounds) < gap &&
         start::gap_between(one, other, {}, gap).width < gap;
}

}  // namespace

std::vector<std::array<Index, 2>> excluded_pairs(const Robot& robot, const Parts& parts, Notes& notes) {
  const PairSet touching = touching_pairs(robot, parts);
  std::map<Index, start::Piece> pieces;
  for (Index part = 0; part < Index(parts.all.size()); ++part) {
    if (!parts.all[part].surface.triangles.empty()) pieces.emplace(part, piece_for(parts.all[part].surface));
  }
  std::vector<std::array<Index, 2>> excluded;
  std::vector<std::string> overlaps;
  for (auto one = pieces.begin(); one != pieces.end(); ++one) {
    for (auto other = std::next(one); other != pieces.end(); ++other) {
      if (touching.contains({one->first, other->first})) {
        if (!overlap(one->second, other->second)) continue;
        overlaps.push_back(parts.all[one->first].name + " and " + parts.all[other->first].name);
      }
      excluded.push_back({one->first, other->first});
    }
  }
  if (!overlaps.empty()) {
    notes.push_back(fmt::format("these links overlap at the start, and so pass through each other: {}",
                                fmt::join(overlaps, "; ")));
  }
  return excluded;
}

}  // namespace lissom::robot
