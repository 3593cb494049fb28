// The carrier's grid, its energies and its reset.
#include <gtest/gtest.h>

#include "lissom/math/field_algebra.hpp"
#include "lissom/model/carrier_fit.hpp"
#include "lissom/model/carrier_metrics.hpp"
#include "lissom/sim/integrator.hpp"
#include "lissom/solve/potential.hpp"
#include "support/carriers.hpp"
#include "support/energies.hpp"

namespace lissom::testing {
namespace {

using Energy = CarrierOptions::Energy;
using Reconstruction = CarrierOptions::Reconstruction;
using Row = std::vector<double>;

double dot_of(const Row& a, const Row& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

// What is left of `row` across the orthonormal `basis`.
Row across(const Dense& basis, Row row) {
  for (int pass = 0; pass < 2; ++pass) {
    for (const Row& unit : basis) {
      const double along = dot_of(row, unit);
      for (std::size_t i = 0; i < row.size(); ++i) row[i] -= along * unit[i];
    }
  }
  return row;
}

// Of the rows of J, by Gram and Schmidt with the longest row first.
Dense row_space(const Carrier& carrier) {
  Dense rows, basis;
  for (const Carrier::Site& site : carrier.sites) {
    Row& row = rows.emplace_back(carrier.corners.size(), 0.0);
    carrier.for_corners(site,
                        [&](Index corner, double weight) { row[corner - carrier.corners.begin] = weight; });
  }
  for (;;) {
    Row longest = across(basis, std::ranges::max(rows, {}, [](const Row& row) { return dot_of(row, row); }));
    const double size = std::sqrt(dot_of(longest, longest));
    if (size < 1e-12) return basis;
    for (double& entry : longest) entry /= size;
    for (Row& row : rows) row = across({longest}, row);
    basis.push_back(longest);
  }
}

Field vertices_in(const Model& model, const Field& field) {
  return {field.begin(), field.begin() + model.body_vertex_count()};
}

Field all_free(const Model& model) { return Field(model.rest.size(), {1, 1, 1}); }

TEST(CarrierGrid, CarriesEveryAffineMotion) {
  const Model model = carried_block({4, 3, 2}, {3, 3, 2});
  EXPECT_LT(distance(vertices_in(model, model.rest), rough_block({4, 3, 2}).vertices), 1e-14);
  Random random;
  const Mat3 map = random.matrix();
  Field mapped = model.rest;
  for (Vec3& point : mapped) point = map * point + Vec3{1, 2, 3};
  Field carried = mapped;
  model.carriers[0].carry(carried);
  EXPECT_LT(distance(carried, mapped), 1e-13);
}

TEST(CarrierGrid, FitsTheCountOfCells) {
  for (const Index wanted : {1, 20, 150, 600}) {
    Model model = solid(rough_block({14, 10, 7}), {material(Law::neo_hookean)});
    const Mat3 axes = rotation({0, 0, 1}, 0.4);
    const Carrier& carrier = add_carrier(model, 0, fit_grid(model, 0, axes, Energy::tets, wanted), {});
    EXPECT_NEAR(carrier.cells.size(), wanted, 0.25 * wanted);
    std::vector<bool> holds(carrier.cells.size());
    for (const Carrier::Site& site : carrier.sites) holds[site.cell] = true;
    EXPECT_EQ(std::count(holds.begin(), holds.end(), false), 0);
  }
}

TEST(CarrierGrid, GivesAVertexOnAFaceToTheCellsOfItsTets) {
  Mesh bracket = make_box({2, 2, 1}, {2, 2, 1});
  bracket.tets.resize(18);  // without the last cell
  bracket.vertices.resize(16);
  bracket.vertices[8].x += 3e-7;  // as if it had been stored in single precision
  Model model = solid(bracket, {material(Law::neo_hookean)});
  const Carrier& carrier = add_carrier(model, 0, {.counts = {2, 2, 1}}, {});
  EXPECT_EQ(carrier.cells.size(), 3);
  EXPECT_TRUE(carrier.is_lattice());
  EXPECT_EQ(model.rest[8].x, 1);
  EXPECT_EQ(null_space_dimension(carrier), 0);
}

TEST(CarrierGrid, GivesACornerWithoutWeightALittleMass) {
  Model model = solid({.vertices = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, .tets = {{0, 1, 2, 3}}},
                      {material(Law::smith)});
  const Carrier& carrier = add_carrier(model, 0, {}, {});
  std::vector<double> mass = model.mass;
  carrier.gather(mass);
  EXPECT_NEAR(std::reduce(mass.begin(), mass.end()), 1000.0 / 6, 1e-6 * 1000 / 6);
  EXPECT_DOUBLE_EQ(mass.back(), 1e-6 * 1000 / 6 / 8);
  const CarrierSummary summary = summarize(model, carrier);
  EXPECT_EQ(summary.light_corners, 4);
  EXPECT_EQ(summary.null_space, 12);
}

TEST(CarrierGrid, CountsTheCellsThatJoinTwoSheets) {
  Mesh sheets = make_box({4, 1, 0.2}, {8, 2, 1});
  const Mesh lower = sheets;
  for (const Vec3& vertex : lower.vertices) sheets.vertices.push_back(vertex + Vec3{0, 0, 0.8});
  for (Tet tet : lower.tets) {
    for (Index& corner : tet) corner += Index(lower.vertices.size());
    sheets.tets.push_back(tet);
  }
  for (const auto& [layers, joined] : {std::pair(1, 4), std::pair(3, 0)}) {
    Model model = solid(sheets, {material(Law::neo_hookean)});
    add_carrier(model, 0, {.counts = {4, 1, layers}}, {});
    EXPECT_EQ(summarize(model, model.carriers[0]).joined_cells, joined);
  }
}

TEST(CarrierGrid, FindsTheRankOfAnyEmbedding) {
  for (const Carrier::Place& grid : {Carrier::Place{1, 1, 1}, {3, 2, 2}, {4, 4, 3}, {7, 6, 5}, {9, 2, 1}}) {
    const Model model = carried_block({4, 3, 2}, grid);
    const Carrier& carrier = model.carriers[0];
    EXPECT_EQ(null_space_dimension(carrier), 3 * (carrier.corners.size() - Index(row_space(carrier).size())));
  }
}

TEST(CarrierEnergy, IsTheLawsOwnUnderAUniformStrain) {
  const Mat3 strain = Mat3::identity() + 0.2 * Random().matrix();
  const Material rubber = material(Law::smith);
  for (const Energy energy : {Energy::tets, Energy::voxels, Energy::hex_at_tets}) {
    const Model model = carried_block({4, 3, 2}, {3, 3, 2}, {.energy = energy, .weight = 0.25}, {rubber});
    Field position = model.rest;
    for (Vec3& point : position) point = strain * point;
    double of_tets = 0;
    for (const Tet& tet : model.tets) of_tets += signed_volume(model.rest, tet);
    const double of_cells = double(model.carriers[0].cells.size()) * model.carriers[0].cell_volume();
    const double volume = energy == Energy::voxels ? of_cells : of_tets + 0.25 * of_cells;
    EXPECT_NEAR(elastic_energy(model, position) / (volume * elastic_density(rubber, strain)), 1, 1e-11);
  }
}

// Per volume, the rule adds the stress (f max(mu, lam) - lam) (J - 1) cof F once J is below -0.1.
TEST(CarrierEnergy, StiffensWhatIsInsideOut) {
  const Material rubber = material(Law::neo_hookean);
  for (const Energy energy : {Energy::tets, Energy::hex_at_tets}) {
    const auto slope = [&](double factor, double squeeze) {
      const Model model =
          carried_block({2, 2, 2}, {2, 2, 2}, {.energy = energy, .inversion_factor = factor}, {rubber});
      const auto energy_at = [&](double stretch) {
        Field position = model.rest;
        for (Vec3& point : position) point.z *= stretch;
        return elastic_energy(model, position) / std::reduce(model.mass.begin(), model.mass.end()) *
               rubber.density;
      };
      return (energy_at(squeeze + 1e-5) - energy_at(squeeze - 1e-5)) / 2e-5;
    };
    EXPECT_NEAR((slope(10, -0.5) - slope(0, -0.5)) / (9 * rubber.lam * -1.5), 1, 1e-5);
    EXPECT_EQ(slope(10, 0.1), slope(0, 0.1));
  }
}

TEST(CarrierEnergy, HasTheDerivativesOfItsDifferences) {
  const std::vector materials = mixtures().back().materials;
  for (const Energy energy : {Energy::tets, Energy::voxels, Energy::hex_at_tets}) {
    for (const double reach : {0.1 * cell, 2.5 * cell}) {
      Model model = carried_block({3, 2, 2}, {3, 2, 2}, {.energy = energy, .weight = 0.2}, materials);
      clamp_left(model, 0.02);
      std::erase_if(model.fixtures[0].vertices, [&](Index vertex) { return vertex > 1; });
      model.fixtures[0].components[1].reset();
      hold_carried(model);
      const Topology topology(model);
      Potential potential(model, topology);
      const State state{shaken_corners(model, 0.1 * cell, 2), Field(model.rest.size())};
      Integrator::euler(0.01).begin(state, state, loading_after(model, 0, Field(1), 0.01), potential);
      const auto evaluated = [&](const Field& at) {
        Iterate iterate{at};
        potential.evaluate(iterate);
        return iterate;
      };
      const Field position = shaken_corners(model, reach), gradient = evaluated(position).gradient;
      EXPECT_EQ(evaluated(position).energy.inverted_corners > 0, reach > cell);
      const Field differenced =
          differenced_gradient([&](const Field& at) { return evaluated(at).energy.total; }, position);
      EXPECT_LT(distance(gradient, differenced), 1e-7 * length(gradient));

      Field way = Random(5).shaken(Field(position.size()), 1);
      for (std::size_t i = 0; i < way.size(); ++i) way[i] = times(potential.inertia.free[i], way[i]);
      Field change =
          differenced_along([&](const Field& at) { return evaluated(at).gradient; }, position, way);
      for (std::size_t i = 0; i < way.size(); ++i) change[i] = times(potential.inertia.free[i], change[i]);
      EXPECT_LT(distance(product(potential.hessian(position, Curvature::exact), way), change),
                1e-6 * length(change));
      EXPECT_GT(dot_product(product(potential.hessian(position, Curvature::positive), way), way), 0);
    }
  }
}

// Wide, square and tall embeddings. The last has no null space.
constexpr std::array<Carrier::Place, 3> grids{{{7, 6, 4}, {5, 4, 3}, {4, 3, 2}}};

TEST(CarrierReset, KeepsTheVerticesAndLeavesNothingInTheNullSpace) {
  for (const Carrier::Place& grid : grids) {
    const Model model = carried_block({5, 4, 2}, grid, {.reconstruction = Reconstruction::minimal});
    const Carrier& carrier = model.carriers[0];
    const Field before = shaken_corners(model, cell);
    Field after = before;
    CarrierReset(model, carrier, all_free(model)).apply(after);
    for (Index vertex = 0; vertex < carrier.vertices.end; ++vertex)
      EXPECT_LT(norm(after[vertex] - before[vertex]), 1e-12 * cell);

    const Pose pose = best_pose(model, carrier, before);
    const Dense basis = row_space(carrier);
    const auto null_part = [&](const Field& position, int axis) {
      Row departure;
      for (Index corner = carrier.corners.begin; corner < carrier.corners.end; ++corner)
        departure.push_back((position[corner] - pose(model.rest[corner]))[axis]);
      departure = across(basis, departure);
      return std::sqrt(dot_of(departure, departure));
    };
    for (int axis = 0; axis < 3; ++axis) {
      EXPECT_EQ(null_part(before, axis) > 0.1 * cell, Index(basis.size()) < carrier.corners.size());
      EXPECT_LT(null_part(after, axis), 1e-7 * null_part(before, axis) + 1e-15 * cell);
    }
  }
}

TEST(CarrierReset, ForgetsAllButTheVerticesAndThePins) {
  for (const Reconstruction reconstruction : {Reconstruction::minimal, Reconstruction::smooth}) {
    const Model model = carried_block({5, 4, 2}, grids[0], {.reconstruction = reconstruction});
    const Carrier& carrier = model.carriers[0];
    const Mat3 turn = Random().turn();
    Field posed = model.rest, drifted = shaken_corners(model, cell), cured = drifted;
    for (Vec3& point : posed) point = turn * point + Vec3{3, 0, 1};
    CarrierReset(model, carrier, all_free(model)).apply(cured);
    drifted = moved(moved(posed, 1, drifted), -1, cured);  // a rigid pose, and a move in ker J
    ASSERT_GT(distance(drifted, posed), cell);
    cured = drifted;
    CarrierReset(model, carrier, all_free(model)).apply(cured);
    EXPECT_LT(distance(cured, posed), 1e-7 * distance(drifted, posed));

    Field free = all_free(model);
    free[carrier.corners.begin] = {};
    free[carrier.corners.begin + 5] = {1, 0, 1};
    const CarrierReset pinned(model, carrier, free);
    pinned.apply(cured = drifted);
    EXPECT_EQ(cured[carrier.corners.begin], drifted[carrier.corners.begin]);
    EXPECT_EQ(cured[carrier.corners.begin + 5].y, drifted[carrier.corners.begin + 5].y);
    EXPECT_LT(distance(vertices_in(model, cured), vertices_in(model, drifted)), 1e-11 * cell);
    EXPECT_TRUE(pinned.suits(free));
    EXPECT_FALSE(pinned.suits(all_free(model)));
  }
}

TEST(CarrierReset, DistortsABentPlateFarLessWhenItIsSmooth) {
  const auto edge_ratio = [](Reconstruction reconstruction) {
    Model model = solid(rough_block({24, 6, 1}), {material(Law::neo_hookean)});
    add_carrier(model, 0, {.counts = {30, 8, 2}}, {.reconstruction = reconstruction});
    Field position = model.rest;
    for (Vec3& point : position)
      point = {(1 - point.z) * std::sin(point.x), point.y, 1 - (1 - point.z) * std::cos(point.x)};
    model.carriers[0].carry(position);
    CarrierReset(model, model.carriers[0], all_free(model)).apply(position);
    return carrier_edge_ratio(model.carriers[0], position);
  };
  EXPECT_GT(edge_ratio(Reconstruction::minimal), 5);
  EXPECT_LT(edge_ratio(Reconstruction::smooth), 1.2);
}

TEST(CarrierReset, HasTheDerivativeOfItsDifferences) {
  for (const Reconstruction reconstruction : {Reconstruction::minimal, Reconstruction::smooth}) {
    const Model model = carried_block({3, 2, 2}, {4, 3, 3}, {.reconstruction = reconstruction});
    const Carrier& carrier = model.carriers[0];
    Field free = all_free(model);
    free[carrier.corners.begin + 7] = {0, 1, 0};
    const CarrierReset reset(model, carrier, free);
    const Field weights = Random(4).shaken(Field(free.size()), 1),
                position = shaken_corners(model, 0.3 * cell);
    Field slopes = weights;
    reset.reverse(position, slopes);
    carrier.gather(slopes);
    const auto loss = [&](Field at) {
      carrier.carry(at);
      reset.apply(at);
      return dot_product(at, weights);
    };
    EXPECT_LT(distance(slopes, differenced_gradient(loss, position)), 1e-5 * length(slopes));
  }
}

}  // namespace
}  // namespace lissom::testing
