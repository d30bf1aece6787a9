#pragma once

#include <array>

#include "settings/setting.h"

namespace dipper::settings {

// Topics.
inline constexpr Choice kBadRecords{"dipper.bad.records", "fail", "fail|null|skip",
                                    "What a query does with [a bad record](kafka-tables.md#bad-records)."};
inline constexpr Flag kIndexVerify{"dipper.index.verify", true,
                                   "REBUILD checks every byte of the files that it keeps."};
inline constexpr Flag kKafkaIndexes{"dipper.kafka.indexes", true, "Queries use [indexes](indexes.md)."};
inline constexpr Number kKafkaMaxBatchBytes{"dipper.kafka.max.batch.bytes", "268435456", 1024, 1'000'000'000,
                                            "A batch that decompresses to more is refused."};
inline constexpr Flag kKafkaPrune{"dipper.kafka.prune", true,
                                  "`false` hides every condition from the scan, which then fetches every offset."};
inline constexpr Choice kKafkaReader{"dipper.kafka.reader", "auto", "auto|direct|librdkafka",
                                     "`auto` uses Dipper's own Kafka reader where it can, and librdkafka's elsewhere."};
inline constexpr Flag kKafkaShortcuts{
    "dipper.kafka.shortcuts", true,
    "`false` parses every record that is fetched, and learns no [layouts](architecture.md#reading-json)."};
inline constexpr Number kKafkaSplitOffsets{"dipper.kafka.split.offsets", "0", 0, INT32_MAX,
                                           "The offsets that a thread takes at a time. 0 chooses by the scan's size."};
inline constexpr Text kLoginEndpoints{
    "dipper.login.endpoints", "",
    "More brokers and URLs that [may receive your credentials](logins.md#which-brokers-receive-credentials), with "
    "commas between."};
inline constexpr Text kTopicsRegistry{"dipper.topics.registry.url", "",
                                      "The registry of [topics without DDL](topics.md). `-r` sets it."};
inline constexpr auto kTopicSettings = std::to_array<const Setting*>(
    {&kBadRecords, &kIndexVerify, &kKafkaIndexes, &kKafkaMaxBatchBytes, &kKafkaPrune, &kKafkaReader, &kKafkaShortcuts,
     &kKafkaSplitOffsets, &kLoginEndpoints, &kTopicsRegistry});

// Schema registry.
inline constexpr Flag kRegistryAutoRegister{"dipper.schema.registry.auto.register", true,
                                            "With `false`, INSERT only looks schemas up."};
inline constexpr Text kRegistryUserInfo{"dipper.schema.registry.basic.auth.user.info", "", "`user:password`"};
inline constexpr Text kRegistryToken{"dipper.schema.registry.bearer.auth.token", "",
                                     "A token, in the place of a password."};
inline constexpr Text kRegistrySslCaLocation{
    "dipper.schema.registry.ssl.ca.location", "",
    "A PEM file of the authorities to trust, in the place of the usual ones. The host's name is always checked."};
inline constexpr Text kRegistrySslCertificateLocation{"dipper.schema.registry.ssl.certificate.location", "",
                                                      "A PEM file for mutual TLS."};
inline constexpr Text kRegistrySslKeyLocation{"dipper.schema.registry.ssl.key.location", "",
                                              "The private key of the client certificate, as PEM."};
inline constexpr Text kRegistrySslKeyPassword{"dipper.schema.registry.ssl.key.password", "",
                                              "The password of the private key."};
inline constexpr Number kRegistryTimeoutMs{"dipper.schema.registry.timeout.ms", "15000", 1, INT32_MAX,
                                           "How long one request is tried."};
inline constexpr auto kRegistrySettings = std::to_array<const Setting*>(
    {&kRegistryAutoRegister, &kRegistryUserInfo, &kRegistryToken, &kRegistrySslCaLocation,
     &kRegistrySslCertificateLocation, &kRegistrySslKeyLocation, &kRegistrySslKeyPassword, &kRegistryTimeoutMs});

// Only in TBLPROPERTIES.
inline constexpr Text kRecordFormat{"dipper.format", "json", "The values' [format](formats.md)."};
inline constexpr Choice kFrame{"dipper.frame", "none", "none|container|single-object|glue",
                               "The [frame](formats.md#frames) around each value, in a table without a registry."};
inline constexpr Flag kJsonExact{
    "dipper.json.exact", false,
    R"(A value that Hive would round or convert, such as `2.5` or `"7"` in a BIGINT, makes a bad record.)"};
inline constexpr Text kJsonNames{"dipper.json.names", "",
                                 R"(The column for a key in just that spelling, as in `{"ID":"id_2"}`.)"};
inline constexpr Flag kKafkaShortNames{"dipper.kafka.short.names", false,
                                       "Adds [`partition`, `offset` and `msg`](topics.md#columns)."};
inline constexpr Text kKeyColumn{"dipper.key.column", "", "The column that holds [the key](formats.md#keys)."};
inline constexpr Text kKeyFormat{"dipper.key.format", "raw", "The key's format."};
inline constexpr Choice kKeyFrame{"dipper.key.frame", "none", "none|container|single-object|glue",
                                  "The frame around each key."};
inline constexpr Flag kKeyRegistry{
    "dipper.key.registry", false,
    "Whether the key has the schema registry's framing. For Avro and Protobuf keys the default is `true`."};
inline constexpr Flag kLatestPerKey{"dipper.latest.per.key", false,
                                    "Only [each key's last record](kafka-tables.md#the-last-record-of-each-key)."};
inline constexpr Text kProtobufMessage{"dipper.protobuf.message", "",
                                       "The values' message, if the file has several that no other message holds."};
inline constexpr Text kProtobufSchemaLiteral{"dipper.protobuf.schema.literal", "", "The text of a `.proto` file."};
inline constexpr Text kProtobufSchemaUrl{"dipper.protobuf.schema.url", "",
                                         "A `*.proto` file, or [a descriptor set](formats.md#protobuf)."};
inline constexpr Text kScdSignature{"dipper.scd", "",
                                    "What [APPLY CHANGES](changing-dimensions.md) records about its table."};
inline constexpr Text kScdEvents{"dipper.scd.events", "",
                                 "The files of an Iceberg table's [hidden events](iceberg-writing.md#apply-changes)."};
inline constexpr Text kDebeziumRenames{
    "dipper.debezium.renames", "",
    "The columns that [a followed database](following-a-database.md#changes-of-schema) has renamed, as `old=new`."};
inline constexpr Text kDebeziumSource{
    "dipper.debezium.source", "",
    "What a table records about [the database that it follows](following-a-database.md)."};
inline constexpr Text kRegistrySubject{"dipper.schema.registry.subject", "",
                                       "The values' subject, in the place of `<topic>-value`."};
inline constexpr Text kRegistryUrl{
    "dipper.schema.registry.url", "",
    "[The registry](schema-registry.md). Several, with commas between, are tried in turn. It holds no password."};
inline constexpr auto kTableSettings = std::to_array<const Setting*>(
    {&kRecordFormat, &kFrame, &kJsonExact, &kJsonNames, &kKafkaShortNames, &kKeyColumn, &kKeyFormat, &kKeyFrame,
     &kKeyRegistry, &kLatestPerKey, &kProtobufMessage, &kProtobufSchemaLiteral, &kProtobufSchemaUrl, &kScdSignature,
     &kScdEvents, &kRegistrySubject, &kRegistryUrl, &kDebeziumRenames, &kDebeziumSource});

}  // namespace dipper::settings
