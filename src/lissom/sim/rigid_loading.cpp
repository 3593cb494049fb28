#include "lissom/sim/rigid_loading.hpp"

#include "lissom/geometry/surface.hpp"

namespace lissom {
namespace {

// A drive lags by up to this share of its body's largest radius before it pushes with all its force.
constexpr double servo_give = 1e-4;

double total_load(const Loading& loading, const Potential& potential) {
  const Model& model = potential.model();
  const Field& forces = potential.anchors.force;
  double sum = parallel_total(forces.size(), [&](std::size_t i) { return norm(forces[i]); });
  for (const DriveOrder& order : loading.drives) sum += order.max_force;
  for (std::size_t i = 0; i < model.pressures.size(); ++i) {
    for (const Triangle& face : model.pressures[i].faces)
      sum += std::abs(loading.pressures[i]) * norm(area_vector(model.rest, face));
  }
  return sum;
}

// The force per length with which the stiffest soft body resists something of this size.
double soft_stiffness(const Model& model, double size) {
  double most = 0;
  for (const Material& material : model.materials) most = std::max(most, material.young() * size);
  for (const Body& body : model.bodies) most = std::max(most, body.film.young * body.film.thickness);
  return most;
}

// A rider that lies n radii out along an axis gives n^2 times as much as one within the body. This factor on
// the stiffness makes up for what is beyond ten radii, as far as rounding allows.
double leverage_of(const Model& model, const Rigid& rigid) {
  const Mat3 into_axes = transposed(rigid.axes);
  const Vec3 scales{1 / rigid.radii.x, 1 / rigid.radii.y, 1 / rigid.radii.z};
  double farthest = 0;
  for (const Index rider : rigid.riders) {
    const Vec3 offset = into_axes * (model.rest[rider] - model.rest[rigid.center()]);
    farthest = std::max(farthest, squared_norm(times(scales, offset)));
  }
  return std::clamp(farthest / 100, 1.0, 1e4);
}

// Of the first centre and `sign` times the second, or of the first alone.
Link axial_link(const Model& model, const Drive& drive, double sign, double distance, const Friction& law) {
  Link link{.normal = drive.direction, .friction = law, .kind = Link::Kind::axial};
  const auto add = [&](Index rigid, double weight) {
    link.vertices[link.count] = model.rigids[rigid].center();
    link.weights[link.count++] = weight;
  };
  add(drive.rigid, drive.mirror ? 0.5 : 1);
  if (drive.mirror) add(*drive.mirror, sign / 2);
  link.origin = link.offset_at(model.start_or_rest()) + distance * drive.direction;
  return link;
}

}  // namespace

void stiffen_rigids(const Loading& loading, Potential& potential) {
  const Model& model = potential.model();
  if (model.rigids.empty()) return;
  const double load = total_load(loading, potential);
  for (std::size_t i = 0; i < model.rigids.size(); ++i) {
    const Rigid& rigid = model.rigids[i];
    double inertia = 4 * potential.anchors.stiffness[rigid.first_corner];
    for (const Index rider : rigid.riders) inertia += potential.anchors.stiffness[rider];
    const double size = 2 * rigid.radii.x;
    const double wanted =
        leverage_of(model, rigid) * std::max({1e4 * soft_stiffness(model, size), 1e6 * load / size,
                                              1e5 * inertia, model.mass[rigid.first_corner]});
    // In steps of four, so that a load which varies seldom costs a new factor.
    potential.rigidity.stiffness[i] = std::exp2(2 * std::round(std::log2(wanted) / 2));
  }
}

std::vector<Link> drive_links(const Loading& loading, const Potential& potential) {
  const Model& model = potential.model();
  std::vector<Link> links;
  for (std::size_t i = 0; i < model.drives.size(); ++i) {
    const Drive& drive = model.drives[i];
    const DriveOrder& order = loading.drives[i];
    const Friction law{(drive.mirror ? 2 : 1) * order.max_force,
                       servo_give * model.rigids[drive.rigid].radii.x};
    links.push_back(axial_link(model, drive, -1, order.distance, law));
  }
  for (std::size_t i = 0; i < model.drives.size(); ++i) {
    const Drive& drive = model.drives[i];
    if (!drive.mirror || !loading.drives[i].acts) continue;
    // The same law, so far from its limit that it is a spring.
    const double give = 1e3 * model.rigids[drive.rigid].radii.x;
    const Friction law{0.1 * potential.rigidity.stiffness[drive.rigid] * give, give};
    links.push_back(axial_link(model, drive, 1, loading.drives[i].shift, law));
  }
  return links;
}

}  // namespace lissom
