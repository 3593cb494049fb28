#include "lissom/learned/rollout.hpp"

#include "lissom/base/error.hpp"
#include "lissom/contact/barrier_contact.hpp"

namespace lissom {
namespace {

SolverOptions for_queries(const Model& model, SolverOptions options) {
  if (model.carriers.empty() || options.is_static)
    throw InputError("a rollout needs a dynamic scene with a carrier");
  options.method = Method::learned;
  options.threads = 1;
  return options;
}

}  // namespace

Rollout::Rollout(const Model& model, SolverOptions options, State start)
    : model_(model), simulation_(model, for_queries(model, std::move(options))) {
  simulation_.set_state(std::move(start));
}

void Rollout::set_corners(const Field& position, const Field& velocity) {
  if (position.size() != model_.rest.size() || velocity.size() != position.size())
    throw InputError("the positions and the velocities must have a row for each vertex");
  const Field free = free_axes(model_);
  State next = state();
  next.accelerations.clear();
  next.friction_states.clear();
  pool_.run([&] {
    for (const Carrier& carrier : model_.carriers) {
      for (Index corner = carrier.corners.begin; corner < carrier.corners.end; ++corner) {
        next.position[corner] += times(free[corner], position[corner] - next.position[corner]);
        next.velocity[corner] += times(free[corner], velocity[corner] - next.velocity[corner]);
      }
      carrier.carry(next.position);
      carrier.carry(next.velocity);
    }
    if (!model_.contact.enabled) return;
    const Topology topology(model_);
    BarrierContact contact(model_, topology);
    contact.send_colliders(next.time, next.time);
    contact.filter_step(state().position, next.position, FilterScope::objects);
  });
  learned_ = nullptr;
  simulation_.set_state(std::move(next));
}

void Rollout::begin_step() {
  learned_ = nullptr;
  simulation_.begin_step([&](Minimiser& minimiser, Iterate& iterate) {
    auto& learned = static_cast<Learned&>(minimiser);
    learned.begin(iterate);
    learned_ = &learned;
  });
}

Learned& Rollout::learned() {
  if (learned_ == nullptr) throw InputError("no step was begun");
  return *learned_;
}

void Rollout::within_step(const std::function<void(Learned&)>& work) {
  pool_.run([&] { work(learned()); });
}

StepReport Rollout::end_step() {
  Progress progress;
  within_step([&](Learned& learned) { progress = learned.progress(); });
  learned_ = nullptr;
  return simulation_.end_step(progress);
}

Vec3 Rollout::momentum() const {
  Vec3 sum;
  for (std::size_t i = 0; i < model_.mass.size(); ++i) sum += model_.mass[i] * state().velocity[i];
  return sum;
}

}  // namespace lissom
