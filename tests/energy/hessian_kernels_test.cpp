#include <gtest/gtest.h>

#include "lissom/energy/membrane_tangent.hpp"
#include "lissom/energy/point_hessian.hpp"
#include "lissom/energy/tet_hessian_kernel.hpp"
#include "lissom/model/topology.hpp"
#include "support/membranes.hpp"

namespace lissom::testing {
namespace {

// The lanes mix laws and damping, and tets at rest with strained, flat and inverted ones.
TEST(TetHessians, AreThoseOfSinglePointsInEachInstructionSet) {
  constexpr double inverse_dt = 50;
  const std::vector<Material> materials = mixtures().back().materials;
  const Field corners{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  Random random;
  TetRun run{TetRun::length - 1};
  Field rest, position;
  std::vector<Mat3> deformations;
  for (int place = 0; place < TetRun::length; ++place) {
    deformations.push_back(place == 1 ? Mat3() : Mat3::identity() + 0.05 * place * place * random.matrix());
    run.materials[place] = &materials[place % materials.size()];
    for (int corner = 0; corner < 4; ++corner) {
      run.corners[corner][place] = 3 * rest.size();
      rest.push_back(corners[corner]);
      position.push_back(deformations.back() * corners[corner]);
    }
  }
  for (const InstructionSet set : supported_instruction_sets()) {
    for (const Curvature curvature : {Curvature::exact, Curvature::positive, Curvature::isotropic}) {
      std::array<Stencil<4>, TetRun::length> found;
      with_instruction_set(set, [](auto chosen) { return &tet_hessians<chosen()>; })(
          run, {&rest[0].x, &position[0].x, &rest[0].x, inverse_dt}, curvature, found.data());
      for (int place = 0; place < TetRun::length; ++place) {
        const Material& own = *run.materials[place];
        Stencil<4> expected{};
        PointHessian<4>(tet_shapes(Mat3::identity()), deformations[place], place < run.count ? 1.0 / 6 : 0,
                        expected)
            .add_material(own, law_slopes(own, deformations[place]), inverse_dt, curvature, Mat3::identity);
        mirror_blocks(expected);
        const double size = own.mu + distance(expected.blocks[0][0], Mat3());
        for (int i = 0; i < 16; ++i) {
          EXPECT_LT(distance(found[place].blocks[i / 4][i % 4], expected.blocks[i / 4][i % 4]), 1e-7 * size)
              << name_of(set) << " at " << place;
        }
      }
    }
  }
}

// 18 triangles, so that the last run is not full.
TEST(MembraneTangent, StartsAsTheTrueHessianAndGoesOnAlikeInEachInstructionSet) {
  constexpr double inverse_dt = 50;
  std::vector<NamedFilm> kinds = membrane_kinds();
  std::ranges::copy(rubber_kinds(), std::back_inserter(kinds));
  for (const auto& [name, film] : kinds) {
    const Model model = membrane(rough_sheet({3, 3}), film);
    const Topology topology(model);
    Random random;
    const Field start = random.shaken(model.rest, 0.03 * cell), end = random.shaken(start, 0.01 * cell),
                direction = random.shaken(Field(start.size()), 1);
    BlockMatrix truth(topology.neighbours);
    add_membrane_hessian(model, start, start, inverse_dt, Curvature::positive, truth);
    std::vector<Field> softened;
    for (const InstructionSet set : supported_instruction_sets()) {
      MembraneTangent tangent(model, set);
      const auto image_at = [&](const Field& position) {
        BlockMatrix hessian(topology.neighbours);
        tangent.add_hessian(position, Curvature::positive, hessian);
        return product(hessian, direction);
      };
      tangent.begin_step(start, inverse_dt);
      const Field image = image_at(start);
      EXPECT_LE(distance(image, product(truth, direction)), 1e-9 * length(image)) << name << name_of(set);
      tangent.soften();
      image_at(start);
      tangent.predict(start, end);
      tangent.advance(start, end, 1);
      tangent.correct(softened.emplace_back(image_at(end)));
      EXPECT_LE(distance(softened.back(), softened[0]), 1e-7 * length(softened[0])) << name << name_of(set);
    }
  }
}

}  // namespace
}  // namespace lissom::testing
