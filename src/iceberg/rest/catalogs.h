#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "storage/folder_keys.h"

namespace dipper::iceberg::rest {

class Catalog;

/// How a statement reaches files.
struct Files {
  std::function<storage::Storage&()> usual;
  std::function<std::unique_ptr<storage::Storage>(const std::vector<storage::FolderKeys>&)> with_keys;
};

/// The REST catalogs that one statement's settings name. Thread-safe.
class Catalogs {
 public:
  /// `settings` is called when a name is looked up. The cancellation must outlive the catalogs.
  Catalogs(std::function<Properties()> settings, Files files, const Cancellation& cancellation)
      : settings_(std::move(settings)), files_(std::move(files)), cancellation_(cancellation) {}

  /// Null unless the settings give that name the type `rest`. Contacts nothing. Throws Error for invalid settings.
  Catalog* find(const std::string& name);
  /// The names of all the REST catalogs, sorted.
  std::vector<std::string> names();

 private:
  std::function<Properties()> settings_;
  Files files_;
  const Cancellation& cancellation_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Catalog>> open_;
};

}  // namespace dipper::iceberg::rest
