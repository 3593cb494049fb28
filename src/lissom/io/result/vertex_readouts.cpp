#include "lissom/io/result/vertex_readouts.hpp"

namespace lissom {
namespace {

/// A list of the report, which reads as zero while it is empty.
template <class Value>
VertexReadout listed_in(std::string name, std::vector<Value> StepReport::*list) {
  return {std::move(name), std::is_same_v<Value, Vec3> ? 3U : 1U,
          [list](const StepReport& report, Index vertex) {
            return (report.*list).empty() ? Vec3{} : Vec3{(report.*list)[vertex]};
          }};
}

}  // namespace

std::vector<double> VertexReadout::values(const StepReport& report, std::span<const Index> vertices) const {
  std::vector<double> all;
  all.reserve(width * vertices.size());
  for (const Index vertex : vertices) {
    const Vec3 value = read(report, vertex);
    for (int i = 0; i < int(width); ++i) all.push_back(value[i]);
  }
  return all;
}

std::vector<VertexReadout> vertex_readouts_of(const Model& model) {
  std::vector<VertexReadout> all;
  if (model.contact.enabled) all.push_back(listed_in("contact_pressure", &StepReport::contact_pressure));
  if (std::ranges::any_of(model.bodies, [](const Body& body) { return body.film.limiter.has_value(); }))
    all.push_back(listed_in("limiter_force", &StepReport::limiter_forces));
  if (!model.bonds.empty()) all.push_back(listed_in("bond_damage", &StepReport::bond_damage));
  return all;
}

}  // namespace lissom
