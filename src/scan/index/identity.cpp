#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

#include "common/strings/text.h"
#include "scan/index/index.h"
#include "settings/queries.h"
#include "settings/topics.h"

namespace dipper::scan {
namespace {

/// Any property might, except those that say how to reach, write or describe the topic.
bool shapes_values(std::string_view key) {
  return starts_with_any(key, {"kafka.serde.", "dipper.format", "dipper.frame", "dipper.json.", "dipper.key.",
                               "dipper.protobuf.", "dipper.schema.registry.url", "dipper.schema.registry.subject"}) ||
         !starts_with_any(
             key, {"kafka.", "dipper.", "hive.exec.", "mapreduce.", "hive.kafka.", "hive.local.time.zone", "parquet.",
                   "orc.", "hive.optimize.", "comment", "ssl.", "connect.hive.security.", "fs.", "dfs."});
}

}  // namespace

std::uint64_t Index::identity(const Table& table, const kafka::Topic& topic, const Cancellation& cancellation) const {
  std::string text;
  const auto add = [&](const auto&... parts) {
    (text.append(fmt::format("{}:{}", fmt::formatted_size("{}", parts), parts)), ...);
  };
  add(std::string_view(topic.id.data(), topic.id.size()), fmt::underlying(table.client().isolation), gram_bytes);
  for (const Field& column : table.definition().columns) add(column.name, column.type.name());
  const Properties& properties = table.definition().properties;
  for (const auto& [key, value] : properties) {
    if (shapes_values(key)) add(key, value);
  }
  const std::string schemas = table.format().reader_schema(cancellation) +
                              (table.key() != nullptr ? table.key()->format().reader_schema(cancellation) : "");
  add(schemas);
  const bool has_schemas = !schemas.empty() || settings::kRegistryUrl.is_given(properties);
  for (const Subject& subject : subjects) {
    add(subject.column, subject.path.size());
    for (const Step& step : subject.path) add(step.field, step.key.has_value(), step.key.value_or(""));
    const bool is_decoded = subject.column < table.declared_count();
    // A file that was made by decoding the whole column lacks the records in which another of its fields is bad.
    if (is_decoded && !subject.path.empty()) add("leaves");
    // A format with schemas shows an instant in the session's zone, also in a column of text.
    // Any format takes a time without a zone to be in that one.
    const Type& type = subject.type(table);
    if (type.kind == Kind::Instant || (has_schemas && is_decoded && (type.is_time() || type.is_text()))) {
      add(settings::kTimeZone.find(properties).value_or(""));
    }
  }
  return XXH3_64bits(text.data(), text.size());
}

}  // namespace dipper::scan
