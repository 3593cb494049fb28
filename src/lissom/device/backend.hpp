// All that device code knows of a GPU: buffers, launches of functors, and sums in a fixed order.
//
// nvcc compiles this folder for CUDA. Any C++ compiler compiles it for the host, where `host_runtime.cpp`
// stands in for the GPU and traps what a GPU would not forgive.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

#include "lissom/math/vector.hpp"

#ifdef __CUDACC__
#define LISSOM_DEVICE __device__ __forceinline__
#define LISSOM_UNROLL _Pragma("unroll")
#else
#define LISSOM_DEVICE inline
#define LISSOM_UNROLL
#endif

namespace lissom::device {

// What each runtime defines.

/// Throws DeviceError if the device has too little left.
void* allocate(std::size_t bytes);
void release(void* memory, std::size_t bytes) noexcept;
/// For the launches of every thread. An exception may have left some behind, on buffers that are to be
/// released.
void wait_for_all() noexcept;
/// `fill` writes the bytes that are to go there. Both wait for the launches before them.
void write(void* memory, std::size_t bytes, const std::function<void(void*)>& fill);
void read(const void* memory, std::size_t bytes, const std::function<void(const void*)>& use);

#ifdef __CUDACC__
void check_launch();
#else
/// Calls `body(first, stride)` with the device's memory open. Items go in steps of `stride`, modulo `count`.
void launch_shuffled(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body);
[[noreturn]] void throw_out_of_bounds();
#endif

/// A copy by all threads of the pool.
void copy_bytes(void* to, const void* from, std::size_t bytes);

/// Device memory, as a kernel sees it. Host code cannot read through it.
template <class T>
struct View {
  T* data = nullptr;
  std::size_t size = 0;

  LISSOM_DEVICE T& operator[](std::size_t i) const {
#ifndef __CUDACC__
    if (i >= size) throw_out_of_bounds();
#endif
    return data[i];
  }
};

template <class T>
using In = View<const T>;

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t count) { resize(count); }
  explicit Buffer(const std::vector<T>& values) { assign(values); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { release(data_, capacity_ * sizeof(T)); }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  std::size_t size() const { return size_; }
  operator View<T>() { return {data_, size_}; }
  operator In<T>() const { return {data_, size_}; }

  /// The values are then undefined.
  void resize(std::size_t count) {
    if (count > capacity_) {
      size_ = 0;
      release(std::exchange(data_, nullptr), std::exchange(capacity_, 0) * sizeof(T));
      data_ = static_cast<T*>(allocate(count * sizeof(T)));
      capacity_ = count;
    }
    size_ = count;
  }

  /// `fill(values)` writes all of them.
  template <class Fill>
  void assign(std::size_t count, const Fill& fill) {
    resize(count);
    if (count > 0) write(data_, count * sizeof(T), [&](void* to) { fill(static_cast<T*>(to)); });
  }
  void assign(std::span<const T> values) {
    assign(values.size(), [&](T* to) { copy_bytes(to, values.data(), values.size_bytes()); });
  }

  /// Lends the host a copy, in `use(values)`.
  template <class Use>
  void lend(const Use& use) const {
    if (size_ > 0)
      read(data_, size_ * sizeof(T), [&](const void* from) { use(static_cast<const T*>(from)); });
  }
  void copy_to(std::vector<T>& values) const {
    values.resize(size_);
    lend([&](const T* from) { copy_bytes(values.data(), from, size_ * sizeof(T)); });
  }
  T front() const {
    T value{};
    read(data_, sizeof(T), [&](const void* from) { value = *static_cast<const T*>(from); });
    return value;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0, capacity_ = 0;
};

inline constexpr int warp_size = 32, block_size = 256;

#ifdef __CUDACC__
/// A kernel may ask for so few registers that several of its blocks share a multiprocessor.
template <class Kernel>
constexpr int resident_blocks() {
  if constexpr (requires { Kernel::resident_blocks; }) return Kernel::resident_blocks;
  return 0;
}

template <class Kernel>
__global__ void __launch_bounds__(block_size, resident_blocks<Kernel>())
    run_each(std::size_t count, const Kernel kernel) {
  const std::size_t i = std::size_t(blockIdx.x) * block_size + threadIdx.x;
  if (i < count) kernel(i);
}

template <int Lanes, class Sum>
LISSOM_DEVICE Sum sum_of_warp(Sum sum) {
  double numbers[sizeof(Sum) / sizeof(double)];
  memcpy(numbers, &sum, sizeof(Sum));
  LISSOM_UNROLL
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    LISSOM_UNROLL
    for (double& number : numbers) number += __shfl_xor_sync(~0U, number, distance);
  }
  memcpy(&sum, numbers, sizeof(Sum));
  return sum;
}

template <class Kernel>
__global__ void __launch_bounds__(block_size) run_sums(std::size_t count, const Kernel kernel) {
  constexpr int lanes = Kernel::lanes, warps = block_size / warp_size;
  static_assert(lanes <= warp_size || lanes == block_size);
  const std::size_t i = std::size_t(blockIdx.x) * (block_size / lanes) + threadIdx.x / lanes;
  const int lane = threadIdx.x % lanes;
  using Sum = decltype(kernel.part(i, lane));
  Sum sum = sum_of_warp<(lanes < warp_size ? lanes : warp_size)>(i < count ? kernel.part(i, lane) : Sum{});
  if constexpr (lanes == block_size) {
    __shared__ double shared[warps][sizeof(Sum) / sizeof(double)];
    if (lane % warp_size == 0) memcpy(shared[lane / warp_size], &sum, sizeof(Sum));
    __syncthreads();
    memcpy(&sum, shared[lane % warps], sizeof(Sum));
    sum = sum_of_warp<warps>(sum);
  }
  if (lane == 0 && i < count) kernel.finish(i, sum);
}
#endif

/// Calls `kernel(i)` for each i in [0, count), in no order. It returns before they are done.
template <class Kernel>
void for_each(std::size_t count, const Kernel& kernel) {
  if (count == 0) return;
#ifdef __CUDACC__
  run_each<<<unsigned((count + block_size - 1) / block_size), block_size>>>(count, kernel);
  check_launch();
#else
  launch_shuffled(count, [&](std::size_t i, std::size_t stride) {
    for (std::size_t done = 0; done < count; ++done, i += stride, i -= i < count ? 0 : count) kernel(i);
  });
#endif
}

/// Likewise calls `kernel.finish(i, sum)`, with the sum of `kernel.part(i, lane)` over `Kernel::lanes` lanes:
/// a power of two up to `warp_size`, or `block_size`. A sum is made of doubles, and its order is fixed.
template <class Kernel>
void for_each_sum(std::size_t count, const Kernel& kernel) {
#ifdef __CUDACC__
  if (count == 0) return;
  run_sums<<<unsigned((count * Kernel::lanes + block_size - 1) / block_size), block_size>>>(count, kernel);
  check_launch();
#else
  for_each(count, [&](std::size_t i) {
    auto sum = kernel.part(i, 0);
    for (int lane = 1; lane < Kernel::lanes; ++lane) sum += kernel.part(i, lane);
    kernel.finish(i, sum);
  });
#endif
}

template <class Sum, class Kernel>
struct Partial {
  static constexpr int lanes = block_size;
  Kernel kernel;
  std::size_t count, stride, first;
  View<Sum> sums;

  LISSOM_DEVICE Sum part(std::size_t block, int lane) const {
    Sum sum{};
    for (std::size_t i = block * lanes + lane; i < count; i += stride) sum += kernel(i);
    return sum;
  }
  LISSOM_DEVICE void finish(std::size_t block, const Sum& sum) const { sums[first + block] = sum; }
};

template <class T>
struct Entry {
  In<T> values;
  LISSOM_DEVICE T operator()(std::size_t i) const { return values[i]; }
};

/// Totals over whole launches, which stay on the device until the host asks for them.
template <class Sum>
class Totals {
 public:
  explicit Totals(std::size_t slots) : totals_(std::vector<Sum>(slots)) {}

  /// totals[slot] = the sum of `kernel(i)` for i in [0, count)
  template <class Kernel>
  void sum(std::size_t slot, std::size_t count, const Kernel& kernel) {
    const std::size_t blocks = std::min((count + block_size - 1) / block_size, partials_.size());
    if (blocks <= 1) return for_each_sum(1, Partial<Sum, Kernel>{kernel, count, block_size, slot, totals_});
    for_each_sum(blocks, Partial<Sum, Kernel>{kernel, count, blocks * block_size, 0, partials_});
    for_each_sum(1, Partial<Sum, Entry<Sum>>{{partials_}, blocks, block_size, slot, totals_});
  }

  operator In<Sum>() const { return totals_; }
  /// Waits for the device.
  const std::vector<Sum>& read() {
    totals_.copy_to(read_);
    return read_;
  }

 private:
  Buffer<Sum> totals_, partials_{std::size_t{2048}};
  std::vector<Sum> read_;
};

template <class T>
struct Fill {
  View<T> values;
  T value;
  LISSOM_DEVICE void operator()(std::size_t i) const { values[i] = value; }
};

template <class T>
void fill(Buffer<T>& buffer, const T& value) {
  for_each(buffer.size(), Fill<T>{buffer, value});
}

}  // namespace lissom::device
