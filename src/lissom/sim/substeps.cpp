#include "lissom/sim/substeps.hpp"

#include <map>
#include <utility>

namespace lissom {
namespace {

constexpr int most_iterations = 5000, easy_iterations = 20;

// Moves the forces of a substep by a share of the way to those of the substeps before it.
struct Blend {
  double share;

  void operator()(double& own, double earlier) const { own += share * (earlier - own); }
  void operator()(Vec3& own, const Vec3& earlier) const { own += share * (earlier - own); }
  void operator()(Wrench& own, const Wrench& earlier) const {
    (*this)(own.force, earlier.force);
    (*this)(own.torque, earlier.torque);
  }
  void operator()(ContactLoad& own, const ContactLoad& earlier) const {
    (*this)(own.total, earlier.total);
    (*this)(own.friction, earlier.friction);
  }
  void operator()(RigidLoad& own, const RigidLoad& earlier) const {
    (*this)(own.material, earlier.material);
    (*this)(own.colliders, earlier.colliders);
  }
  void operator()(BondReading& own, const BondReading& earlier) const { (*this)(own.load, earlier.load); }
  void operator()(SensorReading& own, const SensorReading& earlier) const { (*this)(own.load, earlier.load); }

  template <class Item>
  void operator()(std::vector<Item>& own, const std::vector<Item>& earlier) const {
    for (std::size_t i = 0; i < own.size(); ++i) (*this)(own[i], earlier[i]);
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

void join(const Model& model, StepReport& substep, const StepReport& earlier, const Blend& blend) {
  blend(substep.reactions, earlier.reactions);
  blend(substep.collider_loads, earlier.collider_loads);
  blend(substep.body_contacts, earlier.body_contacts);
  blend(substep.limiter_forces, earlier.limiter_forces);
  blend(substep.rigid_loads, earlier.rigid_loads);
  for (const Batch& batch : model.batches) {
    for (std::size_t i = 0; i < batch.kind->outputs.size(); ++i) {
      if (batch.kind->outputs[i].is_mean)
        blend(batch.outputs_in(substep.outputs)[i], batch.outputs_in(earlier.outputs)[i]);
    }
  }
  blend(substep.sensors, earlier.sensors);
  blend(substep.bonds, earlier.bonds);
  blend(substep.truncation, earlier.truncation);
  substep.increments += earlier.increments;
  substep.penetration = std::max(substep.penetration, earlier.penetration);
  if (!substep.detour) substep.detour = earlier.detour;
  if (earlier.residual <= substep.residual) return;
  substep.converged = earlier.converged;
  substep.residual = earlier.residual;
  substep.worst_body = earlier.worst_body;
}

}  // namespace

bool Substeps::may_cut() const { return next_ > 1 && iterations_ < most_iterations; }

void Substeps::spend(const StepReport& report, int next) {
  iterations_ += report.iterations;
  newton_iterations_ += report.newton_iterations;
  next_ = iterations_ < most_iterations ? std::min(next, left_) : left_;
}

void Substeps::reject(const StepReport& failure) { spend(failure, std::max(next_ / 4, 1)); }

void Substeps::accept(StepReport substep) {
  const int done = whole - left_;
  if (done > 0) join(model_, substep, joint_, {double(done) / (done + next_)});
  joint_ = std::move(substep);
  left_ -= next_;
  spend(joint_, joint_.iterations < easy_iterations ? 2 * next_ : next_);
}

StepReport Substeps::report() const {
  StepReport report = joint_;
  report.iterations = iterations_;
  report.newton_iterations = newton_iterations_;
  return report;
}

}  // namespace lissom
