// The device against differences and against the CPU. This runs on the host's stand-in, and on a GPU.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "lissom/base/error.hpp"
#include "lissom/sim/simulation.hpp"
#include "lissom/solve/device_hessian.hpp"
#include "support/models.hpp"

namespace lissom::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr double dt = 0.02;
const SolverOptions on_gpu{.dt = dt, .platform = Platform::gpu};

/// A clamped block. Its tets take the materials in turn.
Model block(const std::array<Index, 3>& cells, const std::vector<Material>& materials, int order) {
  const Mesh mesh = rough_block(cells);
  std::vector<Index> picks(mesh.tets.size());
  for (std::size_t i = 0; i < picks.size(); ++i) picks[i] = Index(i % materials.size());
  Model model;
  model.add_solid("block", mesh, materials, picks, order == 2 ? edges_of(mesh) : std::vector<MeshEdge>());
  clamp_left(model, 0.2 * cell);
  return model;
}

/// A stage of it on the device, and a position that is shaken by so many cells.
struct Problem {
  Problem(Model given, double shake) : model(std::move(given)) {
    start.position = random.shaken(model.rest, 0.02 * cell);
    start.velocity = random.shaken(Field(model.rest.size()), cell);
    position = random.shaken(model.rest, shake * cell);
    potential.accelerate(make_accelerator(model, topology, on_gpu));
    Integrator::euler(dt).begin(start, start, loading, potential);
  }

  Iterate at(const Field& place) {
    Iterate iterate{place};
    potential.evaluate(iterate);
    return iterate;
  }
  Field on_free_axes(Field field) const {
    for (std::size_t i = 0; i < field.size(); ++i) field[i] = times(potential.inertia.free[i], field[i]);
    return field;
  }
  Field any_move() { return on_free_axes(random.shaken(Field(position.size()), 1)); }
  Field product_on_device(Curvature curvature, const Field& move) {
    const std::unique_ptr<DeviceSystem> system = potential.accelerator()->make_system();
    system->assemble(position, curvature, potential.inertia);
    Field result(move.size());
    system->add_product(move, result);
    return result;
  }
  /// The share of a load that the CPU's Hessian finds unbalanced after the device's solve.
  double unbalanced(DeviceHessian& hessian) {
    const Field load = any_move();
    Field move;
    hessian.solve(load, move);
    return distance(product(potential.hessian(position, hessian.curvature()), move), load) / length(load);
  }

  Model model;
  Topology topology{model};
  Potential potential{model, topology};
  State start = initial_state(model);
  Loading loading = loading_after(model, 0, start.travel, dt);
  Random random;
  Field position;
};

void for_each_element(double shake, const std::function<void(Problem&)>& test) {
  for (const int order : {1, 2}) {
    std::vector<Material> all;
    for (const Law law : all_laws())
      all.push_back(material(law, 1e5, 0.3 + 0.03 * int(law), 500.0 * (int(law) % 2)));
    for (std::size_t i = 0; i <= all.size(); ++i) {
      SCOPED_TRACE(fmt::format("order {}, {}", order, i < all.size() ? law_names[i] : "all laws"));
      Problem problem(block({2, 1, 1}, i < all.size() ? std::vector{all[i]} : all, order), shake);
      ASSERT_TRUE(problem.potential.has_tets_on_device());
      test(problem);
    }
  }
}

TEST(Device, GradientIsTheSlopeOfTheEnergy) {
  for_each_element(0.05, [](Problem& problem) {
    const Field gradient = problem.at(problem.position).gradient;
    const Field expected =
        differenced_gradient([&](const Field& at) { return problem.at(at).energy.total; }, problem.position);
    EXPECT_LT(distance(gradient, expected), 1e-6 * length(expected));
  });
}

TEST(Device, SumsAreTheCpusEvenInsideOut) {
  for_each_element(1.2, [](Problem& problem) {
    const Iterate found = problem.at(problem.position);
    Iterate expected{problem.position};
    problem.potential.evaluate_on_cpu(expected);
    EXPECT_LT(distance(found.gradient, expected.gradient), 1e-10 * length(expected.gradient));
    for (const auto sum : {&EnergySums::total, &EnergySums::elastic, &EnergySums::viscous})
      EXPECT_NEAR(found.energy.*sum, expected.energy.*sum, 1e-10 * std::abs(expected.energy.total));
    EXPECT_EQ(found.energy.inverted_corners, expected.energy.inverted_corners);
    EXPECT_GT(found.energy.inverted_corners, 0);
  });
}

TEST(Device, HessianIsTheSlopeOfTheGradient) {
  for_each_element(0.05, [](Problem& problem) {
    const Field move = problem.any_move();
    const Field expected = problem.on_free_axes(
        differenced_along([&](const Field& at) { return problem.at(at).gradient; }, problem.position, move));
    EXPECT_LT(distance(problem.product_on_device(Curvature::exact, move), expected), 1e-6 * length(expected));
  });
}

TEST(Device, PositiveHessianIsTheCpus) {
  for_each_element(0.3, [](Problem& problem) {
    const Field move = problem.any_move();
    const Field expected = product(problem.potential.hessian(problem.position, Curvature::positive), move);
    EXPECT_LT(distance(problem.product_on_device(Curvature::positive, move), expected),
              1e-6 * length(expected));
    EXPECT_GT(distance(problem.product_on_device(Curvature::exact, move), expected), 1e-5 * length(expected));
  });
}

// Its widest front has more than one panel, and the pressure is hosted.
TEST(Device, WholeFactorSolvesToRounding) {
  Model model = block({9, 7, 6}, {material(Law::neo_hookean)}, 1);
  press(model, model.faces, 2000);
  Problem problem(std::move(model), 0.02);
  DeviceHessian hessian(problem.potential);
  ASSERT_TRUE(hessian.factor(problem.position));
  EXPECT_TRUE(hessian.has_whole_factor());
  EXPECT_EQ(hessian.curvature(), Curvature::exact);
  EXPECT_LT(problem.unbalanced(hessian), 1e-10);
}

TEST(Device, AnIndefiniteHessianGivesWayToThePositiveOne) {
  Problem problem(block({4, 3, 3}, {material(Law::stable_neo_hookean, 1e8, 0.45)}, 1), 0.6);
  DeviceHessian hessian(problem.potential);
  ASSERT_TRUE(hessian.factor(problem.position));
  EXPECT_EQ(hessian.curvature(), Curvature::positive);
  EXPECT_LT(problem.unbalanced(hessian), 1e-5);
}

TEST(Device, TwoGridsSolveInFewIterationsAlsoWhenTurned) {
  Model model = block({22, 22, 22}, {material(Law::neo_hookean, 1e8, 0.4)}, 1);
  model.fixtures.clear();
  press(model, model.faces, 2000);
  Problem problem(std::move(model), 0);
  DeviceHessian hessian(problem.potential);
  hessian.set_accuracy(1e-6);
  for (int turns = 0; turns < 2; ++turns) {
    ASSERT_TRUE(hessian.factor(problem.position));
    ASSERT_FALSE(hessian.has_whole_factor());
    const std::uint64_t before = Gpu::linked->work().reads;  // one for each iteration
    EXPECT_LT(problem.unbalanced(hessian), 3e-6);
    EXPECT_LT(Gpu::linked->work().reads - before, 30);
    for (Vec3& place : problem.position) place = rotation(normalized({1, 2, 3}), 1) * place;
  }
}

/// A GPU whose forces are a little off.
class FaultyGpu final : public Gpu {
 public:
  FaultyGpu() : sound_(std::exchange(linked, this)) {}
  ~FaultyGpu() override { linked = sound_; }

  std::string name() const override { return sound_->name(); }
  void limit_memory(const GpuMemory& memory) override { sound_->limit_memory(memory); }
  GpuWork work() const override { return sound_->work(); }
  std::unique_ptr<Accelerator> load(const Model& model, const Topology& topology) override {
    stiffer_ = model;
    stiffer_.materials[0].mu *= 1.01;
    return sound_->load(stiffer_, topology);
  }

 private:
  Gpu* sound_;
  Model stiffer_;
};

TEST(Device, TheCpuEndsARunWhoseForcesAreWrong) {
  const Model model = block({4, 1, 1}, {material(Law::neo_hookean)}, 2);
  EXPECT_TRUE(Simulation(model, on_gpu).step().converged);
  const FaultyGpu faulty;
  Simulation simulation(model, on_gpu);
  EXPECT_THAT([&] { simulation.step(); }, ThrowsMessage<RunError>(HasSubstr("differ from the CPU's")));
  EXPECT_EQ(simulation.state().step, 0);
}

TEST(Device, AStepWithoutMemoryCanBeTakenAgain) {
  const Model model = block({4, 2, 2}, {material(Law::neo_hookean)}, 2);
  Simulation simulation(model, on_gpu), other(model, on_gpu);
  Gpu::linked->limit_memory({.fraction = 1e-9});
  EXPECT_THAT([&] { simulation.step(); }, ThrowsMessage<RunError>(HasSubstr("--gpu-mem-fraction")));
  Gpu::linked->limit_memory({});
  EXPECT_TRUE(simulation.step().converged);
  other.step();
  const Field& expected = other.state().position;
  EXPECT_LT(distance(simulation.state().position, expected), 1e-6 * distance(expected, model.rest));
}

}  // namespace
}  // namespace lissom::testing
