#include <map>
#include <utility>

#include "lissom/contact/narrow_phase.hpp"
#include "lissom/geometry/surface.hpp"
#include "lissom/terms/contact/contact_term.hpp"
#include "lissom/terms/contact/pair_loads.hpp"
#include "lissom/terms/terms.hpp"

namespace lissom {
namespace {

void read_contacts(const Contact& contact, const Field& position, StepReport& report) {
  const ContactSurface& surface = contact.surface();
  row_at<ContactHealth>(report.outputs, OutputLayout(surface.model).contact_health()) = {
      contact.penetration(), contact.truncation()};
  if (contact.active_pairs().empty() && contact.blows.empty()) return;
  std::map<std::pair<Index, Index>, ContactLoad> between_bodies;
  const auto add_pair = [&](const Pair& pair, const Separation& apart, const std::array<Vec3, 4>& on_corners,
                            const Vec3& friction) {
    const auto add = [&](ContactLoad& load, int i, double sign) {
      load.total.add(sign * on_corners[i], position[surface.vertex_of[pair.points[i]]]);
      load.friction += sign * apart.weights[i] * friction;
    };
    for_each_load(surface, pair, [&](std::size_t first, int i, double sign) {
      add(row_at<ContactLoad>(report.outputs, first), i, sign);
    });
    const auto [one, other] = objects_of(surface, pair);
    const Index first = surface.objects[one].body, second = surface.objects[other].body;
    for (int i = 0; i < pair.split() && first >= 0 && second >= 0 && first != second; ++i)
      add(between_bodies[std::minmax(first, second)], i, first > second ? 1 : -1);
  };
  for (std::size_t index = 0; index < contact.active_pairs().size(); ++index) {
    const auto& [pair, apart] = contact.active_pairs()[index];
    const PairForces<double> forces = contact.forces_of(index);
    add_pair(pair, apart, forces.on_corners, forces.friction);
  }
  for (const auto& [pair, apart, force] : contact.blows) {
    const auto& [a, b, c, d] = apart.weights;
    add_pair(pair, apart, {a * force, b * force, c * force, d * force},
             force - dot(force, apart.normal) * apart.normal);
  }
  read_tractions(contact, position, report);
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

// A collider's points are the vertices that its faces use, in their order.
void add_hard_meshes(const ContactSurface& surface, Cotangents& cotangents) {
  const Model& model = surface.model;
  std::vector<Index> faces(model.bodies.size() + model.contact.colliders.size());
  for (const Triangle& face : surface.faces) ++faces[surface.owner_of(surface.object_of[face[0]])];
  for (Index i = 0; i < Index(model.bodies.size()); ++i) {
    if (model.bodies[i].kind == Body::Kind::rigid && faces[i] < model.bodies[i].faces.size())
      cotangents.without_rest.emplace(i, met_with_fewer_faces);
  }
  const std::span by_points = cotangents.constants.of_terms.rows<ColliderPoint<double>>();
  for (auto point = Index(surface.vertex_of.size()), last = Index(-1); point < Index(surface.rest.size());
       ++point) {
    const Index collider = surface.objects[surface.object_of[point]].collider;
    const Mesh& mesh = model.contact.colliders[collider].mesh;
    if (std::exchange(last, collider) == collider ||
        faces[model.bodies.size() + collider] != Index(mesh.triangles.size()))
      continue;
    Field& by_vertices =
        cotangents.collider_vertices.try_emplace(collider, mesh.vertices.size()).first->second;
    std::size_t row = point - surface.vertex_of.size();
    for (const Index vertex : vertices_of(mesh.triangles, Index(mesh.vertices.size())))
      by_vertices[vertex] += by_points[row++].rest;
  }
}

// What needs a filtered position goes through the filter.
class ContactTerm final : public Term {
 public:
  ContactTerm(const Model& model, const Topology& topology)
      : Term(Role::constraint), contact_(make_contact(model, topology)) {}

  StepFilter* filter() override { return contact_.get(); }

  void begin_step(const Stage& stage) override {
    contact_->send_colliders(stage.start.time, time_ = stage.loading.time);
    contact_->dashpot_rate = stage.inertia.keeps_ringing ? stage.inverse_dt : 0;
    contact_->begin_step(stage);
    start_ = stage.start.position;
    span_ = stage.inverse_dt > 0 ? 1 / stage.inverse_dt : 0;
  }
  void evaluate(const Field& position, Field& gradient, EnergySums& sums) override {
    sums.total += contact_->add_shifts(position, gradient);
  }
  std::optional<double> update_lagged(const Field& position, Field& gradient) override {
    return contact_->update_lagged(position, gradient);
  }
  void finish(const Field& /*position*/, State& end) const override {
    end.friction_states = contact_->friction_states();
  }
  void read_out(const Field& position, const EnergySums& /*sums*/, StepReport& report) const override {
    read_contacts(*contact_, position, report);
    if (contact_->surface().model.contact.lists_pair_loads)
      report.pair_loads = pair_loads_of(*contact_, time_);
  }
  // A contact that sticks is a spring, whose energy changes with the normal force at no cost. One that slides
  // does so at the velocity of the stage's end, which differs from its mean.
  void add_flows(const Field& position, const Field& velocity, Flows& flows) const override {
    for (std::size_t index = 0; index < contact_->active_pairs().size(); ++index) {
      Constraint constraint = contact_->constraints()[index];
      const Vec3 offset = constraint.offset_at(position);
      const auto [limit, give] = constraint.friction;
      if (const Vec3 slip = constraint.slip_at(offset); norm(slip) > give) {
        Vec3 beyond;
        for (int i = 0; i < constraint.count; ++i) {
          const Index vertex = constraint.vertices[i];
          beyond += constraint.carried(i, span_ * velocity[vertex] - position[vertex] + start_[vertex]);
        }
        const double slid = norm(slip) - give;
        flows.friction += limit * (slid + std::clamp(dot(slip, beyond) / norm(slip), -slid, slid));
      }
      flows.vagueness += limit * contact_->scales().stick_distance(contact_->active_pairs()[index].pair);
      const double damped = constraint.pressing(constraint.gap_at(offset)).value;
      constraint.barrier.damping = 0;
      const Curve elastic = constraint.pressing(constraint.gap_at(offset));
      flows.damping += 2 * (damped - elastic.value);
      // A solve may end on a law that is stretched, which has the true one's force but more energy.
      const Barrier law = contact_->scales().barrier_of(contact_->active_pairs()[index].pair);
      flows.stored += law.is_steep ? law.at(law.gap_at(-elastic.slope)).value : elastic.value;
    }
  }

  void list_constants(ConstantTables& tables) const override {
    const ContactSurface& surface = contact_->surface();
    tables.add(ContactConstants<double>{surface.model.contact.damping});
    for (const Wall wall : surface.model.contact.colliders)
      tables.add(WallConstants<double>{wall.center, wall.normal, wall.radius});
    for (const Vec3& point : std::span(surface.rest).subspan(surface.vertex_of.size()))
      tables.add(ColliderPoint<double>{point});
  }
  void replay(const State& end) override {
    contact_->send_colliders(time_, time_);
    contact_->replay(end);
  }
  void linearise(TapedStep& step) override { record_contact(*contact_, step, by_pairs_); }
  void end_backward(Cotangents& cotangents) const override {
    const ContactSurface& surface = contact_->surface();
    std::vector<double> by_area(surface.model.rest.size());  // that a vertex stands for
    for (const auto& [pair, slopes] : by_pairs_) {
      const std::array<double, 4> by_areas = contact_->scales().force_by_areas(pair);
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
    add_hard_meshes(surface, cotangents);
    cotangents.further_changes.emplace_back(
        [by_pairs = by_pairs_, faces = surface.faces](LossChange& change) {
          add_pair_changes(by_pairs, faces, change);
        });
  }

 private:
  std::unique_ptr<Contact> contact_;
  double time_ = 0, span_ = 0;
  Field start_;
  PairCotangents by_pairs_;
};

}  // namespace

PairConstants<double> constants_of(const Contact& contact, const Pair& pair) {
  const ContactSurface& surface = contact.surface();
  const Barrier barrier = contact.scales().barrier_of(pair);
  return {barrier.force,
          barrier.range,
          pair.count() == 1 ? radius_at(surface, pair.points[0]) : radius_of(surface, pair),
          contact.scales().friction_of(pair),
          contact.scales().stick_distance(pair),
          contact.scales().falling_of(pair),
          pair.kind == Pair::Kind::edge_edge ? parallel_threshold(surface, pair) : 0};
}

std::unique_ptr<Term> make_contact_term(const Model& model, const Topology& topology) {
  return model.contact.enabled ? std::make_unique<ContactTerm>(model, topology) : nullptr;
}

}  // namespace lissom
