// Each fuzz target on its seeds and a few of their mutations, which needs no clang.
#include "target.h"
#include "unit/support.h"

namespace dipper::fuzz {
namespace {

class FuzzTarget : public testing::TestWithParam<const Target*> {};

TEST_P(FuzzTarget, AcceptsItsSeedsAndSurvivesTheirMutations) {
  const Target& target = *GetParam();
  const std::vector<std::string> seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) {
    SCOPED_TRACE(testing::PrintToString(seed));
    ASSERT_NO_THROW(EXPECT_TRUE(target.accepts(seed)));
  }
  test::Mutator mutator(seeds);
  int accepted = 0;
  for (int round = 0; round < 500; ++round) {
    const std::string input = mutator.mutate(seeds[mutator.below(seeds.size())]);
    ASSERT_NO_THROW(accepted += target.accepts(input) ? 1 : 0) << testing::PrintToString(input);
  }
  EXPECT_GT(accepted, 0);
}

INSTANTIATE_TEST_SUITE_P(Parsers, FuzzTarget, testing::ValuesIn(Target::all()),
                         [](const auto& each) { return each.param->name(); });

}  // namespace
}  // namespace dipper::fuzz
