// Expected values are those of Iceberg's specification.
#include "iceberg/files.h"
#include "iceberg/manifest.h"
#include "iceberg/values.h"
#include "memory_storage.h"
#include "support.h"

namespace dipper::iceberg {
namespace {

Value parsed(const std::string& type, const std::string& json) { return from_json(FieldType::named(type), json); }

Value transformed(const std::string& transform, const std::string& type, const std::string& json) {
  return Transform::named(transform).apply(FieldType::named(type), parsed(type, json));
}

TEST(IcebergTransform, BucketsByTheSpecificationsHashes) {
  const std::vector<std::tuple<std::string, std::string, std::int32_t>> hashes{
      {"int", "34", 2017239379},
      {"long", "34", 2017239379},
      {"decimal(9,2)", R"("14.20")", -500754589},
      {"date", R"("2017-11-16")", -653330422},
      {"time", R"("22:31:08")", -662762989},
      {"timestamp", R"("2017-11-16T22:31:08")", -2047944441},
      {"timestamptz", R"("2017-11-16T14:31:08.000001-08:00")", -1207196810},
      {"timestamp_ns", R"("2017-11-16T22:31:08.000001001")", -1207196810},
      {"string", R"("iceberg")", 1210000089},
      {"uuid", R"("f79c3e09-677c-4bbd-a479-3f349cb785e7")", 1488055340},
      {"fixed[4]", R"("00010203")", -188683207}};
  for (const auto& [type, json, hash] : hashes) {
    EXPECT_EQ(transformed("bucket[1000003]", type, json).integer(), (hash & INT32_MAX) % 1000003) << type;
  }
}

TEST(IcebergTransform, RoundsDownBeforeZeroAndBefore1970) {
  EXPECT_EQ(transformed("truncate[10]", "int", "-1").integer(), -10);
  EXPECT_EQ(transformed("truncate[50]", "decimal(9,2)", R"("10.65")").unscaled(), 1050);
  EXPECT_EQ(transformed("truncate[2]", "string", R"("żółw")").text(), "żó");
  for (const auto& [unit, text] :
       Properties{{"year", "1969"}, {"month", "1969-12"}, {"day", "1969-12-31"}, {"hour", "1969-12-31-23"}}) {
    const Value result = transformed(unit, "timestamp", R"("1969-12-31T23:59:59.999999")");
    EXPECT_EQ(result.integer(), -1) << unit;
    EXPECT_EQ(Transform::named(unit).human_text({TypeId::Timestamp}, result), text);
  }
  EXPECT_EQ(Transform::named("bucket[0]").kind, Transform::Kind::Unknown);
}

TEST(IcebergValue, ReadsABoundFromBeforeItsTypeWasWidened) {
  const auto widened = [](const std::string& from, const std::string& to, const std::string& json) {
    return from_bound(FieldType::named(to), to_bound(FieldType::named(from), parsed(from, json)));
  };
  EXPECT_EQ(widened("int", "long", "-7").integer(), -7);
  EXPECT_EQ(widened("float", "double", "0.5").real(), 0.5);
  EXPECT_EQ(widened("decimal(3,2)", "decimal(30,2)", R"("-1.29")").unscaled(), -129);
  EXPECT_EQ(widened("date", "timestamp", R"("1970-01-02")").integer(), 86'400'000'000);
  EXPECT_TRUE(from_bound({TypeId::Long}, "abc").is_null());
}

TEST(IcebergLocation, IsAPathWithNothingUnescaped) {
  for (const char* spelling : {"/t/a%3A b", "file:/t/a%3A b", "file:///t//x/../a%3A b", "file://localhost/t/a%3A b"}) {
    EXPECT_EQ(path_of(spelling), "/t/a%3A b");
  }
  EXPECT_EQ(path_of("s3://bucket/t/a%3A"), "s3a://bucket/t/a%3A");
  EXPECT_THROW(path_of("t/data"), Error);
}

/// A table with one snapshot of three files, of which the second was there before.
class IcebergFiles : public testing::Test {
 protected:
  IcebergFiles() {
    std::int32_t last_id = 0;
    const Schema schema{
        0, new_fields({{"price", Type::decimal(20, 2)}, {"tags", Type::map(Kind::String, Kind::Int)}}, last_id)};
    TableUpdate update("file:/t", schema, {{1, 0, "price (net)"}}, {{"owner", "é\"\n"}});
    std::vector<ManifestEntry> entries(3);
    for (int index = 0; index < 3; ++index) {
      entries[index].file = {.location = "file:/t/data/" + std::to_string(index),
                             .format = "PARQUET",
                             .partition = {index < 2 ? Value::of_unscaled(-300 * index) : Value()},
                             .records = 10,
                             .metrics = {{.field_id = 1, .nulls = index, .lower = ""}, {.field_id = 4, .values = 9}}};
    }
    entries[1] = {ManifestEntry::Status::Existing, 5, 2, 2, entries[1].file};
    const Snapshot snapshot{.id = 77,
                            .sequence_number = 3,
                            .manifest_list = "file:/t/list",
                            .summary = {{"operation", "append"}, {"total-data-files", "3"}}};
    write_manifest_list(disk, snapshot,
                        std::vector{write_manifest(disk, update.result(), "file:/t/manifest", entries)});
    update.add_snapshot(snapshot);
    table = write_metadata(disk, update);
  }

  std::vector<ManifestEntry> entries(const EntrySelection& selection = {}) {
    const MetadataPtr read = read_metadata(disk, table->metadata_location);
    std::vector<ManifestEntry> found;
    for (const Manifest& manifest : read_manifest_list(disk, *read, *read->current_snapshot())) {
      read_manifest(disk, *read, manifest, selection, [&](const ManifestEntry& entry) { found.push_back(entry); });
    }
    return found;
  }

  test::MemoryStorage disk;
  MetadataPtr table;
};

TEST_F(IcebergFiles, AddedFilesInheritTheirSnapshotsNumbers) {
  const std::vector<ManifestEntry> all = entries();
  ASSERT_EQ(all.size(), 3U);
  EXPECT_EQ(std::pair(*all[0].snapshot_id, *all[0].sequence_number), std::pair(77L, 3L));
  EXPECT_EQ(std::pair(*all[1].snapshot_id, *all[1].sequence_number), std::pair(5L, 2L));
  EXPECT_EQ(all[1].file.partition[0].unscaled(), -300);
  EXPECT_EQ(all[2].file.metrics_of(1)->nulls, 2);

  const Manifest manifest = read_manifest_list(disk, *table, *table->current_snapshot()).at(0);
  EXPECT_EQ(manifest.min_sequence_number, 2);
  EXPECT_EQ(manifest.added.rows, 20);
  EXPECT_TRUE(manifest.partitions.at(0).has_null);
  EXPECT_EQ(manifest.partitions[0].lower, "\xFE\xD4");
}

TEST_F(IcebergFiles, ASelectionLeavesOutPartitionsAndMetrics) {
  const std::set<std::int32_t> wanted{4};
  const auto found = entries({[](const PartitionValues& values) { return values[0].is_null(); }, &wanted});
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].file.metrics_of(1), nullptr);
  EXPECT_EQ(found[0].file.metrics_of(4)->values, 9);
}

TEST_F(IcebergFiles, AFileCutAtAnyByteIsAnErrorThatNamesIt) {
  for (const std::string& location :
       {table->metadata_location, std::string("file:/t/list"), std::string("file:/t/manifest")}) {
    const std::string whole = read_file(disk, location, "file");
    const auto replace = [&](std::string_view bytes) {
      disk.remove(path_of(location));
      write_file(disk, location, bytes);
    };
    for (std::size_t size = 0; size < whole.size(); size += size + 400 < whole.size() ? 37 : 1) {
      replace(whole.substr(0, size));
      try {
        entries();
        ADD_FAILURE() << location << " was read when cut at " << size;
      } catch (const Error& error) {
        ASSERT_NE(std::string_view(error.what()).find(location), std::string_view::npos) << error.what();
      }
    }
    replace(whole);
  }
}

TEST_F(IcebergFiles, ExpiryLeavesNoGapInTheHistory) {
  TableUpdate update(table);
  for (const std::int64_t id : {78, 79}) update.add_snapshot({.id = id, .sequence_number = id, .manifest_list = "/l"});
  update.remove_snapshots({78});
  const TableMetadata next = parse_metadata(print_metadata(update.result()), "next");
  ASSERT_EQ(next.history.size(), 1U);
  EXPECT_EQ(next.history[0].snapshot_id, 79);
  EXPECT_EQ(next.snapshots.size(), 2U);
  EXPECT_EQ(next.properties, table->properties);
  EXPECT_EQ(next.schema().fields, table->schema().fields);
}

}  // namespace
}  // namespace dipper::iceberg
