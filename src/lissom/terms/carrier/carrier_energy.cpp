#include "lissom/terms/carrier/carrier_energy.hpp"

#include "lissom/energy/barrier.hpp"
#include "lissom/energy/point_hessian.hpp"
#include "lissom/model/hex.hpp"

namespace lissom {
namespace {

using Energy = CarrierOptions::Energy;

// The inversion rule's energy per added modulus, as a function of J: its slope is (J - 1) x a ramp.
Curve inversion_curve(double volume_ratio) {
  constexpr double width = 0.1;
  const double depth = std::max(-volume_ratio, 0.0), ramp = std::min(depth, width);
  return {ramp * ramp * (0.5 + ramp / 3) / width + (depth - ramp) * (1 + (depth + ramp) / 2),
          -(1 + depth) * ramp / width,
          depth == 0      ? 0
          : depth < width ? (1 + 2 * depth) / width
                          : 1};
}

double added_modulus(const Material& material, double factor) {
  return factor == 0 ? 0 : std::max(factor * std::max(material.mu, material.lam) - material.lam, 0.0);
}

LawSlopes inversion_slopes(const Material& material, double factor, const Mat3& deformation) {
  const Curve curve = inversion_curve(determinant(deformation));
  const double modulus = added_modulus(material, factor);
  return {{0, 0, modulus * curve.slope}, {{}, {}, {0, 0, modulus * curve.curvature}}};
}

// Adds the derivatives of modulus x work, where the modulus is `added_modulus`.
void add_by_modulus(const Material& material, double factor, double work, TetConstants& tet,
                    CarrierConstants& carrier) {
  if (work == 0 || added_modulus(material, factor) == 0) return;
  (material.mu > material.lam ? tet.mu : tet.lam) += factor * work;
  tet.lam -= work;
  carrier.inversion_factor += std::max(material.mu, material.lam) * work;
}

// From a cell's edges to F, and from a stress to the derivative by the edges. The laws are isotropic, so F
// may stay in the grid's axes.
Mat3 per_length(const Vec3& inverse_size, const Mat3& edges) {
  return {inverse_size.x * edges.x, inverse_size.y * edges.y, inverse_size.z * edges.z};
}

Vec3 inverse_size_of(const Carrier& carrier) {
  return {1 / carrier.cell_size.x, 1 / carrier.cell_size.y, 1 / carrier.cell_size.z};
}

std::array<Vec3, 8> hex_shapes(const Vec3& inverse_size, const Vec3& at) {
  HexModes by_modes;
  by_modes.add_by_edges(at, per_length(inverse_size, Mat3::identity()));
  return by_modes.to_corners();
}

LISSOM_INLINE Stressed carried_response(const Material& material, double factor, const Mat3& deformation) {
  const Stressed response = elastic_response(material, deformation);
  const Mat3 areas = cofactor(deformation);
  const double volume_ratio = dot(areas.x, deformation.x);
  if (volume_ratio >= 0) return response;
  const Curve curve = inversion_curve(volume_ratio);
  const double modulus = added_modulus(material, factor);
  return {response.energy + modulus * curve.value, response.stress + modulus * curve.slope * areas};
}

bool has_points(const Carrier& carrier) {
  return carrier.options.weight > 0 || carrier.options.energy != Energy::tets;
}

struct TetShape {
  TetShape(const Model& model, Index tet, const Field& position)
      : material(model.material_of(tet)), carrier(*model.carrier_of(model.tets[tet][0])) {
    const Mat3 rest = edge_matrix(model.rest, model.tets[tet]);
    volume = determinant(rest) / 6;
    shapes = tet_shapes(inverse(rest));
    deformation = lissom::deformation(model, position, tet);
  }

  const Material& material;
  const Carrier& carrier;
  double volume;
  std::array<Vec3, 4> shapes;
  Mat3 deformation;
};

}  // namespace

CarrierEnergy::CarrierEnergy(const Model& model) : model_(model) {
  for (const Carrier& carrier : model.carriers) {
    tets_in_.push_back(Lists::collect(Index(carrier.cells.size()), [&](const auto& add) {
      for (Index tet = 0; tet < Index(carrier.centroids.size()); ++tet) add(carrier.centroids[tet].cell, tet);
    }));
  }
}

// A weighted point's volume is still to be multiplied by the weight.
template <class Use>
void CarrierEnergy::for_points(std::size_t carrier, Index cell, const Use& use) const {
  const Carrier& grid = model_.carriers[carrier];
  for (const Index own : tets_in_[carrier][cell]) {
    const Index tet = grid.tets.begin + own;
    use(Point{2 * grid.centroids[own].at - Vec3{1, 1, 1}, signed_volume(model_.rest, model_.tets[tet]), tet,
              false});
  }
  const bool is_voxel = grid.options.energy == Energy::voxels;
  if (!is_voxel && grid.options.weight == 0) return;
  for (const Vec3& at : gauss_points)
    use(Point{at, grid.cell_volume() / 8, grid.tets.begin + grid.cells[cell].tet, !is_voxel});
}

std::vector<Index> CarrierEnergy::inverted_tets(const Field& position) const {
  std::vector<Index> inverted;
  for (const Carrier& carrier : model_.carriers) {
    if (carrier.options.energy != Energy::tets || carrier.options.inversion_factor == 0) continue;
    for (Index tet = carrier.tets.begin; tet < carrier.tets.end; ++tet) {
      if (signed_volume(position, model_.tets[tet]) < 0) inverted.push_back(tet);
    }
  }
  return inverted;
}

CarrierEnergy::Sums CarrierEnergy::evaluate(const Field& position, const Field& start, double inverse_dt,
                                            bool may_be_inverted, Field& gradient) const {
  Sums total;
  std::vector<std::pair<Sums, std::array<Vec3, 8>>> of_cells;
  for (std::size_t index = 0; index < model_.carriers.size(); ++index) {
    const Carrier& carrier = model_.carriers[index];
    const Vec3 inverse_size = inverse_size_of(carrier);
    of_cells.resize(has_points(carrier) ? carrier.cells.size() : 0);
    parallel_for(of_cells.size(), 64, [&](std::size_t cell) {
      const HexModes now(carrier, carrier.cells[cell], position), before(carrier, carrier.cells[cell], start);
      HexModes by_modes;
      Sums sums;
      for_points(index, Index(cell), [&](const Point& point) {
        const Material& material = model_.material_of(point.tet);
        const double volume = point.volume * (point.is_weighted ? carrier.options.weight : 1);
        const Mat3 deformation = per_length(inverse_size, now.edges_at(point.at));
        Stressed response = carried_response(material, carrier.options.inversion_factor, deformation);
        sums.elastic += volume * response.energy;
        if (!point.is_weighted) sums.inverted_points += double(determinant(deformation) <= 0);
        if (const double rate = material.damping * inverse_dt; rate > 0 && !point.is_weighted) {
          const Mat3 change = metric_change(deformation, per_length(inverse_size, before.edges_at(point.at)));
          sums.viscous += volume * rate / 4 * squared_norm(change);
          response.stress += rate * (deformation * change);
        }
        by_modes.add_by_edges(point.at, per_length(volume * inverse_size, response.stress));
      });
      of_cells[cell] = {sums, by_modes.to_corners()};
    });
    for (std::size_t cell = 0; cell < of_cells.size(); ++cell) {
      const auto& [sums, by_corners] = of_cells[cell];
      total = {total.elastic + sums.elastic, total.viscous + sums.viscous,
               total.inverted_points + sums.inverted_points};
      for (int k = 0; k < 8; ++k)
        gradient[carrier.corners.begin + carrier.cells[cell].corners[k]] += by_corners[k];
    }
  }
  for (const Index tet : may_be_inverted ? inverted_tets(position) : std::vector<Index>()) {
    const TetShape shape(model_, tet, position);
    const Curve curve = inversion_curve(determinant(shape.deformation));
    const double scale = shape.volume * added_modulus(shape.material, shape.carrier.options.inversion_factor);
    total.elastic += scale * curve.value;
    for (int i = 0; i < 4; ++i)
      gradient[model_.tets[tet][i]] += scale * curve.slope * (cofactor(shape.deformation) * shape.shapes[i]);
  }
  return total;
}

void CarrierEnergy::add_hessian(const Field& position, const Field& start, double inverse_dt,
                                Curvature curvature, BlockMatrix& hessian) const {
  for (std::size_t index = 0; index < model_.carriers.size(); ++index) {
    const Carrier& carrier = model_.carriers[index];
    const Vec3 inverse_size = inverse_size_of(carrier);
    hessian.add_stencils<8>(has_points(carrier) ? carrier.cells.size() : 0, [&](std::size_t cell,
                                                                                Stencil<8>& stencil) {
      for (int k = 0; k < 8; ++k)
        stencil.vertices[k] = carrier.corners.begin + carrier.cells[cell].corners[k];
      stencil.blocks = {};
      const HexModes now(carrier, carrier.cells[cell], position), before(carrier, carrier.cells[cell], start);
      for_points(index, Index(cell), [&](const Point& point) {
        const Material& material = model_.material_of(point.tet);
        const Mat3 deformation = per_length(inverse_size, now.edges_at(point.at));
        LawSlopes law = law_slopes(material, deformation);
        const LawSlopes more = inversion_slopes(material, carrier.options.inversion_factor, deformation);
        law = {law.first + more.first, law.second + more.second};
        PointHessian<8> blocks(hex_shapes(inverse_size, point.at), deformation,
                               point.volume * (point.is_weighted ? carrier.options.weight : 1), stencil);
        blocks.add_material(material, law, point.is_weighted ? 0 : inverse_dt, curvature,
                            [&] { return per_length(inverse_size, before.edges_at(point.at)); });
      });
      mirror_blocks(stencil);
    });
  }
  if (curvature == Curvature::isotropic) return;
  const std::vector<Index> inverted = inverted_tets(position);
  hessian.add_stencils<4>(inverted.size(), [&](std::size_t i, Stencil<4>& stencil) {
    stencil = {model_.tets[inverted[i]]};
    const TetShape shape(model_, inverted[i], position);
    PointHessian<4>(shape.shapes, shape.deformation, shape.volume, stencil)
        .add_elastic(
            inversion_slopes(shape.material, shape.carrier.options.inversion_factor, shape.deformation),
            curvature);
    mirror_blocks(stencil);
  });
}

// With D the adjoint's gradient, adjoint . gradient is the sum of volume x stress : D.
void CarrierEnergy::add_cotangents(const Field& position, const Field& start, double inverse_dt,
                                   const Field& adjoint, const Sinks& sinks) const {
  for (std::size_t index = 0; index < model_.carriers.size(); ++index) {
    const Carrier& carrier = model_.carriers[index];
    const double factor = carrier.options.inversion_factor;
    const Vec3 inverse_size = inverse_size_of(carrier);
    for (Index cell = 0; cell < Index(carrier.cells.size()); ++cell) {
      const Carrier::Cell& own = carrier.cells[cell];
      const HexModes now(carrier, own, position), before(carrier, own, start),
          of_adjoint(carrier, own, adjoint);
      const auto gradient_at = [&](const HexModes& field, const Vec3& at) {
        return per_length(inverse_size, field.edges_at(at));
      };
      // The weight has a slope at zero too.
      for (const Vec3& at : std::span(gauss_points).first(carrier.options.energy == Energy::voxels ? 0 : 8)) {
        const Stressed response =
            carried_response(model_.material_of(carrier.tets.begin + own.tet), factor, gradient_at(now, at));
        sinks.carriers[index].weight +=
            carrier.cell_volume() / 8 * contract(response.stress, gradient_at(of_adjoint, at));
      }
      HexModes by_start;
      for_points(index, cell, [&](const Point& point) {
        const Material& material = model_.material_of(point.tet);
        const Mat3 deformation = gradient_at(now, point.at);
        const Mat3 rate = point.volume * (point.is_weighted ? carrier.options.weight : 1) *
                          gradient_at(of_adjoint, point.at);
        const ConstantSlopes by = work_slopes(material, deformation, rate);
        TetConstants& sink = sinks.tets[point.tet];
        sink += {.mu = by.mu, .lam = by.lam, .extras = by.extras};
        add_by_modulus(
            material, factor,
            inversion_curve(determinant(deformation)).slope * contract(cofactor(deformation), rate), sink,
            sinks.carriers[index]);
        if (point.is_weighted) return;
        const Mat3 first = gradient_at(before, point.at), half = transposed(deformation) * rate;
        sink.damping += inverse_dt * contract(metric_change(deformation, first), half);
        by_start.add_by_edges(point.at, per_length(-material.damping * inverse_dt * inverse_size,
                                                   first * (half + transposed(half))));
      });
      const std::array<Vec3, 8> by_corners = by_start.to_corners();
      for (int k = 0; k < 8; ++k) sinks.start[carrier.corners.begin + own.corners[k]] += by_corners[k];
    }
  }
  for (const Index tet : inverted_tets(position)) {
    const TetShape shape(model_, tet, position);
    const double work = shape.volume * inversion_curve(determinant(shape.deformation)).slope *
                        contract(cofactor(shape.deformation), deformation(model_, adjoint, tet));
    add_by_modulus(shape.material, shape.carrier.options.inversion_factor, work, sinks.tets[tet],
                   sinks.carriers[&shape.carrier - model_.carriers.data()]);
  }
}

}  // namespace lissom
