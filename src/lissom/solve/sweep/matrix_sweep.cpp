#include "lissom/solve/sweep/matrix_sweep.hpp"

#include <utility>
#include "lissom/base/archive.hpp"
#include "lissom/math/decompose.hpp"
#include "lissom/math/field_algebra.hpp"
#include "lissom/solve/sweep/layout.hpp"

namespace lissom {
namespace {

std::array<float, 9> single(const Mat3& matrix) {
  std::array<float, 9> entries{};
  for (int i = 0; i < 9; ++i) entries[i] = float(matrix[i / 3][i % 3]);
  return entries;
}

Mat3 widened(const std::array<float, 9>& a) {
  return {{a[0], a[1], a[2]}, {a[3], a[4], a[5]}, {a[6], a[7], a[8]}};
}

// Of a diagonal block over its trace. A held axis, whose row is zero, and a negative curvature count as
// stiff.
Mat3 compliance_of(Mat3 block) {
  for (int axis = 0; axis < 3; ++axis) block[axis][axis] += double(block[axis] == Vec3());
  constexpr double least = 1e-6;  // which single precision still resolves
  if (block.x.x > least && cross(block.x, block.y).z > least * least && determinant(block) > least * least)
    return inverse(block);
  const auto [values, vectors] = eigenpairs(block);
  Mat3 compliance;
  for (int i = 0; i < 3; ++i)
    compliance += outer(vectors[i] / (values[i] > least ? values[i] : 1), vectors[i]);
  return compliance;
}

}  // namespace

MatrixSweep::MatrixSweep(const Model& model, const Topology& topology, bool takes_damped)
    : kernel_(with_instruction_set(preferred_instruction_set(),
                                   [](auto set) { return matrix_kernel<set()>(); })) {
  std::vector<bool> is_own(model.rest.size());
  for (Index tet = 0; tet < Index(model.tets.size()); ++tet) {
    if (!model.is_swept(tet) || (takes_damped && model.material_of(tet).damping > 0))
      model.for_nodes(tet, [&](Index node) { is_own[node] = topology.block_of(model, node) < 0; });
  }
  if (std::ranges::count(is_own, true) == 0) return;

  const std::size_t lanes = kernel_.lanes;
  const auto length_of = [&](Index vertex) { return topology.neighbours[vertex].size(); };
  const Lists colours = colour_classes(topology.neighbours);
  std::vector<Index> vertex_in;
  for (Index colour = 0; colour < colours.size(); ++colour) {
    const std::size_t first = vertex_in.size();
    std::ranges::copy_if(colours[colour], std::back_inserter(vertex_in),
                         [&](Index vertex) { return is_own[vertex]; });
    if (vertex_in.size() == first) continue;
    // Rows of like length go together, which saves padding, but only nearby ones.
    for (std::size_t begin = first; begin < vertex_in.size(); begin += 32 * lanes) {
      std::ranges::sort(std::span(vertex_in).subspan(begin, std::min(32 * lanes, vertex_in.size() - begin)),
                        std::greater(), [&](Index vertex) { return std::pair(length_of(vertex), -vertex); });
    }
    first_batch_.push_back((vertex_in.size() + lanes - 1) / lanes);
    vertex_in.resize(first_batch_.back() * lanes, -1);
  }
  lane_of_.assign(model.rest.size(), -1);
  for (Index lane = 0; lane < Index(vertex_in.size()); ++lane) {
    if (vertex_in[lane] >= 0) lane_of_[vertex_in[lane]] = lane;
    if (lane % lanes == 0) first_slot_.push_back(first_slot_.back() + length_of(vertex_in[lane]) - 1);
  }
  // A slot that pads a row reads the row's own move, which no other thread writes.
  columns_.resize(first_slot_.back() * lanes);
  for (std::size_t lane = 0; lane < vertex_in.size(); ++lane) {
    std::size_t slot = first_slot_[lane / lanes];
    const Index vertex = vertex_in[lane];
    for (const Index other : vertex < 0 ? std::span<const Index>() : topology.neighbours[vertex]) {
      if (other != vertex && is_own[other]) columns_[slot++ * lanes + lane % lanes] = 4 * lane_of_[other];
    }
    for (; slot < first_slot_[lane / lanes + 1]; ++slot) columns_[slot * lanes + lane % lanes] = 4 * lane;
  }
  for (Index vertex = 0; vertex < model.vertex_count(); ++vertex) {
    if (is_own[vertex]) rows_.push_back({vertex, lane_of_[vertex]});
  }
  blocks_.resize(9 * columns_.size());
  loads_.resize(4 * vertex_in.size());
  move_ = loads_;
  alone_.resize(rows_.size());
}

void MatrixSweep::load(const BlockMatrix& hessian, const void* owner) {
  owner_ = owner;
  is_loaded_ = true;
  const std::size_t lanes = kernel_.lanes;
  parallel_for(rows_.size(), 256, [&](std::size_t index) {
    Row& row = rows_[index];
    const std::span<const Index> others = hessian.pattern()[row.vertex];
    const Mat3* const blocks = hessian.row(row.vertex);
    const Mat3& diagonal = blocks[std::ranges::lower_bound(others, row.vertex) - others.begin()];
    row.stiffness = trace(diagonal) != 0 ? std::abs(trace(diagonal)) : 1;
    row.compliance = single(compliance_of((1 / row.stiffness) * diagonal));
    row.turn = single(Mat3::identity());
    const Mat3 divisor = (1 / row.stiffness) * widened(row.compliance);
    float* slot = blocks_.data() + 9 * lanes * first_slot_[row.lane / lanes] + row.lane % lanes;
    for (std::size_t i = 0; i < others.size(); ++i) {
      if (others[i] == row.vertex || lane_of_[others[i]] < 0) continue;
      for (const float entry : single(divisor * blocks[i])) *std::exchange(slot, slot + lanes) = entry;
    }
  });
}

void MatrixSweep::turn(const std::vector<Mat3>& turns) {
  parallel_for(rows_.size(), light_grain,
               [&](std::size_t i) { rows_[i].turn = single(turns[rows_[i].vertex]); });
}

// The kernel has given such a row what its neighbours ask for. Its own load stays in double precision, since
// near a balance a contact's force cancels all but a little of it.
void MatrixSweep::move_constrained(std::size_t colour, double unit, double relaxation,
                                   ConstrainedVertices& constrained, Field& position) {
  for (const Index index : held_by_colour_[Index(colour)]) {
    Held& held = held_[index];
    const Row& row = rows_[held.row];
    const Mat3 turn = widened(row.turn);
    float* const move = &move_[std::size_t{4} * row.lane];
    const auto in_kernel = [&] { return transposed(turn) * held.moved / unit; };
    const Vec3 last = in_kernel(), asked = last + (Vec3{move[0], move[1], move[2]} - last) / relaxation;
    const Vec3 place = constrained.move(
        index, held.gradient + held.hessian * (held.moved - turn * (unit * asked)), held.hessian);
    held.moved += place - std::exchange(position[row.vertex], place);
    for (int axis = 0; axis < 3; ++axis) move[axis] = float(in_kernel()[axis]);
  }
}

void MatrixSweep::relax(const Field& gradient, const Field& free, std::span<const double> springs,
                        Effort effort, ConstrainedVertices& constrained, Field& position) {
  parallel_for(rows_.size(), light_grain, [&](std::size_t i) {
    const Row& row = rows_[i];
    const Vec3 force = transposed(widened(row.turn)) * times(free[row.vertex], gradient[row.vertex]);
    alone_[i] = -effort.fraction / row.stiffness * (widened(row.compliance) * force);
  });
  const double unit = largest_magnitude(alone_);
  if (!std::isnormal(unit)) return;
  // A spring's share is that beside the block's softest direction, or more.
  const auto factor_of = [&](const Row& row) {
    return springs.empty() ? 1
                           : 1 / (1 + springs[row.vertex] * trace(widened(row.compliance)) / row.stiffness);
  };
  parallel_for(rows_.size(), light_grain, [&](std::size_t i) {
    for (int axis = 0; axis < 3; ++axis) load_at(rows_[i].lane, axis) = float(alone_[i][axis] / unit);
    load_at(rows_[i].lane, 3) = float(factor_of(rows_[i]));
  });

  held_.clear();
  std::vector<Index> colours;
  for (const Index vertex : constrained.vertices()) {
    const auto index = Index(std::ranges::lower_bound(rows_, vertex, {}, &Row::vertex) - rows_.begin());
    const Row& row = rows_[index];
    const Mat3 turn = widened(row.turn);
    held_.push_back({index,
                     times(free[vertex], gradient[vertex]),
                     {},
                     row.stiffness / (effort.fraction * factor_of(row)) * turn *
                         inverse(widened(row.compliance)) * transposed(turn)});
    for (int axis = 0; axis < 3; ++axis) load_at(row.lane, axis) = 0;
    colours.push_back(Index(std::ranges::upper_bound(first_batch_, std::size_t(row.lane / kernel_.lanes)) -
                            first_batch_.begin()) -
                      1);
  }
  held_by_colour_ = Lists::by_label(Index(first_batch_.size()) - 1, colours);

  std::ranges::fill(move_, 0.0F);
  const MatrixArrays arrays{move_.data(),    loads_.data(),  first_slot_.data(),
                            columns_.data(), blocks_.data(), float(effort.relaxation)};
  for (int sweep = 0; sweep < effort.sweeps; ++sweep) {
    for (std::size_t colour = 0; colour + 1 < first_batch_.size(); ++colour) {
      const std::size_t first = first_batch_[colour];
      parallel_ranges(
          first_batch_[colour + 1] - first, 256 / kernel_.lanes,
          [&](std::size_t begin, std::size_t end) { kernel_.relax(arrays, first + begin, first + end); });
      move_constrained(colour, unit, effort.relaxation, constrained, position);
    }
  }
  for (const Held& held : held_) std::fill_n(&move_[std::size_t{4} * rows_[held.row].lane], 3, 0.0F);
  parallel_for(rows_.size(), light_grain, [&](std::size_t i) {
    const Row& row = rows_[i];
    const float* const move = &move_[std::size_t{4} * row.lane];
    position[row.vertex] +=
        unit * times(free[row.vertex], widened(row.turn) * Vec3{move[0], move[1], move[2]});
  });
}

void MatrixSweep::serialise(Archive& archive, const void* owner) {
  owner_ = owner;
  is_loaded_ = true;
  archive.expect(archive.exchange(kernel_.lanes) == kernel_.lanes);
  archive.block(std::span(blocks_));
  for (Row& row : rows_) archive(row.turn, row.compliance, row.stiffness);
}

}  // namespace lissom
