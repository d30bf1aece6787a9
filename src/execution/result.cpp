#include "execution/result.h"

#include <fmt/format.h>

#include "common/strings/utf8.h"
#include "formats/text/printing.h"
#include "formats/vectors/batch.h"

namespace dipper::execution {
namespace {

class ValueRows final : public engine::RowStream {
 public:
  ValueRows(std::vector<Type> types, std::vector<std::vector<Value>> rows)
      : batch_(std::move(types)), rows_(std::move(rows)) {}

  std::optional<formats::RowsView> next() override {
    batch_.clear();
    std::size_t size = 0;
    for (; size < formats::kBatchRows && next_ < rows_.size(); ++size, ++next_) {
      for (std::size_t column = 0; column < rows_[next_].size(); ++column) {
        batch_.writer(column).set_value(size, rows_[next_][column]);
      }
    }
    return size == 0 ? std::nullopt : std::optional(batch_.view(size));
  }

 private:
  formats::Batch batch_;
  std::vector<std::vector<Value>> rows_;
  std::size_t next_ = 0;
};

/// Members of a JSON object, each with its comma. There are none unless the statement ran on Spark.
std::string task_members(const engine::TaskProgress& tasks) {
  std::string workers;
  for (const auto& [name, done] : tasks.workers) {
    formats::print_json_string(workers += workers.empty() ? "" : ",", name);
    workers += fmt::format(R"(:{{"tasks":{},"scans":{},"shuffles":{}}})", done.all, done.scans, done.shuffles);
  }
  return tasks.planned == 0 ? "" : fmt::format(R"("tasks":{},"workers":{{{}}},)", tasks.done, workers);
}

}  // namespace

Result values_result(const std::vector<Field>& columns, std::vector<std::vector<Value>> rows) {
  return {columns, names_of(columns), std::make_unique<ValueRows>(types_of(columns), std::move(rows))};
}

Result text_result(const std::vector<std::string>& names, std::vector<std::vector<std::string>> rows) {
  std::vector<Field> columns;
  for (const std::string& name : names) columns.push_back({name, Kind::String});
  std::vector<std::vector<Value>> values;
  for (std::vector<std::string>& row : rows) {
    row.resize(names.size());
    values.emplace_back();
    for (const std::string& text : row) values.back().push_back(Value::of_text(utf8::repair(text)));
  }
  return values_result(columns, std::move(values));
}

Result line_result(const std::string& name, const std::vector<std::string>& lines) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : lines) rows.push_back({line});
  return text_result({name}, std::move(rows));
}

Result document_result(const std::string& name, const std::vector<std::string>& lines) {
  Result result = line_result(name, lines);
  result.is_document = true;
  return result;
}

std::string columns_as_json(const Result& result) {
  std::string columns;
  for (const Field& column : result.columns) {
    formats::print_json_string(columns += columns.empty() ? R"({"name":)" : R"(,{"name":)", column.name);
    formats::print_json_string(columns += R"(,"type":)", column.type.name());
    columns += '}';
  }
  return "[" + columns + "]";
}

std::string stats_as_json(const Result& result, const Stats& stats) {
  return fmt::format(R"({{"rows":{},"records_read":{},"bytes_fetched":{},"splits":{},"reader":{},"bad_records":{},)"
                     R"("files_read":{},"row_groups_read":{},"elapsed_ms":{:.1f},{}"columns":{}}})",
                     stats.rows, stats.records_read, stats.bytes_fetched, stats.splits,
                     stats.reader.empty() ? "null" : '"' + stats.reader + '"', stats.bad_records, stats.files_read,
                     stats.row_groups_read, stats.elapsed_ms, task_members(stats.tasks), columns_as_json(result));
}

}  // namespace dipper::execution
