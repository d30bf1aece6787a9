#include "engine/files/parquet/columns.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/duck/bridge.h"
#include "engine/files/parquet/footer.h"
#include "engine/files/parquet/format.h"
#include "engine/files/parquet/reshape.h"

namespace dipper::engine::duck {
namespace {

using duckdb::BaseFileReader;
using duckdb::LogicalType;
using duckdb::TableFilter;
using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;

ExpressionPtr reshaped(const Reshape& reshape, const LogicalType& from, const LogicalType& to, idx_t input) {
  duckdb::ScalarFunction function(
      "reshape", {from}, to,
      [reshape](duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
        reshape.apply(arguments.data[0], result, arguments.size());
      });
  function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  function.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  duckdb::vector<ExpressionPtr> arguments;
  arguments.push_back(duckdb::make_uniq<duckdb::BoundReferenceExpression>(from, input));
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(to, std::move(function), std::move(arguments), nullptr);
}

/// How the columns of one file serve a table's.
class Matching {
 public:
  Matching(const lake::Table& table, const lake::DataFile& file, BaseFileReader& reader)
      : layout_(table.layout()),
        path_(utf8::repair(file.file.path)),
        is_exact_(table.is_exact()),
        is_by_position_(is_by_position(layout_.definition)),
        stored_(read_footer(reader, is_exact_)) {
    for (const StoredType& column : stored_) {
      const bool is_first = by_name_.emplace(lower(column.name), &column - stored_.data()).second;
      if (!is_first && is_exact_ && !is_by_position_) refuse_loss(column.name);
    }
    if (!is_exact_) return;
    const std::vector<Field> declared = layout_.all_columns();
    for (const auto& [name, index] : by_name_) {
      const bool is_read =
          is_by_position_ ? index < layout_.columns.size() : std::ranges::count(declared, name, &Field::name) > 0;
      if (!is_read) refuse_loss(name);
    }
  }

  /// Empty if the file lacks the table's column.
  [[nodiscard]] std::optional<std::size_t> find(std::size_t column) const {
    if (is_by_position_) return column < stored_.size() ? std::optional(column) : std::nullopt;
    const auto found = by_name_.find(layout_.columns[column].name);
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] Reshape reshape(std::size_t column, std::size_t stored) const {
    const Field& wanted = layout_.columns[column];
    const LogicalType& type = stored_[stored].type;
    Reshape::Reading reading{layout_.zone};
    if (is_exact_) {
      reading.loss = std::make_shared<Error>(
          ErrorCode::InvalidArgument,
          fmt::format("rewriting {} would change values of the column `{}`, which `{}` declares as {}", path_,
                      wanted.name, layout_.name, wanted.type.name()),
          Hint{"nothing was written: declare the type that the files have, which for instants is TIMESTAMP WITH LOCAL "
               "TIME ZONE; or accept the values as they read, such as without nanoseconds, with INSERT OVERWRITE"});
    }
    const std::optional<Reshape> reshape = Reshape::for_reading(stored_[stored], wanted.type, reading);
    if (!reshape) {
      throw Error(ErrorCode::WrongType,
                  fmt::format("the column `{}` is {} in {}, which cannot be read as {}", wanted.name,
                              lower(type.ToString()), path_, wanted.type.name()),
                  Hint{"declare it with the type that the files have"});
    }
    if (is_exact_ && reshape->drops_fields()) refuse_loss(wanted.name);
    return *reshape;
  }

 private:
  [[noreturn]] void refuse_loss(const std::string& column) const {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("rewriting {} would lose what `{}` does not declare of the column `{}`", path_,
                            layout_.name, column),
                Hint{"declare all of the files' columns and fields first, with ALTER TABLE; or drop them for good, "
                     "with INSERT OVERWRITE"});
  }

  const lake::Layout& layout_;
  std::string path_;
  bool is_exact_;
  bool is_by_position_;
  std::vector<StoredType> stored_;
  std::map<std::string, std::size_t> by_name_;
};

/// The filter on the file's own values, where that is exact, so that it can skip row groups. Otherwise null.
duckdb::unique_ptr<TableFilter> filter_on(const LogicalType& stored, const TableFilter& filter) {
  if (filter.filter_type == duckdb::TableFilterType::CONJUNCTION_AND) {
    auto all = duckdb::make_uniq<duckdb::ConjunctionAndFilter>();
    for (const auto& part : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) {
      if (!all->child_filters.emplace_back(filter_on(stored, *part))) return nullptr;
    }
    return all;
  }
  if (filter.filter_type != duckdb::TableFilterType::CONSTANT_COMPARISON) return nullptr;
  const auto& comparison = filter.Cast<duckdb::ConstantFilter>();
  duckdb::Value bound = comparison.constant;
  const bool is_exact = (stored.IsIntegral() && bound.type().IsIntegral()) ||
                        (stored == LogicalType::TIMESTAMP_TZ && bound.type() == LogicalType::TIMESTAMP);
  if (!is_exact || !bound.DefaultTryCastAs(stored)) return nullptr;
  return duckdb::make_uniq<duckdb::ConstantFilter>(comparison.comparison_type, std::move(bound));
}

/// Has the reader give one of its columns, and returns the expression that makes the table's from that.
ExpressionPtr read_column(BaseFileReader& reader, std::size_t stored, const LogicalType& wanted, const Reshape& reshape,
                          const TableFilter* filter) {
  const LogicalType& type = reader.columns[stored].type;
  const idx_t place = reader.column_ids.size();
  reader.column_ids.emplace_back(stored);
  reader.column_indexes.emplace_back(stored);
  const bool is_same = type == wanted && reshape.keeps_values();
  if (filter != nullptr) {
    const bool is_same_number = reshape.keeps_values() || type.IsIntegral();
    duckdb::unique_ptr<TableFilter> early = is_same_number ? filter_on(type, *filter) : nullptr;
    if (is_same) early = filter->Copy();
    if (!is_same && !early) {
      reader.expression_map[stored] = reshaped(reshape, type, wanted, 0);
      reader.filters->filters[place] = filter->Copy();
      return duckdb::make_uniq<duckdb::BoundReferenceExpression>(wanted, place);
    }
    reader.filters->filters[place] = std::move(early);
  }
  if (is_same) return duckdb::make_uniq<duckdb::BoundReferenceExpression>(wanted, place);
  return reshaped(reshape, type, wanted, place);
}

}  // namespace

bool map_columns(duckdb::ClientContext& client, const FilePlan& plan, const lake::DataFile& file,
                 const duckdb::vector<duckdb::ColumnIndex>& columns, const duckdb::TableFilterSet* filters,
                 duckdb::MultiFileReaderData& opened) {
  BaseFileReader& reader = *opened.reader;
  const std::vector<Field>& own = plan.table().layout().columns;
  const Matching matching(plan.table(), file, reader);
  const std::vector<duckdb::Value> constants = plan.constants(file);
  reader.filters = duckdb::make_uniq<duckdb::TableFilterSet>();
  for (idx_t index = 0; index < columns.size(); ++index) {
    const duckdb::column_t column = columns[index].GetPrimaryIndex();
    const TableFilter* filter =
        filters != nullptr && filters->filters.contains(index) ? filters->filters.at(index).get() : nullptr;
    if (column == duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER) {
      reader.columns.emplace_back("row", LogicalType::BIGINT);
      reader.AddVirtualColumn(column);
      opened.expressions.push_back(read_column(reader, reader.columns.size() - 1, LogicalType::BIGINT,
                                               Reshape::for_writing(Kind::BigInt), filter));
    } else if (const auto stored = column < own.size() ? matching.find(column) : std::nullopt) {
      opened.expressions.push_back(
          read_column(reader, *stored, logical_type(own[column].type), matching.reshape(column, *stored), filter));
    } else {
      duckdb::Value value(column < own.size() ? logical_type(own[column].type) : LogicalType::BOOLEAN);
      if (column >= own.size() && !duckdb::IsVirtualColumn(column)) value = constants[column - own.size()];
      opened.expressions.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value)));
      if (filter == nullptr) continue;
      const duckdb::Value passes =
          duckdb::ExpressionExecutor::EvaluateScalar(client, *filter->ToExpression(*opened.expressions.back()), true);
      if (passes.IsNull() || !passes.GetValue<bool>()) return false;
    }
  }
  if (reader.filters->filters.empty()) reader.filters.reset();
  return true;
}

}  // namespace dipper::engine::duck
