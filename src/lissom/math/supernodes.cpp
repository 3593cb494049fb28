#include "lissom/math/supernodes.hpp"

#include <utility>

namespace lissom {
namespace {

// A pattern in the ranks of an order. Every pass needs just one side of the diagonal, and which side a
// neighbour is on is a toss-up for the branch predictor, so the sides are parted once.
class RankedPattern {
 public:
  RankedPattern(const Lists& pattern, std::span<const Index> order)
      : first_(order.size() + 1), diagonal_(order.size()), ranks_(pattern.items.size()) {
    std::vector<Index> rank_of(order.size());
    for (Index rank = 0; rank < size(); ++rank) rank_of[order[rank]] = rank;
    for (Index rank = 0; rank < size(); ++rank) {
      std::size_t low = first_[rank], high = first_[rank + 1] = low + pattern[order[rank]].size();
      for (const Index node : pattern[order[rank]]) {
        const Index other = ranks_[low] = ranks_[high - 1] = rank_of[node];
        low += std::size_t(other < rank);
        high -= std::size_t(other > rank);
      }
      diagonal_[rank] = {low, high};
    }
  }

  Index size() const { return Index(diagonal_.size()); }
  std::span<const Index> earlier(Index rank) const {
    return {ranks_.data() + first_[rank], ranks_.data() + diagonal_[rank].first};
  }
  std::span<const Index> later(Index rank) const {
    return {ranks_.data() + diagonal_[rank].second, ranks_.data() + first_[rank + 1]};
  }

 private:
  std::vector<std::size_t> first_;
  std::vector<std::pair<std::size_t, std::size_t>> diagonal_;  // where it begins and ends
  std::vector<Index> ranks_;
};

// For each column, the first row below the diagonal in the factor. A root has one past the last.
std::vector<Index> elimination_tree(const RankedPattern& pattern) {
  std::vector<Index> parent(pattern.size(), pattern.size()), ancestor(parent);
  for (Index rank = 0; rank < pattern.size(); ++rank) {
    for (Index at : pattern.earlier(rank)) {
      while (at < rank) {
        const Index next = std::exchange(ancestor[at], rank);
        parent[at] = std::min(parent[at], rank);
        at = next;
      }
    }
  }
  return parent;
}

// Numbers for a forest's members, such that each subtree is a run that ends in its root.
struct Postorder {
  std::vector<Index> first, last;  // of each subtree

  // A member takes as many numbers as its width.
  Postorder(std::span<const Index> parent, const std::vector<Index>& width)
      : first(parent.size()), last(parent.size()) {
    std::vector<Index> inner(parent.size() + 1);  // the numbers below each member, and then in the forest
    for (std::size_t i = 0; i < parent.size(); ++i) inner[parent[i]] += inner[i] + width[i];
    std::vector<Index> room_end(inner);
    for (Index i = Index(parent.size()) - 1; i >= 0; --i) {
      last[i] = room_end[parent[i]] - 1;
      first[i] = room_end[parent[i]] -= inner[i] + width[i];
      room_end[i] = first[i] + inner[i];
    }
  }
};

// The rows of each column, after Gilbert, Ng and Peyton. A row lies in the columns of a subtree, so it counts
// 1 at each leaf of that, and -1 where two of their paths meet and above its root.
std::vector<Index> column_lengths(const RankedPattern& pattern, std::span<const Index> parent) {
  const Index count = pattern.size();
  const Postorder post(parent, std::vector<Index>(count, 1));
  std::vector<Index> column_at(count), length(count + 1), ancestor(count + 1);
  std::iota(ancestor.begin(), ancestor.end(), 0);
  for (Index column = 0; column < count; ++column) column_at[post.last[column]] = column;
  std::vector<Index> last_leaf(count, -1), leaves(count + 1);  // the first in postorder, for each row
  for (const Index column : column_at) {
    const Index first = post.first[column], own = post.last[column];
    length[column] += Index(first == own);
    --length[parent[column]];
    Index found = 0;
    for (const Index row : pattern.later(column)) {
      const Index before = leaves[found] = last_leaf[row];
      found += Index(before < first);
      last_leaf[row] = own;
    }
    length[column] += found;
    for (const Index before : std::span(leaves.data(), found)) {
      if (before < 0) continue;
      Index meeting = ancestor[column_at[before]];
      while (meeting != ancestor[meeting]) meeting = ancestor[meeting] = ancestor[ancestor[meeting]];
      --length[meeting];
    }
    ancestor[column] = parent[column];
  }
  for (Index column = 0; column < count; ++column) length[parent[column]] += length[column];
  return length;
}

// About the cycles that a supernode takes: to multiply, to scatter its update, to be stored and solved with,
// and to be visited at all. On drapes and piles, twice or half these overheads changes little.
double cost_of(double width, double below) {
  const double products = width * (below * (below + width) + width * width / 3);
  return products + below * (0.8 * below + 20) + 6 * width * (width + below) + 250;
}

// The width of the supernode that ends in each column, or 0 for a column that has joined its parent.
std::vector<Index> amalgamate(std::span<const Index> parent, std::span<const Index> length) {
  const auto count = Index(parent.size());
  Lists children = Lists::by_label(count + 1, parent);
  std::vector<Index> width(count, 1);
  for (Index column = 0; column < count; ++column) {
    const std::span own(children.items.data() + children.first[column], children[column].size());
    if (own.size() > 1) {
      std::ranges::sort(own,
                        [&](Index a, Index b) { return std::pair(length[a], a) > std::pair(length[b], b); });
    }
    for (const Index child : own) {
      const double below = length[column] - 1;
      if (cost_of(width[column] + width[child], below) <
          cost_of(width[column], below) + cost_of(width[child], length[child] - 1))
        width[column] += std::exchange(width[child], 0);
    }
  }
  return width;
}

// A row lies in the supernodes on the way up from each of its entries. Taken in order, the rows come sorted.
void list_rows(const RankedPattern& pattern, std::span<const Index> column_at,
               std::span<const Index> supernode_of, std::span<const Index> above, Lists& below) {
  below.items.resize(below.first.back());
  std::vector<std::size_t> next(below.first);
  std::vector<Index> seen_in(below.size(), -1);
  for (Index rank = 0; rank < pattern.size(); ++rank) {
    poll_now_and_then(rank);
    seen_in[supernode_of[column_at[rank]]] = rank;
    for (const Index column : pattern.earlier(column_at[rank])) {
      for (Index at = supernode_of[column]; seen_in[at] != rank; at = above[at]) {
        seen_in[at] = rank;
        below.items[next[at]++] = rank;
      }
    }
  }
}

}  // namespace

Supernodes find_supernodes(const Lists& pattern, std::span<const Index> order) {
  const RankedPattern ranked(pattern, order);
  const Index count = pattern.size();
  const std::vector<Index> parent = elimination_tree(ranked), length = column_lengths(ranked, parent),
                           width = amalgamate(parent, length);
  std::vector<Index> top(count + 1, count), top_above(count);  // the last column of a supernode
  for (Index column = count - 1; column >= 0; --column) {
    top_above[column] = top[parent[column]];
    top[column] = width[column] > 0 ? column : top_above[column];
  }
  std::vector<Index> last = Postorder(top_above, width).last, column_at(count);
  for (Index column = count - 1; column >= 0; --column) column_at[last[top[column]]--] = column;

  Supernodes found{std::vector<Index>(count), std::vector<Index>(count), {0}};
  std::vector<Index> supernode_of(count + 1), above;
  for (Index rank = 0; rank < count; ++rank) {
    const Index column = column_at[rank];
    supernode_of[column] = Index(above.size());
    if (width[column] == 0) continue;
    above.push_back(parent[column]);
    found.first_rank.push_back(rank + 1);
    found.below.first.push_back(found.below.first.back() + length[column] - 1);
  }
  for (Index& one : above) one = supernode_of[one];
  for (Index rank = 0; rank < count; ++rank)
    found.rank_of[found.node_at[rank] = order[column_at[rank]]] = rank;
  list_rows(ranked, column_at, supernode_of, above, found.below);
  return found;
}

}  // namespace lissom
