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
  std::vector<std::pair<Index, Index>>
      ends;  // a vertex, and most_vertices x constraint + its place in the constraint
  for (Index index = 0; index < Index(constraints.size()); ++index) {
    const Constraint& constraint = constraints[index];
    offsets_[index] = constraint.offset_at(position);
    if (constraint.kind != Constraint::Kind::bond && constraint.friction.limit == 0 &&
        constraint.gap_at(offsets_[index]) > 10 * constraint.barrier.range)
      continue;
    for (int i = 0; i < constraint.count; ++i) {
      if (free[constraint.vertices[i]] != Vec3())
        ends.emplace_back(constraint.vertices[i], Constraint::most_vertices * index + i);
    }
  }
  std::ranges::sort(ends);
  vertices_.clear();
  positions_.clear();
  free_.clear();
  first_.clear();
  members_.clear();
  for (const auto& [vertex, end] : ends) {
    if (vertices_.empty() || vertices_.back() != vertex) {
      vertices_.push_back(vertex);
      positions_.push_back(position[vertex]);
      free_.push_back(free[vertex]);
      first_.push_back(members_.size());
    }
    members_.push_back({end / Constraint::most_vertices, end % Constraint::most_vertices});
  }
  first_.push_back(members_.size());
}

template <bool WithHessian>
Response ConstrainedVertices::respond(Index index, const Vec3& step) const {
  Response sum;
  for (std::size_t i = first_[index]; i < first_[index + 1]; ++i) {
    const Constraint& constraint = constraints_[members_[i].constraint];
    const int place = members_[i].place;
    const Response response =
        constraint.respond<WithHessian>(offsets_[members_[i].constraint] + constraint.carried(place, step));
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
  for (std::size_t i = first_[index]; i < first_[index + 1]; ++i)
    offsets_[members_[i].constraint] +=
        constraints_[members_[i].constraint].carried(members_[i].place, moved);
  return positions_[index] += moved;
}

}  // namespace lissom
