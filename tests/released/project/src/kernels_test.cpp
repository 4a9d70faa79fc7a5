#include <gtest/gtest.h>

TEST(Pool, Launch) {}
TEST(Pool, Max) {}
TEST(Pool, Mean) {}

class Scan : public testing::TestWithParam<int> {};
TEST_P(Scan, Sum) {}
INSTANTIATE_TEST_SUITE_P(Smoke, Scan, testing::Values(16, 256));
