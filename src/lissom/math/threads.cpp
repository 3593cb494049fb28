#include "lissom/math/threads.hpp"

#include <tbb/blocked_range.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <chrono>
#include <future>
#include <optional>
#include <thread>
#include <utility>

#include "lissom/math/interrupt.hpp"

namespace lissom {
namespace {

// oneTBB's workers sleep after about 0.1 ms without work, and waking one may take as long as a short loop. So
// between two loops they are given tasks that only wait for the next.
class Standby {
 public:
  static inline thread_local Standby* current = nullptr;  // null within a loop

  Standby() : outer_(std::exchange(current, this)) {}
  ~Standby() {
    end();
    tasks_.wait();
    current = outer_;
  }

  void begin(std::size_t workers) {
    const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
    for (std::size_t i = 0; i < workers; ++i) {
      tasks_.run([this, until, round = round_.load()] {
        while (round_ == round && std::chrono::steady_clock::now() < until) std::this_thread::yield();
      });
    }
  }
  void end() { ++round_; }

 private:
  Standby* outer_;
  std::atomic<unsigned> round_ = 0;
  tbb::task_group tasks_;
};

template <class Partitioner, class Body>
void fork_and_join(std::size_t count, const Body& body) {
#ifdef __SANITIZE_THREAD__
  // The sanitiser cannot see how the system's oneTBB orders its threads, and would take every loop for a
  // race.
  const auto take_every_other = [&](std::size_t first) {
    for (std::size_t i = first; i < count; i += 2) body(i);
  };
  auto other = std::async(std::launch::async, take_every_other, 1);
  take_every_other(0);
  other.get();
#else
  const auto task = [&](std::size_t i) {
    poll_interrupt();
    body(i);
  };
  Standby* const standby = std::exchange(Standby::current, nullptr);
  if (standby != nullptr) standby->end();
  tbb::parallel_for(std::size_t{0}, count, task, Partitioner());
  Standby::current = standby;  // after an exception, there is none for the rest of the pool's work
  if (standby != nullptr)
    standby->begin(std::min<std::size_t>(count, tbb::this_task_arena::max_concurrency()) - 1);
#endif
  poll_interrupt();  // a loop within a cancelled one returns with its work undone
}

}  // namespace

struct ThreadPool::Workers {
  std::optional<tbb::global_control> beyond_cores;
  tbb::task_arena arena;
};

ThreadPool::ThreadPool(int threads) : workers_(std::make_unique<Workers>()) {
  const int cores = tbb::info::default_concurrency();
  if (threads > cores) workers_->beyond_cores.emplace(tbb::global_control::max_allowed_parallelism, threads);
  workers_->arena.initialize(threads > 0 ? threads : cores);
}

ThreadPool::~ThreadPool() = default;

int ThreadPool::size() const { return workers_->arena.max_concurrency(); }

void ThreadPool::run(const std::function<void()>& work) const {
  workers_->arena.execute([&] {
    Standby standby;
    work();
  });
}

std::size_t thread_count() { return tbb::this_task_arena::max_concurrency(); }

void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& body) {
  poll_interrupt();
  const std::size_t shares = std::min(count / grain, thread_count());
  if (shares < 2) return body(0, count);
  fork_and_join<tbb::static_partitioner>(
      shares, [&](std::size_t i) { body(count * i / shares, count * (i + 1) / shares); });
}

void parallel_tasks(std::size_t count, const std::function<void(std::size_t)>& body) {
  if (count < 2 || tbb::this_task_arena::max_concurrency() < 2) {
    for (std::size_t i = 0; i < count; ++i) {
      poll_interrupt();
      body(i);
    }
    return;
  }
  fork_and_join<tbb::simple_partitioner>(count, body);
}

}  // namespace lissom
