#include "settings/setting.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "settings/avro_files.h"
#include "settings/files.h"
#include "settings/iceberg_pipes.h"
#include "settings/iceberg_reading.h"
#include "settings/orc.h"
#include "settings/paths.h"
#include "settings/queries.h"
#include "settings/server.h"
#include "settings/text_files.h"
#include "settings/topics.h"

namespace dipper::settings {
namespace {

/// Each of these would change an answer in Hive, so only the value that Dipper implements is accepted. No code reads
/// them.
constexpr auto kFixed = std::to_array<Choice>({
    {"hive.autogen.columnalias.prefix.includefuncname", "false", "false", "Give columns aliases."},
    {"hive.autogen.columnalias.prefix.label", "_c", "_c", "Give columns aliases."},
    {"hive.avro.proleptic.gregorian.default", "true", "true",
     "Avro's dates are proleptic Gregorian, unless a file says otherwise."},
    {"hive.compat", "0.12", "0.12", "Dividing integers gives a DOUBLE."},
    {"hive.create.as.external.legacy", "false", "false", "Write EXTERNAL, with `external.table.purge`."},
    {"hive.datetime.formatter", "DATETIME", "datetime", "Patterns are those of Java's DateTimeFormatter."},
    {"hive.datetime.formatter.resolver.style", "SMART", "smart|strict", "A day that does not exist is NULL."},
    {"hive.decode.partition.name", "false", "false", "SHOW PARTITIONS gives the folders' spelling."},
    {"hive.error.on.empty.partition", "false", "false", "An INSERT may make no partition."},
    {"hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__", "__HIVE_DEFAULT_PARTITION__",
     "The folder of NULL keys has that name."},
    {"hive.insert.into.external.tables", "true", "true", "Use grants to keep writers out."},
    {"hive.mapred.supports.subdirectories", "true", "true", "Files are read at any depth."},
    {"hive.output.file.extension", "", "|", "Dipper names its files."},
    {"hive.parquet.timestamp.skip.conversion", "true", "true",
     "A file's writer decides [how its times read](tables.md#reading)."},
    {"hive.strict.checks.no.partition.filter", "false", "false", "A query may read every partition."},
    {"hive.strict.checks.offset.no.orderby", "false", "false", "OFFSET needs no ORDER BY."},
    {"hive.table.parameters.default", "", "|", "Give properties in TBLPROPERTIES."},
    {"hive.typecheck.on.insert", "true", "true", "A partition's value has its key's type."},
    {"hive.use.googleregex.engine", "false", "false", "Regular expressions are Java's."},
    {"textinputformat.record.delimiter", "\\n", "\\n|", "LF, CRLF and CR end a line."},
});

constexpr auto kFixedSettings = [] {
  std::array<const Setting*, kFixed.size()> all{};
  std::ranges::transform(kFixed, all.begin(), [](const Setting& each) { return &each; });
  return all;
}();

constexpr auto kGroups = std::to_array<Group>({
    {"Queries", Scope::Session, kQuerySettings},
    {"Topics", Scope::Session, kTopicSettings},
    {"Schema registry", Scope::Session, kRegistrySettings},
    {"Tables of files", Scope::Session, kFileSettings},
    {"ORC files", Scope::Session, kOrcSettings},
    {"Text files", Scope::Session, kTextFileSettings},
    {"Avro files", Scope::Session, kAvroFileSettings},
    {"Reading Iceberg", Scope::Session, kIcebergReadingSettings},
    {"Files in FROM", Scope::Session, kPathSettings},
    {"Only as Dipper has them", Scope::Session, kFixedSettings},
    {"Pipes", Scope::Session, kPipeSettings},
    {"Pipes into Iceberg", Scope::Session, kIcebergPipeSettings},
    {"Spark", Scope::Session, kSparkSettings},
    {"The server", Scope::Server, kServerSettings},
    {"Only in TBLPROPERTIES", Scope::Table, kTableSettings},
});

/// The properties, or the default if they lack the key.
Properties with_default(const Setting& setting, const Properties& properties) {
  return {{setting.key, find_property(properties, setting.key).value_or(setting.otherwise)}};
}

}  // namespace

void Setting::check(const std::string& value) const {
  if (type == Type::Number) integer_property({{key, value}}, key, 0, least, most);
  if (type == Type::Duration) duration_property({{key, value}}, key, {}, unit);
  const auto is_value = [&](std::string_view choice) { return equals_ignoring_case(choice, trim(value)); };
  if (type != Type::Choice || std::ranges::any_of(split(choices, '|'), is_value)) return;
  const std::string_view words = trim(choices, "|");
  const bool is_fixed = words.find('|') == std::string_view::npos;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be {}", key, excerpt(value)),
              Hint{is_fixed ? fmt::format("leave it out: Dipper implements only {}", excerpt(words))
                            : fmt::format("it takes {}", words)});
}

std::string Text::read(const Properties& properties) const { return text_setting(properties, key, otherwise); }

std::string_view Choice::read(const Properties& properties) const { return split(choices, '|')[index(properties)]; }

std::size_t Choice::index(const Properties& properties) const {
  return choice_property(with_default(*this, properties), key, split(choices, '|'));
}

bool Flag::read(const Properties& properties) const {
  return boolean_property(properties, key, std::string_view(otherwise) == "true");
}

std::int64_t Number::read(const Properties& properties) const {
  return integer_property(properties, key, parse_number<std::int64_t>(otherwise).value_or(0), least, most);
}

std::chrono::milliseconds Duration::read(const Properties& properties) const {
  return duration_property(with_default(*this, properties), key, {}, unit);
}

std::span<const Group> groups() { return kGroups; }

const Setting* find(std::string_view key, Scope scope) {
  for (const Group& group : kGroups) {
    if (group.scope != scope) continue;
    const auto found = std::ranges::find(group.settings, key, [](const Setting* each) { return each->key; });
    if (found != group.settings.end()) return *found;
  }
  return nullptr;
}

}  // namespace dipper::settings
