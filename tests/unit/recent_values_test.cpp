#include "common/recent_values.h"

#include <gtest/gtest.h>

namespace dipper {
namespace {

TEST(RecentValues, KeepsOnlyThoseUsedLast) {
  RecentValues<int> values;
  for (int number = 0; number < 1000; ++number) {
    values.add(std::to_string(number), number);
    ASSERT_EQ(values.find("0"), 0);
  }
  for (int number = 1; number < 1000; ++number) {
    EXPECT_EQ(values.find(std::to_string(number)), number < 1000 - 255 ? std::nullopt : std::optional(number));
  }
}

TEST(RecentValues, KeepsAMegabyteOfKeys) {
  RecentValues<char> values;
  const auto key = [](char letter) { return std::string(100'000, letter); };
  for (char letter = 'a'; letter <= 'z'; ++letter) values.add(key(letter), letter);
  const std::string huge(2'000'000, '!');
  values.add(huge, '!');
  EXPECT_FALSE(values.find(huge));
  for (char letter = 'a'; letter <= 'z'; ++letter) EXPECT_EQ(values.find(key(letter)).has_value(), letter > 'z' - 10);
}

}  // namespace
}  // namespace dipper
