#include "lissom/sim/substeps.hpp"

#include <map>
#include <utility>

#include "lissom/solve/tuning.hpp"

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

  void operator()(OverSubsteps way, std::span<double> own, std::span<const double> earlier) const {
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (way == OverSubsteps::mean) (*this)(own[i], earlier[i]);
      if (way == OverSubsteps::most) own[i] = std::max(own[i], earlier[i]);
    }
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

Substeps::Substeps(const Model& model, const StepReport& failure)
    : outputs_(outputs_of(model)), fields_(vertex_fields_of(model)) {
  reject(failure);
}

void Substeps::join(StepReport& substep, const StepReport& earlier, double fraction) const {
  const Blend blend{fraction};
  for (std::size_t i = 0; i < substep.reactions.size(); ++i)
    blend(substep.reactions[i], earlier.reactions[i]);
  blend(substep.body_contacts, earlier.body_contacts);
  for (const Output& output : outputs_) {
    if (!output.first) continue;
    blend(output.over_substeps, std::span(substep.outputs).subspan(*output.first, output.width),
          std::span(earlier.outputs).subspan(*output.first));
  }
  for (const VertexField& field : fields_) {
    const auto before = earlier.fields.find(field.name);
    if (field.over_substeps == OverSubsteps::last || before == earlier.fields.end()) continue;
    blend(field.over_substeps, substep.field<double>(field.name, before->second.size()), before->second);
  }
  substep.increments += earlier.increments;
  if (earlier.shocked_body) substep.shocked_body = earlier.shocked_body;
  if (earlier.residual <= substep.residual) return;
  substep.converged = earlier.converged;
  substep.residual = earlier.residual;
  substep.worst_body = earlier.worst_body;
}

bool Substeps::is_patient() const { return may_cut() && iterations_ < tuning::substeps_iterations; }

bool Substeps::is_hopeless(bool gave_up) const {
  return was_unsettled() && (gave_up || shortest_unsettled_ < tuning::least_exact_substep * whole ||
                             iterations_ > tuning::exact_iterations);
}

void Substeps::spend(const StepReport& report, int next) {
  const bool was_patient = iterations_ < tuning::substeps_iterations;
  iterations_ += report.iterations;
  newton_iterations_ += report.newton_iterations;
  next_ = was_patient && iterations_ >= tuning::substeps_iterations ? left_ : std::min(next, left_);
}

void Substeps::reject(const StepReport& failure) {
  if (failure.was_unsettled) shortest_unsettled_ = std::min(shortest_unsettled_, next_);
  spend(failure, std::max(next_ / 4, 1));
}

void Substeps::accept(StepReport substep) {
  const int done = whole - left_;
  if (done > 0) join(substep, joint_, double(done) / (done + next_));
  joint_ = std::move(substep);
  left_ -= next_;
  spend(joint_, joint_.iterations < tuning::easy_iterations || !was_unsettled() ||
                        iterations_ >= tuning::substeps_iterations
                    ? 2 * next_
                    : next_);
}

void Substeps::accept_rest(StepReport rest) {
  next_ = left_;
  accept(std::move(rest));
}

StepReport Substeps::report() const {
  StepReport report = joint_;
  report.iterations = iterations_;
  report.was_unsettled = was_unsettled();
  report.newton_iterations = newton_iterations_;
  return report;
}

}  // namespace lissom
