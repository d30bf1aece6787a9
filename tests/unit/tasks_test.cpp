#include "engine/tasks/fragment.h"
#include "support.h"

namespace dipper::engine {
namespace {

scan::Plan plan_over(const std::vector<std::int64_t>& sizes, bool is_latest_per_key) {
  const Properties properties{{"kafka.topic", "t"},
                              {"kafka.bootstrap.servers", "127.0.0.1:1"},
                              {"dipper.latest.per.key", is_latest_per_key ? "true" : "false"}};
  scan::Plan plan{std::make_shared<scan::Table>(
      scan::Definition{"t", {{"n", Kind::Int}}, properties}, [](const std::string& /*notice*/) {}, Cancellation())};
  // Each partition has three ranges, with gaps between them.
  for (std::int64_t index = 0; index < std::ssize(sizes); ++index) {
    plan.ranges.push_back({static_cast<std::int32_t>(index / 3), {index * 1000, (index * 1000) + sizes[index]}});
  }
  return plan;
}

TEST(TaskSplits, HoldEveryOffsetOnceAndInOrder) {
  test::expect_property(200, [] {
    const auto sizes = *rc::gen::container<std::vector<std::int64_t>>(rc::gen::inRange<std::int64_t>(1, 900));
    const Distribution distribution{.split_offsets = *rc::gen::inRange<std::int64_t>(50, 3000)};
    const bool is_latest_per_key = *rc::gen::arbitrary<bool>();
    const scan::Plan plan = plan_over(sizes, is_latest_per_key);
    const std::vector<TaskSplit> splits = split_topic(plan, distribution, 4);
    RC_ASSERT(!splits.empty());

    std::vector<kafka::Split> joined;
    for (const TaskSplit& saved : splits) {
      const std::vector<kafka::Split> ranges = TaskSplit::load(saved.save()).ranges;
      RC_ASSERT(is_latest_per_key || scan::total_offsets(ranges) <= distribution.split_offsets);
      if (is_latest_per_key && !joined.empty()) RC_ASSERT(joined.back().partition != ranges.at(0).partition);
      for (const kafka::Split& range : ranges) {
        const bool goes_on = !joined.empty() && joined.back().offsets.end == range.offsets.begin;
        (goes_on ? joined.back() : joined.emplace_back(range)).offsets.end = range.offsets.end;
      }
    }
    RC_ASSERT(joined == plan.ranges);
  });
}

TEST(TaskSplits, FillWholeWavesOfTheClustersSlots) {
  scan::Plan plan = plan_over({}, false);
  const auto tasks = [&](std::int64_t offsets, std::size_t slots) {
    plan.ranges = {{0, {0, offsets}}};
    return split_topic(plan, {}, slots).size();
  };
  EXPECT_EQ(tasks(1000, 8), 1);
  EXPECT_EQ(tasks(8'000'000, 8), 8);
  EXPECT_EQ(tasks(50'000'000, 8), 16);
  EXPECT_EQ(tasks(1'000'000'000'000, 1000), 200'000);
}

TEST(TaskSplits, HoldEveryFileOnceAndInOrder) {
  test::expect_property(200, [] {
    std::vector<lake::DataFile> files;
    for (const auto size : *rc::gen::container<std::vector<std::uint64_t>>(rc::gen::inRange<std::uint64_t>(1, 500))) {
      files.push_back({{"/t/\xff", {size, 7}}, std::make_shared<lake::Partition>("p=1", "/t"), std::ssize(files)});
    }
    const Distribution distribution{.split_bytes = *rc::gen::inRange<std::uint64_t>(1, 2000)};
    auto expected = files.begin();
    for (const TaskSplit& saved : split_files(files, distribution, 4)) {
      std::uint64_t before = 0;
      for (const lake::DataFile& data : TaskSplit::load(saved.save()).files) {
        RC_ASSERT(std::exchange(before, before + data.file.stamp.size) <= distribution.split_bytes);
        RC_ASSERT(data.id == expected->id && data.file == expected->file && *data.partition == *expected->partition);
        ++expected;
      }
    }
    RC_ASSERT(expected == files.end());
  });
}

}  // namespace
}  // namespace dipper::engine
