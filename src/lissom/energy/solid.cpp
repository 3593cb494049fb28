#include "lissom/energy/solid.hpp"

#include "lissom/energy/tet_hessian_kernel.hpp"

namespace lissom {

void add_solid_hessian(const Model& model, const Field& position, const Field& start, double inverse_dt,
                       Curvature curvature, BlockMatrix& hessian) {
  const auto kernel =
      with_instruction_set(preferred_instruction_set(), [](auto chosen) { return &tet_hessians<chosen()>; });
  std::vector<Index> tets;
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
    if (model.is_swept(tet)) tets.push_back(tet);
  }
  const TetMotion motion{numbers_of(model.rest), numbers_of(position), numbers_of(start), inverse_dt};
  constexpr std::size_t length = TetRun::length;
  hessian.add_stencil_runs<4, length>(
      (tets.size() + length - 1) / length, [&](std::size_t index, Stencil<4>* stencils) {
        TetRun run{int(std::min(length, tets.size() - index * length))};
        for (int place = 0; place < TetRun::length; ++place) {
          const Index tet = tets[index * length + std::min(place, run.count - 1)];
          stencils[place].vertices = model.tets[tet];
          for (int corner = 0; corner < 4; ++corner)
            run.corners[corner][place] = 3 * std::uint32_t(model.tets[tet][corner]);
          run.materials[place] = &model.material_of(tet);
        }
        kernel(run, motion, curvature, stencils);
      });
}

}  // namespace lissom
