#include "lissom/device/multifrontal.hpp"

#include "lissom/device/front_kernels.hpp"
#include "lissom/math/elimination.hpp"
#include "lissom/solve/tuning.hpp"

namespace lissom::device {
namespace {

// Calls `launch` with as many lanes as suit so many sums of this length. A few long ones need many, to fill a
// GPU.
template <class Launch>
void with_lanes(std::size_t count, Index length, const Launch& launch) {
  if (length <= 32 || count > 16384) return launch(std::integral_constant<int, 8>());
  if (length <= 96 || count > 1024) return launch(std::integral_constant<int, warp_size>());
  launch(std::integral_constant<int, block_size>());
}

}  // namespace

// Finding an order costs many factorings, so the last one serves until its factor has grown.
void Multifrontal::plan(const Lists& own, const Lists& hosted) {
  if (plan_ && plan_->covers(hosted)) return;
  const Lists pattern = Lists::distinct(own.size(), own.size(), [&](Index node, const auto& add) {
    for (const Index other : own[node]) add(other);
    for (const Index other : hosted[node]) add(other);
  });
  is_uploaded_ = false;
  if (plan_) {
    plan_ = FrontPlan(pattern, plan_->order);
    if (plan_->multiplications <= tuning::stale_device_order * ordered_multiplications_) return;
  }
  plan_ = FrontPlan(pattern, order_of(pattern, Ordering::dissection));
  ordered_multiplications_ = plan_->multiplications;
}

void Multifrontal::upload() {
  const FrontPlan& plan = plan_.value();
  fronts_.assign(plan.fronts);
  children_.assign(plan.children);
  strips_.assign(plan.strips);
  places_.assign(plan.places);
  row_nodes_.assign(plan.row_nodes);
  row_fronts_.assign(plan.row_fronts);
  pivot_rows_.assign(plan.pivot_rows);
  for (const int parity : {0, 1}) scratch_[parity].resize(plan.scratch_numbers[parity]);
  factor_.resize(plan.block_count);
  loads_.resize(plan.row_nodes.size());
  handed_.resize(plan.row_nodes.size());
  has_failed_.resize(1);
  is_uploaded_ = true;
}

PlanView Multifrontal::view() const { return {fronts_, children_, places_, row_nodes_, row_fronts_}; }

void Multifrontal::factor_level(std::size_t index, const MatrixSum<double>& matrix, double shift) {
  const FrontPlan& plan = plan_.value();
  const FrontPlan::Level& level = plan.levels[index];
  const View<double> scratch = scratch_[index % 2];
  const Index widest = plan.fronts[level.first_front].width;
  // Launches a kernel on so many columns of the fronts up to `end`.
  const auto on_tiles = [&](Index end, Index columns, int threads_a_tile, auto kernel) {
    const std::size_t first = plan.first_strip[level.first_front];
    kernel.tiles = {strips_, first, unsigned((columns + Tiles::columns - 1) / Tiles::columns)};
    for_each((plan.first_strip[end] - first) * kernel.tiles.groups * warp_size * threads_a_tile, kernel);
  };
  on_tiles(level.end_front, level.most_rows, 4,
           AssembleFronts{view(), {}, matrix, shift, scratch, scratch_[1 - index % 2]});
  Index wide_end = level.end_front;  // of the fronts that have pivots left
  for (Index first = 0; first < widest; first += FrontPlan::step) {
    const std::size_t first_row = plan.first_row[level.first_front];
    for_each(3 * (plan.first_row[wide_end] - first_row),
             DivideColumns{view(), first_row, first, scratch, has_failed_});
    const Index end = first + FrontPlan::step;
    if (end >= widest) break;
    while (plan.fronts[wide_end - 1].width <= end) --wide_end;
    const bool ends_panel = end % FrontPlan::panel == 0;
    const Index limit =
        ends_panel ? widest : std::min(widest, (end / FrontPlan::panel + 1) * FrontPlan::panel);
    on_tiles(
        wide_end, limit - end, 1,
        UpdateColumns<false>{view(), {}, ends_panel ? end - FrontPlan::panel : first, end, limit, scratch});
  }
  on_tiles(level.end_front, level.most_below, 1, UpdateColumns<true>{view(), {}, 0, 0, 0, scratch});
  on_tiles(level.end_front, widest, 1, StoreFactor{view(), {}, scratch, factor_});
}

bool Multifrontal::factor(const MatrixSum<double>& matrix, double shift) {
  if (!is_uploaded_) upload();
  fill(has_failed_, 0);
  for (std::size_t level = 0; level < plan_.value().levels.size(); ++level)
    factor_level(level, matrix, shift);
  return has_failed_.front() == 0;
}

void Multifrontal::solve(In<Vec3> load, View<Vec3> solution) {
  const FrontPlan& plan = plan_.value();
  for (const FrontPlan::Level& level : plan.levels) {
    const std::size_t first = plan.first_row[level.first_front],
                      count = plan.first_row[level.end_front] - first;
    for_each(count, GatherLoads{view(), first, load, handed_, loads_});
    with_lanes(count, plan.fronts[level.first_front].width / 2, [&](auto lanes) {
      for_each_sum(count, SolveForward<decltype(lanes)::value>{view(), first, factor_, loads_, handed_});
    });
  }
  for (auto level = plan.levels.rbegin(); level != plan.levels.rend(); ++level) {
    const std::size_t first = plan.first_pivot[level->first_front];
    with_lanes(plan.first_pivot[level->end_front] - first, level->most_rows, [&](auto lanes) {
      for_each_sum(
          plan.first_pivot[level->end_front] - first,
          SolveBackward<decltype(lanes)::value>{view(), pivot_rows_, first, factor_, handed_, solution});
    });
  }
}

double Multifrontal::factoring_cost() const {
  const FrontPlan& plan = plan_.value();
  double launches = 0;
  for (const FrontPlan::Level& level : plan.levels)
    launches += 6 + 4.0 * plan.fronts[level.first_front].width / FrontPlan::step;  // each counts double
  return cost_of(launches, 4 * plan.bytes(), plan.multiplications);
}

double Multifrontal::solving_cost() const {
  const FrontPlan& plan = plan_.value();
  return cost_of(3.0 * double(plan.levels.size()), 2.0 * double(sizeof(Mat3) * plan.block_count));
}

}  // namespace lissom::device
