#pragma once

#include <new>
#include <vector>

namespace lissom {

/// Starts each array on a cache line, so that no SIMD load straddles two.
template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t line{64};

  LineAllocator() = default;
  template <class Other>
  LineAllocator(const LineAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), line)); }
  void deallocate(T* array, std::size_t /*count*/) { ::operator delete(array, line); }
  bool operator==(const LineAllocator& /*other*/) const { return true; }
};

template <class T>
using AlignedVector = std::vector<T, LineAllocator<T>>;

}  // namespace lissom
