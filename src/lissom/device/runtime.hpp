// What the two runtimes share: the account of memory, and the counts of work.
#pragma once

#include <atomic>
#include <string>

#include "lissom/device/backend.hpp"
#include "lissom/solve/accelerator.hpp"

namespace lissom::device {

// Each runtime defines these too.

/// Throws DeviceError, with the reason, if there is no device.
std::string device_name();
std::size_t total_bytes();
/// Takes that much from the device now, or what it has, for the buffers to come.
void reserve(std::size_t bytes);
/// Null if the device has too little left.
void* allocate_raw(std::size_t bytes);
void release_raw(void* memory, std::size_t bytes) noexcept;

void limit_memory(const GpuMemory& memory);

struct Counters {
  std::atomic<std::uint64_t> launches = 0, reads = 0, bytes = 0;
};
Counters& counters();

}  // namespace lissom::device
