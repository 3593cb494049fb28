// The runtime without a GPU, for tests. It traps the faults that would show only on one:
//  - the device's memory can be touched only within a launch or a copy, and only inside a view's bounds;
//  - a new buffer is full of NaN, or of -1;
//  - each launch takes its items in another order.
#include <sys/mman.h>

#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <stdexcept>

#include "lissom/base/error.hpp"
#include "lissom/device/runtime.hpp"

namespace lissom::device {
namespace {

constexpr std::size_t arena_bytes = std::size_t{16} << 30, alignment = 256;

// One mapping, so that one call opens all of it. Pages are committed as they are first written.
class Arena {
 public:
  Arena()
      : base_(static_cast<char*>(
            mmap(nullptr, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (base_ == MAP_FAILED) throw DeviceError("the host has no room to stand in for a GPU");
    madvise(base_, arena_bytes, MADV_HUGEPAGE);
  }

  /// One thread at a time has the memory open.
  class Open {
   public:
    explicit Open(Arena& arena) : arena_(arena), lock_(arena.mutex_) {
      arena.protect(PROT_READ | PROT_WRITE);
    }
    Open(const Open&) = delete;
    Open& operator=(const Open&) = delete;
    ~Open() { arena_.protect(PROT_NONE); }

   private:
    Arena& arena_;
    std::scoped_lock<std::mutex> lock_;
  };

  // The first gap that fits.
  void* take(std::size_t bytes) {
    const Open open(*this);
    std::size_t start = 0;
    for (const auto& [first, length] : taken_) {
      if (first - start >= bytes) break;
      start = (first + length + alignment - 1) / alignment * alignment;
    }
    if (bytes > arena_bytes - start) return nullptr;
    taken_[start] = bytes;
    return std::memset(base_ + start, 0xff, bytes);
  }
  void give_back(void* memory) {
    const std::scoped_lock lock(mutex_);
    taken_.erase(static_cast<char*>(memory) - base_);
  }

 private:
  void protect(int access) { mprotect(base_, arena_bytes, access); }

  char* base_;
  std::mutex mutex_;
  std::map<std::size_t, std::size_t> taken_;
};

// It outlives any buffer that a static object holds.
Arena& arena() {
  static Arena& one = *new Arena;
  return one;
}

void copy(void* to, const void* from, std::size_t bytes) {
  counters().bytes += bytes;
  const Arena::Open open(arena());
  std::memcpy(to, from, bytes);
}

}  // namespace

std::string device_name() { return "the host, standing in for a GPU"; }
std::size_t total_bytes() { return arena_bytes; }
void reserve(std::size_t /*bytes*/) { arena(); }
void wait_for_all() noexcept {}
void* allocate_raw(std::size_t bytes) { return arena().take(bytes); }
void release_raw(void* memory, std::size_t /*bytes*/) noexcept { arena().give_back(memory); }

void write(void* memory, std::size_t bytes, const std::function<void(void*)>& fill) {
  std::vector<char> staged(bytes, -1);
  fill(staged.data());
  copy(memory, staged.data(), bytes);
}

void read(const void* memory, std::size_t bytes, const std::function<void(const void*)>& use) {
  ++counters().reads;
  std::vector<char> staged(bytes);
  copy(staged.data(), memory, bytes);
  use(staged.data());
}

void launch_shuffled(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body) {
  const std::uint64_t draw = ++counters().launches * 0x9e3779b97f4a7c15;
  // A short stride, either way round, still finds its data in the cache.
  std::size_t stride = 1 + (draw >> 61);
  while (std::gcd(stride, count) != 1) ++stride;
  stride %= count;
  const Arena::Open open(arena());
  body((draw >> 16) % count, (draw >> 60 & 1) != 0 ? stride : count - stride);
}

void throw_out_of_bounds() { throw std::out_of_range("a kernel has reached beyond its buffer"); }

}  // namespace lissom::device
