#include "lissom/math/ordering.hpp"

#include <metis.h>

#include <cstdlib>
#include <future>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

#include "lissom/math/greedy_order.hpp"

namespace lissom {
namespace {

/// METIS_NodeND would handle SIGTERM and SIGABRT while it runs, and spoil the program's handlers. This entry
/// gives the same order, and leaves them alone.
std::vector<Index> order_by_metis(std::vector<idx_t>& first, std::vector<idx_t>& neighbours) {
  std::vector<idx_t> order(first.size() - 1);
  // It aborts where memory runs out, so ask first for more than it takes.
  ::operator delete(::operator new(sizeof(idx_t) * (12 * neighbours.size() + 60 * order.size())));
  // It seeds and draws from the C library's generator, whose state is the program's.
  static std::mutex generator;
  const std::scoped_lock lock(generator);
  alignas(std::int32_t) char own_state[128];
  char* const programs_state = initstate(1, own_state, sizeof own_state);
  std::vector<idx_t> rank(order.size());
  idx_t size = 0;
  const int status = METIS_NodeNDP(idx_t(order.size()), first.data(), neighbours.data(), nullptr, 1, nullptr,
                                   order.data(), rank.data(), &size);
  setstate(programs_state);
  if (status != METIS_OK) throw std::runtime_error("METIS failed with status " + std::to_string(status));
  return {order.begin(), order.end()};
}

std::vector<Index> dissect(const Lists& pattern) {
  std::vector<idx_t> first{0}, neighbours;
  for (Index node = 0; node < pattern.size(); ++node) {
    for (const Index other : pattern[node]) {
      if (other != node) neighbours.push_back(other);
    }
    first.push_back(idx_t(neighbours.size()));
  }
  if (neighbours.empty()) {
    std::vector<Index> order(pattern.size());
    std::iota(order.begin(), order.end(), 0);
    return order;
  }
  // It cannot be broken off, so an interrupt leaves it to end on a thread of its own.
  std::packaged_task<std::vector<Index>()> task(
      [first = std::move(first), neighbours = std::move(neighbours)]() mutable {
        return order_by_metis(first, neighbours);
      });
  std::future<std::vector<Index>> order = task.get_future();
  std::thread(std::move(task)).detach();
  while (order.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) poll_interrupt();
  return order.get();
}

}  // namespace

std::vector<Index> order_of(const Lists& pattern, Ordering ordering) {
  // Up to this size the factors are much the same.
  constexpr Index few_nodes = 200;
  if (ordering == Ordering::dissection && pattern.size() > few_nodes) return dissect(pattern);
  // On drapes, pouches and torn films a credit of 0.9 takes 5 to 20 % fewer multiplications than none.
  return order_greedily(pattern, ordering == Ordering::least_degree ? 0 : 0.9);
}

}  // namespace lissom
