#include "lissom/solve/sweep/linked_vertices.hpp"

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

void LinkedVertices::reset(std::span<const Link> links, const Field& free, const Field& position) {
  links_ = links;
  offsets_.resize(links.size());
  std::vector<std::pair<Index, Index>> ends;  // a vertex, and most_vertices x link + its place in the link
  for (Index index = 0; index < Index(links.size()); ++index) {
    const Link& link = links[index];
    offsets_[index] = link.offset_at(position);
    if (link.kind != Link::Kind::bond && link.friction.limit == 0 &&
        link.gap_at(offsets_[index]) > 10 * link.barrier.range)
      continue;
    for (int i = 0; i < link.count; ++i) {
      if (free[link.vertices[i]] != Vec3())
        ends.emplace_back(link.vertices[i], Link::most_vertices * index + i);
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
    members_.push_back({end / Link::most_vertices, end % Link::most_vertices});
  }
  first_.push_back(members_.size());
}

template <bool WithHessian>
Response LinkedVertices::respond(Index index, const Vec3& step) const {
  Response sum;
  for (std::size_t i = first_[index]; i < first_[index + 1]; ++i) {
    const Link& link = links_[members_[i].link];
    const int place = members_[i].place;
    const Response response =
        link.respond<WithHessian>(offsets_[members_[i].link] + link.carried(place, step));
    sum.gradient += link.shared(place, response.gradient);
    if (!WithHessian) continue;
    sum.hessian += link.has_lever ? transposed(link.carrier(place)) * response.hessian * link.carrier(place)
                                  : link.weights[place] * link.weights[place] * response.hessian;
  }
  return sum;
}

Vec3 LinkedVertices::move(Index index, const Vec3& gradient, const Mat3& hessian) {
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
    offsets_[members_[i].link] += links_[members_[i].link].carried(members_[i].place, moved);
  return positions_[index] += moved;
}

}  // namespace lissom
