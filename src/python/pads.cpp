#include "python/pads.hpp"

#include <utility>

namespace lissom::python {
namespace {

PadLayout layout_of(nb::handle given) {
  const auto indices = [&](const char* name) { return items_of<Index>(nb::cast<Indices>(given.attr(name))); };
  const Field frame = field_of(nb::cast<Points>(given.attr("frame")));
  const nb::object shape = given.attr("shape"), size = given.attr("size");
  return {indices("nodes"),
          indices("mount"),
          {{frame.at(0), frame.at(1), frame.at(2)}, frame.at(3)},
          {nb::cast<Index>(shape[0]), nb::cast<Index>(shape[1]), nb::cast<double>(size[0]),
           nb::cast<double>(size[1])},
          nb::cast<std::size_t>(given.attr("points"))};
}

}  // namespace

Pads::Pads(const Model& model, const nb::list& layouts) : maps_(model) {
  for (const nb::handle given : layouts) {
    PadLayout layout = layout_of(given);
    without_gil([&] { all_.push_back({Pad(model, std::move(layout))}); });
  }
}

void Pads::begin_step(const State& state) {
  for (One& one : all_) one.start = one.pad.frame_at(state.position);
}

void Pads::end_step(const Frame& frame, double dt) {
  for (One& one : all_) {
    one.touch = one.pad.read(frame, one.start, dt);
    one.at_vertices = maps_.of_vertices(one.pad.layout().vertices, frame);
    for (auto& [pressure, x, y, z] : one.at_vertices) {
      const Vec3 shear = transposed(one.touch.frame.rotation) * Vec3{x, y, z};
      x = shear.x, y = shear.y, z = shear.z;
    }
  }
}

nb::list Pads::take() {
  nb::list list;
  for (One& one : all_) {
    auto& [frame, taxels, load, points] = one.touch;
    Field rows{frame.rotation.x, frame.rotation.y, frame.rotation.z, frame.shift, load.force, load.torque};
    std::vector<Index> others;
    for (const ContactPoint& point : points) {
      const Vec3 normal = point.pressing == Vec3() ? Vec3() : normalized(point.pressing);
      rows.insert(rows.end(), {point.place, normal, point.pressing + point.friction});
      others.push_back(point.other);
    }
    list.append(nb::make_tuple(array_of(std::move(rows)), array_of<Index>(std::move(others)),
                               array_of(std::move(taxels)), array_of(std::move(one.at_vertices))));
  }
  return list;
}

void serialise_pair_loads(Archive& archive, const Model& model, State& state) {
  for (Course& course : state.courses) {
    archive(course.last.pair_loads);
    // They count as a model of the course's bodies does.
    Index vertices = 0;
    for (const Index body : course.bodies) vertices += model.bodies.at(body).vertices.size();
    const auto owners = Index(course.bodies.size() + model.contact.colliders.size());
    for (const PairLoad& load : course.last.pair_loads) {
      archive.expect(load.split < 3 && std::ranges::max(load.vertices) < vertices &&
                     std::ranges::min(load.owners) >= 0 && std::ranges::max(load.owners) < owners);
    }
  }
}

}  // namespace lissom::python
