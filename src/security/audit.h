#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "common/config/properties.h"
#include "security/rights.h"

namespace dipper::security {

class AuditTopic;

/// Who asked, and with which statement.
struct AuditContext {
  std::string user;
  std::string real_user;
  std::string address;
  std::string frontend;
  std::string session;
  std::string job;
  std::string statement;
};

struct AuditEntry {
  /// The resource and its type, such as `shop/orders` and `@table`. If `columns` is set, the entry covers the columns.
  std::string resource;
  std::string type;
  std::string access;
  /// Ranger's type of access.
  std::string action;
  Decision decision;
  std::vector<std::string> columns;
};

/// The trail of decisions, as lines of JSON in Ranger's format. Thread-safe.
class Audit {
 public:
  /// The HiveQL column list of a table over the closed audit files.
  static const char* const kColumns;

  /// Closes the current file, and returns the folder of closed files, which no longer change. Throws Storage.
  static std::filesystem::path close_file(const std::filesystem::path& home);

  /// Throws InvalidArgument or Storage.
  Audit(const Properties& settings, std::filesystem::path home, bool is_rangers, const NoticeSink& notice);
  ~Audit();

  /// Throws Storage.
  void write(const AuditContext& context, std::span<const AuditEntry> entries);

 private:
  void append(const std::string& lines);
  void drop_oldest() const;

  std::filesystem::path home_;
  std::string service_;
  std::string host_;
  std::string enforcer_;
  std::uint64_t file_bytes_;
  std::uint64_t kept_bytes_;
  /// Random, so that two runs of the server never produce the same entry id.
  std::string run_;
  std::atomic<std::uint64_t> count_ = 0;
  std::mutex mutex_;
  /// Null unless the settings name an audit topic.
  std::unique_ptr<AuditTopic> topic_;
};

}  // namespace dipper::security
