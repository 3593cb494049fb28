#pragma once

#include "lissom/math/aligned.hpp"
#include "lissom/math/block_matrix.hpp"
#include "lissom/model/topology.hpp"
#include "lissom/solve/sweep/constrained_vertices.hpp"
#include "lissom/solve/sweep/matrix_kernel.hpp"

namespace lissom {

class Archive;

/// Coloured Gauss-Seidel sweeps for the vertices whose tets the vertex kernel lacks. A node of a quadratic
/// tet would cost that kernel the whole tet, ten times over. So these sweeps take the true gradient once, and
/// then follow the Hessian of the last factoring, turned with the material since.
class MatrixSweep {
 public:
  /// Damped linear tets cost the vertex kernel four times as much as others, so it may take them too.
  MatrixSweep(const Model& model, const Topology& topology, bool takes_damped = false);

  bool empty() const { return rows_.empty(); }
  bool has(Index vertex) const { return !empty() && lane_of_[vertex] >= 0; }

  /// Takes its rows of a Hessian. `owner` is what will turn it, if anything.
  void load(const BlockMatrix& hessian, const void* owner);
  const void* owner() const { return owner_; }
  bool is_loaded() const { return is_loaded_; }
  void drop() { is_loaded_ = false; }

  /// For each vertex of the model, its rotation since the Hessian was taken.
  void turn(const std::vector<Mat3>& turns);

  struct Effort {
    int sweeps;
    double relaxation;
    double fraction;  ///< by which the Hessian is divided
  };
  /// `gradient` is that at `position`, without the constraints. `springs` stiffen each vertex, if not empty.
  /// `constrained` must be reset at that position, with these vertices free.
  void relax(const Field& gradient, const Field& free, std::span<const double> springs, Effort effort,
             ConstrainedVertices& constrained, Field& position);

  /// As `Minimiser::serialise`, for one that is loaded.
  void serialise(Archive& archive, const void* owner);

 private:
  using Small = std::array<float, 9>;
  struct Row {
    Index vertex, lane;
    Small turn, compliance;  // the second is the diagonal block's inverse, times `stiffness`
    double stiffness;        // the block's trace
  };
  // A row that constraints move.
  struct Held {
    Index row;
    Vec3 gradient, moved;  // before the sweeps, and its move since
    Mat3 hessian;
  };

  void move_constrained(std::size_t colour, double unit, double relaxation, ConstrainedVertices& constrained,
                        Field& position);
  float& load_at(Index lane, int pack) {
    return loads_[(std::size_t(lane / kernel_.lanes) * 4 + pack) * kernel_.lanes + lane % kernel_.lanes];
  }

  MatrixKernel kernel_;
  std::vector<Row> rows_;  // by ascending vertex
  std::vector<Index> lane_of_;
  std::vector<std::size_t> first_batch_{0};  // for each colour, and one more
  std::vector<std::uint32_t> first_slot_{0};
  AlignedVector<std::uint32_t> columns_;
  AlignedVector<float> blocks_, loads_, move_;
  Field alone_;
  std::vector<Held> held_;  // as the constrained vertices
  Lists held_by_colour_;
  const void* owner_ = nullptr;
  bool is_loaded_ = false;
};

}  // namespace lissom
