#include "iceberg/snapshot_update.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <utility>

#include "common/strings/text.h"
#include "iceberg/data_files.h"
#include "iceberg/files.h"
#include "iceberg/manifest_editor.h"
#include "iceberg/planner.h"
#include "iceberg/removed_files.h"
#include "iceberg/snapshot_summary.h"
#include "iceberg/values.h"

namespace dipper::iceberg {
namespace {

std::int64_t new_snapshot_id() {
  std::random_device random;
  return std::uniform_int_distribution<std::int64_t>(1)(random);
}

std::int64_t current_sequence_number(const TableMetadata& table) {
  const SnapshotPtr current = table.current_snapshot();
  return current ? current->sequence_number : 0;
}

/// A field that is required now, and that files written under `earlier` may leave NULL. Null if there is none.
const NestedField* newly_required(const std::vector<NestedField>& fields, const Schema& earlier) {
  for (const NestedField& field : fields) {
    const NestedField* before = earlier.find(field.id);
    if (field.required && (before == nullptr || !before->required)) return &field;
    if (const NestedField* inner = before != nullptr ? newly_required(field.type.fields, earlier) : nullptr) {
      return inner;
    }
  }
  return nullptr;
}

/// Whether a snapshot after `start` has changed the rows. Empty unless `base` is known to descend from `start`.
std::optional<bool> has_changed_rows(const TableMetadata& start, const TableMetadata& base) {
  const auto id_of = [](const SnapshotPtr& snapshot) { return snapshot ? std::optional(snapshot->id) : std::nullopt; };
  const std::optional<std::int64_t> first = id_of(start.current_snapshot());
  const std::optional<std::int64_t> last = id_of(base.current_snapshot());
  if (first == last) return false;
  bool has_changed = false;
  for (const SnapshotPtr& snapshot : last ? base.ancestry(*last) : std::vector<SnapshotPtr>()) {
    has_changed = has_changed || find_property(snapshot->summary, "operation") != "replace";
    if (snapshot->parent_id == first) return has_changed;
  }
  return std::nullopt;
}

/// Whether the commit may have happened in spite of this failure, which came while the catalog had the update.
bool leaves_doubt(const Error& error) {
  const ErrorCode code = error.code();
  return code == ErrorCode::OutcomeUnknown || code == ErrorCode::Cancelled || code == ErrorCode::TimedOut ||
         code == ErrorCode::OutOfMemory || code == ErrorCode::Internal;
}

}  // namespace

SnapshotUpdate::SnapshotUpdate(TableOperations& table, MetadataPtr start, std::string name)
    : table_(table), start_(std::move(start)), name_(std::move(name)), id_(new_snapshot_id()) {}

SnapshotUpdate::~SnapshotUpdate() {
  if (may_have_committed_) return;
  std::ranges::move(attempted_, std::back_inserter(owned_));
  if (!owned_.empty()) discard_files(table_.storage(), owned_);
}

void SnapshotUpdate::add(ContentFile file) {
  owned_.push_back(file.location);
  added_.push_back({.file = std::move(file)});
}

void SnapshotUpdate::remove(ContentFile file) {
  file.metrics = {};
  removed_.push_back(std::move(file));
}

Error SnapshotUpdate::conflict(std::string_view deed, std::string_view advice) const {
  return {ErrorCode::Conflict, fmt::format("meanwhile, another writer of `{}` has {}", name_, deed),
          Hint{fmt::format("nothing was written: run the statement again{}", advice)}};
}

MetadataPtr SnapshotUpdate::commit(const Cancellation& cancellation) {
  const auto change = [&](TableUpdate& update) {
    // An attempt whose answer was lost can seem to have lost a race, to itself.
    if (may_have_committed_ && update.base()->find_snapshot(id_)) return;
    may_have_committed_ = false;
    discard_files(table_.storage(), std::exchange(attempted_, {}));
    attempt(update, cancellation);
    cancellation.check();
    may_have_committed_ = true;
  };
  try {
    return commit_with_retries(table_, start_, cancellation, change);
  } catch (const Error& error) {
    may_have_committed_ = may_have_committed_ && leaves_doubt(error);
    throw;
  }
}

void SnapshotUpdate::attempt(TableUpdate& update, const Cancellation& cancellation) {
  if (!start_->uuid.empty() && update.base()->uuid != start_->uuid) throw conflict("replaced the table");
  for (const auto& step : steps_) step(update);
  if (added_.empty() && removed_.empty() && !removes_ && summary_.empty()) return;

  const TableMetadata& table = update.result();
  storage::Storage& storage = table_.storage();
  const SnapshotPtr parent = table.current_snapshot();
  std::vector<Manifest> manifests = parent ? read_manifest_list(storage, table, *parent) : std::vector<Manifest>();
  check_definition(table);
  check_rows(*update.base(), manifests);

  const auto new_location = [&](const std::string& name) {
    cancellation.check();
    return attempted_.emplace_back(new_metadata_location(table, name));
  };
  ManifestEditor editor(storage, table, id_, std::move(manifests),
                        [&] { return new_location(random_uuid() + "-m0.avro"); });
  SnapshotSummary summary;
  for (const ManifestEntry& entry : added_) summary.add(entry.file);
  if (!removed_.empty() || removes_) remove_files(table, editor, summary);
  if (!summary.has_added() && !summary.has_removed() && summary_.empty()) return;
  editor.merge();
  if (added_manifests_.empty()) write_added(table);

  Snapshot snapshot{.id = id_,
                    .parent_id = parent ? std::optional(parent->id) : std::nullopt,
                    .sequence_number = table.last_sequence_number + 1,
                    .timestamp_ms = now_ms(),
                    .manifest_list = new_location(fmt::format("snap-{}-{}.avro", id_, random_uuid())),
                    .summary = summary_,
                    .schema_id = table.current_schema_id};
  snapshot.summary.merge(summary.entries(parent.get()));
  std::string& operation = snapshot.summary["operation"] = summary.has_added() ? "overwrite" : "delete";
  if (!summary.has_removed()) operation = "append";
  if (keeps_rows_) operation = "replace";
  manifests = added_manifests_;
  std::ranges::copy(editor.manifests(), std::back_inserter(manifests));
  write_manifest_list(storage, snapshot, manifests);
  update.add_snapshot(std::move(snapshot));
}

void SnapshotUpdate::check_definition(const TableMetadata& table) const {
  if (added_.empty()) return;
  if (removes_ && table.default_spec_id != start_->default_spec_id) throw conflict("changed its partition spec");
  if (table.current_schema_id == start_->current_schema_id) return;
  if (const NestedField* field = newly_required(table.schema().fields, start_->schema())) {
    throw conflict(fmt::format("made the field {} required", excerpt(field->name)));
  }
}

void SnapshotUpdate::check_rows(const TableMetadata& base, const std::vector<Manifest>& manifests) const {
  if (removed_.empty() && !matters_ && !requires_same_rows_) return;
  const std::optional<bool> has_changed = has_changed_rows(*start_, base);
  if (!has_changed) throw conflict("rolled it back, or expired its latest snapshots");
  if (!*has_changed) return;
  if (requires_same_rows_) throw conflict("changed its rows");

  const std::int64_t last_seen = current_sequence_number(*start_);
  const RemovedFiles removed(removed_);
  for (const Manifest& manifest : manifests) {
    if (manifest.sequence_number <= last_seen || (!manifest.holds_deletes && !matters_)) continue;
    read_manifest(table_.storage(), base, manifest, {}, [&](const ManifestEntry& entry) {
      if (entry.sequence_number <= last_seen) return;
      if (!manifest.holds_deletes) {
        if (!matters_(entry.file)) return;
        throw conflict("added rows that the statement may have had to change",
                       ", or set the table's write.delete, write.update or write.merge.isolation-level to snapshot");
      }
      const bool carries_over = keeps_rows_ && entry.file.content == ContentFile::Content::EqualityDeletes;
      if (!carries_over && removed.may_lose_rows_to(base, entry.file)) throw conflict("deleted rows of the same files");
    });
  }
}

void SnapshotUpdate::remove_files(const TableMetadata& table, ManifestEditor& editor, SnapshotSummary& summary) const {
  RemovedFiles removed(removed_);
  const auto is_chosen = [&](const ManifestEntry& entry) {
    return removed.contains(entry.file) || (removes_ && removes_(entry.file));
  };
  std::set<std::string, std::less<>> gone;
  const auto may_hold_data = [&](const Manifest& manifest) {
    return !manifest.holds_deletes && (removes_ || removed.may_be_in(table, manifest));
  };
  editor.remove(may_hold_data, is_chosen, [&](const ContentFile& file) {
    removed.note_found(file);
    summary.remove(file);
    gone.insert(file.location);
  });
  if (const ContentFile* file = removed.missing()) {
    throw conflict("removed the file " + printable_location(file->location));
  }

  // A delete file applies only to data that is older, or for positions no newer.
  std::int64_t oldest = keeps_rows_ && !added_.empty() ? current_sequence_number(*start_) : INT64_MAX;
  for (const Manifest& manifest : editor.manifests()) {
    if (manifest.holds_deletes || !manifest.may_have_live_files()) continue;
    oldest = std::min(oldest, manifest.min_sequence_number.value_or(0));
  }
  const auto is_dead = [&](const ManifestEntry& entry) {
    const bool is_equality = entry.file.content == ContentFile::Content::EqualityDeletes;
    return is_chosen(entry) || entry.sequence_number < oldest || (is_equality && entry.sequence_number == oldest) ||
           (!is_equality && gone.contains(only_data_file(entry.file)));
  };
  editor.remove(&Manifest::holds_deletes, is_dead, [&](const ContentFile& file) { summary.remove(file); });
}

void SnapshotUpdate::write_added(const TableMetadata& table) {
  constexpr std::size_t kMostEntries = 10'000;
  // Manifests of neighbouring partitions let a reader pass over more of them.
  std::ranges::stable_sort(
      added_, {}, [](const ManifestEntry& entry) { return std::tie(entry.file.spec_id, entry.file.partition); });
  for (ManifestEntry& entry : added_) {
    if (keeps_rows_) entry.sequence_number = current_sequence_number(*start_);
  }
  for (std::span<const ManifestEntry> rest(added_); !rest.empty();) {
    const auto is_alike = [&](const ManifestEntry& entry) { return entry.file.spec_id == rest[0].file.spec_id; };
    const std::size_t count =
        std::min<std::size_t>(kMostEntries, std::ranges::find_if_not(rest, is_alike) - rest.begin());
    const std::string& location = owned_.emplace_back(new_metadata_location(table, random_uuid() + "-m0.avro"));
    added_manifests_.push_back(write_manifest(table_.storage(), table, location, rest.first(count)));
    rest = rest.subspan(count);
  }
}

}  // namespace dipper::iceberg
