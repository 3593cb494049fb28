// The host's stand-in for a GPU catches what a GPU would not forgive.
#include <gtest/gtest.h>

#include "lissom/device/backend.hpp"

namespace lissom::device {
namespace {

TEST(Traps, HostCodeCannotReadTheDevicesMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Buffer<double> buffer(std::vector{1.0, 2.0});
  EXPECT_EQ(buffer.front(), 1);
  const volatile double* const data = In<double>(buffer).data;
  EXPECT_DEATH(std::ignore = *data + 1, "");
}

TEST(Traps, ANewBufferIsNotFinite) { EXPECT_TRUE(std::isnan(Buffer<double>(3).front())); }

TEST(Traps, AKernelCannotLeaveItsBuffer) {
  Buffer<int> buffer(4);
  EXPECT_THROW(for_each(5, Fill<int>{buffer, 0}), std::out_of_range);
}

TEST(Traps, EachLaunchTakesEveryItemOnceInAnotherOrder) {
  for (const std::size_t count : {1, 2, 60, 210}) {
    std::set<std::vector<std::size_t>> orders;
    for (int launch = 0; launch < 8; ++launch) {
      std::vector<std::size_t> order, all(count);
      std::iota(all.begin(), all.end(), 0);
      for_each(count, [&](std::size_t i) { order.push_back(i); });
      EXPECT_TRUE(std::ranges::is_permutation(order, all));
      orders.insert(order);
    }
    EXPECT_GE(orders.size(), count / 60);
  }
}

}  // namespace
}  // namespace lissom::device
