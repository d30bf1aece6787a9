// The guarantees of docs/commits.md.
#include "lake/commit.h"

#include <gtest/gtest.h>

#include "catalog/home.h"
#include "common/os/memory_file.h"
#include "memory_storage.h"

namespace dipper::lake {
namespace {

using FileTexts = test::MemoryStorage::Files;

/// A table, and a write that keeps one of its files, removes two, and adds two, of which one is in a new folder.
struct CommitScene {
  explicit CommitScene(const std::string& store) : table(store + "/t"), trash(store + "/trash"), load(store + "/in") {
    for (const auto& [path, bytes] : before) write(table + "/" + path, bytes);
    write(load, "loaded");
  }

  void write(const std::string& path, const std::string& bytes) {
    const auto file = disk.create(path);
    file->append(bytes);
    file->finish();
  }
  void stage(Commit& commit) {
    ASSERT_TRUE(commit.try_lock(table));
    write(commit.stage(table, table + "/p=1", "new"), "written");
    commit.take(table, table + "/p=3", "new", load, Commit::Source::Kept);
    for (const std::string& path : {table + "/p=1/old", table + "/p=2/old"}) {
      commit.remove(table, storage::parent(path), {path, disk.find(path)->stamp});
    }
    commit.keep_removed(table, trash);
  }
  void decide(Commit& commit) const {
    home->transact([&] { commit.decide(); });
  }
  void run() {
    Commit commit(lake);
    stage(commit);
    commit.publish();
    decide(commit);
    commit.settle();
  }
  [[nodiscard]] FileTexts read(const Snapshot& snapshot) const {
    FileTexts found;
    const std::vector<Listing> listings = snapshot.list({&table, 1}, Snapshot::Reach::Data);
    for (const File& file : listings.at(0).files) {
      snapshot.open(file)->read(0, found[storage::relative(file.path, table)] = std::string(file.stamp.size, '?'));
    }
    return found;
  }
  FileTexts read() { return read(Snapshot(lake)); }
  void tidy() {
    lake.tidy([](const std::string& notice) { ADD_FAILURE() << notice; });
  }

  /// When nothing runs, the folder holds exactly the table. Only a write that was undone in S3 stays in the log.
  void expect_at_rest(bool is_committed) {
    EXPECT_EQ(read(), is_committed ? after : before);
    EXPECT_EQ(disk.files(table), is_committed ? after : before);
    EXPECT_EQ(disk.files(trash), is_committed ? removed : FileTexts());
    EXPECT_FALSE(disk.find(table + "/_dipper"));
    EXPECT_EQ(disk.find(table + "/p=3").has_value(), is_committed);
    EXPECT_TRUE(disk.find(load));
    for (const catalog::Commit& entry : home->commits().log().commits) {
      EXPECT_TRUE(!storage::can_move(table) && entry.state == catalog::Commit::State::Aborted);
    }
  }

  FileTexts before{{"p=1/kept", "stays"}, {"p=1/old", "one"}, {"p=2/old", "two"}};
  FileTexts after{{"p=1/kept", "stays"}, {"p=1/new", "written"}, {"p=3/new", "loaded"}};
  FileTexts removed{{"p=1/old", "one"}, {"p=2/old", "two"}};
  std::string table;
  std::string trash;
  std::string load;
  test::MemoryStorage disk;
  std::unique_ptr<catalog::Home> home = catalog::open_memory_catalog();
  Lake lake{*home,
            [this](const auto& /*user*/, auto /*patience*/) { return std::make_unique<test::MemoryStorage>(disk); },
            memory_file("the locks of a test's lake")};
};

class LakeCommit : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Stores, LakeCommit, testing::Values("/lake", "hdfs://lake", "s3a://lake"));

TEST_P(LakeCommit, IsInvisibleUntilItIsDecided) {
  CommitScene scene(GetParam());
  Commit commit(scene.lake);
  scene.stage(commit);
  EXPECT_EQ(scene.read(), scene.before);
  commit.publish();
  scene.tidy();  // It must leave a living writer's files alone.
  EXPECT_TRUE(scene.disk.files(scene.table).contains("p=3/new"));
  EXPECT_EQ(scene.read(), scene.before);
  scene.decide(commit);
  EXPECT_EQ(scene.read(), scene.after);
  commit.settle();
  scene.expect_at_rest(true);
}

TEST_P(LakeCommit, KeepsRemovedFilesForAnOldSnapshotAndThenGivesThemToTheTrash) {
  CommitScene scene(GetParam());
  Snapshot old(scene.lake);
  scene.run();
  scene.tidy();
  EXPECT_EQ(scene.read(old), scene.before);
  EXPECT_EQ(scene.read(), scene.after);
  EXPECT_EQ(scene.disk.files(scene.table).contains("p=1/old"), !storage::can_move(scene.table));
  EXPECT_EQ(scene.disk.files(scene.trash), FileTexts());
  old.lease().release();
  scene.tidy();
  scene.expect_at_rest(true);
}

TEST_P(LakeCommit, WaitsForANarrowLeaseOnlyIfThatOverlapsItsFolder) {
  const std::string store = GetParam();
  for (const auto& [folder, overlaps] : std::map<std::string, bool>{{store + "/t", true},
                                                                    {store + "/t/p=1", true},
                                                                    {store, true},
                                                                    {store + "/t2", false},
                                                                    {store + "/u/t", false}}) {
    CommitScene scene(store);
    const Snapshot old(scene.lake);
    old.lease().add(folder);
    old.lease().narrow();
    scene.run();
    scene.tidy();
    EXPECT_EQ(scene.disk.files(scene.trash), overlaps ? FileTexts() : scene.removed) << folder;
    EXPECT_EQ(old.lease().can_cover(scene.table), storage::is_within(scene.table, folder));
  }
}

TEST_P(LakeCommit, IsLeftAloneByATidyThatMayNotReachItsStore) {
  CommitScene scene(GetParam());
  {
    const Snapshot old(scene.lake);
    scene.run();
  }
  scene.lake.tidy(ignore_notice, std::set<std::string>{"s3a://other"});
  EXPECT_EQ(scene.home->commits().log().commits.empty(), storage::store_of(scene.table).empty());
}

TEST_P(LakeCommit, LeavesTheOldOrTheNewFilesWhicheverStepFails) {
  for (const bool tidy_fails_too : {false, true}) {
    std::set<bool> outcomes;
    for (int step = 0; !HasFailure(); ++step) {
      SCOPED_TRACE(testing::Message() << "step " << step << (tidy_fails_too ? ", and each of tidy's" : ""));
      CommitScene scene(GetParam());
      bool is_decided = false;
      scene.disk.fail_at(step);
      try {
        Commit commit(scene.lake);
        scene.stage(commit);
        commit.publish();
        scene.decide(commit);
        is_decided = true;
        commit.settle();
      } catch (const Error&) {
        outcomes.insert(is_decided);
      }
      if (!scene.disk.recover()) break;
      bool has_failed = true;
      for (int tidy_step = 0; has_failed; ++tidy_step) {
        EXPECT_EQ(scene.read(), is_decided ? scene.after : scene.before);
        int notices = 0;
        if (tidy_fails_too) scene.disk.fail_at(tidy_step);
        scene.lake.tidy([&](const std::string& /*notice*/) { ++notices; });
        has_failed = scene.disk.recover();
        EXPECT_EQ(notices, has_failed ? 1 : 0);
      }
      scene.expect_at_rest(is_decided);
    }
    EXPECT_EQ(outcomes, std::set({false, true}));
  }
}

TEST(LakeCommitInS3, HidesAFileThatArrivesAfterItWasUndoneAndDeletesItLater) {
  CommitScene scene("s3a://lake");
  const std::string late = Commit(scene.lake).stage(scene.table, scene.table + "/p=1", "new");
  scene.tidy();
  scene.write(late, "late");
  scene.tidy();
  EXPECT_EQ(scene.read(), scene.before);
  catalog::Commit entry = scene.home->commits().log().commits.at(0);
  entry.until -= 15 * 60;
  scene.home->commits().put(entry);
  scene.tidy();
  EXPECT_TRUE(scene.home->commits().log().commits.empty());
  scene.expect_at_rest(false);
}

}  // namespace
}  // namespace dipper::lake
