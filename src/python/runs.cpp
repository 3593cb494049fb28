// Whole runs, and their results.
#include <fmt/format.h>

#include <map>
#include <utility>

#include "lissom/io/viewer/page.hpp"
#include "lissom/run/checkpoint.hpp"
#include "lissom/sim/simulation.hpp"
#include "python/interrupts.hpp"
#include "python/store.hpp"
#include "python/tape.hpp"

namespace lissom::python {

Store::Store(std::shared_ptr<const Loaded> loaded, const Scene& live, bool has_all_vertices, bool may_go_back)
    : writer(live, array_format(
                       loaded->scene, has_all_vertices,
                       [this](std::span<const Array> arrays) {
                         if (use_) std::exchange(use_, nullptr)(arrays);
                       },
                       may_go_back)),
      loaded_(std::move(loaded)) {}

void Store::visit(ArrayUser use) {
  use_ = std::move(use);
  writer.finish(outcome);
}

nb::list Store::contents() {
  nb::list list;
  visit([&](std::span<const Array> arrays) {
    constexpr std::array types{"?", "u1", "i4", "f4", "f8"};
    for (const Array& array : arrays) {
      const std::string type = array.type == Scalar::text ? fmt::format("U{}", array.text_length)
                                                          : types.at(std::size_t(array.type));
      list.append(nb::make_tuple(array.name, type, array.shape));
    }
  });
  return list;
}

nb::dict Store::read(const nb::list& names) {
  std::map<std::string, std::shared_ptr<std::string>> wanted;
  for (const nb::handle name : names) wanted[nb::cast<std::string>(name)] = std::make_shared<std::string>();
  interruptibly([&] {
    visit([&](std::span<const Array> arrays) {
      for (const Array& array : arrays) {
        if (!wanted.contains(array.name)) continue;
        std::string& bytes = *wanted[array.name];
        bytes.reserve(array.byte_count());
        for (std::size_t piece = 0; piece < array.pieces; ++piece) array.append_piece(piece, bytes);
      }
    });
  });
  nb::dict map;
  for (const auto& [name, bytes] : wanted)
    map[text_of(name)] =
        array_over(reinterpret_cast<std::uint8_t*>(bytes->data()), std::array{bytes->size()}, bytes);
  return map;
}

namespace {

std::shared_ptr<Store> run(const std::shared_ptr<const Loaded>& loaded, int threads, bool has_all_vertices,
                           const nb::bytes& out, bool resumes, nb::handle on_step, Tape* tape) {
  const Scene& scene = loaded->scene;
  const std::filesystem::path output = path_of(out);
  RunObserver observer;
  observer.on_step = [&, is_told = !on_step.is_none()](const State& state, const StepReport& /*report*/) {
    check_signals();
    if (!is_told) return;
    const nb::gil_scoped_acquire held;
    on_step(state.step);
  };
  return interruptibly([&] {
    check_solvable(scene.model, scene.solver, scene.run.steps);
    auto store = std::make_shared<Store>(loaded, scene, has_all_vertices);
    RunSetup setup{{&store->writer}, threads};
    std::optional<ResultWriter> file;
    if (!output.empty()) {
      ResultWriter* const companion = tape == nullptr ? &store->writer : nullptr;
      setup.writers.push_back(
          &file.emplace(scene, output, resumes ? Start::resume : Start::afresh, companion));
      if (tape == nullptr) setup.keeper = &*file;
      setup.caller = has_all_vertices ? "lissom.run with all_vertices" : "lissom.run";
    }
    if (tape != nullptr) setup.start = [&]() -> Stepping& { return tape->begin(threads); };
    store->outcome = run_into(scene, setup, observer).outcome;
    return store;
  });
}

}  // namespace

void bind_runs(nb::module_& module) {
  nb::class_<Store>(module, "Store").def("contents", &Store::contents).def("read", &Store::read);
  module.def("run", run, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none());
  module.def("is_of_first_release", [](const nb::bytes& out) {
    return defaults_to_resume(path_of(out)) == Defaults::first_release;
  });
  module.def("make_page", [](const nb::bytes& result, double frame_megabytes) {
    const std::filesystem::path path = path_of(result);
    return text_of(interruptibly([&] { return make_page(path, {frame_megabytes}).html; }));
  });
}

}  // namespace lissom::python
