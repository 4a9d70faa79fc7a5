// Declares tests in every way that tollint reads. test_real_googletest.py asks the binary for their names.
#include <gtest/gtest.h>

#include <string>
#include <tuple>

#define SUITE Renamed
#define NAME INNER_NAME
#define INNER_NAME Expanded
#define PREFIX Nightly
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

TEST(Plain, One) {}
TEST(Plain,
     /* TEST(Plain, InAComment) */
     Two) {
  EXPECT_STRNE("TEST(Plain, InAString)", R"x()" TEST(Plain, InARawString))x");
  EXPECT_NE(1'000, '"');
}
TEST(Plain, DISABLED_Off) {}
GTEST_TEST(SUITE, NAME) {}
TEST(Pasted, PASTE(NAME, Early)) {}
TEST(Pasted, JOIN(NAME, Late)) {}
GTEST_TEST_(Quoted, NAME, testing::Test, testing::internal::GetTestTypeId()) {}

#if 0
TEST(Plain, NeverCompiled) {}
#endif

struct Fixture : testing::Test {};
TEST_F(Fixture, NAME) {}

#define FOR_EACH_LAYOUT(make) make(Nchw) make(Nhwc)
#define LAYOUT_TEST(layout) \
  TEST_F(Fixture, Reads##layout) { SUCCEED() << #layout; }
FOR_EACH_LAYOUT(LAYOUT_TEST)

struct Sizes : testing::TestWithParam<int> {};
#define SIZES Sizes
TEST_P(SIZES, NAME) {}
TEST_P(Sizes, Second) {}
INSTANTIATE_TEST_SUITE_P(PREFIX, SIZES, testing::Values(1, 2));
INSTANTIATE_TEST_SUITE_P(, Sizes, testing::Range(0, 11));
INSTANTIATE_TEST_CASE_P(Legacy, Sizes, testing::Values(std::get<0>(std::tuple<int, int>{3, 4})));
INSTANTIATE_TEST_SUITE_P(Named, Sizes, testing::Values(5, 6),
                         [](const auto& info) { return "size_" + std::to_string(info.param); });

struct Unnamed : testing::TestWithParam<int> {};
TEST_P(Unnamed, ) {}
INSTANTIATE_TEST_SUITE_P(Smoke, Unnamed, testing::Values(1));

struct BySize {
  template <typename T>
  static std::string GetName(int) {
    return "bytes" + std::to_string(sizeof(T));
  }
};
using Numbers = testing::Types<char, double>;
#define INLINE_TYPES testing::Types<int, float>

template <typename T>
struct Typed : testing::Test {};
TYPED_TEST_SUITE(Typed, INLINE_TYPES);
TYPED_TEST(Typed, NAME) {}

template <typename T>
struct TypedByName : testing::Test {};
TYPED_TEST_SUITE(TypedByName, Numbers, BySize);
TYPED_TEST(TypedByName, Works) {}

template <typename T>
struct Pattern : testing::Test {};
TYPED_TEST_SUITE_P(Pattern);
TYPED_TEST_P(Pattern, NAME) {}
TYPED_TEST_P(Pattern, Other) {}
REGISTER_TYPED_TEST_SUITE_P(Pattern, Expanded, Other);
INSTANTIATE_TYPED_TEST_SUITE_P(PREFIX, Pattern, Numbers);
INSTANTIATE_TYPED_TEST_SUITE_P(Named, Pattern, Numbers, BySize);
