#include "iceberg/worker_scan.h"

#include <map>

#include "common/strings/json.h"
#include "iceberg/values.h"

namespace dipper::iceberg {
namespace {

std::string reader_metadata(const TableMetadata& table) {
  Properties kept;
  if (const auto mapping = find_property(table.properties, kNameMappingProperty)) kept[kNameMappingProperty] = *mapping;
  return metadata_for_worker(table, std::move(kept));
}

nlohmann::json saved_entry(const TableMetadata& table, const ManifestEntry& entry) {
  const ContentFile& file = entry.file;
  const std::vector<FieldType> types = table.partition_types(table.spec(file.spec_id));
  std::vector<std::optional<std::string>> partition;
  for (const Value& value : file.partition) {
    const FieldType& type = types.at(partition.size());
    const bool is_known = !value.is_null() && type.id != TypeId::Unknown;
    partition.push_back(is_known ? std::optional(to_bound(type, value)) : std::nullopt);
  }
  return {entry.sequence_number, file.content,        file.location,
          file.format,           file.spec_id,        partition,
          file.records,          file.bytes,          file.equality_ids,
          only_data_file(file),  file.content_offset, file.content_bytes};
}

ManifestEntry loaded_entry(const TableMetadata& table, const nlohmann::json& json) {
  ManifestEntry entry;
  ContentFile& file = entry.file;
  std::vector<std::optional<std::string>> partition;
  std::size_t next = 0;
  const auto take = [&](auto&... members) { (json.at(next++).get_to(members), ...); };
  take(entry.sequence_number, file.content, file.location, file.format, file.spec_id, partition, file.records,
       file.bytes, file.equality_ids, file.referenced_data_file, file.content_offset, file.content_bytes);
  for (const FieldType& type : table.partition_types(table.spec(file.spec_id))) {
    const std::optional<std::string>& bytes = partition.at(file.partition.size());
    file.partition.push_back(bytes ? from_bound(type, *bytes) : Value());
  }
  return entry;
}

}  // namespace

std::string metadata_for_worker(const TableMetadata& table, Properties properties) {
  return print_metadata({.format_version = table.format_version,
                         .uuid = table.uuid,
                         .location = table.location,
                         .last_column_id = table.last_column_id,
                         .schemas = table.schemas,
                         .current_schema_id = table.current_schema_id,
                         .specs = table.specs,
                         .default_spec_id = table.default_spec_id,
                         .last_partition_id = table.last_partition_id,
                         .properties = std::move(properties)});
}

std::string save_for_worker(const TableScan& scan, const std::vector<lake::DataFile>& files) {
  nlohmann::json deletes = nlohmann::json::array();
  nlohmann::json tasks = nlohmann::json::array();
  std::map<const ManifestEntry*, std::size_t> places;
  for (const lake::DataFile& file : files) {
    const FileTask& task = TableScan::task_of(file);
    std::vector<std::size_t> own;
    for (const EntryPtr& entry : task.deletes) {
      const auto [place, is_new] = places.try_emplace(entry.get(), deletes.size());
      if (is_new) deletes.push_back(saved_entry(scan.table(), *entry));
      own.push_back(place->second);
    }
    tasks.push_back({file.id, saved_entry(scan.table(), task.entry), own});
  }
  return to_cbor({{"table", reader_metadata(scan.table())},
                  {"location", scan.table().metadata_location},
                  {"schema", scan.schema().id},
                  {"prunes", scan.prunes()},
                  {"deletes", std::move(deletes)},
                  {"tasks", std::move(tasks)}});
}

std::shared_ptr<const TableScan> load_on_worker(std::string_view bytes, storage::Storage& storage,
                                                const Cancellation& cancellation) {
  const auto json = nlohmann::json::from_cbor(bytes);
  const auto table = std::make_shared<const TableMetadata>(
      parse_metadata(json.at("table").get<std::string>(), json.at("location").get<std::string>()));
  std::vector<EntryPtr> deletes;
  for (const nlohmann::json& each : json.at("deletes")) {
    deletes.push_back(std::make_shared<const ManifestEntry>(loaded_entry(*table, each)));
  }
  std::vector<lake::DataFile> files;
  for (const nlohmann::json& each : json.at("tasks")) {
    auto task = std::make_shared<FileTask>();
    task->entry = loaded_entry(*table, each.at(1));
    for (const nlohmann::json& place : each.at(2)) task->deletes.push_back(deletes.at(place.get<std::size_t>()));
    files.push_back(TableScan::data_file(std::move(task), each.at(0).get<std::int64_t>()));
  }
  return TableScan::of_files({.table = table,
                              .schema_id = json.at("schema").get<std::int32_t>(),
                              .storage = &storage,
                              .cancellation = &cancellation,
                              .prunes = json.at("prunes").get<bool>()},
                             std::move(files));
}

}  // namespace dipper::iceberg
