#include "session/known_settings.h"

#include <algorithm>
#include <array>

namespace dipper::session {
namespace {

using Scope = KnownSetting::Scope;
constexpr std::string_view kBoolean = "true|false";

constexpr auto kQuerySettings = std::to_array<KnownSetting>({
    {"dipper.follow", "false", "A query [goes on with new records](pipes.md#following-a-query).", kBoolean},
    {"dipper.follow.from", "start", "Whether such a query first reads the records that are there.", "start|end"},
    {"dipper.plan.copy", "false", "Writes each plan out and reads it back, as a worker would. For tests.", kBoolean},
    {"hive.default.nulls.last", "true", "NULL sorts after every value.", kBoolean},
    {"hive.groupby.orderby.position.alias", "false", "Turns on both of the other `position.alias` keys.", kBoolean},
    {"hive.groupby.position.alias", "false", "A number in GROUP BY is a column's position.", kBoolean},
    {"hive.int.timestamp.conversion.in.seconds", "false",
     "An integer that is cast to a time counts seconds, not milliseconds.", kBoolean},
    {"hive.local.time.zone", "LOCAL",
     "The zone of the current time, and of conversions from epoch times. `SET TIME ZONE z` sets it too."},
    {"hive.mapred.mode", "", "Where it is set, it decides for all three `hive.strict.checks`.", "strict|nonstrict|"},
    {"hive.masking.algo", "sha256", "The hash of `mask_hash`.", "sha256|sha512"},
    {"hive.orderby.position.alias", "true", "A number in ORDER BY is a column's position.", kBoolean},
    {"hive.query.timeout.seconds", "0s", "For a statement's work, not for its client's pauses. 0 is none."},
    {"hive.strict.checks.cartesian.product", "false", "Refuses a join without a condition.", kBoolean},
    {"hive.strict.checks.orderby.no.limit", "false", "Refuses ORDER BY without LIMIT.", kBoolean},
    {"hive.strict.checks.type.safety", "true", "Refuses to compare a BIGINT or a DECIMAL with text.", kBoolean},
    {"hive.strict.timestamp.conversion", "true", "Refuses casts between numbers and times.", kBoolean},
    {"hive.support.quoted.identifiers", "column", "With `none`, a selected name in backticks is a pattern.",
     "column|none"},
    {"hive.variable.substitute", "true", "Replaces [`${name}`](command-line.md#scripts).", kBoolean},
});

constexpr auto kTopicSettings = std::to_array<KnownSetting>({
    {"dipper.bad.records", "fail", "What [a bad record](kafka-tables.md#bad-records) does.", "fail|null|skip"},
    {"dipper.index.verify", "true", "REBUILD checks every byte of the files that it keeps.", kBoolean},
    {"dipper.kafka.indexes", "true", "Queries use [indexes](indexes.md).", kBoolean},
    {"dipper.kafka.max.batch.bytes", "268435456", "A batch that decompresses to more is refused."},
    {"dipper.kafka.prune", "true", "`false` hides every condition from the scan, which then fetches every offset.",
     kBoolean},
    {"dipper.kafka.reader", "auto", "`auto` reads directly whatever it can.", "auto|direct|librdkafka"},
    {"dipper.kafka.shortcuts", "true",
     "`false` parses every record that is fetched, and learns no [layouts](architecture.md#reading-json).", kBoolean},
    {"dipper.kafka.split.offsets", "0", "The offsets that a thread takes at a time. 0 chooses by the scan's size."},
    {"dipper.login.endpoints", "",
     "Further brokers and URLs that [may be sent the login](logins.md#where-a-login-goes), with commas between."},
    {"dipper.topics.registry.url", "", "The registry of [topics without DDL](topics.md). `-r` sets it."},
});

constexpr auto kRegistrySettings = std::to_array<KnownSetting>({
    {"dipper.schema.registry.auto.register", "true", "With `false`, INSERT only looks schemas up.", kBoolean},
    {"dipper.schema.registry.basic.auth.user.info", "", "`user:password`"},
    {"dipper.schema.registry.bearer.auth.token", "", "A token, in the place of a password."},
    {"dipper.schema.registry.ssl.ca.location", "",
     "A PEM file of the authorities to trust, in the place of the usual ones. The host's name is always checked."},
    {"dipper.schema.registry.ssl.certificate.location", "", "A PEM file for mutual TLS."},
    {"dipper.schema.registry.ssl.key.location", "", "That certificate's key, as PEM."},
    {"dipper.schema.registry.ssl.key.password", "", "That key's password."},
    {"dipper.schema.registry.timeout.ms", "15000", "How long one request is tried."},
});

constexpr auto kFileSettings = std::to_array<KnownSetting>({
    {"dipper.file.bytes", "134217728",
     "A partition gets another file only past this size, however its rows were mixed. Also a table's property."},
    {"dipper.hdfs.ca.location", "", "A PEM file of the authorities to trust for [HDFS](stores.md#hdfs)."},
    {"dipper.kerberos.keytab", "", "For HDFS and the metastore. Else a server's own, or the tickets of `kinit`."},
    {"dipper.kerberos.principal", "", "The principal in that keytab."},
    {"dipper.lock.timeout.ms", "600000", "How long a writer waits for [a lock](commits.md#writers)."},
    {"dipper.metastore.text.ranges", "false",
     "`<` and `>` on a STRING key run in the metastore. That loses partitions unless its database orders text by "
     "bytes.",
     kBoolean},
    {"fs.trash.interval", "1d",
     "For how long [the trash](trash.md) keeps files. A bare number is minutes. 0 keeps none."},
    {"hive.default.fileformat", "",
     "For a table without STORED AS, in the place of [Dipper's choice](tables.md#kinds)."},
    {"hive.default.fileformat.managed", "none", "The same for a managed table, unless it is `none`."},
    {"hive.exec.compress.output", "false", "Text files are written with the codec below.", kBoolean},
    {"mapreduce.output.fileoutputformat.compress.codec", "org.apache.hadoop.io.compress.DefaultCodec",
     "That, or `GzipCodec` of the same package. `mapred.output.compression.codec` is its older name."},
    {"hive.external.table.purge.default", "false", "A new external table has `external.table.purge`.", kBoolean},
    {"hive.exec.drop.ignorenonexistent", "true", "DROP of what does not exist succeeds.", kBoolean},
    {"hive.exec.dynamic.partition", "true", "An INSERT may take partition keys from its rows.", kBoolean},
    {"hive.exec.dynamic.partition.mode", "nonstrict", "`strict` needs one key with a fixed value.", "strict|nonstrict"},
    {"hive.exec.max.dynamic.partitions", "1000", "New partitions in one statement."},
    {"hive.exec.scratchdir", "", "A local folder for temporary tables, in the place of `scratch` in the home folder."},
    {"hive.metastore.uris", "", "[Hive's metastore](metastore.md), in the place of Dipper's own catalog."},
    {"hive.metastore.warehouse.dir", "",
     "For managed tables, in the place of `warehouse` in the home folder, or of the metastore's own."},
    {"hive.msck.path.validation", "throw", "What a stray file does to MSCK.", "throw|skip|ignore"},
});

/// Each would change an answer in Hive, so only the value that Dipper implements is taken.
constexpr auto kFixedSettings = std::to_array<KnownSetting>({
    {"hive.autogen.columnalias.prefix.includefuncname", "false", "Give columns aliases.", "false"},
    {"hive.autogen.columnalias.prefix.label", "_c", "Give columns aliases.", "_c"},
    {"hive.avro.proleptic.gregorian.default", "true", "Avro's dates are proleptic Gregorian.", "true"},
    {"hive.compat", "0.12", "Dividing integers gives a DOUBLE.", "0.12"},
    {"hive.create.as.external.legacy", "false", "Write EXTERNAL, with `external.table.purge`.", "false"},
    {"hive.datetime.formatter", "DATETIME", "Patterns are those of Java's DateTimeFormatter.", "datetime"},
    {"hive.datetime.formatter.resolver.style", "SMART", "A day that does not exist is NULL.", "smart|strict"},
    {"hive.decode.partition.name", "false", "SHOW PARTITIONS gives the folders' spelling.", "false"},
    {"hive.error.on.empty.partition", "false", "An INSERT may make no partition.", "false"},
    {"hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__", "The folder of NULL keys has that name.",
     "__HIVE_DEFAULT_PARTITION__"},
    {"hive.insert.into.external.tables", "true", "Use grants to keep writers out.", "true"},
    {"hive.mapred.supports.subdirectories", "true", "Files are read at any depth.", "true"},
    {"hive.output.file.extension", "", "Dipper names its files.", "|"},
    {"hive.parquet.timestamp.skip.conversion", "true",
     "A file's writer decides [how its times read](tables.md#reading).", "true"},
    {"hive.strict.checks.no.partition.filter", "false", "A query may read every partition.", "false"},
    {"hive.strict.checks.offset.no.orderby", "false", "OFFSET needs no ORDER BY.", "false"},
    {"hive.table.parameters.default", "", "Give properties in TBLPROPERTIES.", "|"},
    {"hive.typecheck.on.insert", "true", "A partition's value has its key's type.", "true"},
    {"hive.use.googleregex.engine", "false", "Regular expressions are Java's.", "false"},
    {"textinputformat.record.delimiter", "\\n", "LF, CRLF and CR end a line.", "\\n|"},
});

constexpr auto kPipeSettings = std::to_array<KnownSetting>({
    {"dipper.pipe.bad.records.table", "", "The table that takes [a pipe's](pipes.md#the-body) bad records."},
    {"dipper.pipe.per.run", "false", "A pipe's body may give a result for each run, which is then one step.", kBoolean},
    {"dipper.pipe.step.offsets", "2000000", "A run commits after so many, so a kill loses at most that work."},
    {"dipper.snapshot.allow.empty", "false", "An empty [snapshot](changing-dimensions.md#snapshots) deletes every key.",
     kBoolean},
});

constexpr auto kSparkSettings = std::to_array<KnownSetting>({
    {"dipper.spark.shuffle.tasks", "0",
     "Tasks after a shuffle. 0 makes half as many as before it, from the cluster's slots up to 2,000."},
    {"dipper.spark.small.bytes", "67108864", "If a broadcast is larger, the join runs on the driver, with a notice."},
    {"dipper.spark.small.rows", "200000",
     "A join's side of no more rows is broadcast. So few rows are grouped on the driver."},
    {"dipper.spark.split.bytes", "0", "Bytes of files for a task. 0 makes 4 to 256 MiB. A file is never cut."},
    {"dipper.spark.split.offsets", "0", "Offsets for a task. 0 makes whole waves, of 100,000 to 5 million a task."},
    {"dipper.spark.task.memory.mb", "1024", "A task spills past this. It has `spark.task.cpus` threads."},
    {"dipper.spark.timeout.ms", "45000", "The wait for the master, and for an executor whenever there is none."},
    {"hive.execution.engine", "local", "`spark` runs [on a cluster](cluster.md). `mr` and `tez` mean `local`.",
     "local|spark|mr|tez"},
});

constexpr auto kServerSettings = std::to_array<KnownSetting>({
    {"dipper.server.allow.plaintext.passwords", "false", "Takes passwords beyond loopback without TLS."},
    {"dipper.server.allow.unauthenticated", "false",
     "Without a login, admits other accounts and other machines, under any name that they claim."},
    {"dipper.server.audit.file.bytes", "67108864", "A file of [the audit trail](security.md#the-audit-trail)."},
    {"dipper.server.audit.kept.bytes", "4294967296", "Past this, its oldest files are deleted."},
    {"dipper.server.audit.topic", "", "A topic of the `-b` cluster that also gets its lines."},
    {"dipper.server.database", "default", "Where a connection starts. `--database` sets it."},
    {"dipper.server.jobs.listed.time", "1h", "For how long the last 1,000 jobs that ended are listed."},
    {"dipper.server.ldap.ca.location", "", "The authority of [the directory](server-logins.md#ldap), as PEM."},
    {"dipper.server.ldap.starttls", "false", "Secures an `ldap://` URL."},
    {"dipper.server.login.check.interval", "3s",
     "How often a password in use is [checked again](server-logins.md#when-a-login-ends). 0 is never."},
    {"dipper.server.max.queued", "100", "Jobs that may wait for [a turn](server.md#jobs). The next is refused."},
    {"dipper.server.max.running", "", "Turns. By default one for each core, and at least 4."},
    {"dipper.server.metastore.port", "0", "`--metastore-port`"},
    {"dipper.server.password.file", "", "[A file of hashes](server-logins.md#a-password-file)."},
    {"dipper.server.pg.port", "0", "`--pg-port`"},
    {"dipper.server.port", "", "`--port`. It overrides Hive's key for the transport in use."},
    {"dipper.server.ranger.ca.location", "", "The authority of [Ranger Admin](security.md#ranger), as PEM."},
    {"dipper.server.ranger.policy.file", "", "An export of Ranger's policies, which may hold the roles too."},
    {"dipper.server.ranger.roles.file", "", "An export of its roles."},
    {"dipper.server.short.query.rows", "100000", "The most that a query may read without a turn."},
    {"dipper.server.web.hosts", "", "Further [names of the web port](http-api.md#guards), with commas between."},
    {"dipper.server.web.lag.interval", "15s", "How often pipes' lag is noted for the console. 0 is never."},
    {"hive.server2.graceful.stop.timeout", "60s", "For how long jobs may finish after SIGTERM."},
    {"hive.server2.idle.operation.timeout", "15m", "A result that is not fetched from is freed."},
    {"hive.server2.idle.session.timeout", "4h", "An idle connection is closed."},
    {"hive.server2.thrift.bind.host", "127.0.0.1", "`--bind`"},
    {"hive.server2.thrift.http.path", "cliservice", "The path of Hive's HTTP transport."},
    {"hive.server2.thrift.http.port", "10001", "Its port."},
    {"hive.server2.thrift.login.timeout", "20s", "For a whole login."},
    {"hive.server2.thrift.max.worker.threads", "500", "Connections at each door."},
    {"hive.server2.thrift.port", "10000", "The port of Hive's binary transport."},
    {"hive.server2.thrift.resultset.default.fetch.size", "1000", "Rows in one reply, unless the client says."},
    {"hive.server2.thrift.resultset.max.fetch.size", "10000", "The most rows in one reply."},
    {"hive.server2.transport.mode", "binary", "Which of Hive's transports are open.", "binary|http|all"},
    {"hive.server2.webui.port", "10002", "`--web-port`"},
    {"hive.users.in.admin.role", "", "The administrators, with commas between."},
});

constexpr auto kTableSettings = std::to_array<KnownSetting>({
    {"dipper.format", "json", "The values' [format](formats.md)."},
    {"dipper.json.exact", "false",
     R"(A value that Hive would round or convert, such as `2.5` or `"7"` in a BIGINT, makes a bad record.)"},
    {"dipper.json.names", "", R"(The column for a key in just that spelling, as in `{"ID":"id_2"}`.)"},
    {"dipper.kafka.short.names", "false", "Adds [`partition`, `offset` and `msg`](topics.md#columns)."},
    {"dipper.key.column", "", "The column that holds [the key](formats.md#keys)."},
    {"dipper.key.format", "raw", "The key's format."},
    {"dipper.key.registry", "", "Whether the key is framed by the registry."},
    {"dipper.latest.per.key", "false", "Only [each key's last record](kafka-tables.md#the-last-record-of-each-key)."},
    {"dipper.protobuf.message", "", "The values' message, if the file has several that no other message holds."},
    {"dipper.protobuf.schema.literal", "", "The text of a `.proto` file."},
    {"dipper.protobuf.schema.url", "", "A `*.proto` file, or [a descriptor set](formats.md#protobuf)."},
    {"dipper.scd", "", "What [APPLY CHANGES](changing-dimensions.md) records about its table."},
    {"dipper.schema.registry.subject", "", "In the place of `<topic>-value`."},
    {"dipper.schema.registry.url", "",
     "[The registry](schema-registry.md). Several, with commas between, are tried in turn. It holds no password."},
});

constexpr auto kSettingGroups = std::to_array<SettingGroup>({
    {"Queries", Scope::Connection, kQuerySettings},
    {"Topics", Scope::Connection, kTopicSettings},
    {"Schema registry", Scope::Connection, kRegistrySettings},
    {"Tables of files", Scope::Connection, kFileSettings},
    {"Only as Dipper has them", Scope::Connection, kFixedSettings},
    {"Pipes", Scope::Connection, kPipeSettings},
    {"Spark", Scope::Connection, kSparkSettings},
    {"The server", Scope::Server, kServerSettings},
    {"Only in TBLPROPERTIES", Scope::Table, kTableSettings},
});

}  // namespace

std::span<const SettingGroup> setting_groups() { return kSettingGroups; }

const KnownSetting* find_setting(std::string_view key, Scope scope) {
  for (const SettingGroup& group : kSettingGroups) {
    if (group.scope != scope) continue;
    const auto found = std::ranges::find(group.settings, key, &KnownSetting::key);
    if (found != group.settings.end()) return &*found;
  }
  return nullptr;
}

}  // namespace dipper::session
