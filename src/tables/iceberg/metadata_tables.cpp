#include "tables/iceberg/metadata_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "iceberg/values.h"

namespace dipper::tables {
namespace {

using iceberg::ContentFile;
using iceberg::FieldMetrics;
using iceberg::ManifestEntry;
using iceberg::NestedField;
using iceberg::TableMetadata;
using iceberg::TableScan;
using iceberg::TypeId;
using Items = Value::Items;
using Rows = MetadataTable::Rows;

Value cell(std::int64_t number) { return Value::of_integer(number); }
Value cell(const std::string& bytes) { return Value::of_text(bytes); }
template <typename T>
Value cell(const std::optional<T>& given) {
  return given ? cell(*given) : Value();
}
template <typename T>
Value cell(const std::vector<T>& numbers) {
  Items items;
  for (const T number : numbers) items.push_back(cell(number));
  return items.empty() ? Value() : Value::of_items(std::move(items));
}
Value text_cell(const std::string& text) { return text.empty() ? Value() : Value::of_text(utf8::repair(text)); }
Value time_cell(std::int64_t millis) {
  std::int64_t micros = 0;
  return __builtin_mul_overflow(millis, 1000, &micros) ? Value() : cell(micros);
}
Value typed_cell(const iceberg::FieldType& type, const Value& value) {
  if (value.is_null() || type.id == TypeId::Unknown) return {};
  return type.id == TypeId::String ? Value::of_text(utf8::repair(value.text())) : iceberg::hive_value(type, value);
}

std::vector<Field> snapshots_columns(const TableScan& /*scan*/) {
  return {{"committed_at", Kind::Instant}, {"snapshot_id", Kind::BigInt},
          {"parent_id", Kind::BigInt},     {"operation", Kind::String},
          {"manifest_list", Kind::String}, {"summary", Type::map(Kind::String, Kind::String)}};
}

void snapshots_rows(const TableScan& scan, const Rows& add) {
  for (const iceberg::SnapshotPtr& snapshot : scan.table().snapshots) {
    Items summary;
    for (const auto& [key, value] : snapshot->summary) {
      if (key != "operation") summary.push_back(Value::of_items({cell(key), cell(value)}));
    }
    add({time_cell(snapshot->timestamp_ms), cell(snapshot->id), cell(snapshot->parent_id),
         cell(find_property(snapshot->summary, "operation")), text_cell(snapshot->manifest_list),
         Value::of_items(std::move(summary))});
  }
}

std::vector<Field> history_columns(const TableScan& /*scan*/) {
  return {{"made_current_at", Kind::Instant},
          {"snapshot_id", Kind::BigInt},
          {"parent_id", Kind::BigInt},
          {"is_current_ancestor", Kind::Boolean}};
}

void history_rows(const TableScan& scan, const Rows& add) {
  const TableMetadata& table = scan.table();
  std::set<std::int64_t> ancestors;
  if (const iceberg::SnapshotPtr current = table.current_snapshot()) {
    for (const iceberg::SnapshotPtr& each : table.ancestry(current->id)) ancestors.insert(each->id);
  }
  for (const auto& [time, id] : table.history) {
    const iceberg::SnapshotPtr snapshot = table.find_snapshot(id);
    add({time_cell(time), cell(id), snapshot ? cell(snapshot->parent_id) : Value(),
         cell(ancestors.contains(id) ? 1 : 0)});
  }
}

std::vector<Field> refs_columns(const TableScan& /*scan*/) {
  return {{"name", Kind::String},
          {"type", Kind::String},
          {"snapshot_id", Kind::BigInt},
          {"max_reference_age_in_ms", Kind::BigInt},
          {"min_snapshots_to_keep", Kind::Int},
          {"max_snapshot_age_in_ms", Kind::BigInt}};
}

void refs_rows(const TableScan& scan, const Rows& add) {
  for (const auto& [name, ref] : scan.table().refs) {
    add({cell(name), text_cell(ref.is_branch ? "BRANCH" : "TAG"), cell(ref.snapshot_id), cell(ref.max_ref_age_ms),
         cell(ref.min_snapshots_to_keep), cell(ref.max_snapshot_age_ms)});
  }
}

/// A struct of fields whose names may differ only in letter case, or not at all.
Type struct_of(const std::vector<NestedField>& fields, const std::function<Type(const NestedField&)>& type_of) {
  std::vector<Field> parts;
  std::set<std::string> names;
  for (const NestedField& field : fields) {
    std::string name = lower(field.name);
    while (!names.insert(name).second) name += fmt::format("_{}", field.id);
    parts.push_back({name, type_of(field)});
  }
  return Type::structure(std::move(parts));
}

/// The partition fields of all the table's specs, as one struct.
class AllPartitionFields {
 public:
  explicit AllPartitionFields(const TableMetadata& table) : table_(table) {
    for (const iceberg::PartitionSpec& spec : table.specs) {
      const std::vector<iceberg::FieldType>& types = types_[spec.id] = table.partition_types(spec);
      for (std::size_t place = 0; place < types.size(); ++place) {
        const iceberg::PartitionField& field = spec.fields[place];
        const bool is_void = field.transform.kind == iceberg::Transform::Kind::Void;
        if (is_void || index_of(field.field_id) < fields_.size()) continue;
        fields_.push_back({field.field_id, field.name, types[place]});
      }
    }
    std::ranges::sort(fields_, {}, &NestedField::id);
  }

  [[nodiscard]] bool empty() const { return fields_.empty(); }
  [[nodiscard]] Type type() const { return struct_of(fields_, iceberg::hive_type); }

  [[nodiscard]] Value of(const ContentFile& file) const {
    Items items(fields_.size());
    for (std::size_t place = 0; place < file.partition.size(); ++place) {
      const std::size_t index = index_of(table_.spec(file.spec_id).fields[place].field_id);
      if (index < items.size() && fields_[index].type == types_.at(file.spec_id)[place]) {
        items[index] = typed_cell(fields_[index].type, file.partition[place]);
      }
    }
    return Value::of_items(std::move(items));
  }

 private:
  [[nodiscard]] std::size_t index_of(std::int32_t id) const {
    return std::ranges::find(fields_, id, &NestedField::id) - fields_.begin();
  }

  const TableMetadata& table_;
  std::map<std::int32_t, std::vector<iceberg::FieldType>> types_;
  std::vector<NestedField> fields_;
};

void add_leaves(std::vector<NestedField>& leaves, const std::vector<NestedField>& fields, const std::string& prefix) {
  for (const NestedField& field : fields) {
    add_leaves(leaves, field.type.fields, prefix + field.name + ".");
    if (field.type.id <= TypeId::Binary) leaves.push_back({field.id, prefix + field.name, field.type});
  }
}

/// The primitive fields, sorted by their full names.
std::vector<NestedField> leaves_of(const iceberg::Schema& schema) {
  std::vector<NestedField> leaves;
  add_leaves(leaves, schema.fields, "");
  std::ranges::sort(leaves, {}, &NestedField::name);
  return leaves;
}

void for_each_file(const TableScan& scan, const std::set<std::int32_t>* metrics,
                   const std::function<void(ManifestEntry&)>& visit) {
  for (const iceberg::Manifest& manifest : scan.manifests()) {
    scan.cancellation().check();
    if (manifest.key_metadata) throw iceberg::lacks_encryption(manifest.location);
    if (manifest.may_have_live_files()) {
      read_manifest(scan.storage(), scan.table(), manifest, {.metrics = metrics}, visit);
    }
  }
}

std::vector<Field> files_columns(const TableScan& scan) {
  const Type counts = Type::map(Kind::Int, Kind::BigInt);
  const Type bounds = Type::map(Kind::Int, Kind::Binary);
  std::vector<Field> columns{
      {"content", Kind::Int}, {"file_path", Kind::String}, {"file_format", Kind::String}, {"spec_id", Kind::Int}};
  if (const AllPartitionFields partition(scan.table()); !partition.empty()) {
    columns.push_back({"partition", partition.type()});
  }
  columns.insert(columns.end(), {{"record_count", Kind::BigInt},
                                 {"file_size_in_bytes", Kind::BigInt},
                                 {"column_sizes", counts},
                                 {"value_counts", counts},
                                 {"null_value_counts", counts},
                                 {"nan_value_counts", counts},
                                 {"lower_bounds", bounds},
                                 {"upper_bounds", bounds},
                                 {"key_metadata", Kind::Binary},
                                 {"split_offsets", Type::array(Kind::BigInt)},
                                 {"equality_ids", Type::array(Kind::Int)},
                                 {"sort_order_id", Kind::Int},
                                 {"referenced_data_file", Kind::String},
                                 {"content_offset", Kind::BigInt},
                                 {"content_size_in_bytes", Kind::BigInt}});
  const auto metrics_type = [](const NestedField& leaf) {
    return Type::structure({{"column_size", Kind::BigInt},
                            {"value_count", Kind::BigInt},
                            {"null_value_count", Kind::BigInt},
                            {"nan_value_count", Kind::BigInt},
                            {"lower_bound", iceberg::hive_type(leaf)},
                            {"upper_bound", iceberg::hive_type(leaf)}});
  };
  if (const std::vector<NestedField> leaves = leaves_of(scan.schema()); !leaves.empty()) {
    columns.push_back({"readable_metrics", struct_of(leaves, metrics_type)});
  }
  return columns;
}

template <typename Metric>
Value by_field_id(const ContentFile& file, Metric FieldMetrics::* metric) {
  Items entries;
  for (const FieldMetrics& each : file.metrics) {
    if (each.*metric) entries.push_back(Value::of_items({cell(each.field_id), cell(each.*metric)}));
  }
  return Value::of_items(std::move(entries));
}

Value readable_metrics(const ContentFile& file, const std::vector<NestedField>& leaves) {
  Items all;
  for (const NestedField& leaf : leaves) {
    const FieldMetrics* given = file.metrics_of(leaf.id);
    const FieldMetrics known = given != nullptr ? *given : FieldMetrics();
    const auto bound = [&](const std::optional<std::string>& bytes) {
      return bytes ? typed_cell(leaf.type, iceberg::from_bound(leaf.type, *bytes)) : Value();
    };
    all.push_back(Value::of_items({cell(known.bytes), cell(known.values), cell(known.nulls), cell(known.nans),
                                   bound(known.lower), bound(known.upper)}));
  }
  return Value::of_items(std::move(all));
}

void files_rows(const TableScan& scan, const Rows& add) {
  const AllPartitionFields partition(scan.table());
  const std::vector<NestedField> leaves = leaves_of(scan.schema());
  for_each_file(scan, nullptr, [&](const ManifestEntry& entry) {
    const ContentFile& file = entry.file;
    Items row{cell(static_cast<int>(file.content)), text_cell(file.location), text_cell(file.format),
              cell(file.spec_id)};
    if (!partition.empty()) row.push_back(partition.of(file));
    // `key_metadata` holds a file's key, which is a secret.
    row.insert(row.end(), {cell(file.records), cell(file.bytes), by_field_id(file, &FieldMetrics::bytes),
                           by_field_id(file, &FieldMetrics::values), by_field_id(file, &FieldMetrics::nulls),
                           by_field_id(file, &FieldMetrics::nans), by_field_id(file, &FieldMetrics::lower),
                           by_field_id(file, &FieldMetrics::upper), Value(), cell(file.split_offsets),
                           cell(file.equality_ids), cell(file.sort_order_id), text_cell(file.referenced_data_file),
                           cell(file.content_offset), cell(file.content_bytes)});
    if (!leaves.empty()) row.push_back(readable_metrics(file, leaves));
    add(std::move(row));
  });
}

std::vector<Field> partitions_columns(const TableScan& scan) {
  std::vector<Field> columns;
  if (const AllPartitionFields partition(scan.table()); !partition.empty()) {
    columns = {{"partition", partition.type()}, {"spec_id", Kind::Int}};
  }
  columns.insert(columns.end(), {{"record_count", Kind::BigInt},
                                 {"file_count", Kind::Int},
                                 {"total_data_file_size_in_bytes", Kind::BigInt},
                                 {"position_delete_record_count", Kind::BigInt},
                                 {"position_delete_file_count", Kind::Int},
                                 {"equality_delete_record_count", Kind::BigInt},
                                 {"equality_delete_file_count", Kind::Int},
                                 {"last_updated_at", Kind::Instant},
                                 {"last_updated_snapshot_id", Kind::BigInt}});
  return columns;
}

struct PartitionTotals {
  /// By the files' content.
  std::array<std::int64_t, 3> records{};
  std::array<std::int64_t, 3> files{};
  std::int64_t data_bytes = 0;
  iceberg::SnapshotPtr last_update;
};

void partitions_rows(const TableScan& scan, const Rows& add) {
  const AllPartitionFields partition(scan.table());
  std::map<std::int64_t, iceberg::SnapshotPtr> snapshots;
  for (const iceberg::SnapshotPtr& snapshot : scan.table().snapshots) snapshots[snapshot->id] = snapshot;
  std::map<std::pair<Value, std::int32_t>, PartitionTotals> all;
  const std::set<std::int32_t> no_metrics;
  for_each_file(scan, &no_metrics, [&](const ManifestEntry& entry) {
    const ContentFile& file = entry.file;
    PartitionTotals& totals = all[{partition.of(file), partition.empty() ? 0 : file.spec_id}];
    totals.records.at(static_cast<std::size_t>(file.content)) += file.records;
    ++totals.files.at(static_cast<std::size_t>(file.content));
    if (file.content == ContentFile::Content::Data) totals.data_bytes += file.bytes;
    const iceberg::SnapshotPtr& added = snapshots[entry.snapshot_id.value_or(-1)];
    if (added && (!totals.last_update || added->timestamp_ms > totals.last_update->timestamp_ms)) {
      totals.last_update = added;
    }
  });
  for (const auto& [key, totals] : all) {
    Items row = partition.empty() ? Items() : Items{key.first, cell(key.second)};
    const iceberg::SnapshotPtr& last = totals.last_update;
    row.insert(row.end(),
               {cell(totals.records[0]), cell(totals.files[0]), cell(totals.data_bytes), cell(totals.records[1]),
                cell(totals.files[1]), cell(totals.records[2]), cell(totals.files[2]),
                last ? time_cell(last->timestamp_ms) : Value(), last ? cell(last->id) : Value()});
    add(std::move(row));
  }
}

}  // namespace

const MetadataTable* find_metadata_table(std::string_view name) {
  static constexpr auto kTables = std::to_array<MetadataTable>({
      {"files", true, files_columns, files_rows},
      {"history", false, history_columns, history_rows},
      {"partitions", true, partitions_columns, partitions_rows},
      {"refs", false, refs_columns, refs_rows},
      {"snapshots", false, snapshots_columns, snapshots_rows},
  });
  const auto* found = std::ranges::find(kTables, name, &MetadataTable::name);
  return found != kTables.end() ? found : nullptr;
}

}  // namespace dipper::tables
