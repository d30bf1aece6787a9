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

/// Every file of a table is reached through here. A path is as `locate` spells it.
namespace dipper::storage {

/// Tells a file from a later one of the same name. A move keeps it.
struct Stamp {
  std::uint64_t size = 0;
  std::int64_t modified = 0;

  auto operator<=>(const Stamp&) const = default;
};

struct Entry {
  std::string name;
  bool is_folder = false;
  /// The other members describe what a link leads to.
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
  /// Whether each read costs a request, so that few large ones are best.
  [[nodiscard]] virtual bool is_remote() const { return false; }
};

class Writer {
 public:
  virtual ~Writer() = default;

  virtual void append(std::string_view bytes) = 0;
  /// Returns once the bytes would survive a power cut.
  virtual void finish() = 0;
};

/// Calls throw Storage, ServerUnreachable or ServerRefused, with the path. Whatever makes a file also makes the folders
/// above it. Thread-safe.
class Storage {
 public:
  virtual ~Storage() = default;

  /// In the order of their names. A folder that does not exist is empty.
  virtual std::vector<Entry> list(const std::string& folder) = 0;
  virtual std::optional<Entry> find(const std::string& path) = 0;
  /// Null if there is no such file.
  virtual std::unique_ptr<Reader> open(const std::string& path) = 0;
  virtual std::unique_ptr<Writer> create(const std::string& path) = 0;

  virtual void make_folder(const std::string& path) = 0;
  /// One that only its owner can open, where folders have rights of their own.
  virtual void make_private_folder(const std::string& path) { make_folder(path); }
  /// Atomic. Only within one store, and only where `can_move` says so.
  virtual void move(const std::string& from, const std::string& to) = 0;
  /// With `may_share`, a later change to one file can show in the other.
  virtual void copy(const std::string& from, const std::string& to, bool may_share) = 0;
  /// Removes a file, a link, or a folder with all that it holds. It follows no link, and the path need not exist.
  virtual void remove(const std::string& path) = 0;
  virtual void remove_if_empty(const std::string& folder) = 0;
  /// Returns once the folder's entries would survive a power cut.
  virtual void sync(const std::string& folder) = 0;

  /// Adds the settings with which another machine reaches the path, as the same user. They hold secrets.
  virtual void carry(const std::string& path, Properties& settings) = 0;
};

/// This machine's files. Without `durable`, nothing waits for the disk.
std::unique_ptr<Storage> local_storage(bool durable);

/// Whether a setting says where stores are, or how to log in to them.
bool is_store_setting(std::string_view key);
// No statement can give these two settings: Dipper's own name in HDFS, and the user for whom it acts there.
inline constexpr const char* kHdfsUser = "dipper.hdfs.user";
inline constexpr const char* kHdfsActingFor = "dipper.hdfs.acting.for";
/// Nor this one, which keeps S3's keys in variables, profiles and instances from an endpoint that a user has chosen.
inline constexpr const char* kS3GivenKeysOnly = "dipper.s3.given.keys.only";

/// Work that can be taken up again later gives up on a failing store sooner.
enum class Patience : bool { Short, Full };

/// This machine's files, S3 and HDFS. Nothing is contacted, and no setting is checked, until a path there is used.
/// The cancellation must outlive it, and its readers and writers.
std::unique_ptr<Storage> open_storage(Properties settings, const Cancellation& cancellation,
                                      Patience patience = Patience::Full);

/// Whether two stores, such as `hdfs://lake` and `webhdfs://host:9870`, are one. It may look up host names.
bool is_same_store(const std::string& left, const std::string& right, const Properties& settings);

/// Copies through this process.
void copy_between(Storage& source, const std::string& from, Storage& target, const std::string& to);
/// Finishes the writer too.
void copy_bytes(const Reader& from, Writer& to);

}  // namespace dipper::storage
