#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/cancellation.h"
#include "common/config/properties.h"

/// All access to a table's files goes through this interface. Paths are in the form that `locate` returns.
namespace dipper::storage {

/// Distinguishes a file from a later file of the same name. Moving a file keeps its stamp.
struct Stamp {
  std::uint64_t size = 0;
  std::int64_t modified = 0;

  auto operator<=>(const Stamp&) const = default;
};

struct Entry {
  std::string name;
  bool is_folder = false;
  /// For a link, the other members describe the link's target.
  bool is_link = false;
  Stamp stamp;
};

/// An open file, which stays readable if it is moved. Thread-safe.
class Reader {
 public:
  virtual ~Reader() = default;

  [[nodiscard]] virtual Stamp stamp() const = 0;
  /// Fills all of `bytes`.
  virtual void read(std::uint64_t offset, std::span<char> bytes) const = 0;
  /// Whether each read costs a request, so that a few large reads are best.
  [[nodiscard]] virtual bool is_remote() const { return false; }
};

class Writer {
 public:
  virtual ~Writer() = default;

  virtual void append(std::string_view bytes) = 0;
  /// Returns once the bytes would survive a power cut.
  virtual void finish() = 0;
};

/// Calls throw Storage, ServerUnreachable or ServerRefused, with the path. A call that creates a file also creates the
/// file's parent folders. Thread-safe.
class Storage {
 public:
  virtual ~Storage() = default;

  /// The folder's entries, sorted by name. A folder that does not exist has no entries.
  virtual std::vector<Entry> list(const std::string& folder) = 0;
  virtual std::optional<Entry> find(const std::string& path) = 0;
  /// Null if there is no such file.
  virtual std::unique_ptr<Reader> open(const std::string& path) = 0;
  virtual std::unique_ptr<Writer> create(const std::string& path) = 0;

  virtual void make_folder(const std::string& path) = 0;
  /// Creates a folder that only its owner can open, in stores where folders have permissions.
  virtual void make_private_folder(const std::string& path) { make_folder(path); }
  /// Moves atomically. Works only within one store, and only where `can_move` is true.
  virtual void move(const std::string& from, const std::string& to) = 0;
  /// With `may_share`, a later change to one file can show in the other.
  virtual void copy(const std::string& from, const std::string& to, bool may_share) = 0;
  /// Removes a file, a link, or a folder with all its contents. Follows no link. The path need not exist.
  virtual void remove(const std::string& path) = 0;
  virtual void remove_if_empty(const std::string& folder) = 0;
  /// Returns once the folder's entries would survive a power cut.
  virtual void sync(const std::string& folder) = 0;

  /// Adds the settings with which a worker reaches the path as the same user. The settings hold secrets.
  virtual void carry(const std::string& path, Properties& settings) = 0;
};

/// The local file system. Without `durable`, no call waits for the disk.
std::unique_ptr<Storage> local_storage(bool durable);

/// Whether a setting says where stores are, or how to log in to them.
bool is_store_setting(std::string_view key);
// Dipper's own name in HDFS, and the user for whom Dipper acts there. No statement can change either setting.
inline constexpr const char* kHdfsUser = "dipper.hdfs.user";
inline constexpr const char* kHdfsActingFor = "dipper.hdfs.acting.for";
/// Keeps S3 keys from variables, profiles and instances away from a user's own endpoint. No statement can set it.
inline constexpr const char* kS3GivenKeysOnly = "dipper.s3.given.keys.only";

/// How long to retry a failing store. Short is for work that can be resumed later.
enum class Patience : bool { Short, Full };

/// Storage for local files, S3 and HDFS. A store is contacted, and its settings are checked, only when a path in the
/// store is used. The cancellation must outlive the storage and its readers and writers.
std::unique_ptr<Storage> open_storage(Properties settings, const Cancellation& cancellation,
                                      Patience patience = Patience::Full);

/// Whether another name can stand for this store.
bool has_other_spellings(const std::string& store);
/// Whether two names, such as `hdfs://lake` and `webhdfs://host:9870`, are the same store. May look up host names.
bool is_same_store(const std::string& left, const std::string& right, const Properties& settings);

/// Copies a file by streaming its bytes through this process.
void copy_between(Storage& source, const std::string& from, Storage& target, const std::string& to);
/// Copies all of `from`, and finishes the writer.
void copy_bytes(const Reader& from, Writer& to);

}  // namespace dipper::storage
