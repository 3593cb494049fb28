#include "lissom/sim/report_joiner.hpp"

#include <map>
#include <utility>

namespace lissom {
namespace {

// Moves the forces of a substep by a fraction of the way to those of the substeps before it.
struct Blend {
  double fraction;

  void operator()(double& own, double earlier) const { own += fraction * (earlier - own); }
  void operator()(Vec3& own, const Vec3& earlier) const { own += fraction * (earlier - own); }
  void operator()(Wrench& own, const Wrench& earlier) const {
    (*this)(own.force, earlier.force);
    (*this)(own.torque, earlier.torque);
  }
  void operator()(ContactLoad& own, const ContactLoad& earlier) const {
    (*this)(own.total, earlier.total);
    (*this)(own.friction, earlier.friction);
  }

  void operator()(OverSubsteps way, double& own, double earlier) const {
    if (way == OverSubsteps::mean) (*this)(own, earlier);
    if (way == OverSubsteps::most) own = std::max(own, earlier);
  }

  void operator()(std::vector<BodyContact>& own, const std::vector<BodyContact>& earlier) const {
    std::map<std::pair<Index, Index>, std::pair<ContactLoad, ContactLoad>> loads;
    for (const BodyContact& one : own) loads[{one.from, one.on}].first = one.load;
    for (const BodyContact& one : earlier) loads[{one.from, one.on}].second = one.load;
    own.clear();
    for (auto& [bodies, both] : loads) {
      (*this)(both.first, both.second);
      own.push_back({bodies.first, bodies.second, both.first});
    }
  }
};

}  // namespace

ReportJoiner::ReportJoiner(const Model& model)
    : ways_(OutputLayout(model).size(), OverSubsteps::last), fields_(vertex_fields_of(model)) {
  for (const Output& output : outputs_of(model)) {
    if (output.first) std::fill_n(&ways_[*output.first], output.width, output.over_substeps);
  }
}

void ReportJoiner::blend(Forces& later, const Forces& earlier, double fraction) const {
  const Blend blend{fraction};
  for (std::size_t i = 0; i < later.reactions.size(); ++i) blend(later.reactions[i], earlier.reactions[i]);
  for (std::size_t i = 0; i < ways_.size(); ++i) blend(ways_[i], later.outputs[i], earlier.outputs[i]);
  blend(later.body_contacts, earlier.body_contacts);
}

void ReportJoiner::join(StepReport& later, const StepReport& earlier, double fraction) const {
  blend(later, earlier, fraction);
  blend_pair_loads(later.pair_loads, earlier.pair_loads, fraction);
  for (const VertexField& field : fields_) {
    const auto before = earlier.fields.find(field.name);
    if (field.over_substeps == OverSubsteps::last || before == earlier.fields.end()) continue;
    const std::span own = later.field<double>(field.name, before->second.size());
    for (std::size_t i = 0; i < own.size(); ++i)
      Blend{fraction}(field.over_substeps, own[i], before->second[i]);
  }
  later.account += earlier.account;
  later.budget_loss += earlier.budget_loss;
  if (earlier.shocked_body) later.shocked_body = earlier.shocked_body;
  if (earlier.residual <= later.residual) return;
  later.converged = earlier.converged;
  later.residual = earlier.residual;
  later.worst_body = earlier.worst_body;
}

}  // namespace lissom
