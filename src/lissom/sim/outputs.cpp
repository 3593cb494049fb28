#include "lissom/sim/outputs.hpp"

#include "lissom/model/carrier_metrics.hpp"
#include "lissom/model/given_mesh.hpp"

namespace lissom {
namespace {

using enum OverSubsteps;

Output derived_vector(std::string name, std::function<Vec3(const State&, const StepReport&)> read) {
  return {std::move(name), 3, [read = std::move(read)](const State& state, const StepReport& report) {
            const auto [x, y, z] = read(state, report);
            return Output::Values{x, y, z};
          }};
}

class OutputList {
 public:
  explicit OutputList(const Model& model) : model_(model), layout_(model) {
    const ContactOptions& contact = model.contact;
    for (std::size_t i = 0; i < model.fixtures.size(); ++i) add_fixture(model.fixtures[i], i);
    for (std::size_t i = 0; i < contact.colliders.size(); ++i) add_collider(contact.colliders[i], i);
    for (std::size_t i = 0; i < model.rigids.size(); ++i) add_rigid(model.rigids[i], i);
    for (const Batch& batch : model.batches) add_all(batch.kind->outputs, batch.name, batch.first_output);
    for (std::size_t i = 0; i < model.sensors.size(); ++i) {
      add_all(wrench_outputs, model.sensors[i].name, layout_.sensor(i));
      add("position/" + model.sensors[i].name, layout_.sensor(i) + 6, 3, last);
    }
    for (const Carrier& carrier : model.carriers) add_carrier(carrier);
    if (contact.enabled &&
        (!model.carriers.empty() || contact.has_penalty_law() || contact.guard != Guard::ccd)) {
      add("penetration", layout_.contact_health(), 1, most);
      add("truncation_fraction", layout_.contact_health() + 1, 1, mean);
    }
  }

  std::vector<Output> all;

 private:
  // A report without outputs reads as zero.
  void add(std::string name, std::size_t first, std::size_t width, OverSubsteps over_substeps) {
    const auto read = [=](const State& /*state*/, const StepReport& report) {
      Output::Values values{};
      if (!report.outputs.empty()) std::copy_n(&report.outputs[first], width, values.begin());
      return values;
    };
    all.push_back({std::move(name), width, read, {}, first, over_substeps});
  }

  void add_all(std::span<const TermKind::Output> outputs, const std::string& owner, std::size_t first) {
    for (const TermKind::Output& output : outputs) {
      const std::size_t width = output.width, size = layout_.size();
      add(std::string(output.name) + '/' + owner, first, width, output.over_substeps);
      if (output.has_gradient) {
        all.back().add_to_seed = [=](const double* by_values, Seed& seed) {
          seed.outputs.resize(size);
          for (std::size_t i = 0; i < width; ++i) seed.outputs[first + i] += by_values[i];
        };
      }
      first += width;
    }
  }

  void add_contact_load(const std::string& owner, std::size_t first) {
    add_all(wrench_outputs, owner, first);
    all.push_back(derived_vector("normal_force/" + owner, [=](const State&, const StepReport& report) {
      const auto load = report.outputs.empty() ? ContactLoad() : row_at<ContactLoad>(report.outputs, first);
      return load.total.force - load.friction;
    }));
    add("friction_force/" + owner, first + 6, 3, mean);
  }

  void add_pose(const std::string& owner, const std::function<Pose(const State&)>& pose_in) {
    all.push_back(derived_vector(
        "position/" + owner, [=](const State& state, const StepReport&) { return pose_in(state).shift; }));
    all.push_back({"orientation/" + owner, 4, [=](const State& state, const StepReport&) {
                     return quaternion_of(pose_in(state).rotation);
                   }});
  }

  void add_fixture(const Fixture& fixture, std::size_t i) {
    for (const auto& [prefix, member] :
         {std::pair("force/", &Wrench::force), std::pair("torque/", &Wrench::torque)}) {
      const auto part = member;
      all.push_back(derived_vector(prefix + fixture.name, [=](const State&, const StepReport& report) {
        return report.reactions[i].*part;
      }));
      all.back().add_to_seed = [=, count = model_.fixtures.size()](const double* by, Seed& seed) {
        seed.reactions.resize(count);
        seed.reactions[i].*part += {by[0], by[1], by[2]};
      };
    }
    all.push_back(derived_vector("displacement/" + fixture.name,
                                 [&fixture, &model = model_](const State& state, const StepReport&) {
                                   Vec3 sum;
                                   double count = 0;
                                   for (const Index vertex : fixture.vertices) {
                                     if (given_count(model, std::array{vertex}) == 0) continue;
                                     sum += state.position[vertex] - model.rest[vertex];
                                     ++count;
                                   }
                                   return sum / count;
                                 }));
  }

  void add_collider(const Collider& collider, std::size_t i) {
    add_contact_load(collider.name, layout_.collider(i));
    if (collider.motion)
      add_pose(collider.name, [&](const State& state) { return collider.pose_at(state.time); });
  }

  void add_rigid(const Rigid& rigid, std::size_t i) {
    add_contact_load(rigid.name, layout_.rigid(i));
    add("collider_force/" + rigid.name, layout_.rigid(i, true), 3, mean);
    add("collider_torque/" + rigid.name, layout_.rigid(i, true) + 3, 3, mean);
    add_pose(rigid.name, [&rigid, &model = model_](const State& state) {
      return Pose{model.pose_of(rigid, state.position).rotation, state.position[rigid.center()]};
    });
    all[all.size() - 2].add_to_seed = [&rigid, count = model_.rest.size()](const double* by, Seed& seed) {
      seed.position.resize(count);
      seed.position[rigid.center()] += {by[0], by[1], by[2]};
    };
  }

  void add_carrier(const Carrier& carrier) {
    const Model& model = model_;
    const auto measure = [&](const char* prefix, bool is_count,
                             const std::function<double(const Field&)>& at) {
      all.push_back(
          {.name = prefix + model.bodies[carrier.body].name,
           .read = [=](const State& state, const StepReport&) { return Output::Values{at(state.position)}; },
           .is_count = is_count});
    };
    measure("carrier_edge_ratio/", false, [&](const Field& at) { return carrier_edge_ratio(carrier, at); });
    measure("tet_edge_ratio/", false,
            [&](const Field& at) { return tet_edge_ratio(model, carrier.tets, at); });
    measure("inverted_cells/", true, [&](const Field& at) { return count_inverted_cells(carrier, at); });
    measure("inverted_tets/", true,
            [&](const Field& at) { return count_inverted_tets(model, carrier.tets, at); });
  }

  const Model& model_;
  OutputLayout layout_;
};

}  // namespace

OutputLayout::OutputLayout(const Model& model)
    : colliders_(model.counts.outputs),
      rigids_(collider(model.contact.colliders.size())),
      sensors_(rigid(model.rigids.size())),
      health_(sensor(model.sensors.size())) {}

std::vector<Output> outputs_of(const Model& model) { return OutputList(model).all; }

std::vector<Output> force_outputs_of(const Model& model) {
  std::vector<Output> outputs = outputs_of(model);
  std::erase_if(outputs, [](const Output& output) { return !output.name.starts_with("force/"); });
  return outputs;
}

Forces no_forces(const Model& model) {
  return {std::vector<Wrench>(model.fixtures.size()), std::vector(OutputLayout(model).size(), 0.0)};
}

bool fits(const Model& model, const Forces& forces) {
  return forces.reactions.size() == model.fixtures.size() &&
         forces.outputs.size() == OutputLayout(model).size() &&
         std::ranges::all_of(forces.body_contacts, [&](const BodyContact& contact) {
           return contact.from >= 0 && contact.from < contact.on && contact.on < Index(model.bodies.size());
         });
}

// A report has what the earlier body exerts on the later.
std::vector<Output> contact_outputs_of(const Model& model, Index first, Index second) {
  const auto part = [&](const char* prefix, Vec3 (*of)(const ContactLoad&)) {
    return derived_vector(
        prefix + model.bodies[first].name + '/' + model.bodies[second].name,
        [=](const State& /*state*/, const StepReport& report) {
          const auto key = [](const BodyContact& contact) { return std::pair(contact.from, contact.on); };
          const auto found =
              std::ranges::lower_bound(report.body_contacts, std::pair(first, second), {}, key);
          if (found == report.body_contacts.end() || key(*found) != std::pair(first, second)) return Vec3();
          return Vec3() - of(found->load);  // a unary minus would write -0
        });
  };
  return {part("force/", [](const ContactLoad& load) { return load.total.force; }),
          part("torque/", [](const ContactLoad& load) { return load.total.torque; }),
          part("normal_force/", [](const ContactLoad& load) { return load.total.force - load.friction; }),
          part("friction_force/", [](const ContactLoad& load) { return load.friction; })};
}

std::vector<VertexField> vertex_fields_of(const Model& model) {
  std::vector<VertexField> all;
  if (model.contact.enabled) all.push_back(contact_pressure);
  if (model.contact.enabled && model.contact.is_exact()) all.push_back(contact_shear);
  if (std::ranges::any_of(model.bodies, [](const Body& body) { return body.film.limiter.has_value(); }))
    all.push_back(limiter_force);
  for (const TermKind* kind : term_kinds()) {
    if (std::ranges::count(model.batches, kind, &Batch::kind) > 0)
      all.insert(all.end(), kind->fields.begin(), kind->fields.end());
  }
  return all;
}

std::vector<double> values_of(const VertexField& field, const StepReport& report,
                              std::span<const Index> vertices) {
  std::vector<double> values(field.width * vertices.size());
  const auto found = report.fields.find(field.name);
  for (std::size_t i = 0; found != report.fields.end() && i < vertices.size(); ++i)
    std::copy_n(&found->second[field.width * vertices[i]], field.width, &values[field.width * i]);
  return values;
}

}  // namespace lissom
