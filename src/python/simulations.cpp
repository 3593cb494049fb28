// Stepping from a control loop.
#include <fmt/format.h>

#include <utility>

#include "lissom/run/health.hpp"
#include "lissom/run/mesh_errors.hpp"
#include "lissom/sim/simulation.hpp"
#include "python/interrupts.hpp"
#include "python/store.hpp"

namespace lissom::python {
namespace {

template <class Value>
Value& present(std::optional<Value>& value) {
  if (!value) throw InputError("the scene prescribes no such motion");
  return *value;
}

/// Names a formula by its list and key, its entry in the model's list, and its axis if the key has three.
using Slot = std::tuple<std::string, std::size_t, std::size_t>;
using Formulas = std::map<Slot, Expression>;

Expression& formula_in(Model& model, const Slot& slot) {
  const auto& [kind, index, axis] = slot;
  if (kind == "fixture_components") return present(model.fixtures.at(index).components.at(axis));
  if (kind == "fixture_degrees") return present(model.fixtures.at(index).rotation).degrees;
  if (kind == "collider_translations")
    return present(model.contact.colliders.at(index).motion).translate.at(axis);
  if (kind == "collider_degrees")
    return present(present(model.contact.colliders.at(index).motion).rotation).degrees;
  if (kind == "forces") return model.point_loads.at(index).force.at(axis);
  std::size_t count = 0;
  for (Batch& batch : model.batches) {
    for (std::size_t i = 0; i < batch.formulas.size(); ++i) {
      if (batch.kind->path_of(i) == kind && count++ == index) return batch.formulas[i];
    }
  }
  throw InputError("there is no formula of the kind " + kind);
}

SolverOptions with_threads(SolverOptions options, int threads) {
  options.threads = threads;
  return options;
}

/// A simulation of a copy of a scene, whose formulas may be replaced between steps: the solver reads them
/// anew in each. One thread at a time.
class Session {
 public:
  Session(const std::shared_ptr<const Loaded>& loaded, int threads, bool is_recorded, bool has_all_vertices)
      : scene_(loaded->scene),
        simulation_(scene_.model, with_threads(scene_.solver, threads)),
        health_(scene_),
        readouts_(scene_) {
    check_solvable(scene_.model, scene_.solver, 1);
    if (!scene_.added_velocity.empty()) simulation_.set_state(scene_.start());
    if (is_recorded) store_ = std::make_unique<Store>(loaded, scene_, has_all_vertices);
  }

  /// The row of read-outs, and the warnings whose cause first shows.
  nb::tuple step() {
    std::vector<Warning> warnings;
    std::vector<double> row = interruptibly([&] {
      const StepReport report = simulation_.step();
      const InterruptScope shield(nullptr);  // the step is taken, and must be recorded
      const State& state = simulation_.state();
      warnings = health_.observe(state, report);
      mesh_errors_.observe(state, report.elastic_energy);
      outcome_.reset();
      if (store_) record(state, report);
      return readouts_.row({state, report, report.converged});
    });
    return nb::make_tuple(array_of(std::move(row)), list_of(warnings));
  }

  nb::list columns() const {
    nb::list list;
    for (const Readout& readout : readouts_.all()) {
      const char* type = readout.type == Scalar::boolean ? "bool"
                         : readout.type == Scalar::int32 ? "int"
                                                         : "float";
      list.append(nb::make_tuple(readout.name, readout.column, readout.width, type));
    }
    return list;
  }

  double time() const { return simulation_.state().time; }

  nb::dict state() {
    const State& state = simulation_.state();
    std::vector<std::array<Index, 6>> pairs;
    Field slips;
    std::vector<double> forces;
    for (const FrictionState& friction : state.friction_states) {
      pairs.push_back(friction.pair);
      slips.push_back(friction.slip);
      forces.push_back(friction.force);
    }
    nb::list accelerations;
    for (const Field& one : state.accelerations) accelerations.append(array_of(one));
    nb::list formulas;
    for (const auto& [slot, formula] : replaced())
      formulas.append(
          nb::make_tuple(std::get<0>(slot), std::get<1>(slot), std::get<2>(slot), formula.text()));
    nb::dict map;
    map["formulas"] = formulas;
    map["position"] = array_of(state.position);
    map["velocity"] = array_of(state.velocity);
    map["accelerations"] = accelerations;
    map["travel"] = array_of(state.travel);
    map["pairs"] = array_of<Index>(std::move(pairs));
    map["slips"] = array_of(std::move(slips));
    map["forces"] = array_of(std::move(forces));
    map["history"] = array_of(state.history);
    map["time"] = state.time;
    map["step"] = state.step;
    std::string bytes;
    Archive archive = Archive::writing([&](std::string_view more) { bytes += more; });
    State courses{.account = state.account, .courses = state.courses};
    serialise_courses(archive, courses);
    map["courses"] = nb::bytes(bytes.data(), bytes.size());
    return map;
  }

  void set_state(const nb::dict& map) {
    const auto field = [](nb::handle points) { return field_of(nb::cast<Points>(points)); };
    State state{.position = field(map["position"]),
                .velocity = field(map["velocity"]),
                .travel = field(map["travel"]),
                .time = nb::cast<double>(map["time"]),
                .step = nb::cast<int>(map["step"])};
    for (const nb::handle one : map["accelerations"]) state.accelerations.push_back(field(one));
    state.history = items_of<double>(nb::cast<Doubles>(map["history"]));
    const auto bytes = nb::cast<nb::bytes>(map["courses"]);
    Archive archive = Archive::reading({bytes.c_str(), bytes.size()});
    serialise_courses(archive, state);
    const auto pairs = nb::cast<Indices>(map["pairs"]);
    const Field slips = field(map["slips"]);
    const std::vector<double> forces = items_of<double>(nb::cast<Doubles>(map["forces"]));
    if (pairs.size() != 6 * slips.size() || forces.size() != slips.size())
      throw InputError("the state's grips are damaged");
    for (const auto& pair : items_of<std::array<Index, 6>>(pairs))
      state.friction_states.push_back(
          {pair, slips[state.friction_states.size()], forces[state.friction_states.size()]});
    Formulas formulas;
    for (const nb::handle one : map["formulas"]) {
      formulas[{nb::cast<std::string>(one[0]), nb::cast<std::size_t>(one[1]),
                nb::cast<std::size_t>(one[2])}] = Expression::parse(nb::cast<std::string>(one[3]));
    }
    const Formulas before = replaced();
    try {
      restore(formulas);
      simulation_.set_state(std::move(state));
    } catch (...) {
      restore(before);
      throw;
    }
  }

  /// Has the formulas from `first_axis` on go straight to these values in the next step, or jump there. A NaN
  /// leaves one alone.
  void steer(const std::string& kind, std::size_t index, std::size_t first_axis, bool jumps,
             const nb::list& values) {
    // A collider's points move on straight lines within a step, which a larger turn would collapse.
    constexpr double most_degrees = 90;
    Slot slot{kind, index, first_axis};
    for (const nb::handle item : values) {
      if (const auto value = nb::cast<double>(item); !std::isnan(value)) {
        const double now = formula_in(scene_.model, slot)(time());
        if (kind == "collider_degrees" && std::abs(value - now) > most_degrees)
          throw InputError(
              fmt::format("from {:g} to {:g} is more than {} degrees in one step", now, value, most_degrees));
        replace(slot, jumps || value == now || !std::isfinite(now)
                          ? Expression(value)
                          : Expression::parse(
                                fmt::format("table({}, {}, {}, {})", time(), scene_.solver.dt, now, value)));
      }
      ++std::get<2>(slot);
    }
  }

  nb::list warnings() { return list_of(outcome().warnings); }

  Store* store() {
    if (store_) {
      store_->outcome.warnings = outcome().warnings;
      store_->outcome.mesh_errors = outcome().mesh_errors;
      store_->outcome.threads = simulation_.threads();
    }
    return store_.get();
  }

 private:
  void replace(const Slot& slot, Expression formula) {
    originals_.try_emplace(slot, std::exchange(formula_in(scene_.model, slot), std::move(formula)));
  }

  /// Those that differ from the scene's.
  Formulas replaced() {
    Formulas formulas = originals_;
    for (auto& [slot, formula] : formulas) formula = formula_in(scene_.model, slot);
    return formulas;
  }

  void restore(const Formulas& formulas) {
    for (const auto& [slot, formula] : std::exchange(originals_, {}))
      formula_in(scene_.model, slot) = formula;
    for (const auto& [slot, formula] : formulas) replace(slot, formula);
  }

  const Outcome& outcome() {
    if (outcome_) return *outcome_;
    Outcome so_far{.warnings = scene_.warnings};
    mesh_errors_.report(simulation_.state(), so_far);
    std::ranges::move(health_.warnings(), std::back_inserter(so_far.warnings));
    return outcome_.emplace(std::move(so_far));
  }

  void record(const State& state, StepReport report) {
    store_->outcome.solver_seconds += report.seconds;
    if (unstored_) {
      report.take_in(*unstored_);
      report.converged = report.converged && unstored_->converged;
    }
    unstored_ = std::move(report);
    if (state.step % scene_.run.save_every != 0) return;
    store_->writer.add({state, *unstored_, unstored_->converged});
    unstored_.reset();
  }

  Scene scene_;
  Simulation simulation_;
  Health health_;
  MeshErrors mesh_errors_{scene_.model};
  std::optional<Outcome> outcome_;  // kept until the next step
  Readouts readouts_;
  Formulas originals_;  // of the slots that were replaced
  std::unique_ptr<Store> store_;
  std::optional<StepReport> unstored_;  // of the steps since the last frame
};

}  // namespace

void bind_simulations(nb::module_& module) {
  nb::class_<Session>(module, "Session")
      .def(nb::init<const std::shared_ptr<const Loaded>&, int, bool, bool>(), nb::call_guard<Interruptible>())
      .def("step", &Session::step)
      .def("columns", &Session::columns)
      .def("time", &Session::time)
      .def("state", &Session::state)
      .def("set_state", &Session::set_state)
      .def("steer", &Session::steer)
      .def("warnings", &Session::warnings)
      .def("store", &Session::store, nb::rv_policy::reference_internal);
}

}  // namespace lissom::python
