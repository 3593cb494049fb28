#include "lissom/energy/membrane.hpp"

#include <gtest/gtest.h>

#include <numbers>
#include <set>

#include "lissom/math/dual.hpp"
#include "support/energies.hpp"
#include "support/membranes.hpp"

namespace lissom::testing {
namespace {

using Tensor = PlaneTensor<double>;

Tensor tensor(double xx, double yy, double xy = 0) { return {(xx + yy) / 2, (xx - yy) / 2, xy}; }
double along_x(const Tensor& one) { return one.mean + one.skew; }
double along_y(const Tensor& one) { return one.mean - one.skew; }

FilmMaterial wrinkling(Wrinkling kind) {
  FilmMaterial film = polyethylene;
  film.wrinkling = kind;
  return film;
}

constexpr double tensile = polyethylene.young * polyethylene.thickness, poisson = polyethylene.poisson;

TEST(MembraneLaw, HasTheModuliOfPlaneStress) {
  const double strain = 1e-3;
  for (const Wrinkling kind : {Wrinkling::never, Wrinkling::always, Wrinkling::automatic}) {
    const Tensor pulled = membrane_stress(wrinkling(kind), 1, tensor(strain, -poisson * strain));
    EXPECT_NEAR(along_x(pulled), tensile * strain, 1e-12);
    EXPECT_NEAR(along_y(pulled), 0, 1e-12);
    const Tensor spread = membrane_stress(wrinkling(kind), 1, tensor(strain, strain));
    EXPECT_NEAR(along_x(spread), tensile * strain / (1 - poisson), 1e-12);
    EXPECT_NEAR(along_y(spread), along_x(spread), 1e-12);
  }
}

TEST(MembraneLaw, IsWagnersTensionFieldInShear) {
  const double shear = 1e-3;
  const Tensor field = membrane_stress(wrinkling(Wrinkling::always), 1, tensor(0, 0, shear / 2));
  EXPECT_NEAR(field.shear, tensile * shear / 4, 1e-12);
  EXPECT_NEAR(field.mean + field.radius(), tensile * shear / 2, 1e-12);
  EXPECT_NEAR(field.skew, 0, 1e-12);
  EXPECT_NEAR(membrane_stress(wrinkling(Wrinkling::never), 1, tensor(0, 0, shear / 2)).shear,
              tensile * shear / (2 * (1 + poisson)), 1e-12);
}

TEST(MembraneLaw, BearsCompressionUpToEulersLoad) {
  FilmMaterial paper{.young = 3e9, .density = 800, .thickness = 1e-4};
  const double edge = 5e-3, stiffness = paper.young * paper.thickness;
  const double euler = std::pow(std::numbers::pi / edge, 2) * stiffness * std::pow(paper.thickness, 2) / 12;
  for (const double fraction : {0.5, 0.99, 1.01, 100.0}) {
    const Tensor stress = membrane_stress(paper, edge * edge / 2, tensor(-fraction * euler / stiffness, 0));
    EXPECT_NEAR(along_x(stress) / euler, -std::min(fraction, 1.0), 1e-12);
  }
}

TEST(Limiter, IsSoftWithinItsCapsAndHasTheRealModulusPastTheStretchCap) {
  FilmMaterial film = wrinkling(Wrinkling::never);
  film.poisson = 0;
  film.limiter = Limiter{.cap = 0.037, .compress_cap = 0.01};
  const auto force = [&](double stretch) {
    return stretch * along_x(membrane_stress(film, 1, tensor((stretch * stretch - 1) / 2, 0)));
  };
  const auto slope = [&](double stretch) { return (force(stretch + 1e-6) - force(stretch - 1e-6)) / 2e-6; };
  EXPECT_NEAR(slope(1) / tensile, 1e-4, 1e-8);
  EXPECT_LT(slope(1.0369) / tensile, 1.2e-4);
  EXPECT_NEAR(slope(1.0371) / tensile, 1, 1e-3);
  EXPECT_LT(slope(0.9901) / tensile, 1e-4);
  EXPECT_NEAR(slope(0.9899) / tensile, std::pow(0.99 / 1.037, 2), 1e-3);
  film.limiter->kind = Limiter::Kind::projection;
  EXPECT_LT(slope(1.05) / tensile, 1.2e-4);
}

// The least over the free strains, by descent along one at a time.
template <class Clamp>
double least_energy(double first, double second, double nu, double depth, const Clamp& allowed) {
  double a = 0, b = 0;
  for (int i = 0; i < 200; ++i) {
    a = allowed(first + nu * (second - b) + depth);
    b = allowed(second + nu * (first - a) + depth);
  }
  const double x = first - a, y = second - b;
  return (x * x + y * y) / 2 + nu * x * y - depth * (a + b);
}

TEST(MembraneLaw, IsTheLeastEnergyOverItsFreeStrains) {
  Random random;
  std::set<std::array<int, 2>> regimes;
  for (int i = 0; i < 2000; ++i) {
    const Tensor strain{0.1 * random.number(), 0.05 * random.number(), 0.05 * random.number()};
    const double nu = 0.5 * random.number(), first = strain.mean + strain.radius();
    const double second = strain.mean - strain.radius();
    EXPECT_NEAR(membrane_state(strain, nu, StressFloor<double>{0.02}).principal.energy,
                least_energy(first, second, nu, 0.02, [](double free) { return std::min(free, 0.0); }),
                1e-15);
    const Principal<double> capped = membrane_state(strain, nu, StrainCaps<double>{-0.02, 0.03}).principal;
    EXPECT_NEAR(capped.energy,
                least_energy(first, second, nu, 0, [](double free) { return std::clamp(free, -0.02, 0.03); }),
                1e-15);
    regimes.insert({(capped.first > 0) - (capped.first < 0), (capped.second > 0) - (capped.second < 0)});
  }
  EXPECT_EQ(regimes.size(), 6);
}

TEST(MembraneLaw, HasTheStressThatDualNumbersFindInItsEnergy) {
  using Number = Dual<double>;
  Random random;
  for (int i = 0; i < 500; ++i) {
    const Vec3 at = 0.08 * random.vector(), start = 0.08 * random.vector(), rate = random.vector();
    const auto check = [&](const auto& bounds) {
      const auto [state, gain, energy] = DampedMembrane<Number>::at(
          {{at.x, rate.x}, {at.y, rate.y}, {at.z, rate.z}}, {start.x, start.y, start.z}, 0.3, bounds, i % 3);
      EXPECT_NEAR(energy.slopes[0], (gain * contract(state.stress, {rate.x, rate.y, rate.z})).value, 1e-14);
    };
    check(StressFloor<Number>{0.02});
    check(StrainCaps<Number>{-0.02, 0.03});
  }
}

TEST(MembraneDamping, IsAShearViscosityThatLeavesWrinklesAndEquilibriaAlone) {
  FilmMaterial film = polyethylene;
  film.damping = 1e6;
  const double dt = 0.01;
  const auto stress = [&](const Tensor& strain, const Tensor& start) {
    const auto damped = DampedMembrane<double>::at(strain, start, poisson, stress_floor(film, 1),
                                                   retardation_time(film) / dt);
    return damped.gain * film.stretch_stiffness() * damped.state.stress;
  };
  const Tensor taut = tensor(0.01, 0.01), sheared = tensor(0.01, 0.01, 1e-4);
  EXPECT_NEAR(stress(sheared, taut).shear - membrane_stress(film, 1, sheared).shear,
              2 * film.damping * film.thickness * 1e-4 / dt, 1e-12);
  for (const Tensor& start : {tensor(0.01, -0.1), tensor(0.01, -0.3), tensor(0.01, -0.05)}) {
    EXPECT_NEAR(along_x(stress(tensor(0.01, -0.1), start)), tensile * 0.01, 1e-11);
    EXPECT_NEAR(along_y(stress(tensor(0.01, -0.1), start)), 0, 1e-11);
  }
  EXPECT_EQ(stress(tensor(0.001, 0.001), taut).mean, 0);  // let go faster than it can recover
}

TEST(Membrane, IsBlindToRigidMotion) {
  Random random;
  for (const auto& [name, film] : membrane_kinds()) {
    const Model model = membrane(rough_sheet({3, 3}), film);
    const Field start = random.shaken(model.rest, 0.1 * cell);
    const Mat3 turn = random.turn();
    Field turned = start;
    for (Vec3& point : turned) point = turn * point + Vec3{1, -2, 3};
    EXPECT_NEAR(membrane_energy(model, turned, start, 100) / membrane_energy(model, start, start, 0), 1,
                1e-11)
        << name;
  }
}

TEST(Membrane, KeepsTheDigitsOfATinyStrainFarFromTheOrigin) {
  Mesh mesh = make_sheet({0.04, 0.08}, {8, 16});
  Field position;
  const double strain = 1e-8;
  const Mat3 turn = Random().turn();
  for (Vec3& point : mesh.vertices) {
    position.push_back(turn * ((1 + strain) * point) + Vec3{4, 4, 4});
    point += {4, -4, 4};
  }
  const double expected = 0.04 * 0.08 * tensile / (1 - poisson) * strain * strain;
  EXPECT_NEAR(membrane_energy(membrane(mesh, polyethylene), position, position, 0) / expected, 1, 1e-5);
}

TEST(Limiter, ReadsOutTheForceThatItAddsToTheSoftMembrane) {
  Random random;
  for (const auto& [name, film] : membrane_kinds()) {
    if (!film.limiter) continue;
    const Model model = membrane(rough_sheet({3, 2}), film);
    Model soft = model;
    soft.bodies[0].film.limiter->kind = Limiter::Kind::projection;
    const Field start = random.shaken(model.rest, 0.1 * cell),
                position = random.shaken(model.rest, 0.1 * cell);
    const Field expected = differenced_gradient(
        [&](const Field& at) {
          return membrane_energy(soft, at, start, 50) - membrane_energy(model, at, start, 50);
        },
        position);
    EXPECT_LT(distance(limiter_forces(model, position, start, 50), expected), 1e-7 * length(expected))
        << name;
  }
}

}  // namespace
}  // namespace lissom::testing
