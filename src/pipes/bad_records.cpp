#include "pipes/bad_records.h"

#include <fmt/format.h>

#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "settings/topics.h"
#include "tables/folder/rewrite.h"

namespace dipper::pipes {

BadRecords::BadRecords(const ReadScope& scope, const catalog::Pipe& pipe, const PipePlan& plan,
                       const hiveql::TableName& name)
    : scope_(scope), plan_(plan), table_(scope.names.require_table(name)) {
  const auto refuse = [&](std::string hint) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("`{}` cannot commit together with the pipe's target", table_.name), Hint{std::move(hint)});
  };
  if (plan.target_topic) {
    if (has(table_, Capability::Offsets)) topic_ = compile_topic(scope, table_);
    if (!topic_ || topic_->client().bootstrap_servers != plan.target_topic->client().bootstrap_servers) {
      refuse("name a Kafka table with the target's kafka.bootstrap.servers");
    }
  } else if (plan.target_metadata) {
    const bool is_target = table_.database == plan.target.database && table_.name == plan.target.name;
    if (!has(table_, Capability::Snapshots) || is_target) {
      refuse("name another Iceberg table, or one that does not exist");
    }
  } else {
    if (has(table_, Capability::Snapshots)) refuse("name a Parquet table, or one that does not exist");
    table_ = require_rewritable(scope, name, "bad records from a pipe into files");
  }
  constexpr std::string_view kColumns = "__partition, __offset, __timestamp, __key, __headers, __value, __error";
  const auto header = [](std::string_view key) {
    return fmt::format("named_struct('key', 'dipper.{0}', 'value', binary(string(__{0})))", key);
  };
  const std::string rows =
      topic_
          ? fmt::format("(__key, __value, __headers) SELECT __key, __value, array_union(__headers, array({}, {}, {}))",
                        header("partition"), header("offset"), header("error"))
          : fmt::format("(pipe, {0}) SELECT {1}, {0}", kColumns, hiveql::quote_string(pipe.name));
  insert_ = std::get<hiveql::Insert>(
      hiveql::parse_statement(fmt::format("INSERT INTO {} {} FROM {} WHERE __error IS NOT NULL", hiveql::print(name),
                                          rows, hiveql::print(plan.source_name))));
}

engine::Translation BadRecords::rows(const scan::Plan& part) const {
  scan::Definition keeping = part.table->definition();
  keeping.properties[settings::kBadRecords.key] = "null";
  const auto source = std::make_shared<scan::Table>(std::move(keeping), ignore_notice, scope_.context.cancellation);
  tables::Binder binder = plan_.binder(scope_, {source, part.snapshot, part.ranges});
  const engine::ColumnMapping mapping =
      topic_ ? tables::column_mapping(insert_, *topic_) : mapping_to_files(scope_, insert_, table_);
  return engine::translate_insert(insert_.query, mapping, binder, scope_.dialect);
}

void BadRecords::copy(const scan::Plan& part, const std::function<void(engine::Translation)>& write) {
  std::atomic<std::uint64_t>& met = scope_.snapshots.topics().counters().bad_records;
  if (std::exchange(copied_, met) == met) return;
  write(rows(part));
  met = copied_;
}

}  // namespace dipper::pipes
