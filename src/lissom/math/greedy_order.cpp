// Greedy elimination on the quotient graph, with the approximate degrees of Amestoy, Davis and Duff. The next
// pivot is the one that adds the least fill for its size, as Rothberg and Eisenstat estimate it.
//
// An element is an eliminated pivot, and stands for the clique of its neighbours. A variable is one node, or
// several that have come to have the same neighbours.
#include "lissom/math/greedy_order.hpp"

#include <bit>
#include <utility>

namespace lissom {
namespace {

// Lists of variables by a small key. Within one, the last to come is taken first.
class Buckets {
 public:
  Buckets(Index variables, Index keys)
      : links_(variables + keys + 1), first_key_(variables), end_(variables + keys) {
    for (Link& link : links_) link.next = end_;
  }

  void insert(Index variable, Index key) {
    const Index head = std::min(first_key_ + key, end_ - 1),
                next = std::exchange(links_[head].next, variable);
    links_[variable] = {head, next};
    links_[next].before = variable;
    least_ = std::min(least_, head);
  }
  void remove(Index variable) {
    const auto [before, next] = links_[variable];
    links_[before].next = next;
    links_[next].before = before;
  }
  Index take_least() {
    while (links_[least_].next == end_) ++least_;
    const Index variable = links_[least_].next;
    remove(variable);
    return variable;
  }

 private:
  struct Link {
    Index before, next;
  };
  std::vector<Link> links_;  // of the variables, of the keys, and one that ends every list
  Index first_key_, end_, least_ = end_;
};

class QuotientGraph {
 public:
  QuotientGraph(const Lists& pattern, double credit)
      : credit_(credit),
        nodes_(pattern.size()),
        weight_(pattern.size(), 1),
        outside_(pattern.size()),
        seen_in_(pattern.size(), -1),
        with_hash_(std::bit_ceil(unsigned(pattern.size())), -1),
        items_(pattern.items),
        buckets_(pattern.size(), keys_per_degree * pattern.size()) {
    // Every pivot would scan a hub's neighbours, and it comes last in any case.
    const double most = std::max(16.0, 10 * std::sqrt(pattern.size()));
    for (Index node = 0; node < pattern.size(); ++node) {
      const auto length = Index(pattern[node].size());
      nodes_[node] = {pattern.first[node], 0, length, length - 1, node};
      if (length > most) {
        hubs_.push_back(node);
        weight_[node] = 0;
        continue;
      }
      enqueue(node, 0);
      ++left_;
    }
    order_.reserve(pattern.size());
  }

  std::vector<Index> eliminate_all() && {
    for (Index step = 0; left_ > 0; ++step) {
      poll_now_and_then(step);
      eliminate(buckets_.take_least());
    }
    order_.insert(order_.end(), hubs_.begin(), hubs_.end());
    return std::move(order_);
  }

 private:
  static constexpr Index keys_per_degree = 4;

  struct Node {
    std::size_t first;  // among the items
    Index elements,
        length;         // a variable lists its elements and then its variables; an element, its variables
    Index degree;       // the weight of a variable's neighbours, or of an element's variables
    Index next_member;  // in the ring of a variable's nodes
    Index next_with_hash;
    unsigned hash;
  };

  std::span<Index> items_of(Index node) {
    return {&items_[nodes_[node].first], std::size_t(nodes_[node].length)};
  }

  // Of a variable's neighbours, those in a `clique` are joined already.
  void enqueue(Index variable, double clique) {
    const double degree = nodes_[variable].degree;
    const double fill = std::max(degree * degree - credit_ * clique * clique, 0.0);
    buckets_.insert(variable, Index(keys_per_degree * std::sqrt(fill / std::sqrt(weight_[variable]))));
  }

  void put_in_order(Index variable, Index weight) {
    for (Index node = variable, i = 0; i < weight; ++i) order_.push_back(node = nodes_[node].next_member);
    left_ -= weight;
    weight_[variable] = 0;
  }

  void eliminate(Index pivot) {
    put_in_order(pivot, weight_[pivot]);
    gather_clique(pivot);
    measure_outsides();
    Index total = 0, kept = 0;
    for (const Index variable : clique_) {
      if (!prune(variable, pivot)) {
        put_in_order(variable, -weight_[variable]);
        continue;
      }
      total -= weight_[clique_[kept++] = variable];
    }
    clique_.resize(kept);
    for (const Index variable : clique_) merge_alike(variable);
    nodes_[pivot] = {items_.size(), 0, 0, total, nodes_[pivot].next_member};
    for (const Index variable : clique_) {
      const Index weight = weight_[variable] = -weight_[variable];
      if (weight == 0) continue;
      Index& degree = nodes_[variable].degree;
      degree = std::min(degree + total, left_) - weight;
      enqueue(variable, total - weight);
      items_.push_back(variable);
      ++nodes_[pivot].length;
    }
  }

  // The pivot's variables and those of its elements, which it absorbs. Their weights turn negative.
  void gather_clique(Index pivot) {
    clique_.clear();
    const auto take = [&](std::span<const Index> variables) {
      std::size_t count = clique_.size();
      clique_.resize(count + variables.size());
      for (const Index variable : variables) {
        const Index weight = weight_[variable];
        clique_[count] = variable;
        count += std::size_t(weight > 0);
        weight_[variable] = -std::abs(weight);
      }
      clique_.resize(count);
    };
    const Index elements = nodes_[pivot].elements;
    for (const Index element : items_of(pivot).first(elements)) {
      take(items_of(element));
      nodes_[element].degree = 0;
    }
    take(items_of(pivot).subspan(elements));
    for (const Index variable : clique_) buckets_.remove(variable);
  }

  // For each element that meets the clique, the weight of its variables outside it, over `base_`.
  void measure_outsides() {
    base_ += std::int64_t(nodes_.size()) + 1;
    for (const Index variable : clique_) {
      for (const Index element : items_of(variable).first(nodes_[variable].elements)) {
        std::int64_t& outside = outside_[element];
        outside = (outside < base_ ? base_ + nodes_[element].degree : outside) + weight_[variable];
      }
    }
  }

  // Drops what the new element covers from a variable's list, and bounds its degree outside the clique. False
  // if nothing else is left, so that it can go with the pivot at no cost.
  bool prune(Index variable, Index pivot) {
    Node& node = nodes_[variable];
    const std::span<Index> items = items_of(variable);
    Index kept = 0;
    std::int64_t degree = 0;
    unsigned hash = 0;
    for (const Index element : items.first(node.elements)) {
      const std::int64_t outside = std::max<std::int64_t>(outside_[element] - base_, 0);
      items[kept] = element;
      kept += Index(outside > 0);
      degree += outside;
      hash += unsigned(element) * unsigned(outside > 0);
    }
    const Index elements = kept;
    for (const Index other : items.subspan(node.elements)) {
      const Index weight = std::max(weight_[other], 0);
      items[kept] = other;
      kept += Index(weight > 0);
      degree += weight;
      hash += unsigned(other) * unsigned(weight > 0);
    }
    if (kept == 0) return false;
    // There is room, since it has lost the pivot or an element of it.
    items[kept] = items[elements];
    items[elements] = pivot;
    node.elements = elements + 1;
    node.length = kept + 1;
    node.degree = Index(std::min<std::int64_t>(node.degree, degree));
    node.hash = hash;
    node.next_with_hash = std::exchange(with_hash_[hash & (with_hash_.size() - 1)], variable);
    return true;
  }

  // Those of the clique whose hashes share a slot with this one's become one variable if their lists agree.
  void merge_alike(Index variable) {
    Index one = std::exchange(with_hash_[nodes_[variable].hash & (with_hash_.size() - 1)], -1);
    for (; one >= 0; one = nodes_[one].next_with_hash) {
      Node& node = nodes_[one];
      if (weight_[one] == 0 || node.next_with_hash < 0) continue;
      ++comparison_;
      for (const Index item : items_of(one)) seen_in_[item] = comparison_;
      for (Index other = node.next_with_hash; other >= 0; other = nodes_[other].next_with_hash) {
        if (weight_[other] == 0 || nodes_[other].hash != node.hash || nodes_[other].length != node.length ||
            !std::ranges::all_of(items_of(other), [&](Index item) { return seen_in_[item] == comparison_; }))
          continue;
        weight_[one] += std::exchange(weight_[other], 0);
        std::swap(node.next_member, nodes_[other].next_member);
      }
    }
  }

  double credit_;
  std::vector<Node> nodes_;
  std::vector<Index> weight_;  // a variable's number of nodes, and else 0
  std::vector<std::int64_t> outside_, seen_in_;
  std::int64_t base_ = 0, comparison_ = 0;
  std::vector<Index> with_hash_, items_, clique_, hubs_, order_;
  Buckets buckets_;
  Index left_ = 0;
};

}  // namespace

std::vector<Index> order_greedily(const Lists& pattern, double credit) {
  return QuotientGraph(pattern, credit).eliminate_all();
}

}  // namespace lissom
