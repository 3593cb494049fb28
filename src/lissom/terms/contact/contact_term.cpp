#include <map>

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/terms/contact/contact_term.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

// An even pressure loads only the edge nodes of a quadratic face. So forces and areas go to the corners, and
// the pressure is linear between those.
void smooth_quadratic_faces(const Model& model, std::span<double> pressure) {
  if (model.edge_nodes.empty()) return;
  std::vector<double> areas(pressure.size()), forces(pressure.size());
  for (const Triangle& face : model.faces) {
    const double area = norm(area_vector(model.rest, face));
    for (const Index node : face) areas[node] += area, forces[node] += area * pressure[node];
  }
  for (const EdgeNode& node : model.edge_nodes) {
    for (const Index end : node.ends)
      areas[end] += areas[node.vertex] / 2, forces[end] += forces[node.vertex] / 2;
  }
  for (const EdgeNode& node : model.edge_nodes) {
    if (areas[node.vertex] == 0) continue;
    for (const Index end : node.ends) pressure[end] = forces[end] / areas[end];
    pressure[node.vertex] = (pressure[node.ends[0]] + pressure[node.ends[1]]) / 2;
  }
}

void read_contacts(const Contact& contact, const Field& position, StepReport& report) {
  const ContactSurface& surface = contact.surface();
  row_at<ContactHealth>(report.outputs, OutputLayout(surface.model).contact_health()) = {
      contact.penetration(), contact.truncation()};
  if (contact.active_pairs().empty()) return;
  const std::span pressure = report.field<double>(contact_pressure.name, position.size());
  std::map<std::pair<Index, Index>, ContactLoad> between_bodies;
  for (std::size_t index = 0; index < contact.active_pairs().size(); ++index) {
    const ActivePair& active = contact.active_pairs()[index];
    const Pair& pair = active.pair;
    const PairForces<double> forces = contact.forces_of(index);
    const auto add = [&](ContactLoad& load, int i, double sign) {
      load.total.add(sign * forces.on_corners[i], position[surface.vertex_of[pair.points[i]]]);
      load.friction += sign * active.separation.weights[i] * forces.friction;
    };
    for_each_load(surface, pair, [&](std::size_t first, int i, double sign) {
      add(row_at<ContactLoad>(report.outputs, first), i, sign);
    });
    const std::array<double, 4> shares = contact.pressing_weights(index);
    for (int i = 0; i < pair.count(); ++i) {
      if (const Index point = pair.points[i]; surface.is_vertex(point))
        pressure[surface.vertex_of[point]] +=
            std::abs(shares[i]) * forces.pressing / contact.scales().area_of(point);
    }
    const auto [one, other] = objects_of(surface, pair);
    const Index first = surface.objects[one].body, second = surface.objects[other].body;
    for (int i = 0; i < pair.split() && first >= 0 && second >= 0 && first != second; ++i)
      add(between_bodies[std::minmax(first, second)], i, first > second ? 1 : -1);
  }
  smooth_quadratic_faces(surface.model, pressure);
  for (const auto& [bodies, load] : between_bodies)
    report.body_contacts.push_back({bodies.first, bodies.second, load});
}

void add_pair_changes(const PairCotangents& by_pairs, const std::vector<Triangle>& faces,
                      LossChange& change) {
  const Contact *low = contact_of(filter_of(change.sides[0].terms)),
                *high = contact_of(filter_of(change.sides[1].terms));
  if (low == nullptr || high == nullptr) return;
  LossChange::require(low->surface().faces == faces && high->surface().faces == faces,
                      "changes how finely a hard mesh is met");
  using Numbers = std::array<double, sizeof(PairConstants<double>) / sizeof(double)>;
  for (const auto& [pair, by_own] : by_pairs) {
    const auto slopes = std::bit_cast<Numbers>(by_own),
               minus = std::bit_cast<Numbers>(constants_of(*low, pair)),
               plus = std::bit_cast<Numbers>(constants_of(*high, pair));
    for (std::size_t i = 0; i < slopes.size(); ++i) change.add(slopes[i], minus[i], plus[i]);
  }
}

// What needs a filtered position goes through the filter.
class ContactTerm final : public Term {
 public:
  ContactTerm(const Model& model, const Topology& topology)
      : Term(Role::constraint), contact_(model, topology) {}

  StepFilter* filter() override { return &contact_; }

  void begin_step(const Stage& stage) override {
    contact_.send_colliders(stage.start.time, time_ = stage.loading.time);
    contact_.begin_step(stage.start.position, stage.start.friction_states);
  }
  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override {
    sums.total += contact_.add_shifts(position, gradient);
  }
  std::optional<double> update_lagged(const Field& position, Field& gradient) override {
    return contact_.update_lagged(position, gradient);
  }
  void finish(const Field& /*position*/, State& end) const override {
    end.friction_states = contact_.friction_states();
  }
  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const override {
    read_contacts(contact_, position, report);
  }

  void list_constants(ConstantTables& tables) const override {
    const ContactSurface& surface = contact_.surface();
    tables.add(ContactConstants<double>{contact_.scales().stick_distance(), surface.model.contact.damping});
    for (const Wall wall : surface.model.contact.colliders)
      tables.add(WallConstants<double>{wall.center, wall.normal, wall.radius});
    for (const Vec3& point : std::span(surface.rest).subspan(surface.vertex_of.size()))
      tables.add(ColliderPoint<double>{point});
  }
  void replay(const State& /*end*/) override { contact_.send_colliders(time_, time_); }
  void linearise(TapedStep& step) override { record_contact(contact_, step, by_pairs_); }
  void end_backward(Cotangents& cotangents) const override {
    const ContactSurface& surface = contact_.surface();
    std::vector<double> by_area(surface.model.rest.size());  // that a vertex stands for
    for (const auto& [pair, slopes] : by_pairs_) {
      const std::array<double, 4> by_areas = contact_.scales().force_by_areas(pair);
      for (int i = 0; i < 4; ++i) {
        if (surface.is_vertex(pair.points[i]))
          by_area[surface.vertex_of[pair.points[i]]] += slopes.force * by_areas[i];
      }
    }
    for (const Triangle& face : surface.model.faces) {
      add_area_gradient(surface.model.rest, face,
                        (by_area[face[0]] + by_area[face[1]] + by_area[face[2]]) / 3,
                        cotangents.derived_rest);
    }
    cotangents.further_changes.emplace_back(
        [by_pairs = by_pairs_, faces = surface.faces](LossChange& change) {
          add_pair_changes(by_pairs, faces, change);
        });
  }

 private:
  Contact contact_;
  double time_ = 0;
  PairCotangents by_pairs_;
};

}  // namespace

PairConstants<double> constants_of(const Contact& contact, const Pair& pair) {
  const ContactSurface& surface = contact.surface();
  const Barrier barrier = contact.scales().barrier_of(pair);
  return {barrier.force, barrier.range,
          pair.count() == 1 ? radius_at(surface, pair.points[0]) : radius_of(surface, pair),
          contact.scales().friction_of(pair),
          pair.kind == Pair::Kind::edge_edge ? parallel_threshold(surface, pair) : 0};
}

std::unique_ptr<Term> make_contact_term(const Model& model, const Topology& topology) {
  return model.contact.enabled ? std::make_unique<ContactTerm>(model, topology) : nullptr;
}

}  // namespace lissom
