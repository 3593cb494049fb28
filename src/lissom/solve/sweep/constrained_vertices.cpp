#include "lissom/solve/sweep/constrained_vertices.hpp"

namespace lissom {
namespace {

Vec3 newton_step(const Vec3& gradient, Mat3 hessian, const Vec3& free) {
  const double size = trace(hessian);
  for (int axis = 0; axis < 3; ++axis) {
    hessian[axis] = free[axis] / size * times(free, hessian[axis]);
    hessian[axis][axis] += 1 - free[axis];
  }
  const Vec3 step = inverse(hessian) * times(free, gradient) / -size;
  return is_finite(step) ? step : Vec3();
}

}  // namespace

void ConstrainedVertices::reset(std::span<const Constraint> constraints, const Field& free,
                                const Field& position) {
  constraints_ = constraints;
  offsets_.resize(constraints.size());
  std::vector<Index> near;
  for (Index index = 0; index < Index(constraints.size()); ++index) {
    const Constraint& constraint = constraints[index];
    offsets_[index] = constraint.offset_at(position);
    if (constraint.is_near_at(offsets_[index], 10)) near.push_back(index);
  }
  vertices_.clear();
  positions_.clear();
  free_.clear();
  if (near.empty()) return;
  members_ = Lists::collect(Index(position.size()), [&](const auto& add) {
    for (const Index index : near) {
      for (int i = 0; i < constraints[index].count; ++i)
        add(constraints[index].vertices[i], Constraint::most_vertices * index + i);
    }
  });
  for (Index vertex = 0; vertex < members_.size(); ++vertex) {
    if (members_[vertex].empty() || free[vertex] == Vec3()) continue;
    vertices_.push_back(vertex);
    positions_.push_back(position[vertex]);
    free_.push_back(free[vertex]);
  }
}

template <bool WithHessian>
Response ConstrainedVertices::respond(Index index, const Vec3& step) const {
  Response sum;
  for (const Index member : members_[vertices_[index]]) {
    const Index own = member / Constraint::most_vertices, place = member % Constraint::most_vertices;
    const Constraint& constraint = constraints_[own];
    const Vec3 offset = offsets_[own] + constraint.carried(place, step);
    if (constraint.is_open_at(offset)) continue;
    const Response response =
        WithHessian ? constraint.linearised_at(offset) : Response{0, constraint.gradient_at(offset)};
    sum.gradient += constraint.shared(place, response.gradient);
    if (!WithHessian) continue;
    sum.hessian += constraint.has_lever
                       ? transposed(constraint.carrier(place)) * response.hessian * constraint.carrier(place)
                       : constraint.weights[place] * constraint.weights[place] * response.hessian;
  }
  return sum;
}

Vec3 ConstrainedVertices::move(Index index, const Vec3& gradient, const Mat3& hessian) {
  constexpr int most_steps = 3, most_cuts = 8;
  Vec3 moved;
  for (int round = 0; round < most_steps; ++round) {
    const Response here = respond<true>(index, moved);
    const Vec3 pull = gradient + hessian * moved;
    const Vec3 step = newton_step(pull + here.gradient, hessian + here.hessian, free_[index]);
    const double first_slope = dot(pull + here.gradient, step);
    if (!(first_slope < 0)) break;
    const auto slope_at = [&](double size) {
      return dot(pull + size * (hessian * step) + respond<false>(index, moved + size * step).gradient, step);
    };
    double size = 1, slope = slope_at(1);
    const bool linear = std::abs(slope) < -0.2 * first_slope;
    double low = 0, low_slope = first_slope;
    // From a tight gap, Newton's step would only double it.
    for (int growth = 0; growth < most_cuts && !linear && slope < 0; ++growth) {
      low = size;
      low_slope = slope;
      slope = slope_at(size *= 4);
    }
    if (!linear && slope > 0) {
      // The energy is convex along the step, so its least lies where the slope changes sign.
      double high = size, high_slope = slope;
      for (int cut = 0; cut < most_cuts && std::abs(slope) > -0.2 * first_slope; ++cut) {
        size = low + (high - low) * std::clamp(low_slope / (low_slope - high_slope), 0.2, 0.8);
        slope = slope_at(size);
        (slope < 0 ? low : high) = size;
        (slope < 0 ? low_slope : high_slope) = slope;
      }
      if (slope > -0.2 * first_slope) size = low;
    }
    moved += size * step;
    if (linear) break;
  }
  for (const Index member : members_[vertices_[index]]) {
    const Index own = member / Constraint::most_vertices, place = member % Constraint::most_vertices;
    offsets_[own] += constraints_[own].carried(place, moved);
  }
  return positions_[index] += moved;
}

}  // namespace lissom
