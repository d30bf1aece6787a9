// Every kind of delete becomes a bitmap of one data file's rows, when that file is opened.
#include "engine/files/iceberg/deletes.h"

#include <duckdb/main/client_context_state.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <shared_mutex>
#include <unordered_map>

#include "common/strings/text.h"
#include "engine/files/iceberg/field_rows.h"
#include "formats/bytes.h"
#include "iceberg/deleted_rows.h"
#include "iceberg/files.h"

namespace dipper::engine::duck {
namespace {

using formats::RowsView;
using iceberg::ContentFile;
using iceberg::DeletedRows;
using iceberg::ManifestEntry;
using iceberg::NestedField;
using iceberg::TypeId;

/// A query keeps up to this many bytes of deletes that serve several data files.
constexpr std::size_t kMostKeptBytes = std::size_t{128} << 20;
/// Larger deletes are not kept. Keys are then compared with the data file in rounds, each of this many bytes.
constexpr std::size_t kRoundBytes = std::size_t{96} << 20;
constexpr std::size_t kBytesPerKey = 72;

/// For each deleted key, the highest sequence number of a file that deletes it.
using DeletedKeys = std::unordered_map<std::string, std::int64_t>;

/// The contents of one position delete file, or of some equality delete files with the same fields and partition.
struct LoadedDeletes {
  std::shared_mutex mutex;
  std::set<std::string> locations;
  std::map<std::string, std::vector<std::int64_t>, std::less<>> positions;
  DeletedKeys keys;
};

/// Thread-safe.
class DeleteCache final : public duckdb::ClientContextState {
 public:
  using Key =
      std::tuple<const iceberg::TableScan*, std::string, std::vector<std::int32_t>, int, iceberg::PartitionValues>;

  std::shared_ptr<LoadedDeletes> at(const Key& key) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<LoadedDeletes>& entry = entries_[key];
    if (!entry) entry = std::make_shared<LoadedDeletes>();
    return entry;
  }

  /// Notes that an entry has grown. A full cache starts again, and an entry lasts while it is in use.
  void charge(std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > kMostKeptBytes) QueryEnd();
  }

  using ClientContextState::QueryEnd;
  void QueryEnd() override {
    const std::scoped_lock lock(mutex_);
    entries_.clear();
    bytes_ = 0;
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<LoadedDeletes>> entries_;
  std::atomic<std::size_t> bytes_ = 0;
};

void append_key(std::string& key, std::span<const formats::ColumnReader> columns, std::size_t row) {
  for (const formats::ColumnReader& column : columns) {
    if (column.type().kind == Kind::Struct) {
      append_key(key, column.children(), row);
    } else if (column.is_null(row)) {
      key += '\0';
    } else if (column.width() == 0) {
      formats::append_varint(key, column.text(row).size() + 1);
      key += column.text(row);
    } else if (column.type().is_floating()) {
      key += '\1';
      formats::append_little_endian(key, std::isnan(column.real(row)) ? double{NAN} : column.real(row));
    } else {
      key += '\1';
      key.append(column.numbers<char>() + ((column.is_constant() ? 0 : row) * column.width()), column.width());
    }
  }
}

/// The fields with these ids and the structs round them. Each has the latest type that the table gave it.
std::vector<NestedField> only_keys(const std::vector<NestedField>& fields, const std::vector<std::int32_t>& ids,
                                   const iceberg::TableMetadata& table) {
  std::vector<NestedField> kept;
  for (const NestedField& field : fields) {
    if (field.type.id == TypeId::Struct) {
      std::vector<NestedField> parts = only_keys(field.type.fields, ids, table);
      if (!parts.empty()) kept.push_back({field.id, field.name, {.id = TypeId::Struct, .fields = std::move(parts)}});
    } else if (!field.type.is_nested() && std::ranges::count(ids, field.id) > 0) {
      kept.push_back(field);
      kept.back().type = table.find_field(field.id)->type;
    }
  }
  return kept;
}

/// A key's fields may have been dropped from the table since.
std::vector<NestedField> key_fields(const iceberg::TableMetadata& table, const ContentFile& deletes) {
  const std::vector<std::int32_t>& ids = deletes.equality_ids;
  for (const iceberg::Schema& schema : table.schemas) {
    const auto is_key_in_schema = [&](std::int32_t id) { return !only_keys(schema.fields, {id}, table).empty(); };
    if (!std::ranges::all_of(ids, is_key_in_schema)) continue;
    for (const std::int32_t id : ids) {
      const NestedField& key = *table.find_field(id);
      if (key.type.id != TypeId::TimestampNs && key.type.id != TypeId::TimestamptzNs) continue;
      throw Error(ErrorCode::Unsupported,
                  fmt::format("{} is an equality delete by the nanoseconds of {}, which Dipper lacks",
                              iceberg::printable_location(deletes.location), excerpt(key.name)),
                  Hint{"rewrite the table's data files with the engine that wrote them"});
    }
    return only_keys(schema.fields, ids, table);
  }
  throw iceberg::damaged("delete file", deletes.location, "no schema of the table has the fields that it compares");
}

/// Finds the deleted rows of one data file.
class DeleteLoader {
 public:
  DeleteLoader(duckdb::ClientContext& client, const iceberg::TableScan& scan, const iceberg::FileTask& task)
      : client_(client),
        scan_(scan),
        task_(task),
        cache_(*client.registered_state->GetOrCreate<DeleteCache>("dipper deletes")),
        rows_(task.entry.file.records) {}

  DeletedRows load() && {
    std::map<DeleteCache::Key, std::vector<const ManifestEntry*>> by_keys;
    for (const iceberg::EntryPtr& entry : task_.deletes) {
      const ContentFile& file = entry->file;
      if (file.content == ContentFile::Content::EqualityDeletes) {
        by_keys[{&scan_, "", file.equality_ids, file.spec_id, file.partition}].push_back(entry.get());
      } else if (iceberg::is_deletion_vector(file)) {
        rows_.add_vector(file, *scan_.open(file));
      } else {
        add_positions(file);
      }
    }
    for (const auto& [key, files] : by_keys) add_keys(key, files);
    return std::move(rows_);
  }

 private:
  template <typename Visit>
  void read_positions(const ContentFile& file, const std::string& only_path, Visit visit) const {
    static const std::vector<NestedField> kFields{{iceberg::kDeletedPathId, "file_path", {TypeId::String}},
                                                  {iceberg::kDeletedPositionId, "pos", {TypeId::Long}}};
    const auto take = [&](RowsView rows) {
      for (std::size_t row = 0; row < rows.size; ++row) {
        if (rows.columns[0].is_null(row) || rows.columns[1].is_null(row)) {
          throw iceberg::damaged("delete file", file.location, "a row lacks its path or its position");
        }
        visit(rows.columns[0].text(row), rows.columns[1].integer(row));
      }
    };
    read_fields(client_, scan_, file, kFields, take, only_path);
  }

  void add_positions(const ContentFile& file) {
    const std::string& own = task_.entry.file.location;
    if (!iceberg::only_data_file(file).empty() || std::cmp_greater(file.records, kRoundBytes / 16)) {
      return read_positions(file, own, [&](std::string_view path, std::int64_t position) {
        if (path == own) rows_.add(position);
      });
    }
    const std::shared_ptr<LoadedDeletes> loaded = cache_.at({&scan_, file.location, {}, 0, {}});
    const std::scoped_lock lock(loaded->mutex);
    auto& positions = loaded->positions;
    if (loaded->locations.empty()) {
      auto last = positions.end();
      read_positions(file, {}, [&](std::string_view path, std::int64_t position) {
        if (last == positions.end() || last->first != path) last = positions.try_emplace(std::string(path)).first;
        last->second.push_back(position);
      });
      loaded->locations.insert(file.location);
      cache_.charge((file.records * 16) + (positions.size() * (own.size() + kBytesPerKey)));
    }
    if (const auto found = positions.find(own); found != positions.end()) {
      for (const std::int64_t position : found->second) rows_.add(position);
    }
  }

  /// Calls `visit` with each row's key.
  template <typename Visit>
  void read_keys(const ContentFile& file, const std::vector<NestedField>& fields, Visit visit) const {
    std::string key;
    read_fields(client_, scan_, file, fields, [&](RowsView rows) {
      for (std::size_t row = 0; row < rows.size; ++row) {
        key.clear();
        append_key(key, rows.columns, row);
        visit(key);
      }
    });
  }

  /// Returns the bytes that the keys have grown by.
  static std::size_t add_key(DeletedKeys& keys, const std::string& key, const ManifestEntry& deletes) {
    const auto [entry, is_new] = keys.try_emplace(key, 0);
    entry->second = std::max(entry->second, deletes.sequence_number.value_or(0));
    return is_new ? kBytesPerKey + key.size() : 0;
  }

  void delete_rows_with(const DeletedKeys& keys, const std::vector<NestedField>& fields) {
    const std::int64_t own = task_.entry.sequence_number.value_or(0);
    std::int64_t position = 0;
    read_keys(task_.entry.file, fields, [&](const std::string& key) {
      if (const auto found = keys.find(key); found != keys.end() && found->second > own) rows_.add(position);
      ++position;
    });
  }

  void add_keys(const DeleteCache::Key& scope, const std::vector<const ManifestEntry*>& files) {
    const std::vector<NestedField> fields = key_fields(scan_.table(), files[0]->file);
    double expected = 0;
    for (const ManifestEntry* each : files) {
      expected += (static_cast<double>(each->file.records) * kBytesPerKey) + static_cast<double>(each->file.bytes);
    }
    if (expected > kRoundBytes) return add_keys_in_rounds(files, fields);

    const std::shared_ptr<LoadedDeletes> loaded = cache_.at(scope);
    const auto is_loaded = [&](const ManifestEntry* each) { return loaded->locations.contains(each->file.location); };
    std::shared_lock reading(loaded->mutex);
    if (!std::ranges::all_of(files, is_loaded)) {
      reading.unlock();
      {
        const std::scoped_lock lock(loaded->mutex);
        for (const ManifestEntry* each : files) {
          if (is_loaded(each)) continue;
          std::size_t bytes = 0;
          read_keys(each->file, fields, [&](const std::string& key) { bytes += add_key(loaded->keys, key, *each); });
          loaded->locations.insert(each->file.location);
          cache_.charge(bytes);
        }
      }
      reading.lock();
    }
    delete_rows_with(loaded->keys, fields);
  }

  void add_keys_in_rounds(const std::vector<const ManifestEntry*>& files, const std::vector<NestedField>& fields) {
    DeletedKeys keys;
    std::size_t bytes = 0;
    for (const ManifestEntry* each : files) {
      read_keys(each->file, fields, [&](const std::string& key) {
        bytes += add_key(keys, key, *each);
        if (bytes < kRoundBytes) return;
        delete_rows_with(keys, fields);
        keys.clear();
        bytes = 0;
      });
    }
    if (!keys.empty()) delete_rows_with(keys, fields);
  }

  duckdb::ClientContext& client_;
  const iceberg::TableScan& scan_;
  const iceberg::FileTask& task_;
  DeleteCache& cache_;
  DeletedRows rows_;
};

class WithoutDeleted final : public duckdb::DeleteFilter {
 public:
  explicit WithoutDeleted(DeletedRows rows) : rows_(std::move(rows)) {}

  /// The selection comes in as all the rows.
  idx_t Filter(duckdb::row_t first, idx_t count, duckdb::SelectionVector& selection) override {
    if (!rows_.may_touch(first, count)) return count;
    selection.Initialize(STANDARD_VECTOR_SIZE);
    idx_t kept = 0;
    for (idx_t row = 0; row < count; ++row) {
      selection.set_index(kept, row);
      kept += rows_.contains(first + row) ? 0 : 1;
    }
    return kept;
  }

 private:
  DeletedRows rows_;
};

}  // namespace

duckdb::unique_ptr<duckdb::DeleteFilter> delete_filter(duckdb::ClientContext& client, const iceberg::TableScan& scan,
                                                       const iceberg::FileTask& task) {
  if (task.deletes.empty()) return nullptr;
  return duckdb::make_uniq<WithoutDeleted>(DeleteLoader(client, scan, task).load());
}

}  // namespace dipper::engine::duck
