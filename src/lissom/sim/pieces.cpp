#include "lissom/sim/pieces.hpp"

#include <map>
#include <utility>

namespace lissom {
namespace {

constexpr int most_iterations = 5000, easy_iterations = 20;

// Moves the forces of a piece by a share of the way to those of the pieces before it.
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
  void operator()(DriveReading& own, const DriveReading& earlier) const { (*this)(own.force, earlier.force); }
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

void join(StepReport& piece, const StepReport& earlier, const Blend& blend) {
  blend(piece.reactions, earlier.reactions);
  blend(piece.collider_loads, earlier.collider_loads);
  blend(piece.body_contacts, earlier.body_contacts);
  blend(piece.limiter_forces, earlier.limiter_forces);
  blend(piece.rigid_loads, earlier.rigid_loads);
  blend(piece.drives, earlier.drives);
  blend(piece.sensors, earlier.sensors);
  blend(piece.bonds, earlier.bonds);
  blend(piece.truncation, earlier.truncation);
  piece.increments += earlier.increments;
  piece.penetration = std::max(piece.penetration, earlier.penetration);
  if (!piece.detour) piece.detour = earlier.detour;
  if (earlier.residual <= piece.residual) return;
  piece.converged = earlier.converged;
  piece.residual = earlier.residual;
  piece.worst_body = earlier.worst_body;
}

}  // namespace

bool Pieces::may_cut() const { return next_ > 1 && iterations_ < most_iterations; }

void Pieces::spend(const StepReport& report, int next) {
  iterations_ += report.iterations;
  newton_iterations_ += report.newton_iterations;
  next_ = iterations_ < most_iterations ? std::min(next, left_) : left_;
}

void Pieces::reject(const StepReport& failure) { spend(failure, std::max(next_ / 4, 1)); }

void Pieces::accept(StepReport piece) {
  const int done = whole - left_;
  if (done > 0) join(piece, joint_, {double(done) / (done + next_)});
  joint_ = std::move(piece);
  left_ -= next_;
  spend(joint_, joint_.iterations < easy_iterations ? 2 * next_ : next_);
}

StepReport Pieces::report() const {
  StepReport report = joint_;
  report.iterations = iterations_;
  report.newton_iterations = newton_iterations_;
  return report;
}

}  // namespace lissom
