#include "tables/iceberg/hidden_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/files/format.h"
#include "hiveql/parser.h"
#include "hiveql/printer.h"
#include "iceberg/data_files.h"
#include "iceberg/files.h"
#include "iceberg/json.h"
#include "settings/topics.h"
#include "storage/path.h"
#include "tables/folder/rewrite.h"
#include "tables/iceberg/operations.h"
#include "tables/iceberg/source.h"
#include "tables/iceberg/writer.h"

namespace dipper::tables {
namespace {

constexpr const char* kEventsProperty = settings::kScdEvents.key;
constexpr int kEventsVersion = 1;

const char* key_of_role(TablePart::Role role) { return role == TablePart::Role::Events ? "events" : "erased"; }

/// An event that deletes has only its keys.
iceberg::NestedField made_optional(iceberg::NestedField field) {
  field.required = false;
  for (iceberg::NestedField& part : field.type.fields) part = made_optional(std::move(part));
  return field;
}

}  // namespace

HiddenFiles::HiddenFiles(const ReadScope& scope, catalog::Table table, iceberg::MetadataPtr start)
    : scope_(scope),
      table_(std::move(table)),
      metadata_(std::move(start)),
      first_property_(settings::kScdEvents.find(metadata_->properties)) {
  if (first_property_) read(*first_property_);
  after_ = before_;
}

void HiddenFiles::read(const std::string& property) {
  const Error unknown(
      ErrorCode::InvalidArgument,
      fmt::format("the property {} of `{}` is not what this version of Dipper writes", kEventsProperty, table_.name),
      Hint{"use a later Dipper, or have the table forget its hidden events with UNSET TBLPROPERTIES"});
  try {
    const iceberg::Json json = iceberg::Json::parse(property);
    if (json.at("version") != kEventsVersion) throw Error(unknown);
    sequence_type_ = json.at("sequence");
    for (const TablePart::Role role : {TablePart::Role::Events, TablePart::Role::Erased}) {
      for (const iceberg::Json& file : json.at(key_of_role(role))) {
        const File& added = before_[role].emplace_back(File{file.at(0), file.at(1), file.at(2)});
        // The files are read and deleted, so a name must not lead out of their folder.
        if (!added.name.ends_with(".parquet") || added.name.find('/') != std::string::npos) throw Error(unknown);
      }
    }
  } catch (const iceberg::Json::exception&) {
    throw Error(unknown);
  }
}

std::optional<std::string> HiddenFiles::property() const {
  iceberg::Json json{{"version", kEventsVersion}, {"sequence", sequence_type_}};
  bool has_any = false;
  for (const TablePart::Role role : {TablePart::Role::Events, TablePart::Role::Erased}) {
    iceberg::Json& files = json[key_of_role(role)] = iceberg::Json::array();
    for (const File& file : listed(after_, role)) files.push_back({file.name, file.bytes, file.records});
    has_any = has_any || !files.empty();
  }
  return has_any ? std::optional(iceberg::dump(json)) : std::nullopt;
}

std::vector<HiddenFiles::File> HiddenFiles::listed(const Listing& listing, TablePart::Role role) {
  const auto found = listing.find(role);
  return found == listing.end() ? std::vector<File>() : found->second;
}

std::string HiddenFiles::folder() const { return fmt::format("{}/_events-1", trim_end(metadata_->location, "/")); }

std::optional<Type> HiddenFiles::sequence_type() const {
  return has_files(TablePart::Role::Events) ? std::optional(hiveql::parse_type(sequence_type_)) : std::nullopt;
}

iceberg::MetadataPtr HiddenFiles::metadata_for(const TablePart& part) const {
  // The ids of the columns that the table lacks lie far from any that it could get.
  std::int32_t last_id = 2'000'000'000;
  const std::vector<Field> own = hive_columns(metadata_->schema());
  iceberg::Schema schema;
  for (const Field& column : part.columns) {
    const auto found = std::ranges::find(own, column.name, &Field::name);
    schema.fields.push_back(found != own.end() ? made_optional(metadata_->schema().fields[found - own.begin()])
                                               : iceberg::new_fields({column}, last_id)[0]);
    schema.fields.back().initial_default.clear();
  }
  return std::make_shared<const iceberg::TableMetadata>(iceberg::TableMetadata{
      .uuid = metadata_->uuid,
      .location = metadata_->location,
      .last_column_id = last_id,
      .schemas = {std::move(schema)},
      .specs = {iceberg::PartitionSpec()},
      .properties = {{"write.data.path", folder()}, {"write.metadata.metrics.default", "none"}}});
}

TableEditor::Rows HiddenFiles::rows_of(const TablePart& part, const std::vector<File>& files) const {
  const iceberg::MetadataPtr metadata = metadata_for(part);
  std::vector<lake::DataFile> data;
  for (const File& file : files) {
    auto task = std::make_shared<iceberg::FileTask>();
    task->entry = {.sequence_number = 0,
                   .file = {.location = fmt::format("{}/{}", folder(), file.name),
                            .format = "PARQUET",
                            .records = file.records,
                            .bytes = file.bytes}};
    data.push_back(iceberg::TableScan::data_file(std::move(task), std::ssize(data)));
  }
  lake::Definition definition = iceberg_layout(scope_, table_, metadata->schema())->definition;
  definition.columns = part.columns;
  const iceberg::TableScan::Source source = scan_source(scope_, table_, metadata, nullptr, metadata->current_schema_id);
  return std::make_shared<lake::Table>(
      engine::layout_of(std::move(definition)), iceberg::TableScan::of_files(source, std::move(data)),
      scope_.snapshots.file_counters(), scope_.context.notice_once(), /*is_private=*/false);
}

void HiddenFiles::rewrite(const TablePart& part, const std::vector<lake::DataFile>& files, engine::Job rows,
                          iceberg::SnapshotUpdate& snapshot) {
  iceberg::DataFiles written(operations_of(scope_, table_).storage(), metadata_for(part));
  write_data_files(scope_, table_.name, part.columns, written, std::move(rows), /*with_workers=*/false);
  std::vector<File>& after = after_[part.role];
  for (const lake::DataFile& file : files) {
    replaced_.push_back(iceberg::TableScan::task_of(file).entry.file.location);
    std::erase_if(after, [&](const File& each) { return each.name == storage::base_name(file.file.path); });
  }
  for (const iceberg::ContentFile& file : written.take()) {
    snapshot.own(file.location);
    after.push_back({std::string(storage::base_name(file.location)), file.bytes, file.records});
  }
}

void HiddenFiles::replace(const TablePart& part, const std::vector<lake::DataFile>& files, engine::Translation rows,
                          iceberg::SnapshotUpdate& snapshot) {
  sequence_type_ = hiveql::print(std::ranges::find(part.columns, "__sequence", &Field::name)->type);
  rewrite(part, files, scope_.executor.job(std::move(rows)), snapshot);

  // The list is a property, so it must stay short.
  const TableEditor::Rows all = rows_of(part, after_[part.role]);
  const std::vector<lake::DataFile> small = worth_merging(all->files(all->partitions()));
  if (small.size() < 2) return;
  rewrite(
      part, small,
      scope_.executor.local_job(engine::all_rows(all->only(small, /*is_exact=*/false), scope_.binder, scope_.dialect)),
      snapshot);
}

void HiddenFiles::clear() {
  for (const auto& [role, files] : std::exchange(after_, {})) {
    for (const File& file : files) replaced_.push_back(fmt::format("{}/{}", folder(), file.name));
  }
}

void HiddenFiles::join(iceberg::SnapshotUpdate& snapshot) {
  const std::optional<std::string> next = property();
  // A REST catalog tells that another commit came first only by the branch's snapshot, so a change must make one.
  if (next != first_property_) snapshot.set_summary(kEventsProperty, "changed");
  snapshot.on_attempt([&snapshot, first = first_property_, next](iceberg::TableUpdate& update) {
    if (settings::kScdEvents.find(update.base()->properties) != first) throw snapshot.conflict("applied changes");
    if (next == first) return;
    next ? update.set_properties({{kEventsProperty, *next}}) : update.remove_properties({kEventsProperty});
  });
}

void HiddenFiles::remove_replaced() { iceberg::discard_files(operations_of(scope_, table_).storage(), replaced_); }

}  // namespace dipper::tables
