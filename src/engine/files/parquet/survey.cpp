#include "engine/files/parquet/survey.h"

#include <duckdb/function/partition_stats.hpp>

#include <algorithm>
#include <map>
#include <mutex>

#include "engine/duck/barriers.h"
#include "engine/duck/bridge.h"
#include "engine/duck/cluster/plan_edits.h"
#include "engine/files/parquet/columns.h"
#include "engine/files/parquet/format.h"
#include "engine/files/parquet/reader/open.h"
#include "iceberg/table_scan.h"
#include "storage/path.h"

namespace dipper::engine::duck {
namespace {

// One thread reads the footers, before any row is read.
constexpr std::size_t kMostSurveyedFiles = 128;
constexpr std::uint64_t kMostSurveyedChunks = 20'000;

/// The integer that holds a value, such as a date's days. Empty for NULL, and for a type that is held otherwise.
std::optional<std::int64_t> stored_integer(const duckdb::Value& value) {
  using enum duckdb::PhysicalType;
  const duckdb::PhysicalType type = value.IsNull() ? INVALID : value.type().InternalType();
  if (type == INT8) return value.GetValueUnsafe<std::int8_t>();
  if (type == INT16) return value.GetValueUnsafe<std::int16_t>();
  if (type == INT32) return value.GetValueUnsafe<std::int32_t>();
  return type == INT64 ? std::optional(value.GetValueUnsafe<std::int64_t>()) : std::nullopt;
}

/// The bounds as integers, whoever wrote them.
std::optional<Bounds> integer_bounds(const ColumnFacts& facts) {
  const std::optional<std::int64_t> least = stored_integer(facts.least);
  const std::optional<std::int64_t> greatest = stored_integer(facts.greatest);
  std::int64_t span = 0;
  if (!least || !greatest || __builtin_sub_overflow(*greatest, *least, &span) || span < 0) return std::nullopt;
  return Bounds{*least, *greatest};
}

/// 0 if nothing is known.
std::uint64_t distinct_values(const ColumnFacts& facts) {
  // Row groups whose values repeat this often are taken to share them.
  constexpr std::uint64_t kRepeats = 4;
  const std::uint64_t counted =
      facts.summed_distinct * kRepeats < facts.rows ? facts.most_distinct : facts.summed_distinct;
  const std::optional<Bounds> bounds = integer_bounds(facts);
  if (!bounds) return counted;
  const std::uint64_t places = static_cast<std::uint64_t>(bounds->greatest - bounds->least) + 1;
  return std::min(places, counted > 0 ? facts.summed_distinct : facts.rows);
}

duckdb::unique_ptr<duckdb::BaseStatistics> statistics_of(const ColumnFacts& facts, const duckdb::LogicalType& type,
                                                         bool with_bounds) {
  duckdb::BaseStatistics statistics = duckdb::BaseStatistics::CreateUnknown(type);

  if (facts.is_certain && !facts.has_nulls) statistics.Set(duckdb::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  if (with_bounds) {
    duckdb::NumericStats::SetMin(statistics, facts.least);
    duckdb::NumericStats::SetMax(statistics, facts.greatest);
  }
  return statistics.ToUnique();
}

template <bool CountsValues>
duckdb::unique_ptr<duckdb::BaseStatistics> column_statistics(duckdb::ClientContext& client,
                                                             const duckdb::FunctionData* data,
                                                             duckdb::column_t column) {
  const Survey* survey = parquet_survey(client, *data).get();
  const ColumnFacts* facts = survey != nullptr ? survey->facts(column) : nullptr;
  if (facts == nullptr) return nullptr;
  auto statistics =
      statistics_of(*facts, data->Cast<duckdb::MultiFileBindData>().types[column], survey->bounds(column).has_value());
  if (CountsValues) statistics->SetDistinctCount(distinct_values(*facts));
  return statistics;
}

/// All of a scan's rows as one piece, from which DuckDB answers count, min and max.
class SurveyedRows final : public duckdb::PartitionRowGroup {
 public:
  explicit SurveyedRows(std::shared_ptr<const Survey> survey) : survey_(std::move(survey)) {}

  duckdb::unique_ptr<duckdb::BaseStatistics> GetColumnStatistics(const duckdb::StorageIndex& column) override {
    const ColumnFacts* facts = survey_->facts(column.GetPrimaryIndex());
    if (facts == nullptr || !facts->is_certain || facts->least.IsNull()) return nullptr;
    return statistics_of(*facts, facts->least.type(), /*with_bounds=*/true);
  }
  bool MinMaxIsExact(const duckdb::BaseStatistics& /*given*/, const duckdb::StorageIndex& /*column*/) override {
    return true;
  }

 private:
  std::shared_ptr<const Survey> survey_;
};

bool compares_inputs(const duckdb::LogicalOperator& step) {
  using enum duckdb::LogicalOperatorType;
  return step.children.size() > 1 && step.type != LOGICAL_UNION && step.type != LOGICAL_MATERIALIZED_CTE;
}

bool gains_by_statistics(const duckdb::LogicalOperator& step) {
  using enum duckdb::LogicalOperatorType;
  return step.type == LOGICAL_AGGREGATE_AND_GROUP_BY || step.type == LOGICAL_DISTINCT || step.type == LOGICAL_WINDOW ||
         step.type == LOGICAL_ORDER_BY || compares_inputs(step);
}

}  // namespace

struct Survey::Cache final : duckdb::ClientContextState {
  using ClientContextState::QueryEnd;
  void QueryEnd() override {
    const std::scoped_lock lock(mutex);
    files.clear();
  }

  std::mutex mutex;
  std::map<std::pair<const lake::Table*, std::int64_t>, std::optional<Survey>> files;
};

std::optional<Survey> Survey::of_file(duckdb::ClientContext& client, const lake::Table& table,
                                      const lake::DataFile& file) {
  try {
    const duckdb::shared_ptr<duckdb::BaseFileReader> reader = open_parquet(client, table.open(file), 0, file.file.path);
    if (table.index() == nullptr && !has_declared_column(table.layout(), *reader)) return std::nullopt;
    Survey survey;
    survey.rows_ = row_count(*reader);
    survey.chunks_ = chunk_count(*reader);
    for (const std::optional<std::size_t>& stored : unchanged_columns(table, file, *reader)) {
      survey.columns_.push_back(stored ? std::optional(column_facts(*reader, *stored)) : std::nullopt);
    }
    return survey;
  } catch (const std::exception&) {
    return std::nullopt;  // The scan words the failure, if it comes to that file and column.
  }
}

std::shared_ptr<const Survey> Survey::of(duckdb::ClientContext& client, const lake::Table& table,
                                         const std::vector<lake::DataFile>& files) {
  const iceberg::TableScan* scan = iceberg::TableScan::of(table);
  if (scan == nullptr) return of_footers(client, table, files);
  const auto counted = std::make_shared<Survey>();
  for (const lake::DataFile& file : files) {
    const iceberg::FileTask& task = iceberg::TableScan::task_of(file);
    if (!scan->prunes() || !task.deletes.empty() || task.entry.file.records < 0) return nullptr;
    counted->rows_ += task.entry.file.records;
  }
  const std::shared_ptr<const Survey> surveyed = of_footers(client, table, files);
  return surveyed ? surveyed : counted;
}

std::shared_ptr<const Survey> Survey::of_footers(duckdb::ClientContext& client, const lake::Table& table,
                                                 const std::vector<lake::DataFile>& files) {
  const auto is_remote = [](const lake::DataFile& file) { return !storage::store_of(file.file.path).empty(); };
  if (files.size() > kMostSurveyedFiles || std::ranges::any_of(files, is_remote)) return nullptr;
  Cache& cache = *client.registered_state->GetOrCreate<Cache>("dipper footers");
  const std::scoped_lock lock(cache.mutex);
  std::shared_ptr<Survey> all;
  for (const lake::DataFile& file : files) {
    const auto [known, is_new] = cache.files.try_emplace({&table, file.id});
    if (is_new) known->second = of_file(client, table, file);
    const std::optional<Survey>& one = known->second;
    if (!one || one->chunks_ * (files.size() - 1) > kMostSurveyedChunks) return nullptr;
    all ? all->add(*one) : void(all = std::make_shared<Survey>(*one));
  }
  return all;
}

void Survey::add(const Survey& more) {
  rows_ += more.rows_;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    std::optional<ColumnFacts>& own = columns_[column];
    const std::optional<ColumnFacts>& other = more.columns_[column];
    own&& other ? own->add(*other) : own.reset();
  }
}

const ColumnFacts* Survey::facts(std::size_t column) const {
  if (column >= columns_.size()) return nullptr;
  const std::optional<ColumnFacts>& known = columns_[column];
  return known ? &*known : nullptr;
}

std::optional<Bounds> Survey::bounds(std::size_t column) const {
  const ColumnFacts* known = facts(column);
  return known != nullptr && known->is_certain ? integer_bounds(*known) : std::nullopt;
}

void plan_with_footers(duckdb::ClientContext& client, duckdb::LogicalOperator& plan) {
  // A plan shaped by statistics would tell of the rows that a barrier hides.
  if (!any_step(plan, gains_by_statistics) || any_step(plan, is_barrier)) return;
  // Given counts of distinct values, DuckDB expects too few rows of a fact table joined to a filtered dimension, and
  // builds its hash tables on that side.
  const bool has_joins = any_step(plan, compares_inputs);
  any_step(plan, [&](duckdb::LogicalOperator& step) {
    if (auto* get = dynamic_cast<duckdb::LogicalGet*>(&step); get != nullptr && get->function.name == kParquetScan) {
      FilePlan files = parquet_plan(*get->bind_data);
      files.use_footers(client);
      if (!has_joins) get->function.statistics = column_statistics<true>;
      set_parquet_plan(*get->bind_data, std::move(files));
    }
    return false;
  });
}

std::uint64_t surveyed_rows(duckdb::ClientContext& client, const duckdb::LogicalGet& get) {
  const Survey* survey = get.function.name == kParquetScan ? parquet_survey(client, *get.bind_data).get() : nullptr;
  return survey != nullptr && survey->is_of_footers() ? survey->rows() : 0;
}

void offer_statistics(duckdb::TableFunction& scan) {
  scan.statistics = column_statistics<false>;
  scan.get_partition_stats = [](duckdb::ClientContext& client, duckdb::GetPartitionStatsInput& input) {
    duckdb::vector<duckdb::PartitionStatistics> pieces;
    const std::shared_ptr<const Survey>& survey = parquet_survey(client, *input.bind_data);
    // DuckDB fails on min and max if a filter rules out every piece.
    if (survey && !parquet_plan(*input.bind_data).hints().has_filters()) {
      duckdb::PartitionStatistics& whole = pieces.emplace_back();
      whole.count = survey->rows();
      whole.count_type = duckdb::CountType::COUNT_EXACT;
      whole.partition_row_group = duckdb::make_shared_ptr<SurveyedRows>(survey);
    }
    return pieces;
  };
}

}  // namespace dipper::engine::duck
