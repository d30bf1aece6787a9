#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "iceberg/avro_fields.h"
#include "iceberg/manifest.h"
#include "iceberg/manifest_fields.h"

namespace dipper::iceberg {
namespace {

using formats::avro::Node;

template <typename T>
T given(std::optional<T> value) {
  AvroFields::expect(value.has_value());
  return *value;
}

std::optional<std::string> copy_of(std::optional<std::string_view> bytes) {
  return bytes ? std::optional<std::string>(*bytes) : std::nullopt;
}

FieldSummary take_summary(AvroFields& in, const Node& record) {
  FieldSummary summary{.has_null = true};
  in.fields(record, [&](int id, const Node& node) {
    switch (id) {
      case field_id::kContainsNull:
        summary.has_null = in.number(node) != 0;
        break;
      case field_id::kContainsNan:
        if (const auto has_nan = in.number(node)) summary.has_nan = *has_nan != 0;
        break;
      case field_id::kLowerBound:
        summary.lower = copy_of(in.bytes(node));
        break;
      case field_id::kUpperBound:
        summary.upper = copy_of(in.bytes(node));
        break;
      default:
        in.skip(node);
    }
  });
  return summary;
}

/// The member for one of a manifest's optional numbers, or null.
std::optional<std::int64_t>* number_with_id(Manifest& manifest, int id) {
  switch (id) {
    case field_id::kAddedSnapshotId:
      return &manifest.snapshot_id;
    case field_id::kManifestSequenceNumber:
      return &manifest.sequence_number;
    case field_id::kMinSequenceNumber:
      return &manifest.min_sequence_number;
    case field_id::kAddedFiles:
      return &manifest.added.files;
    case field_id::kExistingFiles:
      return &manifest.existing.files;
    case field_id::kDeletedFiles:
      return &manifest.deleted.files;
    case field_id::kAddedRows:
      return &manifest.added.rows;
    case field_id::kExistingRows:
      return &manifest.existing.rows;
    case field_id::kDeletedRows:
      return &manifest.deleted.rows;
    default:
      return nullptr;
  }
}

Manifest take_manifest(AvroFields& in, const Node& record) {
  Manifest manifest;
  in.fields(record, [&](int id, const Node& node) {
    if (std::optional<std::int64_t>* number = number_with_id(manifest, id)) {
      *number = in.number(node);
    } else if (id == field_id::kManifestPath) {
      manifest.location = given(in.bytes(node));
    } else if (id == field_id::kManifestLength) {
      manifest.bytes = given(in.number(node));
    } else if (id == field_id::kSpecId) {
      manifest.spec_id = given(in.number(node));
    } else if (id == field_id::kManifestContent) {
      manifest.holds_deletes = in.number(node).value_or(0) != 0;
    } else if (id == field_id::kPartitions) {
      in.items(node, [&](const Node& item) { manifest.partitions.push_back(take_summary(in, item)); });
    } else if (id == field_id::kManifestKeyMetadata) {
      manifest.key_metadata = copy_of(in.bytes(node));
    } else {
      in.skip(node);
    }
  });
  if (manifest.location.empty()) throw formats::Malformed("an entry names no manifest");
  manifest.sequence_number = manifest.sequence_number.value_or(0);
  manifest.min_sequence_number = manifest.min_sequence_number.value_or(0);
  return manifest;
}

/// A manifest that no list describes says its spec in its own header.
Manifest unlisted_manifest(storage::Storage& storage, const std::string& location, const Snapshot& snapshot) {
  const std::string bytes = read_file(storage, location, "manifest");
  AvroFields::read(bytes, location, "manifest", [](AvroFields& in, const Node& entry) { in.skip(entry); });
  formats::ByteReader in(bytes);
  const std::string_view spec = formats::avro::take_header(in).metadata["partition-spec-id"];
  return {.location = location,
          .bytes = std::ssize(bytes),
          .spec_id = parse_number<std::int32_t>(spec).value_or(0),
          .snapshot_id = snapshot.id,
          .sequence_number = 0,
          .min_sequence_number = 0};
}

/// Takes the entries of one manifest.
class EntryReader {
 public:
  EntryReader(const TableMetadata& table, const Manifest& manifest, const EntrySelection& selection)
      : manifest_(manifest),
        selection_(selection),
        spec_(table.spec(manifest.spec_id)),
        types_(table.partition_types(spec_)) {}

  /// Null if the selection leaves the entry out.
  ManifestEntry* take(AvroFields& in, const Node& record) {
    entry_ = {.file = {.spec_id = spec_.id, .records = -1}};
    is_wanted_ = true;
    in.fields(record, [&](int id, const Node& node) { take_entry_field(in, id, node); });
    const ContentFile& file = entry_.file;
    if (file.location.empty()) throw formats::Malformed("an entry names no file");
    if (!is_wanted_) return nullptr;
    if (file.partition.size() != types_.size() ||
        manifest_.holds_deletes == (file.content == ContentFile::Content::Data)) {
      throw formats::Malformed("an entry does not fit what the manifest list says");
    }
    if (!entry_.snapshot_id) entry_.snapshot_id = manifest_.snapshot_id;
    if (entry_.status == ManifestEntry::Status::Added || manifest_.sequence_number == 0) {
      if (!entry_.sequence_number) entry_.sequence_number = manifest_.sequence_number;
      if (!entry_.file_sequence_number) entry_.file_sequence_number = manifest_.sequence_number;
    } else if (!entry_.sequence_number && entry_.status == ManifestEntry::Status::Existing) {
      throw formats::Malformed("an existing file has no sequence number");
    }
    return &entry_;
  }

 private:
  template <typename Enum>
  static Enum take_one_of_three(AvroFields& in, const Node& node) {
    const std::int64_t number = in.number(node).value_or(0);
    if (number < 0 || number > 2) throw formats::Malformed(fmt::format("an entry has the unknown code {}", number));
    return static_cast<Enum>(number);
  }

  void take_entry_field(AvroFields& in, int id, const Node& node) {
    switch (id) {
      case field_id::kStatus:
        entry_.status = take_one_of_three<ManifestEntry::Status>(in, node);
        is_wanted_ = is_wanted_ && (selection_.with_deleted || entry_.status != ManifestEntry::Status::Deleted);
        break;
      case field_id::kSnapshotId:
        entry_.snapshot_id = in.number(node);
        break;
      case field_id::kSequenceNumber:
        entry_.sequence_number = in.number(node);
        break;
      case field_id::kFileSequenceNumber:
        entry_.file_sequence_number = in.number(node);
        break;
      case field_id::kDataFile:
        return in.fields(node, [&](int inner, const Node& field) {
          is_wanted_ || inner == field_id::kFilePath ? take_file_field(in, inner, field) : in.skip(field);
        });
      default:
        in.skip(node);
    }
  }

  void take_file_field(AvroFields& in, int id, const Node& node) {
    ContentFile& file = entry_.file;
    switch (id) {
      case field_id::kContent:
        file.content = take_one_of_three<ContentFile::Content>(in, node);
        break;
      case field_id::kFilePath:
        file.location = given(in.bytes(node));
        break;
      case field_id::kFileFormat:
        file.format = upper(given(in.bytes(node)));
        break;
      case field_id::kPartition:
        return take_partition(in, node);
      case field_id::kRecordCount:
        file.records = given(in.number(node));
        break;
      case field_id::kFileSize:
        file.bytes = given(in.number(node));
        break;
      case field_id::kColumnSizes:
        return take_metrics(in, node, &FieldMetrics::bytes);
      case field_id::kValueCounts:
        return take_metrics(in, node, &FieldMetrics::values);
      case field_id::kNullCounts:
        return take_metrics(in, node, &FieldMetrics::nulls);
      case field_id::kNanCounts:
        return take_metrics(in, node, &FieldMetrics::nans);
      case field_id::kLowerBounds:
        return take_metrics(in, node, &FieldMetrics::lower);
      case field_id::kUpperBounds:
        return take_metrics(in, node, &FieldMetrics::upper);
      case field_id::kKeyMetadata:
        file.key_metadata = copy_of(in.bytes(node));
        break;
      case field_id::kSplitOffsets:
        return in.items(node, [&](const Node& item) { file.split_offsets.push_back(given(in.number(item))); });
      case field_id::kEqualityIds:
        return in.items(node, [&](const Node& item) { file.equality_ids.push_back(given(in.number(item))); });
      case field_id::kSortOrderId:
        file.sort_order_id = in.number(node);
        break;
      case field_id::kReferencedDataFile:
        file.referenced_data_file = in.bytes(node).value_or("");
        break;
      case field_id::kContentOffset:
        file.content_offset = in.number(node);
        break;
      case field_id::kContentSize:
        file.content_bytes = in.number(node);
        break;
      default:
        in.skip(node);
    }
  }

  /// Version 1 numbered each spec's fields anew, so a record with as many fields as the spec is read by position.
  void take_partition(AvroFields& in, const Node& record) {
    PartitionValues& values = entry_.file.partition;
    values.resize(types_.size());
    const bool is_by_position = record.members.size() == types_.size();
    std::size_t position = 0;
    in.fields(record, [&](int id, const Node& node) {
      const std::size_t index =
          is_by_position ? position++
                         : std::ranges::find(spec_.fields, id, &PartitionField::field_id) - spec_.fields.begin();
      if (index == types_.size()) return in.skip(node);
      values[index] = in.value(node, types_[index]);
    });
    is_wanted_ = !selection_.partition || selection_.partition(values);
  }

  /// A map with numbers for keys is an array of pairs.
  template <typename T>
  void take_metrics(AvroFields& in, const Node& map, std::optional<T> FieldMetrics::* metric) {
    std::vector<FieldMetrics>& all = entry_.file.metrics;
    in.items(map, [&](const Node& pair) {
      AvroFields::expect(pair.members.size() == 2);
      const std::int32_t id = given(in.number(*pair.members[0].type));
      const Node& value = *pair.members[1].type;
      if (selection_.metrics != nullptr && !selection_.metrics->contains(id)) return in.skip(value);
      auto field = std::ranges::lower_bound(all, id, {}, &FieldMetrics::field_id);
      if (field == all.end() || field->field_id != id) field = all.insert(field, {id});
      if constexpr (std::is_same_v<T, std::string>) {
        (*field).*metric = copy_of(in.bytes(value));
      } else {
        (*field).*metric = in.number(value);
      }
    });
  }

  const Manifest& manifest_;
  const EntrySelection& selection_;
  const PartitionSpec& spec_;
  std::vector<FieldType> types_;
  ManifestEntry entry_;
  bool is_wanted_ = true;
};

std::vector<Manifest> with_counts(storage::Storage& storage, const TableMetadata& table,
                                  std::vector<Manifest> manifests) {
  const std::set<std::int32_t> no_metrics;
  for (Manifest& manifest : manifests) {
    const auto is_known = [](const Manifest::Count& count) { return count.files && count.rows; };
    if (is_known(manifest.added) && is_known(manifest.existing) && is_known(manifest.deleted)) continue;
    const Manifest listed = manifest;
    manifest.added = manifest.existing = manifest.deleted = {0, 0};
    read_manifest(storage, table, listed, {.metrics = &no_metrics, .with_deleted = true},
                  [&](const ManifestEntry& entry) { manifest.count(entry); });
  }
  return manifests;
}

}  // namespace

void Manifest::count(const ManifestEntry& entry) {
  Count& total = *std::array{&existing, &added, &deleted}.at(static_cast<std::size_t>(entry.status));
  total = {*total.files + 1, *total.rows + entry.file.records};
}

const FieldMetrics* ContentFile::metrics_of(std::int32_t field_id) const {
  const auto found = std::ranges::lower_bound(metrics, field_id, {}, &FieldMetrics::field_id);
  return found != metrics.end() && found->field_id == field_id ? &*found : nullptr;
}

std::vector<Manifest> read_manifest_list(storage::Storage& storage, const TableMetadata& table,
                                         const Snapshot& snapshot,
                                         const std::function<void(const std::string&)>& admit) {
  std::vector<Manifest> manifests;
  std::ranges::for_each(snapshot.manifests, admit);
  for (const std::string& location : snapshot.manifests) {
    manifests.push_back(unlisted_manifest(storage, location, snapshot));
  }
  const std::string& location = snapshot.manifest_list;
  if (location.empty()) return with_counts(storage, table, std::move(manifests));
  admit(location);
  AvroFields::read(read_file(storage, location, "manifest list"), location, "manifest list",
                   [&](AvroFields& in, const Node& record) {
                     Manifest& manifest = manifests.emplace_back(take_manifest(in, record));
                     const auto spec = std::ranges::find(table.specs, manifest.spec_id, &PartitionSpec::id);
                     if (spec == table.specs.end()) {
                       throw formats::Malformed("a manifest has an unknown partition spec");
                     }
                     if (manifest.partitions.size() != spec->fields.size()) manifest.partitions.clear();
                   });
  // An Avro file that is cut after its header is well-formed.
  if (manifests.empty() && find_property(snapshot.summary, "total-data-files").value_or("0") != "0") {
    throw damaged("manifest list", location, "it is cut off");
  }
  std::ranges::for_each(manifests, admit, &Manifest::location);
  return with_counts(storage, table, std::move(manifests));
}

void read_manifest(storage::Storage& storage, const TableMetadata& table, const Manifest& manifest,
                   const EntrySelection& selection, const std::function<void(ManifestEntry&)>& visit) {
  const std::string bytes = read_file(storage, manifest.location, "manifest");
  EntryReader reader(table, manifest, selection);
  Int128 missing = Int128{manifest.added.files.value_or(0)} + manifest.existing.files.value_or(0) +
                   manifest.deleted.files.value_or(0);
  AvroFields::read(bytes, manifest.location, "manifest", [&](AvroFields& in, const Node& record) {
    --missing;
    if (ManifestEntry* entry = reader.take(in, record)) visit(*entry);
  });
  // Some tools leave a stale length in the list, so the length counts only where the list has no counts.
  if (missing > 0 || (!manifest.added.files && std::ssize(bytes) < manifest.bytes)) {
    throw damaged("manifest", manifest.location, "it is cut off");
  }
}

}  // namespace dipper::iceberg
