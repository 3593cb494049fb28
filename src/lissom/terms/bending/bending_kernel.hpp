// The energy and gradient of bending, one hinge to a SIMD lane.
#pragma once

#include "lissom/math/block_matrix.hpp"
#include "lissom/math/instruction_set.hpp"

namespace lissom {

inline constexpr int hinge_block = 512, hinge_run = 8;  ///< the second is whole packs of any instruction set

/// Hinges that lie close together, and so share few points. Unused places are zero.
struct alignas(64) HingeBlock {
  std::uint32_t corners[4][hinge_block];  ///< offsets into the block's points, which are (x, y, z, unused)
  double crush[2][hinge_block];           ///< see HingeShape
  double rest_angle[hinge_block];
  double branch[hinge_block];  ///< the excess is taken within half a turn of this
  double excess[hinge_block];  ///< the angle less the rest angle
};

/// `N` values for each hinge, zero at first, stored so that a pack of hinges loads each at once.
template <class T, int N>
class HingeTable {
 public:
  explicit HingeTable(std::size_t hinges = 0) : values_((hinges + run - 1) / run * run * N) {}

  T& operator()(std::size_t hinge, int column) { return values_[place(hinge, column)]; }
  const T& operator()(std::size_t hinge, int column) const { return values_[place(hinge, column)]; }

 private:
  static constexpr std::size_t run = hinge_run;
  static std::size_t place(std::size_t hinge, int column) {
    return (hinge / run * N + column) * run + hinge % run;
  }

  AlignedVector<T> values_;
};

/// The factors of the plate's stiffness. A hinge's four neighbours are the other two edges of its first side,
/// and then those of its second. A missing one is the hinge itself, with no weight.
struct PlateTables {
  static constexpr int own = 4;

  explicit PlateTables(std::size_t hinges = 0)
      : padded_count(Index((hinges + hinge_block - 1) / hinge_block * hinge_block)),
        neighbours(hinges),
        facing(hinges),
        shares(hinges),
        returns(hinges),
        stiffnesses(hinges) {}

  Index padded_count;  ///< the tilts are those of so many first sides, and then of the second
  HingeTable<std::uint32_t, 4> neighbours;
  HingeTable<std::uint32_t, 4> facing;  ///< the tilt of each neighbour that lies in the shared face
  /// The first side's tilt, from the neighbours' turns and the hinge's `own`. The second side has the rest.
  HingeTable<double, 5> shares;
  HingeTable<double, 4> returns;  ///< the weight of the hinge's turn in each neighbour's share
  /// Each side's moment, from the tilts of its two neighbours and from its `own`, or `own` + 1 for the
  /// second.
  HingeTable<double, 6> stiffnesses;
};

/// Where they are given a range of hinges, it begins a block, and they fill up its last pack.
struct BendingKernels {
  /// Sets the excess of the first `count` hinges, and writes their turns. Both fill up their last pack.
  void (*measure)(HingeBlock& block, int count, const double* points, double* turns);
  /// Shares each turn between its two sides.
  void (*tilt)(const PlateTables& plate, int begin, int end, const double* turns, double* tilts);
  /// Writes each second side's moment, and how much more the first side has.
  void (*resist)(const PlateTables& plate, int begin, int end, const double* tilts, double* moments,
                 double* imbalances);
  /// Adds the imbalances by the transpose of `tilt`, which makes the moments the energy's derivatives by the
  /// turns. Returns that energy.
  double (*balance)(const PlateTables& plate, int begin, int end, const double* turns,
                    const double* imbalances, double* moments);
  /// Adds the turns' derivatives, each times its moment, to sums that are laid out as the points are.
  void (*spread)(const HingeBlock& block, int count, const double* points, const double* moments,
                 double* sums);
  /// Writes the blocks of a run of hinges from `first` on: each one's moment times its turn's second
  /// derivatives.
  void (*curve)(const HingeBlock& block, int first, const double* points, const double* moments,
                Stencil<4>* stencils);
};

template <InstructionSet Set>
BendingKernels bending_kernels();

}  // namespace lissom
