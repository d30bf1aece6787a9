#include "tables/path/path_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "common/config/environment.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "hiveql/paths.h"
#include "lake/foreign_folder.h"
#include "lake/pattern.h"
#include "lake/stream_log.h"
#include "storage/path.h"
#include "tables/path/iceberg_path.h"
#include "tables/path/streams.h"
#include "tables/policy/detours.h"

namespace dipper::tables {
namespace {

bool is_server(const CatalogScope& scope) { return scope.context.instance.access_control() != nullptr; }

std::string with_user_folder(const CatalogScope& scope, const std::string& text) {
  return text.starts_with("~/") && !is_server(scope) ? environment_variable("HOME") + text.substr(1) : text;
}

bool is_keyed(std::string_view name) { return name.find('=') != std::string_view::npos && !name.starts_with('='); }

/// Those below `root` count, and those from `root` upwards until a folder has another name.
std::vector<std::string> keyed_folders_of(const std::string& file, const std::string& root) {
  std::vector<std::string> names;
  for (std::string folder = storage::parent(file); folder != "/"; folder = storage::parent(folder)) {
    const std::string_view name = storage::base_name(folder);
    if (is_keyed(name)) names.emplace(names.begin(), name);
    if (!is_keyed(name) && folder.size() <= root.size()) break;
  }
  return names;
}

Error empty_path(const std::string& text) {
  return {ErrorCode::BadRecord, fmt::format("{} is empty, so it has no columns", utf8::repair(text))};
}

class PathFinder {
 public:
  explicit PathFinder(const ReadScope& scope) : scope_(scope), storage_(scope.stores.storage()) {}

  PathFiles find(const std::string& text) {
    const bool may_be_pattern = text.find_first_of("*?[{") != std::string::npos;
    if (!add_literal(text, may_be_pattern)) {
      for (const std::string& choice : may_be_pattern ? lake::expand_braces(text) : std::vector<std::string>()) {
        choice.find_first_of(lake::kWildcards) == std::string::npos ? static_cast<void>(add_literal(choice, false))
                                                                    : add_pattern(choice);
      }
    }
    if (!found_.iceberg_metadata.empty() && files_.empty() && roots_ == 1) return std::move(found_);
    if (!found_.iceberg_metadata.empty()) {
      throw Error(ErrorCode::Unsupported, "a pattern cannot take in an Iceberg table",
                  Hint{"name each table in a SELECT of its own, with UNION ALL between"});
    }
    if (files_.empty()) throw no_files(text, may_be_pattern);
    for (auto& [path, each] : files_) {
      found_.files.push_back({path, each.first});
      found_.keyed_folders.push_back(std::move(each.second));
    }
    return std::move(found_);
  }

 private:
  void refuse_own(const std::string& path) const {
    const std::string home = scope_.context.instance.home();
    const bool is_own = storage::is_within(path, home) && !storage::is_within(path, storage::child(home, "warehouse"));
    if (!is_own && !storage::is_within(path, "/proc")) return;
    scope_.access.deny("SELECT", utf8::repair(path), "no query reads the server's own files");
  }

  void admit(const std::string& path) const {
    if (!is_server(scope_)) return;
    const std::string real = storage::store_of(path).empty() ? storage::locate_here(path) : path;
    refuse_own(real);
    refuse_detour(scope_, real);
  }

  void begin_at(const std::string& root) {
    const std::shared_ptr<lake::Snapshot> snapshot = scope_.snapshots.at(root);
    if (roots_++ > 0) return;
    found_.root = root;
    found_.snapshot = snapshot;
  }

  /// False if there is no such file or folder. A name that exists is no pattern, whatever characters it holds.
  bool add_literal(const std::string& text, bool may_be_pattern) {
    std::string path;
    std::optional<storage::Entry> entry;
    try {
      path = scope_.stores.locate(text);
      admit(path);
      entry = storage_.find(path);
    } catch (const Error& error) {
      // A pattern may be too long for a name, or have braces in the place of a bucket.
      if (!may_be_pattern || error.code() == ErrorCode::Denied || text.find('@') != std::string::npos) throw;
    }
    if (!entry) return false;
    has_found_ = true;
    begin_at(path);
    if (std::optional<std::string> metadata = iceberg_metadata_at(scope_, path, entry->is_folder)) {
      found_.iceberg_metadata = std::move(*metadata);
    } else if (entry->is_folder) {
      add_folders({path}, path);
    } else {
      add_file({path, entry->stamp}, path);
    }
    return true;
  }

  void add_pattern(const std::string& text) {
    const std::size_t fixed = text.rfind('/', text.find_first_of(lake::kWildcards)) + 1;
    const std::string root = scope_.stores.locate(fixed == 0 ? "." : text.substr(0, fixed));
    admit(root);
    begin_at(root);
    const lake::Matches matches = lake::match_pattern(
        storage_, root, text.substr(fixed), [this](const std::string& path) { admit(path); },
        scope_.context.cancellation);
    for (const lake::File& file : matches.files) add_file(file, root);
    if (!matches.folders.empty()) add_folders(matches.folders, root);
  }

  /// Reads the folders as a table would, so that only committed files count.
  void add_folders(const std::vector<std::string>& folders, const std::string& root) {
    using Reach = lake::Snapshot::Reach;
    std::optional<lake::StreamLog> log;
    if (const auto logged = lake::find_stream_folder(storage_, root)) log.emplace(storage_, *logged);
    for (const lake::Listing& listing : found_.snapshot->list(folders, log ? Reach::DataOfStream : Reach::Data)) {
      for (const lake::File& file : listing.files) {
        if (!log || log->counts(file.path)) add_file(file, root);
      }
    }
  }

  void add_file(const lake::File& file, const std::string& root) {
    has_found_ = true;
    if (is_server(scope_) && storage::store_of(file.path).empty()) {
      // What lies below a folder that was admitted is admitted too, except for links and the home folder.
      storage::locate_here(file.path) == file.path ? refuse_own(file.path) : admit(file.path);
    }
    if (file.stamp.size > 0) files_.try_emplace(file.path, file.stamp, keyed_folders_of(file.path, root));
  }

  [[nodiscard]] Error no_files(const std::string& text, bool is_pattern) const {
    if (has_found_) return empty_path(text);
    const bool is_relative = !text.starts_with('/') && text.find(':') == std::string::npos;
    Hint hint{is_relative ? fmt::format("a relative path begins in {}", utf8::repair(storage::locate_here("."))) : ""};
    if (is_pattern) return {ErrorCode::UnknownTable, fmt::format("no file matches {}", utf8::repair(text)), hint};
    if (text.find_first_of("/.") == std::string::npos) hint = {"a table's name takes no quotes, or backticks"};
    const std::string path = scope_.stores.locate(text);
    if (!is_server(scope_) && storage::store_of(path).empty()) {
      std::vector<std::string> names;
      std::error_code ignored;
      for (const auto& each : std::filesystem::directory_iterator(storage::parent(path), ignored)) {
        names.push_back(each.path().filename());
      }
      hint = suggest(storage::base_name(path), names, hint.text);
    }
    return {ErrorCode::UnknownTable, fmt::format("there is no file or folder {}", utf8::repair(path)), hint};
  }

  const ReadScope& scope_;
  storage::Storage& storage_;
  PathFiles found_;
  std::size_t roots_ = 0;
  /// Whether anything of the name exists, if only an empty file.
  bool has_found_ = false;
  /// By path, each file's stamp and `k=v` folders.
  std::map<std::string, std::pair<storage::Stamp, std::vector<std::string>>> files_;
};

}  // namespace

PathFiles find_path_files(const ReadScope& scope, const std::string& text) {
  if (!is_stream(text)) return PathFinder(scope).find(with_user_folder(scope, text));
  if (is_server(scope)) scope.access.deny("SELECT", utf8::repair(text), "no query reads the server's input or a pipe");
  const lake::File copy = copy_of_stream(scope, text);
  if (copy.stamp.size == 0) throw empty_path(text);
  return {.root = copy.path,
          .files = {copy},
          .keyed_folders = std::vector<std::vector<std::string>>(1),
          .snapshot = scope.snapshots.at(copy.path),
          .is_stream = true};
}

std::string with_full_paths(const CatalogScope& scope, std::string statement) {
  return hiveql::replace_paths(std::move(statement), [&](const std::string& written) {
    if (is_stream(written)) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("a view or a pipe cannot read {}, which can be read only once", excerpt(written)),
                  Hint{"copy the rows to a table with CREATE TABLE ... AS SELECT"});
    }
    std::string path = with_user_folder(scope, written);
    const std::string first = lake::expand_braces(path).front();
    if (first.find(":/") < first.find('/')) return path;
    const std::string store(storage::store_of(scope.stores.locate("/")));
    if (first.starts_with('/')) return store + path;
    return (store.empty() ? "" : "file:") + storage::child(storage::locate_here("."), path);
  });
}

}  // namespace dipper::tables
