// Parallel loops whose results do not depend on the number of threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

namespace lissom {

/// A set of worker threads. Parallel loops use the pool whose `run` encloses them, or else every core.
class ThreadPool {
 public:
  /// `threads` of 0 takes one for each core that the process may use.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int size() const;
  void run(const std::function<void()>& work) const;

 private:
  struct Workers;
  std::unique_ptr<Workers> workers_;
};

/// Those that a parallel loop would have here. No result may depend on it.
std::size_t thread_count();

/// Calls `body(begin, end)` on ranges that together cover [0, count), none shorter than `grain` unless it
/// is the only one. The split varies with the threads, so items must not depend on each other. A thread
/// gets the same share in each call, which keeps its data in its own cache.
void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& body);

/// Calls `body(i)` for each i in [0, count), as tasks of uneven cost that any thread may take.
void parallel_tasks(std::size_t count, const std::function<void(std::size_t)>& body);

/// Calls `body(i)` for each i in [0, count).
template <class Body>
void parallel_for(std::size_t count, std::size_t grain, const Body& body) {
  parallel_ranges(count, grain, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) body(i);
  });
}

inline constexpr std::size_t sum_chunk = 512;

/// Adds up `part(begin, end)` over chunks of `sum_chunk` items in fixed order. `Sum{}` must be zero.
template <class Sum, class Part>
Sum parallel_sum(std::size_t count, const Part& part) {
  std::vector<Sum> parts((count + sum_chunk - 1) / sum_chunk);
  parallel_for(parts.size(), 4,
               [&](std::size_t i) { parts[i] = part(i * sum_chunk, std::min(count, (i + 1) * sum_chunk)); });
  Sum total{};
  for (const Sum& one : parts) total += one;
  return total;
}

/// Adds up `item(i)` for i in [0, count), likewise.
template <class Item>
auto parallel_total(std::size_t count, const Item& item) {
  using Sum = decltype(item(count));
  return parallel_sum<Sum>(count, [&](std::size_t begin, std::size_t end) {
    Sum sum{};
    for (std::size_t i = begin; i < end; ++i) sum += item(i);
    return sum;
  });
}

/// The grain for a loop that spends a few nanoseconds on an item.
inline constexpr std::size_t light_grain = 2048;

}  // namespace lissom
