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

// So small that the law is linear to twelve digits.
constexpr double tiny = 1e-13;

// Over the tensile stiffness and that strain.
Tensor linear_stress(Wrinkling kind, const Tensor& strain) {
  return 1 / (tiny * tensile) * membrane_stress(wrinkling(kind), 1, tiny * strain);
}

// The forces per rest length of a film with these principal stretches.
std::pair<double, double> forces_at(const FilmMaterial& film, double x, double y) {
  const Tensor stress = membrane_stress(film, 1, tensor((x * x - 1) / 2, (y * y - 1) / 2));
  return {x * along_x(stress), y * along_y(stress)};
}

TEST(MembraneLaw, HasTheModuliOfPlaneStress) {
  for (const Wrinkling kind : {Wrinkling::never, Wrinkling::always, Wrinkling::automatic}) {
    const Tensor pulled = linear_stress(kind, tensor(1, -poisson));
    EXPECT_NEAR(along_x(pulled), 1, 1e-9);
    EXPECT_NEAR(along_y(pulled), 0, 1e-9);
    const Tensor spread = linear_stress(kind, tensor(1, 1));
    EXPECT_NEAR(along_x(spread), 1 / (1 - poisson), 1e-9);
    EXPECT_NEAR(along_y(spread), along_x(spread), 1e-9);
  }
}

TEST(MembraneLaw, IsWagnersTensionFieldInShear) {
  const Tensor field = linear_stress(Wrinkling::always, tensor(0, 0, 0.5));
  EXPECT_NEAR(field.shear, 0.25, 1e-9);
  EXPECT_NEAR(field.mean + field.radius(), 0.5, 1e-9);
  EXPECT_NEAR(field.skew, 0, 1e-9);
  EXPECT_NEAR(linear_stress(Wrinkling::never, tensor(0, 0, 0.5)).shear, 1 / (2 * (1 + poisson)), 1e-9);
}

TEST(MembraneLaw, BearsCompressionUpToEulersLoad) {
  FilmMaterial paper{.young = 3e9, .density = 800, .thickness = 1e-4};
  const double edge = 5e-3, stiffness = paper.young * paper.thickness;
  const double euler = std::pow(std::numbers::pi / edge, 2) * stiffness * std::pow(paper.thickness, 2) / 12;
  for (const double fraction : {0.5, 0.99, 1.01, 100.0}) {
    const double strain = -fraction * euler / stiffness;
    const Tensor stress = membrane_stress(paper, edge * edge / 2, tensor(strain, 0));
    EXPECT_NEAR(along_x(stress) / euler, -std::min(fraction / (1 + 2 * strain), 1.0), 1e-12);
  }
}

TEST(MembraneLaw, IsNeoHookeanInLargeStretch) {
  for (const double nu : {0.0, 0.5}) {
    const FilmMaterial film{.young = 2 * (1 + nu), .poisson = nu, .thickness = 1, .bending = 0};
    for (const double x : {1.01, 1.2, 2.0, 7.0}) {
      for (const double y : {0.1, 1.0, x}) {
        // Wrinkles take up what is narrower than in simple tension.
        const double width = std::max(y, std::pow(x, -nu)), thickness = std::pow(x * width, -2 * nu);
        const auto [along, across] = forces_at(film, x, y);
        EXPECT_NEAR(along, x - thickness * thickness / x, 1e-12);
        EXPECT_NEAR(across, width - thickness * thickness / width, 1e-12);
      }
    }
  }
}

TEST(MembraneLaw, OfARubberIsTheDataSheetsWithItsThicknessFree) {
  const auto check = [](FilmMaterial film, const auto& density) {
    film.wrinkling = Wrinkling::always;
    const auto energy = [&](double x, double y) { return film.thickness * density(x, y, 1 / (x * y)); };
    for (const double x : {1.01, 1.5, 4.0}) {
      for (const double y : {0.1, 1.0, x}) {
        const double width = std::max(y, 1 / std::sqrt(x)), step = 1e-5;
        const auto [along, across] = forces_at(film, x, y);
        EXPECT_NEAR(along, (energy(x + step, width) - energy(x - step, width)) / (2 * step), 1e-6 * along);
        EXPECT_NEAR(across, (energy(x, width + step) - energy(x, width - step)) / (2 * step), 1e-6 * along);
      }
    }
  };
  const auto powers = [](double power, double x, double y, double z) {
    return std::pow(x, power) + std::pow(y, power) + std::pow(z, power) - 3;
  };
  check(rubber_film("mooney_rivlin", {3, 1}),
        [&](auto... s) { return 3 * powers(2, s...) + powers(-2, s...); });
  check(rubber_film("yeoh", {3, -0.1, 0.01}), [&](auto... s) {
    const double first = powers(2, s...);
    return first * (3 - first * (0.1 - 0.01 * first));
  });
  check(rubber_film("ogden", {4, 1.3, 0.03, 5, 0.1, -2}), [&](auto... s) {
    return 8 / 1.69 * powers(1.3, s...) + 0.06 / 25 * powers(5, s...) + 0.2 / 4 * powers(-2, s...);
  });
}

TEST(MembraneLaw, StaysFiniteInACollapsedTriangle) {
  std::vector<NamedFilm> kinds = rubber_kinds();
  for (const double nu : {-0.99, -0.4, 0.0, 0.5, 0.99}) {
    kinds.push_back({"nu " + std::to_string(nu), wrinkling(Wrinkling::never)});
    kinds.back().film.poisson = nu;
  }
  for (const auto& [name, film] : kinds) {
    for (const double other : {-0.5, 0.0, 20.0}) {
      const Tensor stress = membrane_stress(film, cell * cell, tensor(-0.5, other));
      EXPECT_TRUE(std::isfinite(along_y(stress))) << name;
      EXPECT_LE(along_x(stress), 1e-12 * std::abs(along_y(stress))) << name;
    }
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
  EXPECT_NEAR(slope(0.9901) / tensile, 1e-4 * (1 + 1 / (0.9901 * 0.9901)) / 2, 1e-8);
  EXPECT_NEAR(slope(0.9899) / tensile, std::pow(0.99 / 1.037, 2), 1e-3);
  film.limiter->kind = Limiter::Kind::projection;
  EXPECT_LT(slope(1.05) / tensile, 1.2e-4);
}

// The least over the free strains, by descent along one at a time.
template <class Clamp>
double least_energy(double first, double second, double nu, const Clamp& allowed) {
  double a = 0, b = 0;
  for (int i = 0; i < 200; ++i) {
    a = allowed(first + nu * (second - b));
    b = allowed(second + nu * (first - a));
  }
  const double x = first - a, y = second - b;
  return (x * x + y * y) / 2 + nu * x * y;
}

TEST(Limiter, IsTheLeastEnergyOverItsFreeStrains) {
  Random random;
  std::set<std::array<int, 2>> regimes;
  for (int i = 0; i < 2000; ++i) {
    const Tensor strain{0.1 * random.number(), 0.05 * random.number(), 0.05 * random.number()};
    const double nu = 0.5 * random.number(), first = strain.mean + strain.radius();
    const double second = strain.mean - strain.radius();
    const Principal<double> capped = membrane_state(strain, nu, StrainCaps<double>{-0.02, 0.03}).principal;
    EXPECT_NEAR(capped.energy,
                least_energy(first, second, nu, [](double free) { return std::clamp(free, -0.02, 0.03); }),
                1e-15);
    regimes.insert({(capped.first > 0) - (capped.first < 0), (capped.second > 0) - (capped.second < 0)});
  }
  EXPECT_EQ(regimes.size(), 6);
}

// These are the conditions for the least energy over the wrinkles.
TEST(MembraneLaw, HasItsPlainStressAtTheElasticStrainAndWrinklesOnlyOnItsFloor) {
  Random random;
  std::vector<NamedFilm> kinds = rubber_kinds();
  for (const double nu : {-0.3, 0.3, 0.7})
    kinds.push_back({"neo-Hookean", {.young = 1, .poisson = nu, .thickness = 1}});
  for (const NamedFilm& kind : kinds) {
    SCOPED_TRACE(kind.name);
    const FilmLaw<double> law = law_of(kind.film);
    const auto at = [&](double depth, double first, double second) {
      const StressFloor<double> floor{depth};
      return law.rubber.exists() ? RubberFloor<double>{floor, &law.rubber}.at(first, second, law.poisson)
                                 : floor.at(first, second, law.poisson);
    };
    const double least = at(0.02, -0.5, -0.5).first;
    EXPECT_NEAR(least, -0.02, 0.004);
    std::set<int> regimes;
    for (int i = 0; i < 200; ++i) {
      const double first = 0.1 + 0.2 * random.number(), second = first - 0.2 * (1 + random.number());
      const Principal<double> own = at(0.02, first, second),
                              plain = at(1, own.first_elastic, own.second_elastic);
      ASSERT_TRUE(plain.is_plain);
      EXPECT_NEAR(own.first, plain.first, 1e-12);
      EXPECT_NEAR(own.second, plain.second, 1e-12);
      EXPECT_EQ(std::min(own.first - least, own.first_elastic - first), 0);
      EXPECT_EQ(std::min(own.second - least, own.second_elastic - second), 0);
      regimes.insert(int(own.first_bears) + int(own.second_bears));
    }
    EXPECT_EQ(regimes.size(), 3);
  }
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
  const Tensor taut = tensor(0.01, 0.01), barely = tiny * tensor(1, 1), sheared = tiny * tensor(1, 1, 0.01);
  EXPECT_NEAR((stress(sheared, barely).shear - membrane_stress(film, 1, sheared).shear) /
                  (2 * film.damping * film.thickness * sheared.shear / dt),
              1, 1e-11);
  const double pull = along_x(membrane_stress(film, 1, tensor(0.01, -0.1)));
  EXPECT_NEAR(stress(taut, taut).mean, membrane_stress(film, 1, taut).mean, 1e-11);
  for (const Tensor& start : {tensor(0.01, -0.1), tensor(0.01, -0.3), tensor(0.01, -0.05)}) {
    EXPECT_NEAR(along_x(stress(tensor(0.01, -0.1), start)), pull, 1e-11);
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
