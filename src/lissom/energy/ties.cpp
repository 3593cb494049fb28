#include "lissom/energy/ties.hpp"

#include "lissom/math/decompose.hpp"

namespace lissom {
namespace {

double add_link(const Link& link, const Field& position, double sign, Field& gradient) {
  const Response response = link.respond<false>(link.offset_at(position));
  for (int i = 0; i < link.count; ++i) gradient[link.vertices[i]] += link.shared(i, sign * response.gradient);
  return sign * response.energy;
}

}  // namespace

Mat3 frame_of(const Field& position, const Triangle& corners) {
  return frame_from(position[corners[1]] - position[corners[0]], position[corners[2]] - position[corners[0]]);
}

void Ties::Mount::place(const Field& position, Link& placed) const {
  const Mat3 axes = frame_of(position, frame);
  placed.normal = axes * normal;
  if (placed.has_lever) {
    // The height times the slopes of the corners' shape functions. They stay bounded if the triangle is
    // crushed.
    const Vec3 first = position[frame[1]] - position[frame[0]],
               second = position[frame[2]] - position[frame[0]];
    const Vec3 area = cross(first, second);
    const double least = 1e-4 * std::max(squared_norm(first), squared_norm(second));
    const double scale = dot(rest, normal) / std::max(squared_norm(area), least * least);
    placed.tilts = {scale * cross(second, area), scale * cross(area, first)};
  }
  placed.slip = -(axes * rest);
  for (int i = 0; i < placed.count; ++i) placed.slip += placed.weights[i] * position[placed.vertices[i]];
  placed.origin = {};
  placed.origin = placed.offset_at(position);
}

double Ties::evaluate(const Field& position, Field& gradient) const {
  double energy = 0;
  for (const Link& link : links) energy += add_link(link, position, 1, gradient);
  return energy;
}

void Ties::follow(const Field& position) {
  for (Link& link : links) {
    const Vec3 offset = link.offset_at(position);
    link.slip = link.slip_at(offset);
    link.origin += offset;
  }
}

double Ties::turn(const Field& position, Field& gradient) {
  double change = 0;
  for (const Mount& mount : mounts) {
    Link& link = links[mount.link];
    // No force stands for the turning of the closing direction, so iterates would chase it at a wide opening.
    if (link.softens) continue;
    const double removed = add_link(link, position, -1, gradient);
    mount.place(position, link);
    change += removed + add_link(link, position, 1, gradient);
  }
  return change;
}

}  // namespace lissom
