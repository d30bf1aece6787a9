// A Parquet table as a table function: DuckDB's own reader over Dipper's list of files.
#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/common/multi_file/multi_file_function.hpp>
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>

#include "common/strings/utf8.h"
#include "engine/duck/bridge.h"
#include "engine/files/parquet/blame.h"
#include "engine/files/parquet/columns.h"
#include "engine/files/parquet/footer.h"
#include "engine/files/parquet/format.h"
#include "engine/files/parquet/reader/open.h"
#include "engine/files/parquet/survey.h"
#include "engine/files/plan.h"
#include "engine/files/storage_files.h"

namespace dipper::engine::duck {
namespace {

using duckdb::BaseFileReader;
using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::LogicalType;
using duckdb::MultiFileBindData;
using duckdb::MultiFileList;
using duckdb::MultiFileOptions;
using duckdb::MultiFileReaderData;
using duckdb::OpenFileInfo;
using duckdb::TableFunction;
using duckdb::unique_ptr;

BlamedFile blamed(const lake::DataFile& file) { return {file.file.path, file.entry != nullptr}; }

duckdb::shared_ptr<BaseFileReader> open_file(ClientContext& client, const lake::Table& table,
                                             const lake::DataFile& file, std::size_t number) {
  return blaming([&] { return blamed(file); },
                 [&] { return open_parquet(client, table.open(file), number, utf8::repair(file.file.path)); });
}

struct ListedFile final : duckdb::ExtendedOpenFileInfo {
  static const lake::DataFile& of(const OpenFileInfo& info) {
    return static_cast<const ListedFile&>(*info.extended_info).file;
  }

  lake::DataFile file;
};

/// Lists nothing until a file is asked for.
class FileList final : public MultiFileList {
 public:
  explicit FileList(FilePlan of) : plan(std::move(of)) {}

  const std::vector<lake::DataFile>& files() const {
    if (!files_) files_ = plan.files();
    return *files_;
  }

  const std::shared_ptr<const Survey>& survey(ClientContext& client) const {
    if (!survey_) survey_ = plan.uses_footers() ? Survey::of(client, plan.table(), files()) : nullptr;
    return *survey_;
  }

  duckdb::vector<OpenFileInfo> GetAllFiles() const override {
    duckdb::vector<OpenFileInfo> all;
    while (all.size() < files().size()) all.push_back(GetFile(all.size()));
    return all;
  }
  duckdb::FileExpandResult GetExpandResult() const override { return duckdb::FileExpandResult::MULTIPLE_FILES; }
  idx_t GetTotalFileCount() const override { return files().size(); }
  unique_ptr<duckdb::NodeStatistics> GetCardinality(ClientContext& client) const override {
    const std::shared_ptr<const Survey>& known = survey(client);
    return known ? duckdb::make_uniq<duckdb::NodeStatistics>(known->rows(), known->rows()) : plan.estimate();
  }
  unique_ptr<MultiFileList> Copy() const override { return duckdb::make_uniq<FileList>(plan); }

  /// A join's keys are known only once its other side has run.
  unique_ptr<MultiFileList> DynamicFilterPushdown(ClientContext& client, const MultiFileOptions& /*options*/,
                                                  const duckdb::vector<std::string>& /*names*/,
                                                  const duckdb::vector<LogicalType>& /*types*/,
                                                  const duckdb::vector<duckdb::column_t>& columns,
                                                  duckdb::TableFilterSet& filters) const override {
    auto narrowed = duckdb::make_uniq<FileList>(plan);
    narrowed->plan.narrow(client, columns, filters);
    return narrowed;
  }

  FilePlan plan;

 protected:
  OpenFileInfo GetFile(idx_t index) const override {
    if (index >= files().size()) return {};
    auto listed = duckdb::make_shared_ptr<ListedFile>();
    listed->file = files()[index];
    OpenFileInfo info(kHandedFile);
    info.extended_info = std::move(listed);
    return info;
  }

 private:
  mutable std::optional<std::vector<lake::DataFile>> files_;
  mutable std::optional<std::shared_ptr<const Survey>> survey_;
};

const FileList& files_of(const duckdb::GlobalTableFunctionState& scan) {
  return scan.Cast<duckdb::MultiFileGlobalState>().file_list.Cast<FileList>();
}

/// Returns true at the first file that has any of the table's columns. If none has, throws unless all are empty.
bool search_for_column(ClientContext& client, const FilePlan& plan) {
  std::optional<Error> failure;
  for (const lake::DataFile& file : plan.files()) {
    if (client.interrupted) throw duckdb::InterruptException();
    const duckdb::shared_ptr<BaseFileReader> reader = open_file(client, plan.table(), file, 0);
    if (has_declared_column(plan.table().layout(), *reader)) return true;
    if (!failure && has_rows(*reader)) failure = no_declared_column(plan.table().layout(), file, *reader);
  }
  if (failure) throw_through_duckdb(*failure);
  return false;
}

class TableReader final : public duckdb::MultiFileReader {
 public:
  explicit TableReader(FilePlan plan) : plan_(std::move(plan)) {}

  [[nodiscard]] unique_ptr<MultiFileReader> Copy() const override { return duckdb::make_uniq<TableReader>(plan_); }

  duckdb::shared_ptr<MultiFileList> CreateFileList(ClientContext& /*client*/,
                                                   const duckdb::vector<std::string>& /*paths*/,
                                                   const duckdb::FileGlobInput& /*glob*/) override {
    return duckdb::make_shared_ptr<FileList>(plan_);
  }

  bool Bind(MultiFileOptions& /*options*/, MultiFileList& /*files*/, duckdb::vector<LogicalType>& types,
            duckdb::vector<std::string>& names, duckdb::MultiFileReaderBindData& /*data*/) override {
    plan_.declare(types, names);
    return true;
  }

  using MultiFileReader::CreateReader;
  duckdb::shared_ptr<BaseFileReader> CreateReader(ClientContext& client, duckdb::GlobalTableFunctionState& /*scan*/,
                                                  const OpenFileInfo& info, idx_t index,
                                                  const MultiFileBindData& data) override {
    ++plan_.table().counters().files_read;
    duckdb::shared_ptr<BaseFileReader> reader = open_file(client, plan_.table(), ListedFile::of(info), index);
    // A join's keys do not narrow this plan, so they cannot decide whether the statement fails.
    const FilePlan& whole = parquet_plan(data);
    whole.confirm_columns([&] {
      if (has_declared_column(whole.table().layout(), *reader)) return true;
      return has_rows(*reader) && search_for_column(client, whole);
    });
    return reader;
  }

  duckdb::ReaderInitializeType InitializeReader(MultiFileReaderData& opened, const MultiFileBindData& data,
                                                const duckdb::vector<duckdb::MultiFileColumnDefinition>& /*all*/,
                                                const duckdb::vector<duckdb::ColumnIndex>& columns,
                                                duckdb::optional_ptr<duckdb::TableFilterSet> filters,
                                                ClientContext& client,
                                                duckdb::MultiFileGlobalState& /*scan*/) override {
    const lake::DataFile& file = ListedFile::of(opened.file_to_be_opened);
    const ScanRequest request{parquet_plan(data), columns, filters.get(), parquet_survey(client, data).get()};
    const bool may_pass =
        blaming([&] { return blamed(file); }, [&] { return map_columns(client, request, file, opened); });
    if (!may_pass) opened.reader.reset();
    return may_pass ? duckdb::ReaderInitializeType::INITIALIZED : duckdb::ReaderInitializeType::SKIP_READING_FILE;
  }

  /// Leaves failures for `fill` to word.
  void FinalizeChunk(ClientContext& /*client*/, const MultiFileBindData& /*data*/, BaseFileReader& /*reader*/,
                     const MultiFileReaderData& /*file*/, duckdb::DataChunk& input, duckdb::DataChunk& output,
                     duckdb::ExpressionExecutor& executor,
                     duckdb::optional_ptr<duckdb::MultiFileReaderGlobalState> /*state*/) override {
    executor.Execute(input, output);
  }

 private:
  FilePlan plan_;
};

/// DuckDB's own function, whose steps these wrap. Every database has the same one.
const TableFunction& parquet(duckdb::ExtensionLoader* first_use = nullptr) {
  static const TableFunction kFunction = first_use->GetTableFunction("parquet_scan").functions.GetFunctionByOffset(0);
  return kFunction;
}

struct PlanInfo final : duckdb::TableFunctionInfo {
  explicit PlanInfo(FilePlan of) : plan(std::move(of)) {}
  FilePlan plan;
};

unique_ptr<FunctionData> bind_plan(ClientContext& client, FilePlan plan, duckdb::vector<LogicalType>& types,
                                   duckdb::vector<std::string>& names) {
  TableFunction function = parquet();
  function.function_info = duckdb::make_shared_ptr<PlanInfo>(std::move(plan));
  function.get_multi_file_reader = [](const TableFunction& bound) -> unique_ptr<duckdb::MultiFileReader> {
    return duckdb::make_uniq<TableReader>(bound.function_info->Cast<PlanInfo>().plan);
  };
  duckdb::vector<duckdb::Value> arguments{kHandedFile};
  duckdb::named_parameter_map_t no_options;
  duckdb::vector<LogicalType> no_types;
  duckdb::vector<std::string> no_names;
  const duckdb::TableFunctionRef no_call;
  duckdb::TableFunctionBindInput input(arguments, no_options, no_types, no_names, nullptr, nullptr, function, no_call);
  unique_ptr<FunctionData> data = function.bind(client, input, types, names);
  data->Cast<MultiFileBindData>().interface = parquet_interface();
  return data;
}

unique_ptr<duckdb::GlobalTableFunctionState> start(ClientContext& client, duckdb::TableFunctionInitInput& input) {
  parquet_survey(client, *input.bind_data);  // From here on, threads only read it.
  auto scan = parquet().init_global(client, input);
  if (!files_of(*scan).plan.is_worth_threads()) scan->Cast<duckdb::MultiFileGlobalState>().max_threads = 1;
  return scan;
}

void fill(ClientContext& client, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  const auto file = [&] {
    return blamed(
        files_of(*input.global_state).files().at(input.local_state->Cast<duckdb::MultiFileLocalState>().file_index));
  };
  blaming(file, [&] { parquet().function(client, input, output); });
}

}  // namespace

const FilePlan& parquet_plan(const FunctionData& data) {
  return data.Cast<MultiFileBindData>().file_list->Cast<FileList>().plan;
}

const std::shared_ptr<const Survey>& parquet_survey(ClientContext& client, const FunctionData& data) {
  return data.Cast<MultiFileBindData>().file_list->Cast<FileList>().survey(client);
}

void set_parquet_plan(FunctionData& data, FilePlan plan) {
  data.Cast<MultiFileBindData>().file_list = duckdb::make_shared_ptr<FileList>(std::move(plan));
}

void require_declared_column(ClientContext& client, const FilePlan& plan) {
  plan.confirm_columns([&] { return search_for_column(client, plan); });
}

void register_parquet_scan(duckdb::ExtensionLoader& loader) {
  const TableFunction& theirs = parquet(&loader);
  TableFunction function(kParquetScan, {LogicalType::BIGINT}, fill, nullptr, start, theirs.init_local);
  function.projection_pushdown = function.filter_pushdown = function.filter_prune = true;
  function.pushdown_expression = theirs.pushdown_expression;
  function.cardinality = theirs.cardinality;
  function.get_partition_data = theirs.get_partition_data;
  function.get_virtual_columns = theirs.get_virtual_columns;
  function.get_row_id_columns = theirs.get_row_id_columns;
  offer_statistics(function);
  function.bind = [](ClientContext& client, duckdb::TableFunctionBindInput& input, duckdb::vector<LogicalType>& types,
                     duckdb::vector<std::string>& names) {
    return bind_plan(client, {client, input.inputs[0].GetValue<std::uint64_t>()}, types, names);
  };
  function.pushdown_complex_filter = [](ClientContext& client, duckdb::LogicalGet& get, FunctionData* data,
                                        duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
    FilePlan plan = parquet_plan(*data);
    plan.narrow(client, get, filters);
    set_parquet_plan(*data, std::move(plan));
  };
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    return parquet_plan(*input.bind_data).describe();
  };
  function.serialize = [](duckdb::Serializer& out, duckdb::optional_ptr<FunctionData> data,
                          const TableFunction& /*function*/) { parquet_plan(*data).serialize(out); };
  function.deserialize = [](duckdb::Deserializer& in, TableFunction& /*function*/) {
    duckdb::vector<LogicalType> types;
    duckdb::vector<std::string> names;
    return bind_plan(in.Get<ClientContext&>(), FilePlan::deserialize(in), types, names);
  };
  loader.RegisterFunction(std::move(function));
}

}  // namespace dipper::engine::duck
