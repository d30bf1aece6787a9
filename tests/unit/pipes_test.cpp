#include "pipes/position.h"
#include "pipes/scheduler.h"
#include "scan/pruning.h"
#include "support.h"

namespace dipper::pipes {
namespace {

using namespace std::chrono_literals;

TEST(Steps, CoverEveryOffsetOnceAndStayBounded) {
  test::expect_property(300, [] {
    const auto ends = *rc::gen::container<std::vector<std::int64_t>>(rc::gen::inRange<std::int64_t>(0, 500));
    const auto most = *rc::gen::inRange<std::int64_t>(1, 2000);
    scan::Snapshot source;
    for (const std::int64_t end : ends) source.logs.push_back({static_cast<int>(source.logs.size()), {0, end}});
    std::vector<std::int64_t> reached(ends.size());
    for (Position position; !unread(position, source).empty();) {
      const Ranges step = first_step(unread(position, source), most);
      RC_ASSERT(scan::total_offsets(step) <= most + std::ssize(ends));
      for (const auto& [partition, offsets] : step) {
        RC_ASSERT(!offsets.empty());
        RC_ASSERT(std::exchange(reached[partition], offsets.end) == offsets.begin);
      }
      position = after(position, step);
    }
    RC_ASSERT(reached == ends);
  });
}

TEST(Position, BeyondTheEndOfALogIsALoss) {
  const scan::Snapshot source{.logs = {{0, {0, 5}}}};
  const Position position{.topic_id = id_text(source.info.topic), .offsets = {6}};
  try {
    check_continuous({.database = "d", .name = "p"}, position, source);
    FAIL();
  } catch (const Error& error) {
    EXPECT_TRUE(error.hint().ends_with("ALTER PIPE `d`.`p` MOVE TO OFFSETS (0 = 5)")) << error.hint();
  }
}

TEST(Scheduler, DoublesTheDelayAfterEachFailureUpToALimit) {
  EXPECT_EQ(delay_after(2s, 0), 2s);
  EXPECT_EQ(delay_after(2s, 3), 16s);
  EXPECT_EQ(delay_after(2s, 1000), 5min);
  EXPECT_EQ(delay_after(1h, 5), 1h);
}

}  // namespace
}  // namespace dipper::pipes
