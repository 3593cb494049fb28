#include <map>

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/sim/report.hpp"
#include "lissom/terms/contact/contact_term.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

// A contact pushes the first primitive of its pair and the second one back, with the torque that it has on a
// body.
void read_contacts(const Contact& contact, const Field& position, StepReport& report) {
  report.penetration = contact.penetration();
  report.truncation = contact.truncation();
  if (contact.active_pairs().empty()) return;
  const ContactSurface& surface = contact.surface();
  Field points;
  surface.gather(position, points);
  report.contact_pressure.assign(position.size(), 0.0);
  std::map<std::pair<Index, Index>, ContactLoad> between_bodies;
  for (std::size_t i = 0; i < contact.active_pairs().size(); ++i) {
    const auto& [pair, separation] = contact.active_pairs()[i];
    const Constraint& constraint = contact.constraints()[i];
    const double pressing = -constraint.pressing(constraint.gap).slope;
    const Vec3 friction = -constraint.friction_response<false>(constraint.slip).gradient,
               force = pressing * constraint.normal + friction;
    const std::array<double, 4> shares = contact.pressing_weights(i);
    const int split = pair.split();
    const bool is_first = surface.is_vertex(pair.points[0]);
    Wrench wrench{force};
    for (int corner = 0; corner < 4; ++corner) {
      const Index point = pair.points[corner];
      if (!surface.is_vertex(point)) continue;
      if ((corner < split) == is_first)
        wrench.torque +=
            (is_first ? 1 : -1) * cross(points[point], shares[corner] * pressing * constraint.normal +
                                                           separation.weights[corner] * friction);
      report.contact_pressure[surface.vertex_of[point]] +=
          std::abs(shares[corner]) * pressing / contact.scales().area_of(point);
    }
    const auto [first_index, second_index] = objects_of(surface, pair);
    const ContactSurface::Object &first = surface.objects[first_index],
                                 &second = surface.objects[second_index];
    const auto add = [&](ContactLoad& load, double sign) {
      load.total += {sign * wrench.force, sign * wrench.torque};
      load.friction += sign * friction;
    };
    if (first.body < 0) {
      add(report.collider_loads[first.collider], 1);
    } else if (second.body < 0) {
      add(report.collider_loads[second.collider], -1);
    } else if (first.body != second.body) {
      add(between_bodies[std::minmax(first.body, second.body)], first.body > second.body ? 1 : -1);
    }
  }
  for (const auto& [bodies, load] : between_bodies)
    report.body_contacts.push_back({bodies.first, bodies.second, load});
}

void read_rigid_loads(const Contact& contact, const Field& position, std::vector<RigidLoad>& loads) {
  const ContactSurface& surface = contact.surface();
  for (std::size_t i = 0; i < contact.active_pairs().size(); ++i) {
    const auto& [pair, separation] = contact.active_pairs()[i];
    const Constraint& constraint = contact.constraints()[i];
    const Vec3 pressing = -constraint.pressing(constraint.gap).slope * constraint.normal,
               friction = -constraint.friction_response<false>(constraint.slip).gradient;
    const std::array<double, 4> shares = contact.pressing_weights(i);
    const auto [first, second] = objects_of(surface, pair);
    const bool has_collider = surface.objects[first].body < 0 || surface.objects[second].body < 0;
    for (int corner = 0; corner < 4; ++corner) {
      const Index point = pair.points[corner], rigid = surface.rigid_of[point];
      if (rigid < 0) continue;
      ContactLoad& load = has_collider ? loads[rigid].colliders : loads[rigid].material;
      load.total.add(shares[corner] * pressing + separation.weights[corner] * friction,
                     position[surface.vertex_of[point]]);
      load.friction += separation.weights[corner] * friction;
    }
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
    if (!report.rigid_loads.empty()) read_rigid_loads(contact_, position, report.rigid_loads);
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
  void linearise(TapedStep& step) override { record_contact(step); }
  void end_backward(Cotangents& cotangents) const override {
    const ContactSurface& surface = contact_.surface();
    cotangents.contact_faces = surface.faces;
    for (const auto& [pair, slopes] : cotangents.pairs) {
      const std::array<double, 4> by_areas = contact_.scales().force_by_areas(pair);
      for (int i = 0; i < 4; ++i) {
        if (surface.is_vertex(pair.points[i]))
          cotangents.contact_areas[surface.vertex_of[pair.points[i]]] += slopes.force * by_areas[i];
      }
    }
  }

 private:
  Contact contact_;
  double time_ = 0;
};

}  // namespace

std::unique_ptr<Term> make_contact_term(const Model& model, const Topology& topology) {
  return model.contact.enabled ? std::make_unique<ContactTerm>(model, topology) : nullptr;
}

}  // namespace lissom
