#include "iceberg/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <mutex>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/codec.h"
#include "formats/schema/decompress.h"
#include "iceberg/values.h"
#include "storage/path.h"

namespace dipper::iceberg {
namespace {

constexpr std::uint64_t kMaxFileBytes = std::uint64_t{1} << 30;

/// The metadata that was read or written last. A file is known by its bytes too, since a name can be used again, and
/// since each reader must have the right to read the file. Thread-safe.
class RecentMetadata {
 public:
  MetadataPtr find(const std::string& location, const std::string& bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return entry.metadata->metadata_location == location && entry.bytes == bytes;
    });
    return found != entries_.end() ? found->metadata : nullptr;
  }

  /// Replaces the same table's earlier metadata.
  MetadataPtr add(TableMetadata table, std::string bytes) {
    auto metadata = std::make_shared<const TableMetadata>(std::move(table));
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [&](const Entry& entry) { return entry.metadata->location == metadata->location; });
    entries_.push_front({metadata, std::move(bytes)});
    std::size_t total = 0;
    std::erase_if(entries_, [&](const Entry& entry) { return (total += entry.bytes.size()) > kMostBytes; });
    if (entries_.size() > kMostEntries) entries_.pop_back();
    return metadata;
  }

 private:
  static constexpr std::size_t kMostEntries = 64;
  static constexpr std::size_t kMostBytes = std::size_t{16} << 20;
  struct Entry {
    MetadataPtr metadata;
    std::string bytes;
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;
};

RecentMetadata& recent_metadata() {
  static RecentMetadata recent;
  return recent;
}

std::string below(const TableMetadata& table, std::string_view property, std::string_view folder,
                  std::string_view name) {
  return storage::child(find_property(table.properties, property).value_or(storage::child(table.location, folder)),
                        name);
}

}  // namespace

std::string path_of(std::string_view location) {
  std::string_view path = location;
  if (starts_with_any(path, {"file:///", "file://localhost/"})) path.remove_prefix(path.find('/', 7));
  if (path.starts_with("file:/") && !path.starts_with("file://")) path.remove_prefix(5);
  if (path.starts_with('/') && path.find('\0') == std::string_view::npos) {
    if (path.find("//") == std::string_view::npos && path.find("/.") == std::string_view::npos) {
      return std::string(path.size() > 1 ? trim_end(path, "/") : path);
    }
    const std::string normal = std::filesystem::path(fmt::format("/.{}", path)).lexically_normal();
    return normal.size() > 1 ? std::string(trim_end(normal, "/")) : normal;
  }
  if (const std::size_t colon = path.find(":/"); colon != std::string_view::npos && colon < path.find('/')) {
    return storage::locate(path);
  }
  throw Error(ErrorCode::BadRecord,
              fmt::format("an Iceberg table names the file {}, which is not a full path", excerpt(location)),
              Hint{"make the table with an absolute location"});
}

std::string location_of(std::string_view path) { return storage::uri(path); }

std::string printable_location(std::string_view location) { return utf8::repair(location); }

bool is_metadata_name(std::string_view name) {
  return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

std::int64_t metadata_version(std::string_view name) {
  if (name.starts_with('v')) name.remove_prefix(1);
  return parse_number<std::int32_t>(name.substr(0, name.find_first_of("-."))).value_or(-1);
}

std::string new_metadata_location(const TableMetadata& table, std::string_view name) {
  return below(table, "write.metadata.path", "metadata", name);
}

std::string new_data_location(const TableMetadata& table, std::string_view relative) {
  return below(table, "write.data.path", "data", relative);
}

std::string read_file(storage::Storage& storage, const std::string& location, std::string_view what) {
  const std::unique_ptr<storage::Reader> file = storage.open(path_of(location));
  if (!file) {
    throw Error(ErrorCode::Storage, fmt::format("the Iceberg {} {} is missing", what, printable_location(location)),
                Hint{"if its snapshot has just expired, run the statement again; if not, restore the file"});
  }
  if (file->stamp().size > kMaxFileBytes) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("the Iceberg {} {} is larger than {} GiB", what,
                                                      printable_location(location), kMaxFileBytes >> 30));
  }
  std::string bytes(file->stamp().size, '\0');
  if (!bytes.empty()) file->read(0, bytes);
  return bytes;
}

void write_file(storage::Storage& storage, const std::string& location, std::string_view bytes) {
  const std::string path = path_of(location);
  const std::unique_ptr<storage::Writer> file = storage.create(path);
  file->append(bytes);
  file->finish();
  storage.sync(storage::parent(path));
}

Error damaged(std::string_view what, const std::string& location, std::string_view reason) {
  return {ErrorCode::BadRecord,
          fmt::format("cannot read the Iceberg {} {}: {}", what, printable_location(location), reason),
          Hint{"restore the file, or go back to an earlier snapshot or metadata file"}};
}

MetadataPtr read_metadata(storage::Storage& storage, const std::string& location) {
  std::string bytes = read_file(storage, location, "metadata file");
  if (bytes.starts_with(formats::kGzipMagic)) {
    try {
      Buffer text;
      bytes = formats::decompress(formats::Compression::Gzip, bytes, text);
    } catch (const formats::BadValue& error) {
      throw damaged("metadata file", location, error.what());
    }
  }
  if (MetadataPtr known = recent_metadata().find(location, bytes)) return known;
  TableMetadata table = parse_metadata(bytes, location);
  return recent_metadata().add(std::move(table), std::move(bytes));
}

MetadataPtr write_metadata(storage::Storage& storage, const TableUpdate& update) {
  constexpr std::int64_t kEarlierFiles = 100;
  TableMetadata table = update.result();
  std::int64_t version = 0;
  if (const MetadataPtr& base = update.base()) {
    version = metadata_version(storage::base_name(base->metadata_location)) + 1;
    table.earlier.push_back({base->last_updated_ms, base->metadata_location});
    const std::int64_t most = std::max<std::int64_t>(
        1, integer_property(table.properties, "write.metadata.previous-versions-max", kEarlierFiles, 0));
    table.earlier.erase(table.earlier.begin(),
                        table.earlier.end() - std::min<std::int64_t>(most, table.earlier.size()));
  }
  table.metadata_location = new_metadata_location(table, fmt::format("{:05}-{}.metadata.json", version, random_uuid()));
  std::string bytes = print_metadata(table);
  write_file(storage, table.metadata_location, bytes);
  return recent_metadata().add(std::move(table), std::move(bytes));
}

void remove_old_metadata(storage::Storage& storage, const TableMetadata& base, const TableMetadata& committed) {
  try {
    if (!boolean_property(committed.properties, "write.metadata.delete-after-commit.enabled", false)) return;
    const std::string table = storage::locate(path_of(committed.location));
    for (const EarlierMetadata& file : base.earlier) {
      if (std::ranges::count(committed.earlier, file.location, &EarlierMetadata::location) > 0) return;
      const std::string path = storage::locate(path_of(file.location));
      if (is_metadata_name(path) && storage::is_within(path, table)) storage.remove(path);
    }
  } catch (const Error&) {
    return;  // The commit stands, and the file only takes up room.
  }
}

}  // namespace dipper::iceberg
