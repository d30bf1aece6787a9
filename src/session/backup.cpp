#include "session/backup.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/finally.h"
#include "common/os/disk_reserve.h"
#include "common/random_id.h"
#include "common/strings/text.h"
#include "execution/local_catalog.h"
#include "lake/snapshot.h"
#include "storage/path.h"

namespace dipper::session {
namespace {

namespace fs = std::filesystem;

/// Whether an entry of a home folder is of use only to the processes that run there, or is copied as a catalog.
bool is_passed_over(const std::string& name) {
  constexpr std::array kNames{"locks",   "scratch",  "spark.log", "writers", "metastore",       "audit",
                              "indexes", "ranger-1", "history",   ".Trash",  DiskReserve::kName};
  return std::ranges::count(kNames, name) > 0 || starts_with_any(name, {"catalog.db", "spill-"});
}

class Backup {
 public:
  Backup(fs::path home, fs::path copy) : home_(std::move(home)), copy_(std::move(copy)) {}

  void run(const NoticeSink& notice) {
    execution::LocalCatalog local(home_, home_);
    const auto open = [](const std::string& /*user*/, storage::Patience /*patience*/) {
      return storage::local_storage(/*durable=*/true);
    };
    lake::Lake lake(*local.catalog, open, home_ / "locks");
    const lake::Snapshot snapshot(lake, [&] { return copy_catalog(local, copy_); });
    copy_tables(snapshot);
    if (fs::exists(home_ / "metastore/catalog.db")) {
      storage_->make_folder(copy_ / "metastore");
      copy_catalog(execution::LocalCatalog(home_, home_ / "metastore"), copy_ / "metastore");
    }
    for (const char* name : {"audit", "history", "indexes", "metastore/indexes", "ranger-1"}) {
      copy_as_found(home_ / name);
    }
    for (const catalog::TableLocation& place : local.catalog->tables().locations("")) {
      if (place.is_partition || storage::is_within(place.location, home_.native())) continue;
      return notice(
          fmt::format("tables outside the home folder, such as `{}`, are copied without their files", place.table));
    }
  }

 private:
  [[nodiscard]] std::string in_copy(const std::string& path) const {
    return copy_ / storage::relative(path, home_.native());
  }

  /// Returns the log of that moment. The copy's keeps only what concerns folders outside the home folder.
  catalog::CommitLog copy_catalog(const execution::LocalCatalog& local, const fs::path& to) {
    local.catalog->copy_to(to / "catalog.db");
    const std::unique_ptr<catalog::Home> copied = catalog::open_sqlite_catalog(to / "catalog.db", home_);
    catalog::CommitLog log = copied->commits().log();
    for (catalog::Commit commit : log.commits) {
      std::erase_if(commit.changes,
                    [&](const auto& change) { return storage::is_within(change.root, home_.native()); });
      commit.changes.empty() ? copied->commits().remove(commit.id) : copied->commits().put(commit);
    }
    // Those files stay the original's.
    for (const catalog::TrashEntry& entry : copied->trash().list(INT64_MAX)) copied->trash().remove(entry.id);
    return log;
  }

  void copy_tables(const lake::Snapshot& snapshot) {
    // A table that has been dropped since the snapshot may have left no folder.
    std::set<std::string> folders{home_ / "warehouse"};
    for (const storage::Entry& entry : storage_->list(home_)) {
      if (is_passed_over(entry.name)) continue;
      if (entry.is_folder && !entry.is_link) {
        folders.insert(home_ / entry.name);
      } else {
        folders.erase(home_ / entry.name);
        copy_as_found(home_ / entry.name);
      }
    }
    for (const lake::Listing& listing :
         snapshot.list(std::vector(folders.begin(), folders.end()), lake::Snapshot::Reach::Everything)) {
      for (const std::string& folder : listing.folders) storage_->make_folder(in_copy(folder));
      for (const lake::File& file : listing.files) {
        fs::is_symlink(file.path) ? copy_as_found(file.path) : copy_file(*snapshot.open(file), file.path);
      }
    }
  }

  /// For what no commit changes. Whatever vanishes meanwhile is left out.
  void copy_as_found(const std::string& path) {
    const std::optional<storage::Entry> entry = storage_->find(path);
    if (!entry) return;
    if (entry->is_link) return fs::copy_symlink(path, in_copy(path));
    if (entry->is_folder) {
      for (const storage::Entry& inner : storage_->list(path)) copy_as_found(storage::child(path, inner.name));
    } else if (const std::unique_ptr<storage::Reader> file = storage_->open(path)) {
      copy_file(*file, path);
    }
  }

  void copy_file(const storage::Reader& file, const std::string& path) {
    storage::copy_bytes(file, *storage_->create(in_copy(path)));
    storage_->sync(storage::parent(in_copy(path)));
  }

  fs::path home_;
  fs::path copy_;
  std::unique_ptr<storage::Storage> storage_ = storage::local_storage(/*durable=*/true);
};

}  // namespace

void back_up(const fs::path& home, const fs::path& copy, const NoticeSink& notice) try {
  const std::string from = storage::locate_here(home.native());
  const std::string to = storage::locate_here(copy.native());
  if (!fs::exists(fs::path(from) / "catalog.db")) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is no home folder", from), Hint{"name one with --home"});
  }
  if (storage::is_within(to, from) || (fs::exists(to) && !(fs::is_directory(to) && fs::is_empty(to)))) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is in use, or lies in the home folder", to),
                Hint{"name a new folder elsewhere"});
  }
  const std::unique_ptr<storage::Storage> storage = storage::local_storage(/*durable=*/true);
  const std::string partial = fmt::format("{}.partial-{}", to, random_id(8));
  storage->make_folder(partial);
  const Finally clear([&] {
    std::error_code ignored;
    fs::remove_all(partial, ignored);
  });
  // The catalog can hold passwords.
  fs::permissions(partial, fs::perms::owner_all);
  Backup(from, partial).run(notice);
  storage->sync(partial);
  storage->move(partial, to);
  storage->sync(storage::parent(to));
} catch (const fs::filesystem_error& error) {
  throw Error(ErrorCode::Storage, fmt::format("cannot copy {}: {}", error.path1().string(), error.code().message()));
}

}  // namespace dipper::session
