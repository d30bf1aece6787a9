#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tables/kind.h"
#include "tables/transaction.h"

/// Chooses table locations, and checks removals. Everything that deletes a folder's files comes through here.
namespace dipper::tables {

std::string database_folder(const CatalogScope& scope, const std::string& database);
/// The location of a table that has no LOCATION clause.
std::string default_folder(const CatalogScope& scope, const catalog::Table& table);

/// Whether the table's folder is not the one that Dipper would give it.
bool has_chosen_location(const CatalogScope& scope, const catalog::Table& table);
/// Why a LOCATION may be a mistake, if it is a pattern or does not exist.
std::optional<std::string> doubt_about(storage::Storage& storage, const std::string& location);
/// Gives such a doubt as a notice, for a LOCATION that the statement names.
void remark_on_location(const CatalogScope& scope, const std::string& location);

/// The folders of all tables other than `except`.
class OtherTables {
 public:
  OtherTables(const CatalogScope& scope, const std::vector<catalog::Table>& except);

  /// Throws InvalidArgument if removing the folder's files would reach another table's folder, or the home folder.
  void check_removal(const std::string& folder) const;
  /// As `check_removal`, and also refuses a folder at or inside another table's folder. External tables always pass.
  void check_placing(const catalog::Table& table, const std::string& folder) const;

 private:
  struct Other {
    /// Another engine may have dropped or moved a metastore's table.
    [[nodiscard]] bool is_still_there() const;
    [[nodiscard]] std::string name() const { return place.database + "." + place.table; }

    catalog::Catalog* catalog;
    catalog::TableLocation place;
  };

  using Search = std::function<std::vector<catalog::TableLocation>(catalog::TableStore&)>;
  /// The first of the other tables that the search finds in any catalog.
  [[nodiscard]] std::optional<Other> find(const Search& search) const;

  const CatalogScope& scope_;
  /// Each table's catalog and id.
  std::set<std::pair<catalog::Catalog*, std::int64_t>> except_;
};

/// Checks a folder that a statement names. Throws InvalidArgument if the path is a file, or Denied.
void check_folder(const CatalogScope& scope, const std::string& path);
/// Whether the statement's snapshot has no file in `folder` that a query would read.
bool is_vacant(const ReadScope& scope, const std::string& table_location, const std::string& folder);

/// Creates the folder of a new table, whose location must be locked. Throws if the table may not use that location.
void claim_folder(const ReadScope& scope, Transaction& transaction, const catalog::Table& table, bool must_be_vacant);
/// Removes the files that queries read from some of a locked table's folders.
void empty_folders(const ReadScope& scope, Transaction& transaction, const catalog::Table& table,
                   const std::vector<std::string>& folders);
/// Removes the folders and all their contents.
void remove_folders(const ReadScope& scope, Transaction& transaction, const catalog::Table& table,
                    const std::vector<std::string>& folders, const OtherTables& others);
/// Locks tables that are to be dropped, and removes the folders of the tables that own their files.
void drop_files(const WriteScope& scope, Transaction& transaction, const std::vector<catalog::Table>& tables);
/// Moves the contents of the folder `from` to the folder `to`. Both tables must be locked. An Iceberg table's files
/// keep their names. For any other table, `to` must be empty.
void move_folder(const ReadScope& scope, Transaction& transaction, const catalog::Table& from_table,
                 const std::string& from, const catalog::Table& to_table, const std::string& to);

/// The end of a file's name that a copy must keep, such as `.csv.gz`.
std::string extension_of(const std::string& path);

}  // namespace dipper::tables
