// Stepping from a control loop.
#include <fmt/format.h>

#include <utility>

#include "lissom/sim/simulation.hpp"
#include "python/interrupts.hpp"
#include "python/loop_record.hpp"
#include "python/pads.hpp"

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

Scene steerable(Scene scene, bool lists_pair_loads) {
  scene.model.contact.lists_pair_loads = lists_pair_loads;
  for (Collider& collider : scene.model.contact.colliders) {
    if (collider.motion) collider.motion->first = collider.motion->at(0);
  }
  return scene;
}

template <class Serialise>
nb::bytes bytes_from(const Serialise& serialise) {
  std::string bytes;
  Archive archive = Archive::writing([&](std::string_view more) { bytes += more; });
  serialise(archive);
  return nb::bytes(bytes.data(), bytes.size());
}

template <class Serialise>
void read_bytes(nb::handle given, const Serialise& serialise) {
  const auto bytes = nb::cast<nb::bytes>(given);
  Archive archive = Archive::reading({bytes.c_str(), bytes.size()});
  serialise(archive);
}

/// A simulation of a copy of a scene, whose formulas may be replaced between steps: the solver reads them
/// anew in each. One thread at a time.
class Session {
 public:
  Session(const std::shared_ptr<const Loaded>& loaded, int threads, bool is_recorded, bool has_all_vertices,
          bool has_pads)
      : scene_(steerable(loaded->scene, has_pads)),
        simulation_(scene_.model, with_threads(scene_.solver, threads)),
        readouts_(scene_) {
    check_solvable(scene_.model, scene_.solver, 1);
    if (!scene_.added_velocity.empty()) simulation_.set_state(scene_.start());
    if (is_recorded) record_ = std::make_unique<LoopRecord>(loaded, scene_, has_all_vertices);
  }

  void mount(const nb::list& layouts) { pads_ = std::make_unique<Pads>(scene_.model, layouts); }
  nb::list touch() { return pads_ ? pads_->take() : nb::list(); }

  /// As pair loads count them.
  nb::list owners() const {
    nb::list names;
    for (const Body& body : scene_.model.bodies) names.append(text_of(body.name));
    for (const Collider& collider : scene_.model.contact.colliders) names.append(text_of(collider.name));
    return names;
  }

  /// The row of read-outs, and the warnings whose cause first shows.
  nb::tuple step() {
    std::vector<Warning> warnings;
    std::vector<double> row = interruptibly([&] {
      if (pads_) pads_->begin_step(simulation_.state());
      const StepReport report = simulation_.step();
      const InterruptScope shield(nullptr);  // the step is taken, and must be recorded
      const State& state = simulation_.state();
      warnings = doubts_.observe(state, report);
      outcome_.reset();
      if (record_) record_->add(state, report);
      if (pads_) pads_->end_step({state, report, report.converged}, scene_.solver.dt);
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
    State courses{.account = state.account, .courses = state.courses};
    map["courses"] = bytes_from([&](Archive& archive) { serialise_courses(archive, courses); });
    if (pads_)
      map["loads"] =
          bytes_from([&](Archive& archive) { serialise_pair_loads(archive, scene_.model, courses); });
    if (record_) map["past"] = bytes_from([&](Archive& archive) { record_->past().serialise(archive); });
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
    read_bytes(map["courses"], [&](Archive& archive) { serialise_courses(archive, state); });
    if (pads_ && map.contains("loads")) {
      read_bytes(map["loads"], [&](Archive& archive) { serialise_pair_loads(archive, scene_.model, state); });
    } else if (pads_) {
      // The next mean must not begin with forces that the pads know nothing of.
      for (Course& course : state.courses) course.last = {};
    }
    std::unique_ptr<LoopRecord::Past> past;
    if (record_ && map.contains("past")) {
      past = std::make_unique<LoopRecord::Past>(scene_);
      read_bytes(map["past"], [&](Archive& archive) { past->serialise(archive); });
    }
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
    if (record_) record_->go_back(simulation_.state().step, std::move(past));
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

  nb::list warnings() {
    if (!outcome_) outcome_ = doubts_.outcome(simulation_.state());
    return list_of(outcome_->warnings);
  }

  Store* store() { return record_ ? &record_->store(simulation_.state(), simulation_.threads()) : nullptr; }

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

  Scene scene_;
  Simulation simulation_;
  Doubts doubts_{scene_};           // of every step, also of those that were taken back
  std::optional<Outcome> outcome_;  // kept until the next step
  Readouts readouts_;
  Formulas originals_;  // of the slots that were replaced
  std::unique_ptr<LoopRecord> record_;
  std::unique_ptr<Pads> pads_;
};

}  // namespace

void bind_simulations(nb::module_& module) {
  nb::class_<Session>(module, "Session")
      .def(nb::init<const std::shared_ptr<const Loaded>&, int, bool, bool, bool>(),
           nb::call_guard<Interruptible>())
      .def("mount", &Session::mount)
      .def("owners", &Session::owners)
      .def("touch", &Session::touch)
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
