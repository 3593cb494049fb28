// The plan of a multifrontal factorisation (Duff and Reid 1983), in levels whose fronts are independent.
#pragma once

#include <array>

#include "lissom/math/lists.hpp"

namespace lissom::device {

/// A dense matrix among some nodes, of which the first `width` are eliminated in it.
struct Front {
  Index width, size;
  Index first_child, end_child;
  std::size_t first_row;     ///< in `FrontPlan::row_nodes`
  std::size_t first_number;  ///< in the scratch space of its level
  std::size_t first_block;   ///< in the factor, where it has size x width blocks
};

struct Child {
  Index front;
  std::size_t first_place;  ///< in `FrontPlan::places`
};

/// Some rows of a front, from `first` on.
struct Strip {
  static constexpr int rows = 16;
  Index front, first;
};

struct FrontPlan {
  /// The nodes that one round of launches eliminates in each front, and those after which the columns further
  /// on are brought up to date.
  static constexpr int step = 4, panel = 32;

  /// The fronts at one depth of the tree, the widest first.
  struct Level {
    Index first_front, end_front;
    Index most_rows = 0, most_below = 0;
  };

  FrontPlan(const Lists& pattern, std::vector<Index> first_order);

  /// Whether the factor has room for these blocks too.
  bool covers(const Lists& pattern) const;
  double bytes() const;

  std::vector<Index> order, rank_of, front_of_rank;
  std::vector<Level> levels;  ///< the deepest first
  std::vector<Front> fronts;
  std::vector<Child> children;
  std::vector<Index> places;  ///< for each child and each row of its parent, the child's row or -1
  std::vector<Index> row_nodes, row_fronts;
  std::vector<Index> pivot_rows;
  std::vector<Strip> strips;
  std::vector<std::size_t> first_row{0}, first_pivot{0}, first_strip{0};  ///< of each front, and one more
  std::array<std::size_t, 2> scratch_numbers{};                           ///< of the even and the odd levels
  std::size_t block_count = 0;
  double multiplications = 0;
};

}  // namespace lissom::device
