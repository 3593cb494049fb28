// The runtime on an NVIDIA GPU. Each host thread has a stream of its own, so islands and worlds overlap.
// What a thread leaves for another it has waited for, since every use of the device ends in a read.
#include <cuda_runtime.h>

#include <memory>
#include <mutex>

#include "lissom/base/error.hpp"
#include "lissom/device/runtime.hpp"

namespace lissom::device {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw DeviceError(std::string("the GPU failed: ") + cudaGetErrorString(status));
}

struct Card {
  cudaDeviceProp properties{};
  cudaMemPool_t pool = nullptr;

  Card() {
    if (const cudaError_t status = cudaGetDeviceProperties(&properties, 0); status != cudaSuccess)
      throw DeviceError(std::string("CUDA finds no GPU (") + cudaGetErrorString(status) + ")");
    if (properties.major < 8)
      throw DeviceError(std::string(properties.name) + " is older than compute capability 8.0");
    cudaMemPoolProps kind{};
    kind.allocType = cudaMemAllocationTypePinned;
    kind.location = {cudaMemLocationTypeDevice, 0};
    check(cudaMemPoolCreate(&pool, &kind));
    std::uint64_t kept = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
  }
};

const Card& card() {
  static const Card one;
  return one;
}

// Copies go through page-locked memory, which is several times as fast. It is slow to get, and so is kept.
class Staging {
 public:
  explicit Staging(std::size_t bytes) {
    if (const std::scoped_lock lock(mutex()); !idle().empty()) {
      block_ = idle().back();
      idle().pop_back();
    }
    if (block_.bytes >= bytes) return;
    check(cudaFreeHost(block_.data));
    block_.bytes = std::max(bytes, most_bytes / 64);
    check(cudaMallocHost(&block_.data, block_.bytes));
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    const std::scoped_lock lock(mutex());
    idle().push_back(block_);
  }

  void* data() const { return block_.data; }

  /// A larger copy goes through ordinary memory.
  static constexpr std::size_t most_bytes = std::size_t{1} << 28;

 private:
  struct Block {
    void* data = nullptr;
    std::size_t bytes = 0;
  };
  static std::mutex& mutex() {
    static std::mutex one;
    return one;
  }
  static std::vector<Block>& idle() {
    static std::vector<Block> blocks;
    return blocks;
  }

  Block block_;
};

void with_staging(std::size_t bytes, const std::function<void(void*)>& use) {
  counters().bytes += bytes;
  if (bytes > Staging::most_bytes) return use(std::make_unique_for_overwrite<char[]>(bytes).get());
  use(Staging(bytes).data());
}

void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind way) {
  check(cudaMemcpyAsync(to, from, bytes, way, cudaStreamPerThread));
  check(cudaStreamSynchronize(cudaStreamPerThread));
}

}  // namespace

std::string device_name() { return card().properties.name; }
std::size_t total_bytes() { return card().properties.totalGlobalMem; }

void* allocate_raw(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, card().pool, cudaStreamPerThread);
  if (status != cudaErrorMemoryAllocation) {
    check(status);
    return memory;
  }
  cudaGetLastError();  // or the next launch would report it
  return nullptr;
}

// A failure here is one of an earlier call, which has thrown, or of a process that is ending.
void release_raw(void* memory, std::size_t /*bytes*/) noexcept { cudaFreeAsync(memory, cudaStreamPerThread); }

void wait_for_all() noexcept { cudaDeviceSynchronize(); }

void reserve(std::size_t bytes) {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  bytes = std::min(bytes, free - free / 50);  // kernels are loaded as they are first launched
  release(allocate(bytes), bytes);
  check(cudaStreamSynchronize(cudaStreamPerThread));
}

void write(void* memory, std::size_t bytes, const std::function<void(void*)>& fill) {
  with_staging(bytes, [&](void* staged) {
    fill(staged);
    copy(memory, staged, bytes, cudaMemcpyHostToDevice);
  });
}

void read(const void* memory, std::size_t bytes, const std::function<void(const void*)>& use) {
  ++counters().reads;
  with_staging(bytes, [&](void* staged) {
    copy(staged, memory, bytes, cudaMemcpyDeviceToHost);
    use(staged);
  });
}

void check_launch() {
  ++counters().launches;
  check(cudaGetLastError());
}

}  // namespace lissom::device
