#include <gtest/gtest.h>

#include "bounds.hpp"
#include "kernels/scan.hpp"

TEST(Scan, Small) {
  EXPECT_NEAR(scan(ones(100)).back() / 100, 1.0, kSumBound);
}

TEST(Scan, Large) {
  EXPECT_NEAR(scan(ones(100000)).back() / 100000, 1.0, kSumBound);
}
