// Hands each path to its store.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "storage/folder_keys.h"
#include "storage/hdfs/hdfs.h"
#include "storage/hdfs/name_nodes.h"
#include "storage/path.h"
#include "storage/s3/s3.h"
#include "storage/storage.h"

namespace dipper::storage {
namespace {

/// A worker's setting for one folder has this prefix, the folder, a line feed, and the setting's usual name.
constexpr std::string_view kFolderPrefix = "dipper.s3.folder.";

class Stores final : public Storage {
 public:
  Stores(Properties settings, const Cancellation& cancellation, Patience patience)
      : settings_(std::move(settings)), cancellation_(cancellation), patience_(patience) {
    for (const auto& [key, value] : settings_) {
      const std::size_t end = key.rfind('\n');
      if (!key.starts_with(kFolderPrefix) || end == std::string::npos) continue;
      folders_[key.substr(kFolderPrefix.size(), end - kFolderPrefix.size())].settings[key.substr(end + 1)] = value;
    }
  }

  void add_folder(const FolderKeys& lent) {
    Folder& folder = folders_[lent.folder] = {settings_, lent.keys};
    for (const auto& [name, value] : lent.options) {
      folder.settings[fmt::format("fs.s3a.bucket.{}.{}", base_name(store_of(lent.folder)), name)] = value;
    }
    // The keys then go to the endpoint that came with them, whatever endpoint a session has set.
    if (lent.options.contains("endpoint")) folder.settings.erase(kS3GivenKeysOnly);
  }

  std::vector<Entry> list(const std::string& folder) override { return at(folder).list(folder); }
  std::optional<Entry> find(const std::string& path) override { return at(path).find(path); }
  std::unique_ptr<Reader> open(const std::string& path) override { return at(path).open(path); }
  std::unique_ptr<Writer> create(const std::string& path) override { return at(path).create(path); }
  void make_folder(const std::string& path) override { at(path).make_folder(path); }
  void make_private_folder(const std::string& path) override { at(path).make_private_folder(path); }
  void move(const std::string& from, const std::string& to) override { at(from).move(from, to); }
  void remove(const std::string& path) override { at(path).remove(path); }
  void remove_if_empty(const std::string& folder) override { at(folder).remove_if_empty(folder); }
  void sync(const std::string& folder) override { at(folder).sync(folder); }

  /// A caller names only one path in each store, so all of that store's folders are carried.
  void carry(const std::string& path, Properties& settings) override {
    bool is_in_folder = false;
    for (const auto& [name, folder] : folders_) {
      if (store_of(name) != store_of(path)) continue;
      is_in_folder = is_in_folder || is_within(path, name);
      Properties own;
      at(name).carry(name, own);
      for (const auto& [key, value] : own) settings[fmt::format("{}{}\n{}", kFolderPrefix, name, key)] = value;
    }
    if (!is_in_folder) at(path).carry(path, settings);
  }

  void copy(const std::string& from, const std::string& to, bool may_share) override {
    &at(from) == &at(to) ? at(from).copy(from, to, may_share) : copy_between(*this, from, *this, to);
  }

 private:
  /// A folder in S3 that has keys of its own. On a worker, the keys are among the settings.
  struct Folder {
    Properties settings;
    net::aws::KeySource keys;
    std::shared_ptr<Storage> bucket;
  };

  Storage& at(const std::string& path) {
    if (path.starts_with('/')) return *local_;
    const std::string root(store_of(path));
    const std::scoped_lock lock(mutex_);
    for (auto& [name, folder] : folders_) {
      if (!is_within(path, name)) continue;
      if (!folder.bucket) folder.bucket = s3_bucket({root, folder.settings, cancellation_, patience_}, folder.keys);
      return *folder.bucket;
    }
    std::shared_ptr<Storage>& store = far_[root];
    if (store) return *store;
    const Reach reach{root, settings_, cancellation_, patience_};
    if (root.starts_with("s3a://")) return *(store = s3_bucket(reach));
    if (root.starts_with("hdfs://") || root.starts_with("webhdfs://") || root.starts_with("swebhdfs://")) {
      return *(store = hdfs_cluster(reach));
    }
    throw unknown_store(path);
  }

  Properties settings_;
  const Cancellation& cancellation_;
  Patience patience_;
  std::unique_ptr<Storage> local_ = local_storage(/*durable=*/true);
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Storage>> far_;
  /// In this order a folder comes before the folders that hold it.
  std::map<std::string, Folder, std::greater<>> folders_;
};

}  // namespace

bool is_store_setting(std::string_view key) {
  return starts_with_any(key, {"fs.", "dfs.", "dipper.hdfs.", "dipper.kerberos.", "hadoop.security.authentication"});
}

std::unique_ptr<Storage> open_storage(Properties settings, const Cancellation& cancellation, Patience patience) {
  return std::make_unique<Stores>(std::move(settings), cancellation, patience);
}

std::unique_ptr<Storage> open_storage(Properties settings, const std::vector<FolderKeys>& folders,
                                      const Cancellation& cancellation) {
  auto stores = std::make_unique<Stores>(std::move(settings), cancellation, Patience::Full);
  for (const FolderKeys& folder : folders) stores->add_folder(folder);
  return stores;
}

bool has_other_spellings(const std::string& store) { return store.find("hdfs://") != std::string::npos; }

bool is_same_store(const std::string& left, const std::string& right, const Properties& settings) {
  return left == right ||
         (has_other_spellings(left) && has_other_spellings(right) && hdfs::share_name_node(left, right, settings));
}

void copy_between(Storage& source, const std::string& from, Storage& target, const std::string& to) {
  const std::unique_ptr<Reader> reader = source.open(from);
  if (!reader) {
    throw Error(ErrorCode::Storage, fmt::format("cannot read {}: there is no such file", utf8::repair(from)));
  }
  copy_bytes(*reader, *target.create(to));
}

void copy_bytes(const Reader& from, Writer& to) {
  std::string block;
  for (std::uint64_t done = 0; done < from.stamp().size; done += block.size()) {
    block.resize(std::min<std::uint64_t>(from.stamp().size - done, from.is_remote() ? 8 << 20 : 1 << 20));
    from.read(done, block);
    to.append(block);
  }
  to.finish();
}

}  // namespace dipper::storage
