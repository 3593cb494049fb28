#pragma once

#include <sys/mman.h>

#include <new>
#include <type_traits>
#include <vector>

namespace lissom {

/// Starts each array on a cache line, so that no SIMD load straddles two. A large one gets huge pages
/// where the system offers them, since the kernels stream through it many times a step.
template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::size_t huge_page = std::size_t{2} << 20;
  static bool is_large(std::size_t count) { return count * sizeof(T) >= huge_page; }
  static std::align_val_t alignment(std::size_t count) {
    return std::align_val_t{is_large(count) ? huge_page : 64};
  }

  LineAllocator() = default;
  template <class Other>
  LineAllocator(const LineAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    void* const array = ::operator new(count * sizeof(T), alignment(count));
#ifdef MADV_HUGEPAGE
    if (is_large(count)) madvise(array, count * sizeof(T), MADV_HUGEPAGE);
#endif
    return static_cast<T*>(array);
  }
  void deallocate(T* array, std::size_t count) { ::operator delete(array, alignment(count)); }
  bool operator==(const LineAllocator& /*other*/) const { return true; }
};

template <class T>
using AlignedVector = std::vector<T, LineAllocator<T>>;

template <class T>
struct BareAllocator : LineAllocator<T> {
  using LineAllocator<T>::LineAllocator;

  template <class Item>
  void construct(Item* /*place*/) {
    static_assert(std::is_trivially_copyable_v<Item>);
  }
};

/// Its new items hold anything until they are written. The system clears a page for the thread that first
/// touches it, which for a large array is worth sharing out.
template <class T>
using BareVector = std::vector<T, BareAllocator<T>>;

}  // namespace lissom
