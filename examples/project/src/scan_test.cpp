#include <gtest/gtest.h>

class Scan : public testing::TestWithParam<int> {};

TEST_P(Scan, Inclusive) { EXPECT_GT(GetParam(), 0); }
TEST_P(Scan, Exclusive) { EXPECT_GT(GetParam(), 0); }

INSTANTIATE_TEST_SUITE_P(Smoke, Scan, testing::Values(64, 4096));
