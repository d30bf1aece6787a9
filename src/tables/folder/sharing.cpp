#include "tables/folder/sharing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "lake/partition_name.h"
#include "storage/path.h"

namespace dipper::tables {
namespace {

using catalog::Table;

/// A table, or a partition with a folder of its own, that may read some files.
struct Claim {
  catalog::Catalog* catalog;
  catalog::TableLocation place;
};

/// Finds the tables that read a folder's files.
class Readers {
 public:
  explicit Readers(const CatalogScope& scope) : scope_(scope) {}

  /// Those that have the folder within their own, in any of its spellings, each with the way from there to it.
  std::vector<std::pair<const Claim*, std::string>> around(const std::string& folder) {
    std::vector<std::pair<const Claim*, std::string>> found;
    const std::string store(storage::store_of(folder));
    for (const std::string& other : spellings(store)) {
      const std::string path = other + folder.substr(store.size());
      for (std::string outer = path; outer != "/"; outer = storage::parent(outer)) {
        for (const Claim& claim : claims_on(outer)) found.emplace_back(&claim, storage::relative(path, outer));
        if (lake::is_hidden(storage::base_name(outer))) break;
      }
    }
    return found;
  }

  /// Whether the claim still holds, and takes in the files so far below its folder.
  bool reads(const Claim& claim, const std::string& inner) {
    if (claim.place.is_partition) return true;
    const auto [known, is_new] = tables_.try_emplace(&claim);
    if (is_new) known->second = claim.catalog->tables().find(claim.place.database, claim.place.table);
    const std::optional<Table>& table = known->second;
    if (!table || table->location != claim.place.location) return false;
    if (table->partition_keys.empty()) return true;
    const std::vector<std::string_view> names = split(inner, '/');
    const std::size_t depth = table->partition_keys.size();
    if (names.size() < depth || !names[0].starts_with(lake::escape(table->partition_keys[0].name) + "=")) return false;
    const auto partition =
        claim.catalog->partitions().find(table->id, join({names.begin(), names.begin() + depth}, "/"));
    return partition && partition->location.empty();
  }

 private:
  const std::vector<Claim>& claims_on(const std::string& folder) {
    const auto [known, is_new] = claims_.try_emplace(folder);
    if (!is_new) return known->second;
    for (catalog::Catalog* catalog : scope_.stores.catalogs()) {
      for (const catalog::TableLocation& place : catalog->tables().located_at(folder)) {
        known->second.push_back({catalog, place});
      }
    }
    return known->second;
  }

  const std::set<std::string>& spellings(const std::string& store) {
    const auto [known, is_new] = spellings_.try_emplace(store, std::set{store});
    if (!is_new || !storage::has_other_spellings(store)) return known->second;
    std::set<std::string> stores;
    for (catalog::Catalog* catalog : scope_.stores.catalogs()) {
      for (const catalog::TableLocation& place : catalog->tables().locations("")) {
        stores.emplace(storage::store_of(place.location));
      }
    }
    const Properties settings = scope_.settings.for_lake();
    std::erase_if(stores, [&](const std::string& other) { return !storage::is_same_store(store, other, settings); });
    known->second.merge(stores);
    return known->second;
  }

  const CatalogScope& scope_;
  /// By their folders.
  std::map<std::string, std::vector<Claim>> claims_;
  std::map<std::string, std::set<std::string>> spellings_;
  std::map<const Claim*, std::optional<Table>> tables_;
};

}  // namespace

void refuse_shared_folders(const CatalogScope& scope, const std::set<std::string>& folders,
                           const std::vector<Table>& named) {
  if (folders.empty()) return;
  const auto is_named = [&](const Claim* claim) {
    return std::ranges::any_of(named, [&](const Table& table) {
      const catalog::TableLocation& place = claim->place;
      const bool is_it =
          table.id == 0 ? table.database == place.database && table.name == place.table : table.id == place.table_id;
      return is_it && &scope.stores.catalog_of(table) == claim->catalog;
    });
  };
  Readers readers(scope);
  for (const std::string& folder : folders) {
    auto claims = readers.around(folder);
    if (claims.size() == 1 && is_named(claims[0].first)) continue;
    std::erase_if(claims, [&](const auto& claim) { return !readers.reads(*claim.first, claim.second); });
    const auto other = std::ranges::find_if(claims, [&](const auto& claim) { return !is_named(claim.first); });
    if (other == claims.end() && claims.size() < 2) continue;
    const catalog::TableLocation& place = (other != claims.end() ? other : claims.begin())->first->place;
    throw Error(
        ErrorCode::InvalidArgument,
        fmt::format("the files in {} are also rows of {}the table `{}.{}`, which this would change",
                    utf8::repair(folder), other != claims.end() ? "" : "another partition of ", place.database,
                    place.table),
        Hint{"nothing was written: give each table and partition a folder of its own with SET LOCATION, or drop "
             "the EXTERNAL one"});
  }
}

}  // namespace dipper::tables
