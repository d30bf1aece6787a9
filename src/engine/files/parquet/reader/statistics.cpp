#include "engine/files/parquet/reader/statistics.h"

#include <parquet_statistics.hpp>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "engine/files/parquet/reader/file_reader.h"

namespace dipper::engine::duck {
namespace {

ColumnFacts facts_of_group(const duckdb::ParquetColumnSchema& column, const duckdb_parquet::RowGroup& group,
                           bool is_own_writer) {
  const duckdb_parquet::Statistics& stated = group.columns.at(column.column_index).meta_data.statistics;
  const bool counts_nulls = stated.__isset.null_count;
  ColumnFacts facts{.rows = static_cast<std::uint64_t>(group.num_rows),
                    .has_values = !counts_nulls || stated.null_count != group.num_rows,
                    .has_nulls = !counts_nulls || stated.null_count != 0,
                    .is_certain = is_own_writer};
  if (stated.__isset.distinct_count) {
    facts.most_distinct = facts.summed_distinct =
        std::max<std::int64_t>(std::min(stated.distinct_count, group.num_rows), 1);
  }
  // Since DuckDB marks its bounds as exact, it gives none for a row group with a NaN.
  const bool is_exact = stated.__isset.is_min_value_exact && stated.is_min_value_exact &&
                        stated.__isset.is_max_value_exact && stated.is_max_value_exact;
  const bool is_number = column.type.IsNumeric() || column.type.IsTemporal();
  if (!is_number || !facts.has_values || (is_own_writer && !is_exact)) return facts;
  const auto bounds = duckdb::ParquetStatisticsUtils::CreateNumericStats(column.type, column, stated);
  if (duckdb::NumericStats::HasMinMax(*bounds)) {
    facts.least = duckdb::NumericStats::Min(*bounds);
    facts.greatest = duckdb::NumericStats::Max(*bounds);
  }
  return facts;
}

/// Looks at the places of NULLs too, and may say no for bounds that are far apart.
template <typename Integer>
bool surely_within(const Integer* values, idx_t count, Bounds bounds) {
  using Bits = std::make_unsigned_t<Integer>;
  constexpr idx_t kBlock = 32;  // The compiler turns a loop of a fixed length into vector code.
  const auto least = static_cast<Bits>(bounds.least);
  const auto greatest = static_cast<Bits>(bounds.greatest);
  Bits signs = 0;
  const auto look_at = [&](Bits value) { signs |= static_cast<Bits>((value - least) | (greatest - value)); };
  idx_t row = 0;
  for (; row + kBlock <= count; row += kBlock) {
    for (idx_t each = 0; each < kBlock; ++each) look_at(values[row + each]);
  }
  for (; row < count; ++row) look_at(values[row]);
  return static_cast<Integer>(signs) >= 0;
}

}  // namespace

void ColumnFacts::add(const ColumnFacts& more) {
  if (more.has_values && !has_values) {
    least = more.least;
    greatest = more.greatest;
    most_distinct = more.most_distinct;
    summed_distinct = more.summed_distinct;
  } else if (more.has_values) {
    const bool is_bounded = !least.IsNull() && !more.least.IsNull();
    least = is_bounded ? std::min(least, more.least) : duckdb::Value();
    greatest = is_bounded ? std::max(greatest, more.greatest) : duckdb::Value();
    const bool is_counted = most_distinct > 0 && more.most_distinct > 0;
    most_distinct = is_counted ? std::max(most_distinct, more.most_distinct) : 0;
    summed_distinct = is_counted ? summed_distinct + more.summed_distinct : 0;
  }
  rows += more.rows;
  has_values = has_values || more.has_values;
  has_nulls = has_nulls || more.has_nulls;
  is_certain = is_certain && more.is_certain;
}

std::uint64_t row_count(duckdb::BaseFileReader& reader) {
  std::uint64_t rows = 0;
  for (const duckdb_parquet::RowGroup& group : static_cast<FileReader&>(reader).footer().row_groups) {
    if (!std::in_range<std::uint32_t>(group.num_rows)) throw std::runtime_error("a count of rows is wrong");
    rows += group.num_rows;
  }
  return rows;
}

std::uint64_t chunk_count(duckdb::BaseFileReader& reader) {
  const duckdb_parquet::FileMetaData& footer = static_cast<FileReader&>(reader).footer();
  return footer.row_groups.size() * footer.schema.size();
}

ColumnFacts column_facts(duckdb::BaseFileReader& reader, std::size_t column) {
  auto& file = static_cast<FileReader&>(reader);
  const bool is_own_writer = file.footer().created_by.starts_with("DuckDB version v1.");
  ColumnFacts facts;
  for (const duckdb_parquet::RowGroup& group : file.footer().row_groups) {
    if (group.num_rows > 0) facts.add(facts_of_group(file.root_schema->children.at(column), group, is_own_writer));
  }
  return facts;
}

bool has_dictionaries(duckdb::BaseFileReader& reader, std::size_t column) {
  auto& file = static_cast<FileReader&>(reader);
  const std::size_t leaf = file.root_schema->children.at(column).column_index;
  return std::ranges::all_of(file.footer().row_groups, [&](const duckdb_parquet::RowGroup& group) {
    return group.columns.at(leaf).meta_data.__isset.dictionary_page_offset;
  });
}

void skip_groups_without(duckdb::BaseFileReader& reader, std::size_t column, const std::string& text) {
  auto& file = static_cast<FileReader&>(reader);
  const idx_t leaf = file.root_schema->children.at(column).column_index;
  for (std::size_t group = 0; group < file.NumRowGroups(); ++group) {
    const duckdb_parquet::Statistics& bounds = file.footer().row_groups[group].columns.at(leaf).meta_data.statistics;
    const bool has_bounds = bounds.__isset.min_value && bounds.__isset.max_value;
    if (has_bounds && (text < bounds.min_value || text > bounds.max_value)) file.skip_group(group);
  }
}

void skip_groups(duckdb::BaseFileReader& reader, std::size_t column,
                 const std::function<bool(const duckdb::Value& least, const duckdb::Value& greatest)>& may_pass) {
  auto& file = static_cast<FileReader&>(reader);
  for (std::size_t group = 0; group < file.NumRowGroups(); ++group) {
    const ColumnFacts facts =
        facts_of_group(file.root_schema->children.at(column), file.footer().row_groups[group], /*is_own_writer=*/false);
    if (!facts.least.IsNull() && !may_pass(facts.least, facts.greatest)) file.skip_group(group);
  }
}

template <typename Integer>
bool BoundsCheck::holds_as(duckdb::Vector& values, std::size_t rows) {
  using duckdb::DictionaryVector;
  duckdb::UnifiedVectorFormat format;
  values.ToUnifiedFormat(rows, format);
  const auto* integers = reinterpret_cast<const Integer*>(format.data);
  if (values.GetVectorType() == duckdb::VectorType::FLAT_VECTOR && surely_within(integers, rows, bounds_)) return true;
  if (values.GetVectorType() == duckdb::VectorType::DICTIONARY_VECTOR &&
      !DictionaryVector::DictionaryId(values).empty() && DictionaryVector::DictionarySize(values).IsValid()) {
    if (dictionary_ != DictionaryVector::DictionaryId(values)) {
      dictionary_ = DictionaryVector::DictionaryId(values);
      // The last entry may stand for NULL.
      const idx_t size = DictionaryVector::DictionarySize(values).GetIndex();
      is_dictionary_within_ =
          size > 0 && surely_within(integers, size - (format.validity.RowIsValid(size - 1) ? 0 : 1), bounds_);
    }
    if (is_dictionary_within_) return true;
  }
  for (idx_t row = 0; row < rows; ++row) {
    const idx_t at = format.sel->get_index(row);
    if ((integers[at] < bounds_.least || integers[at] > bounds_.greatest) && format.validity.RowIsValid(at)) {
      return false;
    }
  }
  return true;
}

bool BoundsCheck::holds_for(duckdb::Vector& values, std::size_t rows) {
  if (rows == 0) return true;
  switch (values.GetType().InternalType()) {
    case duckdb::PhysicalType::INT8:
      return holds_as<std::int8_t>(values, rows);
    case duckdb::PhysicalType::INT16:
      return holds_as<std::int16_t>(values, rows);
    case duckdb::PhysicalType::INT32:
      return holds_as<std::int32_t>(values, rows);
    case duckdb::PhysicalType::INT64:
      return holds_as<std::int64_t>(values, rows);
    default:
      return false;
  }
}

}  // namespace dipper::engine::duck
