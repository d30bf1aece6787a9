#include "engine/files/parquet/columns.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/duck/bridge.h"
#include "engine/files/iceberg/deletes.h"
#include "engine/files/iceberg/field_rows.h"
#include "engine/files/iceberg/fields.h"
#include "engine/files/parquet/footer.h"
#include "engine/files/parquet/format.h"
#include "engine/files/parquet/reader/open.h"
#include "engine/files/parquet/reshape.h"
#include "engine/files/parquet/row_filters.h"
#include "engine/files/parquet/survey.h"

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
      : table_(table),
        layout_(table.layout()),
        file_(file),
        reader_(reader),
        path_(utf8::repair(file.file.path)),
        is_by_position_(is_by_position(layout_.definition)),
        names_(stored_names(reader)),
        iceberg_(iceberg::TableScan::of(table)) {
    if (iceberg_ != nullptr) {
      const iceberg::ContentFile& listed = iceberg::TableScan::task_of(file).entry.file;
      require_row_count(listed, reader);
      by_ids_.emplace(*iceberg_, listed, reader);
    } else if (table.is_exact()) {
      refuse_undeclared();
    }
  }

  /// The value in every row of a column that `find` does not find.
  [[nodiscard]] duckdb::Value absent(std::size_t column) const {
    return by_ids_ ? by_ids_->constant(field(column)) : duckdb::Value(logical_type(layout_.columns[column].type));
  }

  /// Null if no row of the file is deleted.
  [[nodiscard]] duckdb::unique_ptr<duckdb::DeleteFilter> deletes(duckdb::ClientContext& client) const {
    return iceberg_ != nullptr ? delete_filter(client, *iceberg_, iceberg::TableScan::task_of(file_)) : nullptr;
  }

  /// Empty if the file lacks the table's column.
  [[nodiscard]] std::optional<std::size_t> find(std::size_t column) const {
    if (by_ids_) return by_ids_->find(field(column));
    if (is_by_position_) return column < names_.all().size() ? std::optional(column) : std::nullopt;
    const std::string& name = layout_.columns[column].name;
    const std::vector<std::size_t> matches = names_.matching(name);
    if (matches.size() <= 1) return matches.empty() ? std::nullopt : std::optional(matches[0]);
    throw Error(ErrorCode::BadRecord,
                fmt::format("the column `{}` could be any of {} in {}", name, names_.listed(matches), path_),
                Hint{"declare the columns in the file's order, and run " + matching_by_position(layout_)});
  }

  /// Prepares the reader for a stored column, and returns the way from that to the table's column.
  [[nodiscard]] Reshape reshape(std::size_t column, std::size_t stored) const {
    const Field& wanted = layout_.columns[column];
    const auto declared = std::make_shared<const DeclaredColumn>(layout_.name, wanted, path_);
    if (by_ids_) std::ignore = iceberg::hive_type(field(column));  // It throws for a type that Dipper lacks.
    StoredType found = prepare_column(reader_, stored, {table_.is_exact(), on_repair(declared)});
    if (by_ids_) by_ids_->restate(found, field(column));
    const std::optional<Reshape> reshape =
        Reshape::for_reading(found, wanted.type, {layout_.zone, declared, table_.is_exact()});
    if (!reshape) {
      throw Error(
          ErrorCode::WrongType,
          fmt::format("the column `{}` is {} in {}, which cannot be read as {}", wanted.name,
                      lower(found.type.ToString()), path_, wanted.type.name()),
          Hint{by_ids_ ? "the file does not fit the table's schema" : "declare it with the type that the files have"});
    }
    if (table_.is_exact() && !by_ids_ && reshape->drops_fields()) refuse_loss(wanted.name);
    return *reshape;
  }

 private:
  [[nodiscard]] const iceberg::NestedField& field(std::size_t column) const {
    return iceberg_->schema().fields[column];
  }

  [[nodiscard]] std::function<void()> on_repair(const std::shared_ptr<const DeclaredColumn>& declared) const {
    if (declared->column.type.contains(Kind::Binary)) return {};
    return [&table = table_, file = file_, declared] {
      if (table.is_exact()) throw_through_duckdb(declared->loss());
      table.remark_on(file, fmt::format("the column `{}` has bytes that are not UTF-8, which read as U+FFFD; a BINARY "
                                        "column gives them as they are",
                                        declared->column.name));
    };
  }

  void refuse_undeclared() const {
    std::set<std::size_t> read;
    for (std::size_t column = 0; column < layout_.columns.size(); ++column) {
      if (const std::optional<std::size_t> stored = find(column)) read.insert(*stored);
    }
    for (const Field& key : layout_.keys) {
      const std::vector<std::size_t> matches = names_.matching(key.name);
      if (!is_by_position_ && !matches.empty()) read.insert(matches[0]);
    }
    for (std::size_t stored = 0; stored < names_.all().size(); ++stored) {
      if (!read.contains(stored)) refuse_loss(utf8::repair(names_.all()[stored]));
    }
  }

  [[noreturn]] void refuse_loss(const std::string& column) const { throw undeclared_loss(layout_, path_, column); }

  const lake::Table& table_;
  const lake::Layout& layout_;
  const lake::DataFile& file_;
  BaseFileReader& reader_;
  std::string path_;
  bool is_by_position_;
  StoredNames names_;
  // Both are set only for an Iceberg table.
  const iceberg::TableScan* iceberg_;
  std::optional<FieldMatching> by_ids_;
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
                          const TableFilter* filter, Filtered what) {
  const LogicalType& type = reader.columns[stored].type;
  const idx_t place = reader.column_ids.size();
  reader.column_ids.emplace_back(stored);
  reader.column_indexes.emplace_back(stored);
  const bool is_same = type == wanted && reshape.keeps_values();
  if (filter != nullptr) {
    const bool is_same_number = reshape.keeps_values() || type.IsIntegral();
    duckdb::unique_ptr<TableFilter> early = is_same_number ? filter_on(type, *filter) : nullptr;
    if (is_same) early = for_rows(*filter, wanted, what);
    if (!is_same && !early) {
      reader.expression_map[stored] = reshaped(reshape, type, wanted, 0);
      reader.filters->filters[place] = for_rows(*filter, wanted, Filtered::Values);
      return duckdb::make_uniq<duckdb::BoundReferenceExpression>(wanted, place);
    }
    reader.filters->filters[place] = std::move(early);
  }
  if (is_same) return duckdb::make_uniq<duckdb::BoundReferenceExpression>(wanted, place);
  return reshaped(reshape, type, wanted, place);
}

/// A table's column that a file has.
struct Match {
  std::size_t column;
  std::size_t stored;
  Reshape reshape;
};

ExpressionPtr read_stored(duckdb::ClientContext& client, const ScanRequest& request, BaseFileReader& reader,
                          const Match& match, const TableFilter* filter) {
  const LogicalType wanted = logical_type(request.plan.table().layout().columns[match.column].type);
  const bool is_same =
      reader.columns[match.stored].type == wanted && match.reshape.keeps_values() && !wanted.IsNested();
  const bool is_alone = is_same && filter != nullptr && request.filters->filters.size() == 1;
  ExpressionPtr value =
      read_column(reader, match.stored, wanted, match.reshape, filter,
                  is_alone && has_dictionaries(reader, match.stored) ? Filtered::Dictionary : Filtered::Values);
  if (const auto bounds = request.survey != nullptr ? request.survey->bounds(match.column) : std::nullopt) {
    expect_within(reader, *bounds);
  }
  if (const FilterHints& hints = request.plan.hints(); is_same && hints.has_range_test(match.column)) {
    skip_groups(reader, match.stored, std::bind_front(&FilterHints::may_pass, &hints, std::ref(client), match.column));
  }
  return value;
}

}  // namespace

bool map_columns(duckdb::ClientContext& client, const ScanRequest& request, const lake::DataFile& file,
                 duckdb::MultiFileReaderData& opened) {
  const FilePlan& plan = request.plan;
  const duckdb::vector<duckdb::ColumnIndex>& columns = request.columns;
  const duckdb::TableFilterSet* filters = request.filters;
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
                                               Reshape::for_writing(Kind::BigInt), filter, Filtered::RowNumbers));
    } else if (const auto stored = column < own.size() ? matching.find(column) : std::nullopt) {
      opened.expressions.push_back(
          read_stored(client, request, reader, {column, *stored, matching.reshape(column, *stored)}, filter));
    } else {
      duckdb::Value value = column < own.size() ? matching.absent(column) : duckdb::Value(LogicalType::BOOLEAN);
      if (column >= own.size() && !duckdb::IsVirtualColumn(column)) value = constants[column - own.size()];
      if (column == duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX) value = duckdb::Value::UBIGINT(file.id);
      opened.expressions.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value)));
      if (filter == nullptr) continue;
      const duckdb::Value passes =
          duckdb::ExpressionExecutor::EvaluateScalar(client, *filter->ToExpression(*opened.expressions.back()), true);
      if (passes.IsNull() || !passes.GetValue<bool>()) return false;
    }
  }
  if (reader.filters->filters.empty()) reader.filters.reset();
  reader.deletion_filter = matching.deletes(client);
  return true;
}

std::vector<std::optional<std::size_t>> unchanged_columns(const lake::Table& table, const lake::DataFile& file,
                                                          BaseFileReader& reader) {
  const Matching matching(table, file, reader);
  std::vector<std::optional<std::size_t>> places;
  for (const Field& column : table.layout().columns) {
    const std::optional<std::size_t> stored = column.type.is_nested() ? std::nullopt : matching.find(places.size());
    const bool is_same = stored && matching.reshape(places.size(), *stored).keeps_values() &&
                         reader.columns[*stored].type == logical_type(column.type);
    places.push_back(is_same ? stored : std::nullopt);
  }
  return places;
}

bool has_declared_column(const lake::Layout& layout, BaseFileReader& reader) {
  if (is_by_position(layout.definition)) return true;
  const StoredNames names(stored_names(reader));
  return std::ranges::any_of(layout.columns, [&](const Field& column) { return !names.matching(column.name).empty(); });
}

Error no_declared_column(const lake::Layout& layout, const lake::DataFile& file, BaseFileReader& reader) {
  return none_declared(layout, utf8::repair(file.file.path), StoredNames(stored_names(reader)), kParquetByPosition);
}

}  // namespace dipper::engine::duck
