#pragma once

#include <array>

#include "settings/setting.h"

namespace dipper::settings {

// Tables of files.
inline constexpr Number kFileBytes{
    "dipper.file.bytes", "134217728", 1, INT64_MAX,
    "A partition gets another file only past this size, however its rows were mixed. Also a table's property."};
inline constexpr Text kHdfsCaLocation{"dipper.hdfs.ca.location", "",
                                      "A PEM file of the authorities to trust for [HDFS](stores.md#hdfs)."};
inline constexpr Text kKerberosKeytab{
    "dipper.kerberos.keytab", "",
    "The keytab for HDFS and the metastore. By default Dipper uses a server's own keytab, or the tickets of `kinit`."};
inline constexpr Text kKerberosPrincipal{"dipper.kerberos.principal", "", "The principal in `dipper.kerberos.keytab`."};
inline constexpr Number kLockTimeoutMs{"dipper.lock.timeout.ms", "600000", 0, INT32_MAX,
                                       "How long a writer waits for [a lock](commits.md#writers)."};
inline constexpr Flag kMetastoreTextRanges{
    "dipper.metastore.text.ranges", false,
    "`<` and `>` on a STRING key run in the metastore. That loses partitions unless its database orders text by "
    "bytes."};
inline constexpr Text kTrashInterval{
    "fs.trash.interval", "1d",
    "For how long [the trash](trash.md) keeps files. A bare number is minutes. 0 keeps none."};
inline constexpr Text kDefaultFileFormat{
    "hive.default.fileformat", "",
    "For a table without STORED AS, in the place of [Dipper's choice](tables.md#kinds)."};
inline constexpr Text kManagedFileFormat{
    "hive.default.fileformat.managed", "none",
    "Overrides `hive.default.fileformat` for managed tables, unless it is `none`."};
inline constexpr Flag kCompressOutput{"hive.exec.compress.output", false,
                                      "Compresses the text files that Dipper writes."};
inline constexpr Text kOutputCodec{"mapreduce.output.fileoutputformat.compress.codec",
                                   "org.apache.hadoop.io.compress.DefaultCodec",
                                   "The codec of compressed text files: the default, or `GzipCodec` of the same "
                                   "package. `mapred.output.compression.codec` is its older name."};
inline constexpr Flag kExternalTablePurgeDefault{"hive.external.table.purge.default", false,
                                                 "A new external table has `external.table.purge`."};
inline constexpr Flag kDropIgnoresMissing{"hive.exec.drop.ignorenonexistent", true,
                                          "DROP of what does not exist succeeds."};
inline constexpr Flag kDynamicPartition{"hive.exec.dynamic.partition", true,
                                        "An INSERT may take partition keys from its rows."};
inline constexpr Choice kDynamicPartitionMode{"hive.exec.dynamic.partition.mode", "nonstrict", "strict|nonstrict",
                                              "`strict` needs one key with a fixed value."};
inline constexpr Number kMaxDynamicPartitions{"hive.exec.max.dynamic.partitions", "1000", 0, INT32_MAX,
                                              "The most partitions that one statement may create."};
inline constexpr Text kScratchDir{"hive.exec.scratchdir", "",
                                  "A local folder for temporary tables, in the place of `scratch` in the home folder."};
inline constexpr Text kMetastoreUris{"hive.metastore.uris", "",
                                     "[Hive's metastore](metastore.md), in the place of Dipper's own catalog."};
inline constexpr Text kMetastoreWarehouseDir{
    "hive.metastore.warehouse.dir", "",
    "For managed tables, in the place of `warehouse` in the home folder, or of the metastore's own."};
inline constexpr Choice kMsckPathValidation{"hive.msck.path.validation", "throw", "throw|skip|ignore",
                                            "What MSCK does with a file or folder that is no partition."};
inline constexpr auto kFileSettings = std::to_array<const Setting*>(
    {&kFileBytes,          &kHdfsCaLocation,      &kKerberosKeytab,        &kKerberosPrincipal,
     &kLockTimeoutMs,      &kMetastoreTextRanges, &kTrashInterval,         &kDefaultFileFormat,
     &kManagedFileFormat,  &kCompressOutput,      &kOutputCodec,           &kExternalTablePurgeDefault,
     &kDropIgnoresMissing, &kDynamicPartition,    &kDynamicPartitionMode,  &kMaxDynamicPartitions,
     &kScratchDir,         &kMetastoreUris,       &kMetastoreWarehouseDir, &kMsckPathValidation});

}  // namespace dipper::settings
