#include "lissom/device/runtime.hpp"

#include <cstring>

#include "lissom/base/error.hpp"
#include "lissom/math/threads.hpp"

namespace lissom::device {
namespace {

std::atomic<double> allowed_fraction = 1;
std::atomic<std::size_t> used_bytes = 0;

std::size_t allowed_bytes() { return std::size_t(allowed_fraction * double(total_bytes())); }

std::string in_megabytes(std::size_t bytes) { return std::to_string((bytes + 999'999) / 1'000'000) + " MB"; }

}  // namespace

Counters& counters() {
  static Counters all;
  return all;
}

void limit_memory(const GpuMemory& memory) {
  allowed_fraction = memory.fraction.value_or(memory.preallocates ? 0.75 : 1);  // as JAX has it
  if (memory.preallocates) reserve(allowed_bytes());
}

void* allocate(std::size_t bytes) {
  const std::size_t needed = used_bytes += bytes;
  const bool is_allowed = needed <= allowed_bytes();
  if (void* const memory = is_allowed ? allocate_raw(bytes) : nullptr) return memory;
  used_bytes -= bytes;
  const bool is_limited = !is_allowed && allowed_fraction < 1;
  throw DeviceError("the run needs at least " + in_megabytes(needed) + " of the GPU's memory, but " +
                    (is_limited
                         ? "may take only " + in_megabytes(allowed_bytes()) + "; raise --gpu-mem-fraction"
                         : "less of its " + in_megabytes(total_bytes()) + " is free; free some") +
                    ", use coarser meshes, or run on the CPU");
}

void release(void* memory, std::size_t bytes) noexcept {
  if (memory == nullptr) return;
  release_raw(memory, bytes);
  used_bytes -= bytes;
}

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  parallel_ranges(bytes, std::size_t{1} << 17, [&](std::size_t begin, std::size_t end) {
    std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin, end - begin);
  });
}

}  // namespace lissom::device
