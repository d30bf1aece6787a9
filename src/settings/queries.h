#pragma once

#include <array>

#include "settings/setting.h"

namespace dipper::settings {

// Queries.
inline constexpr Flag kFollow{"dipper.follow", false,
                              "A query [goes on with new records](pipes.md#following-a-query)."};
inline constexpr Choice kFollowFrom{"dipper.follow.from", "start", "start|end",
                                    "Whether a followed query first reads the records that the topic already holds."};
inline constexpr Flag kCopyPlan{"dipper.plan.copy", false,
                                "Writes each plan out and reads it back, as a worker would. For tests."};
inline constexpr Flag kNullsLast{"hive.default.nulls.last", true, "NULL sorts after every value."};
inline constexpr Flag kPositionAlias{"hive.groupby.orderby.position.alias", false,
                                     "Turns on both of the other `position.alias` keys."};
inline constexpr Flag kGroupByPosition{"hive.groupby.position.alias", false,
                                       "A number in GROUP BY is a column's position."};
inline constexpr Flag kIntegersAreSeconds{"hive.int.timestamp.conversion.in.seconds", false,
                                          "An integer that is cast to a time counts seconds, not milliseconds."};
inline constexpr Text kTimeZone{
    "hive.local.time.zone", "LOCAL",
    "The zone of the current time, and of conversions from epoch times. `SET TIME ZONE z` sets it too."};
inline constexpr Choice kMapredMode{"hive.mapred.mode", "", "strict|nonstrict|",
                                    "If set, it overrides all three `hive.strict.checks` keys."};
inline constexpr Choice kMaskingAlgorithm{"hive.masking.algo", "sha256", "sha256|sha512",
                                          "The hash function of `mask_hash`."};
inline constexpr Flag kOrderByPosition{"hive.orderby.position.alias", true,
                                       "A number in ORDER BY is a column's position."};
inline constexpr Duration kQueryTimeout{
    "hive.query.timeout.seconds", "0s", std::chrono::seconds(1),
    "The time limit of a statement. Time spent waiting for the client does not count. 0 is no limit."};
inline constexpr Flag kUniqueColumnNames{"hive.resultset.use.unique.column.names", true,
                                         "Through HiveServer2, the columns that `*` gives are named `table.column`."};
inline constexpr Flag kStrictCrossJoins{"hive.strict.checks.cartesian.product", false,
                                        "Refuses a join without a condition."};
inline constexpr Flag kStrictOrderBy{"hive.strict.checks.orderby.no.limit", false, "Refuses ORDER BY without LIMIT."};
inline constexpr Flag kStrictTypes{"hive.strict.checks.type.safety", true,
                                   "Refuses to compare a BIGINT or a DECIMAL with text."};
inline constexpr Flag kStrictTimestamps{"hive.strict.timestamp.conversion", true,
                                        "Refuses casts between numbers and times."};
inline constexpr Choice kQuotedIdentifiers{"hive.support.quoted.identifiers", "column", "column|none",
                                           "With `none`, a selected name in backticks is a pattern."};
inline constexpr Flag kSubstitute{"hive.variable.substitute", true, "Replaces [`${name}`](command-line.md#scripts)."};
inline constexpr auto kQuerySettings = std::to_array<const Setting*>(
    {&kFollow, &kFollowFrom, &kCopyPlan, &kNullsLast, &kPositionAlias, &kGroupByPosition, &kIntegersAreSeconds,
     &kTimeZone, &kMapredMode, &kMaskingAlgorithm, &kOrderByPosition, &kQueryTimeout, &kUniqueColumnNames,
     &kStrictCrossJoins, &kStrictOrderBy, &kStrictTypes, &kStrictTimestamps, &kQuotedIdentifiers, &kSubstitute});

// Pipes.
inline constexpr Flag kPipeAddColumns{"dipper.pipe.add.columns", false,
                                      "A topic's new fields become [columns of the target](pipes.md#new-fields)."};
inline constexpr Text kPipeBadRecordsTable{"dipper.pipe.bad.records.table", "",
                                           "The table that takes [a pipe's](pipes.md#dead-letter-table) bad records."};
inline constexpr Flag kPipePerRun{"dipper.pipe.per.run", false,
                                  "A pipe's body may give a result for each run, which is then one step."};
inline constexpr Number kPipeStepOffsets{
    "dipper.pipe.step.offsets", "2000000", 0, INT32_MAX,
    "A pipe commits after this many offsets, so a kill repeats at most that much work."};
inline constexpr Flag kSnapshotAllowEmpty{"dipper.snapshot.allow.empty", false,
                                          "An empty [snapshot](changing-dimensions.md#snapshots) deletes every key."};
inline constexpr Choice kDebeziumUnknownValues{
    "dipper.debezium.unknown.values", "fail", "fail|null",
    "For [a large value](following-a-database.md#large-values) that no event has given."};
inline constexpr auto kPipeSettings =
    std::to_array<const Setting*>({&kDebeziumUnknownValues, &kPipeAddColumns, &kPipeBadRecordsTable, &kPipePerRun,
                                   &kPipeStepOffsets, &kSnapshotAllowEmpty});

// Spark.
inline constexpr Number kSparkShuffleTasks{
    "dipper.spark.shuffle.tasks", "0", 0, INT32_MAX,
    "Tasks after a shuffle. 0 makes half as many as before it, from the cluster's slots up to 2,000."};
inline constexpr Number kSparkSmallBytes{"dipper.spark.small.bytes", "67108864", 0, INT32_MAX,
                                         "If a broadcast is larger, the join runs on the driver, with a notice."};
inline constexpr Number kSparkSmallRows{
    "dipper.spark.small.rows", "200000", 0, INT32_MAX,
    "A join's side with at most this many rows is broadcast. An input of that size is grouped on the driver."};
inline constexpr Number kSparkSplitBytes{"dipper.spark.split.bytes", "0", 0, INT64_MAX,
                                         "Bytes of files for a task. 0 makes 4 to 256 MiB. A file is never cut."};
inline constexpr Number kSparkSplitOffsets{"dipper.spark.split.offsets", "0", 0, INT32_MAX,
                                           "Offsets for a task. 0 makes whole waves, of 100,000 to 5 million a task."};
inline constexpr Number kSparkTaskMemoryMb{"dipper.spark.task.memory.mb", "1024", 0, INT32_MAX,
                                           "A task spills past this. It has `spark.task.cpus` threads."};
inline constexpr Number kSparkTimeoutMs{"dipper.spark.timeout.ms", "45000", 0, INT32_MAX,
                                        "The wait for the master, and for an executor whenever there is none."};
inline constexpr Choice kExecutionEngine{"hive.execution.engine", "local", "local|spark|mr|tez",
                                         "`spark` runs [on a cluster](cluster.md). `mr` and `tez` mean `local`."};
inline constexpr auto kSparkSettings =
    std::to_array<const Setting*>({&kSparkShuffleTasks, &kSparkSmallBytes, &kSparkSmallRows, &kSparkSplitBytes,
                                   &kSparkSplitOffsets, &kSparkTaskMemoryMb, &kSparkTimeoutMs, &kExecutionEngine});

}  // namespace dipper::settings
