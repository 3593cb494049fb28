#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace lissom::testing {

/// The folder of real-world files that LISSOM_CORPUS names, or an empty path.
inline std::filesystem::path corpus() {
  const char* folder = std::getenv("LISSOM_CORPUS");
  return folder == nullptr ? "" : folder;
}

}  // namespace lissom::testing

#define SKIP_WITHOUT_CORPUS() \
  if (::lissom::testing::corpus().empty()) GTEST_SKIP() << "LISSOM_CORPUS is not set"
