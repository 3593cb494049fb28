// The learned solver's queries, for training and for judging a network.
#include <fmt/format.h>

#include <set>

#include "lissom/learned/rollout.hpp"
#include "lissom/model/carrier_metrics.hpp"
#include "lissom/sim/outputs.hpp"
#include "python/module.hpp"

namespace lissom::python {
namespace {

using Output = nb::ndarray<const float, nb::shape<-1, Features::modes>, nb::c_contig, nb::device::cpu>;
using Weights = std::shared_ptr<const Network>;

template <class Number>
nb::object copy_of(std::vector<Number> values, std::vector<std::size_t> shape) {
  const auto kept = std::make_shared<std::vector<Number>>(std::move(values));
  return array_over(kept->data(), shape, kept);
}

nb::object copy_of(const Table& table) {
  return copy_of(table.values, {table.size(), std::size_t(table.width)});
}

template <class Number>
nb::object copy_of(const std::vector<Number>& values) {
  return copy_of(values, {values.size()});
}

Head head_named(const std::string& name) {
  const auto* const found = std::ranges::find(head_names, name);
  if (found == head_names.end())
    throw InputError(fmt::format("there is no head '{}'; take corrector, published or capped", name));
  return Head(found - head_names.begin());
}

class Trainee {
 public:
  Trainee(std::shared_ptr<const Loaded> loaded, const std::string& head, int world_edges)
      : loaded_(std::move(loaded)),
        model_(loaded_->scene.model),
        head_(head_named(head)),
        world_edges_(world_edges),
        rollout(model_, loaded_->scene.solver, loaded_->scene.start()) {}

  nb::list carriers() const {
    nb::list list;
    for (const Carrier& carrier : model_.carriers) {
      std::vector<Carrier::Place> places(carrier.corners.size());
      for (const Carrier::Cell& cell : carrier.cells) {
        for (int k = 0; k < 8; ++k)
          places[cell.corners[k]] = {cell.place[0] + (k & 1), cell.place[1] + (k >> 1 & 1),
                                     cell.place[2] + (k >> 2)};
      }
      list.append(
          nb::make_tuple(carrier.corners.begin, array_of<Index>(std::move(places)), carrier.spacing()));
    }
    return list;
  }

  void begin_step(const std::optional<Points>& noise) {
    const Field field = noise ? whole_field(*noise) : Field();
    stage_ = Stage::none;
    without_gil([&] { rollout.begin_step(); });
    if (noise) work([&](Learned& learned) { learned.queries().disturb(field); });
  }

  nb::dict features() {
    const Features& all = observed();
    nb::dict map;
    map["nodes"] = copy_of(all.nodes);
    map["bases"] = copy_of(all.bases);
    map["conditions"] = copy_of(all.conditions);
    map["body"] = copy_of(all.bodies);
    map["edges"] = copy_of(all.edges.rows);
    map["edge_source"] = copy_of(all.senders);
    map["edge_target"] = copy_of(all.edges.cells);
    map["contact_tokens"] = copy_of(all.contacts.rows);
    map["contact_cell"] = copy_of(all.contacts.cells);
    map["surface_tokens"] = copy_of(all.triangles.rows);
    map["surface_cell"] = copy_of(all.triangles.cells);
    return map;
  }

  nb::object infer(const Network& network) {
    const Features& all = observed();
    Table output;
    work([&](Learned&) { output = network.infer(all, network.encode_surface(all)); });
    return copy_of(output);
  }

  nb::dict attempt(const Output& output, double anchor_penalty) {
    Table table(Features::modes, observed().nodes.size());
    if (output.shape(0) != table.size()) throw InputError("the output must have a row for each cell");
    std::copy_n(output.data(), output.size(), table.values.begin());
    Attempt made;
    work([&](Learned& learned) {
      learned.queries().propose(table);
      made = learned.queries().weigh(anchor_penalty);
    });
    stage_ = Stage::proposed;
    nb::dict map;
    map["slopes"] = array_of(std::move(made.slopes));
    map["rise"] = copy_of(made.rise);
    map["promise"] = copy_of(made.promise);
    map["before"] = made.before;
    map["after"] = made.after;
    map["floor"] = made.floor;
    return map;
  }

  bool accept(bool falls_back, bool is_guarded) {
    if (stage_ != Stage::proposed) throw InputError("there is no trial to accept");
    if (falls_back) refuse_deferred();
    return query([&](Queries& queries) { return queries.accept(falls_back, is_guarded); });
  }

  void defer() {
    if (stage_ != Stage::proposed) throw InputError("there is no trial to defer");
    query([](Queries& queries) { return queries.defer(), true; });
  }

  bool take(const Weights& weights) {
    refuse_deferred();
    used_.insert(weights);
    return query([&](Queries& queries) { return queries.take(*weights); });
  }

  bool take_named(const std::string& name) {
    if (name != "analytic" && name != "lbfgs")
      throw InputError(fmt::format("there is no proposer '{}'; take analytic or lbfgs", name));
    refuse_deferred();
    return query(
        [&](Queries& queries) { return name == "lbfgs" ? queries.take_lbfgs() : queries.take_analytic(); });
  }

  nb::object position() { return array_of(rollout.learned().queries().iterate().position); }

  double imbalance(const std::optional<Points>& position) {
    const Field field = position ? whole_field(*position) : Field();
    double size = 0;
    work([&](Learned& learned) { size = learned.queries().imbalance(position ? &field : nullptr); });
    return size;
  }

  bool converge() {
    double residual = 0;
    refuse_deferred();
    stage_ = Stage::none;
    work([&](Learned& learned) {
      learned.hand_over();
      residual = learned.progress().residual.value;
    });
    return residual <= loaded_->scene.solver.tolerance;
  }

  nb::dict end_step() {
    refuse_deferred();
    stage_ = Stage::none;
    const StepReport report = without_gil([&] { return rollout.end_step(); });
    const Field& position = rollout.state().position;
    double cells = 0, carrier_ratio = 0;
    for (const Carrier& carrier : model_.carriers) {
      cells += count_inverted_cells(carrier, position);
      carrier_ratio = std::max(carrier_ratio, carrier_edge_ratio(carrier, position));
    }
    nb::dict map;
    map["converged"] = report.converged;
    map["residual"] = report.residual;
    const auto& health = row_at<ContactHealth>(report.outputs, OutputLayout(model_).contact_health());
    map["penetration"] = health.penetration;
    map["truncation"] = health.truncation;
    map["rejected"] = report.rejected_queries;
    map["inverted_cells"] = cells;
    map["inverted_tets"] = report.inverted_tets.size();
    map["carrier_edge_ratio"] = carrier_ratio;
    map["tet_edge_ratio"] = tet_edge_ratio(model_, {0, Index(model_.tets.size())}, position);
    return map;
  }

  void set_state(const Points& position, const Points& velocity) {
    stage_ = Stage::none;
    rollout.set_corners(field_of(position), field_of(velocity));
  }

 private:
  enum class Stage : std::uint8_t { none, observed, proposed };

  Field whole_field(const Points& points) const {
    if (points.shape(0) != model_.rest.size()) throw InputError("the array must have a row for each vertex");
    return field_of(points);
  }

  void work(const std::function<void(Learned&)>& body) {
    without_gil([&] { rollout.within_step(body); });
  }

  void refuse_deferred() {
    if (rollout.learned().queries().is_deferred())
      throw InputError("a move was deferred; guard it first, by an accept without a fallback");
  }

  bool query(const std::function<bool(Queries&)>& body) {
    bool was_accepted = false;
    stage_ = Stage::none;
    work([&](Learned& learned) { learned.count(was_accepted = body(learned.queries())); });
    return was_accepted;
  }

  const Features& observed() {
    if (stage_ != Stage::none) return *features_;
    work([&](Learned& learned) { features_ = &learned.queries().observe(head_, world_edges_); });
    stage_ = Stage::observed;
    return *features_;
  }

  std::shared_ptr<const Loaded> loaded_;
  const Model& model_;
  Head head_;
  int world_edges_;
  Stage stage_ = Stage::none;
  const Features* features_ = nullptr;
  std::set<Weights> used_;  // the queries know a network by its address

 public:
  Rollout rollout;
};

}  // namespace

void bind_rollouts(nb::module_& module) {
  nb::class_<Network>(module, "Weights")
      .def(
          "__init__",
          [](Network* self, const std::optional<nb::bytes>& file) {
            new (self) Network(file ? WeightsFile::read(path_of(*file)) : WeightsFile::standard());
          },
          nb::arg("file").none())
      .def("metadata", &Network::metadata)
      .def("infer", [](const Network& self, Trainee& trainee) { return trainee.infer(self); });
  nb::class_<Trainee>(module, "Rollout")
      .def(nb::init<std::shared_ptr<const Loaded>, const std::string&, int>())
      .def("carriers", &Trainee::carriers)
      .def("state",
           [](const Trainee& self) {
             return nb::make_tuple(array_of(self.rollout.state().position),
                                   array_of(self.rollout.state().velocity));
           })
      .def("set_state", &Trainee::set_state)
      .def("begin_step", &Trainee::begin_step, nb::arg("noise") = nb::none())
      .def("features", &Trainee::features)
      .def("attempt", &Trainee::attempt, nb::arg("output"), nb::arg("anchor_penalty") = 0.0)
      .def("accept", &Trainee::accept, nb::arg("falls_back"), nb::arg("is_guarded") = true)
      .def("defer", &Trainee::defer)
      .def("take", &Trainee::take)
      .def("take", &Trainee::take_named)
      .def("position", &Trainee::position)
      .def("imbalance", &Trainee::imbalance, nb::arg("position") = nb::none())
      .def("converge", &Trainee::converge)
      .def("end_step", &Trainee::end_step)
      .def("momentum", [](const Trainee& self) {
        const auto [x, y, z] = self.rollout.momentum();
        return copy_of(std::vector{x, y, z});
      });
}

}  // namespace lissom::python
