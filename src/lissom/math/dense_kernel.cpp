#include "lissom/math/dense_kernel.hpp"

#include <bit>
#include <span>

#include "lissom/math/choose.hpp"
#include "lissom/math/pack.hpp"

namespace lissom {
namespace {

using P = Pack<double>;
constexpr int width = lanes<double>, strip_rows = DensePanel::strip_rows;
// A tile is the rows that are held in registers: three packs, and so `width` nodes.
constexpr int tile_rows = 3 * width;
constexpr int group_nodes = width == 8 ? 2 : 1;  // only AVX-512 has the registers for 18 sums

// Calls `use` with the number of packs that hold so many rows of a tile, as a constant.
template <class Use>
LISSOM_INLINE auto with_packs(int rows, const Use& use) {
  if (rows > 2 * width) return use(std::integral_constant<int, 3>());
  if (rows > width) return use(std::integral_constant<int, 2>());
  return use(std::integral_constant<int, 1>());
}

// Some packs of rows in the columns of some nodes.
template <int Packs, int Nodes>
struct Tile {
  static constexpr int columns = 3 * Nodes;
  P packs[columns][Packs];

  template <class Body>
  LISSOM_INLINE void for_each(const Body& body) {
#pragma GCC unroll 6
    for (int j = 0; j < columns; ++j) {
#pragma GCC unroll 3
      for (int i = 0; i < Packs; ++i) body(packs[j][i], i * width, j);
    }
  }

  // Subtracts the dot products, over the first `depth` columns of a panel, of the rows from `own` on with
  // those from `first` on. Each is summed in column order, so its bits do not depend on the tiling.
  LISSOM_INLINE void subtract(const DensePanel& panel, int depth, const double* own, int first) {
    const double* others[Nodes];
    for (int node = 0; node < Nodes; ++node) others[node] = panel.values + panel.place(first + 3 * node);
    for (std::size_t at = 0; at < std::size_t(depth) * strip_rows; at += strip_rows)
      for_each([&](P& sum, int i, int j) { sum -= load(own + at + i) * P(others[j / 3][at + j % 3]); });
  }
};

// Adds a tile, whose rows from `first_row` on are those of some nodes, to where the target has these.
#ifdef LISSOM_SPREADS_LANES
class Scatter {
 public:
  LISSOM_INLINE Scatter(const Index* ranks, int nodes, int first_row, const Index* place_of,
                        const DensePanel& target) {
    unsigned strips[width], rows_of[width], rows = 0;  // a bit for each row of a strip that is reached
    int last = -1;
    for (unsigned strip = ~0U; const Index rank : std::span(ranks, nodes)) {
      const unsigned place = place_of[rank], is_same = unsigned(place / width == strip);
      last += int(1 - is_same);
      strips[last] = strip = place / width;
      rows_of[last] = rows = (rows & -is_same) | 7U << 3 * (place % width);
    }
    for (int k = 0; k <= last; ++k) {
#pragma GCC unroll 3
      for (int row = 0; row < strip_rows; row += width) {
        const unsigned mask = rows_of[k] >> row & 0xff;
        pieces_[count_] = {target.values + std::size_t(strips[k]) * strip_rows * target.columns + row, mask,
                           first_row};
        count_ += int(mask != 0);
        early_ += int(mask != 0 && first_row < width);
        first_row += std::popcount(mask);
      }
    }
  }

  template <int Packs, int Nodes>
  LISSOM_INLINE void add(Tile<Packs, Nodes>& tile, const Index (&columns)[Nodes]) const {
    const auto add_piece = [&](const Piece& piece, int low) {
      const LaneSpread spread(piece.mask, piece.first_row - low * width);
      double* const pack = piece.pack;
#pragma GCC unroll 6
      for (int j = 0; j < 3 * Nodes; ++j) {
        double* const to = pack + std::size_t(columns[j / 3]) * 3 * strip_rows + j % 3 * strip_rows;
        store(to, load(to) + spread(tile.packs[j][low], tile.packs[j][std::min(low + 1, Packs - 1)]));
      }
    };
    int k = 0;
    for (; k < (Packs > 2 ? early_ : count_); ++k) add_piece(pieces_[k], 0);
    if constexpr (Packs > 2) {
      for (; k < count_; ++k) add_piece(pieces_[k], 1);
    }
  }

 private:
  // The consecutive rows of the tile that go to one pack of the target.
  struct Piece {
    double* pack;
    unsigned mask;
    int first_row;
  };
  Piece pieces_[2 * width + 1];
  int count_ = 0, early_ = 0;  // the second counts those that begin in the tile's first pack
};
#else
class Scatter {
 public:
  LISSOM_INLINE Scatter(const Index* ranks, int nodes, int first_row, const Index* place_of,
                        const DensePanel& target)
      : nodes_(nodes), first_row_(first_row) {
    for (int i = 0; i < nodes; ++i) rows_[i] = target.values + target.place(3 * place_of[ranks[i]]);
  }

  template <int Packs, int Nodes>
  LISSOM_INLINE void add(Tile<Packs, Nodes>& tile, const Index (&columns)[Nodes]) const {
    double values[3 * Nodes][tile_rows];
    tile.for_each([&](const P& sum, int i, int j) { store(values[j] + i, sum); });
    for (int i = 0; i < nodes_; ++i) {
      for (int j = 0; j < 3 * Nodes; ++j) {
        double* const to = rows_[i] + std::size_t(columns[j / 3]) * 3 * strip_rows + j % 3 * strip_rows;
        for (int axis = 0; axis < 3; ++axis) to[axis] += values[j][first_row_ + 3 * i + axis];
      }
    }
  }

 private:
  double* rows_[width];
  int nodes_, first_row_;
};
#endif

template <int Packs, int Nodes>
LISSOM_INLINE void subtract_tile(const PanelUpdate& update, const double* own, Index node,
                                 const Index* place_of, const Scatter& scatter) {
  Tile<Packs, Nodes> tile;
  tile.for_each([](P& sum, int, int) { sum = P(0.0); });
  tile.subtract(update.source, update.source.columns, own, 3 * node);
  Index columns[Nodes];
  for (int j = 0; j < Nodes; ++j) columns[j] = place_of[update.ranks[node + j]];
  scatter.add(tile, columns);
}

LISSOM_KERNEL void subtract_products(const PanelUpdate& given, const Index* place_of,
                                     const DensePanel& target) {
  const PanelUpdate update = given;  // which no store of a pack can alias
  for (Index begin = update.begin, end = 0; begin < update.end; begin = end) {
    end = std::min(begin / width * width + width, update.end);
    const int row = 3 * begin / width * width;
    const double* const own = update.source.values + update.source.place(row);
    const Scatter scatter(update.ranks + begin, end - begin, 3 * begin - row, place_of, target);
    const Index last = std::min(update.first + update.count, end);
    with_packs(3 * end - row, [&](auto packs) {
      Index node = update.first;
      for (; node + group_nodes <= last; node += group_nodes)
        subtract_tile<packs(), group_nodes>(update, own, node, place_of, scatter);
      if (group_nodes > 1 && node < last) subtract_tile<packs(), 1>(update, own, node, place_of, scatter);
    });
  }
}

// Of a block with a strip's stride. No root is on the way from one pivot to the next.
template <int Size>
LISSOM_INLINE bool factor_diagonal(const double* block, double (&factor)[Size][Size]) {
  bool is_positive = true;
#pragma GCC unroll 6
  for (int j = 0; j < Size; ++j) {
#pragma GCC unroll 6
    for (int i = j; i < Size; ++i) factor[j][i] = block[j * strip_rows + i];
  }
#pragma GCC unroll 6
  for (int j = 0; j < Size; ++j) {
    is_positive &= factor[j][j] > 0;
    const double reciprocal = 1 / factor[j][j], root = factor[j][j] = std::sqrt(reciprocal);
#pragma GCC unroll 6
    for (int k = j + 1; k < Size; ++k) {
#pragma GCC unroll 6
      for (int i = k; i < Size; ++i) factor[k][i] -= reciprocal * factor[j][k] * factor[j][i];
      factor[j][k] *= root;
    }
  }
  return is_positive;
}

// The rows from `row` on in the columns from `first` on, when all to their left is done.
template <int Packs, int Nodes>
LISSOM_INLINE bool factor_tile(const DensePanel& panel, int row, int first) {
  constexpr int size = 3 * Nodes;
  const double *const own = panel.values + panel.place(row), *const diagonal =
                                                                 panel.values + panel.place(first, first);
  double* const values = panel.values + panel.place(row, first);
  Tile<Packs, Nodes> tile;
  // Summed apart, many small products do not each round to a large entry.
  tile.for_each([](P& sum, int, int) { sum = P(0.0); });
  tile.subtract(panel, first, own, first);
  tile.for_each([&](P& sum, int i, int j) { sum += load(values + j * strip_rows + i); });
  const auto put = [&](const P& sum, int i, int j) { store(values + j * strip_rows + i, sum); };
  const auto substitute = [&](const double* block, int stride) {
    tile.for_each([&](P& sum, int i, int j) {
#pragma GCC unroll 6
      for (int k = 0; k < j; ++k) sum -= tile.packs[k][i / width] * P(block[k * stride + j]);
      sum *= P(block[j * stride + j]);
    });
  };
  if (first < row) {
    substitute(diagonal, strip_rows);
    tile.for_each(put);
    return true;
  }
  tile.for_each(put);
  double factor[size][size];
  if (!factor_diagonal(diagonal, factor)) return false;
  substitute(factor[0], size);
  constexpr double lane_numbers[]{0, 1, 2, 3, 4, 5, 6, 7};
  const P below_first = load(lane_numbers) + P(row - first);
  tile.for_each([&](const P& sum, int i, int j) {
    put(choose(below_first > P(j - i), sum, choose(below_first == P(j - i), P(factor[j][j]), P(0.0))), i, j);
  });
  return true;
}

LISSOM_KERNEL bool factor(const DensePanel& given, int first_strip, int end_strip) {
  const DensePanel panel = given;
  for (int row = first_strip * strip_rows; row < std::min(end_strip * strip_rows, panel.rows);
       row += tile_rows) {
    const int end = std::min(panel.columns, row + tile_rows);
    const bool is_positive = with_packs(panel.rows - row, [&](auto packs) {
      int first = 0;
      for (; first + 3 * group_nodes <= end; first += 3 * group_nodes) {
        if (!factor_tile<packs(), group_nodes>(panel, row, first)) return false;
      }
      return group_nodes == 1 || first == end || factor_tile<packs(), 1>(panel, row, first);
    });
    if (!is_positive) return false;
  }
  return true;
}

// Both substitutions take a tile and three columns at a time. Within a tile there are zeros above the
// diagonal, which make those rows harmless.

template <class Real>
LISSOM_INLINE P load_doubles(const Real* from) {
  if constexpr (std::is_same_v<Real, double>) {
    return load(from);
  } else {
    double values[width];
    for (int lane = 0; lane < width; ++lane) values[lane] = from[lane];
    return load(values);
  }
}

// A pack of rows in a node's columns. A substitution is one stream through memory, up or down, which alone
// keeps too few loads under way.
template <int Direction, class Real>
LISSOM_INLINE Vector3<P> load_columns(const Real* from) {
  constexpr std::ptrdiff_t bytes_ahead = 4096;  // it makes a factor of 100 MB a sixth quicker to solve
  for (int j = 0; j < 3 && width > 2; ++j)
    __builtin_prefetch(reinterpret_cast<const char*>(from + j * strip_rows) + Direction * bytes_ahead);
  return {load_doubles(from), load_doubles(from + strip_rows), load_doubles(from + 2 * strip_rows)};
}

template <class Real>
LISSOM_KERNEL void forward(const DensePanel& panel, const Real* values, double* vector) {
  for (int row = 0; row < panel.rows; row += tile_rows) {
    with_packs(panel.rows - row, [&, columns = panel.columns](auto packs) {
      const Real* tile = values + panel.place(row);
      P rest[packs()];
      const auto take = [&](double x, double y, double z) {
        for (int i = 0; i < packs(); ++i)
          rest[i] -= dot({P(x), P(y), P(z)}, load_columns<1>(tile + i * width));
        tile += 3 * strip_rows;
      };
      for (int i = 0; i < packs(); ++i) rest[i] = load(vector + row + i * width);
      for (int first = 0; first < std::min(columns, row); first += 3)
        take(vector[first], vector[first + 1], vector[first + 2]);
      const int own = std::min(columns - row, tile_rows);
      double known[tile_rows];
      for (int first = 0;; first += 3) {
        for (int i = 0; i < packs(); ++i) store(vector + row + i * width, rest[i]);
        if (first >= own) break;
        const Real *const a = tile + first, *const b = a + strip_rows, *const c = b + strip_rows;
        const double* const left = vector + row + first;
        const double x = known[first] = left[0] * a[0];
        const double y = known[first + 1] = (left[1] - x * a[1]) * b[1];
        const double z = known[first + 2] = (left[2] - x * a[2] - y * b[2]) * c[2];
        take(x, y, z);
      }
      for (int first = 0; first < own; first += 3)
        __builtin_memcpy(vector + row + first, known + first, sizeof(Vec3));
    });
  }
}

template <class Real>
LISSOM_KERNEL void backward(const DensePanel& panel, const Real* values, double* vector) {
  P below[DensePanel::most_columns];  // each column's products with the tiles so far
  for (int row = (panel.rows - 1) / tile_rows * tile_rows; row >= 0; row -= tile_rows) {
    with_packs(panel.rows - row, [&, columns = panel.columns](auto packs) {
      const Real* const tile = values + panel.place(row);
      const bool is_lowest = row + tile_rows >= panel.rows;
      const auto sums_at = [&](int first, const P* known) {
        Vector3<P> sums{P(0.0), P(0.0), P(0.0)};
        if (!is_lowest) sums = {below[first], below[first + 1], below[first + 2]};
        for (int i = packs() - 1; i >= 0; --i)
          sums += known[i] * load_columns<-1>(tile + first * strip_rows + i * width);
        return sums;
      };
      P known[packs()];
      for (int first = std::min(columns, row + tile_rows) - 3; first >= row; first -= 3) {
        const Real *const a = tile + first * strip_rows + first - row, *const b = a + strip_rows,
                          *const c = b + strip_rows;
        const Vec3 left{vector[first], vector[first + 1], vector[first + 2]};
        vector[first] = vector[first + 1] = vector[first + 2] = 0;
        for (int i = 0; i < packs(); ++i) known[i] = load(vector + row + i * width);
        const Vector3<P> sums = sums_at(first, known);
        const double z = (left.z - sum_of_lanes(sums.z)) * c[2];
        const double y = (left.y - sum_of_lanes(sums.y) - z * b[2]) * b[1];
        vector[first] = (left.x - sum_of_lanes(sums.x) - z * a[2] - y * a[1]) * a[0];
        vector[first + 1] = y;
        vector[first + 2] = z;
      }
      for (int i = 0; i < packs(); ++i) known[i] = load(vector + row + i * width);
      for (int first = std::min(columns, row) - 3; first >= 0; first -= 3) {
        const Vector3<P> sums = sums_at(first, known);
        below[first] = sums.x, below[first + 1] = sums.y, below[first + 2] = sums.z;
      }
    });
  }
}

}  // namespace

template <>
DenseKernels dense_kernels<compiled_set>() {
  return {subtract_products, factor, forward<double>, backward<double>, forward<float>, backward<float>};
}

}  // namespace lissom
