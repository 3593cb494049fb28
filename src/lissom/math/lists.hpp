#pragma once

#include <numeric>
#include <span>

#include "lissom/math/interrupt.hpp"
#include "lissom/math/vector.hpp"

namespace lissom {

/// Sorts the items, and keeps one of each.
template <class Item>
void keep_distinct(std::vector<Item>& items) {
  if (!std::ranges::is_sorted(items)) std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

/// Many lists of indices in one array.
struct Lists {
  std::vector<std::size_t> first{0};  ///< list i is items[first[i]] up to items[first[i + 1]]
  std::vector<Index> items;

  Index size() const { return Index(first.size()) - 1; }
  std::span<const Index> operator[](Index list) const {
    return {items.data() + first[list], items.data() + first[list + 1]};
  }

  /// Makes a list of the items that were appended since the last one.
  void end_list() { first.push_back(items.size()); }

  /// `visit(add)` is called twice, and must call `add(list, item)` in the same order both times.
  template <class Visit>
  static Lists collect(Index count, const Visit& visit) {
    Lists lists;
    lists.first.assign(std::size_t(count) + 1, 0);
    visit([&](Index list, Index) { ++lists.first[list + 1]; });
    std::partial_sum(lists.first.begin(), lists.first.end(), lists.first.begin());
    lists.items.resize(lists.first.back());
    std::vector<std::size_t> next(lists.first);
    visit([&](Index list, Index item) { lists.items[next[list]++] = item; });
    return lists;
  }

  /// For each label, the indices that carry it, ascending.
  static Lists by_label(Index count, std::span<const Index> labels) {
    return collect(count, [&](const auto& add) {
      for (Index i = 0; i < Index(labels.size()); ++i) add(labels[i], i);
    });
  }

  /// Lists of indices below `bound`, ascending and without repeats: `visit(list, add)` calls `add(item)`.
  template <class Visit>
  static Lists distinct(Index count, Index bound, const Visit& visit) {
    Lists lists;
    std::vector<Index> seen_in(bound, -1);
    for (Index list = 0; list < count; ++list) {
      poll_now_and_then(list);
      visit(list, [&](Index item) {
        if (seen_in[item] != list) lists.items.push_back(item);
        seen_in[item] = list;
      });
      const std::span own = std::span(lists.items).subspan(lists.first.back());
      if (!std::ranges::is_sorted(own)) std::ranges::sort(own);
      lists.end_list();
    }
    lists.items.shrink_to_fit();
    return lists;
  }
};

}  // namespace lissom
