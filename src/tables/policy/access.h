#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>

#include "execution/context.h"
#include "security/audit.h"
#include "security/authorizer.h"

namespace dipper::tables {

struct CatalogScope;

using execution::Identity;
using security::Right;

/// Checks one statement's privileges, and writes its part of the audit trail. The shell may do everything. A server
/// that checks no grants allows everything that does not get round a mask or a row filter. The `require` methods throw
/// Denied.
class Access {
 public:
  using Authorizer = std::shared_ptr<const security::Authorizer>;

  explicit Access(const CatalogScope& scope) : scope_(scope) {}

  /// Whether anything can be denied. When grants are not checked, true only if some table has a mask or a row filter.
  bool is_checked();
  /// Call `authorizer` and `authorizer_for` only if `is_checked`.
  Authorizer authorizer();
  Authorizer authorizer_for(const Identity& person);

  bool is_admin() { return !is_checked() || authorizer()->is_admin(); }
  bool allows(Right right, const security::Object& object);
  bool allows(Right right, const catalog::Table& table);
  bool may_manage(const catalog::Pipe& pipe);

  /// `action` names what only administrators may do, for the error.
  void require_admin(std::string_view action);
  /// For a statement that names a folder, a file or a topic. Without grants, detours.h checks the name instead.
  void require_naming(std::string_view action);
  void require(Right right, const security::Object& object);
  void require(Right right, const catalog::Table& table);
  void require_setting(std::string_view key);
  /// Writes a denial to the audit trail, and throws Denied.
  [[noreturn]] void deny(std::string_view right, const std::string& resource, std::string hint = {});

  /// Keeps an allowed entry for the audit trail. A denied entry is written at once and alone, and throws Denied.
  void note(security::AuditEntry entry);
  /// Notes a change of rights that the caller has checked itself.
  void note_change(std::string_view change, const std::string& resource);
  /// Writes the allowed entries to the audit trail. Throws Storage.
  void record();
  /// Keeps the rest of the statement out of the audit trail. For a listing that checks a query without running it.
  void stop_recording() { is_recorded_ = false; }

 private:
  using Clock = std::chrono::steady_clock;

  struct CachedAuthorizer {
    Authorizer authorizer;
    Clock::time_point since;
  };

  void write(const std::string& user, std::span<const security::AuditEntry> entries);

  const CatalogScope& scope_;
  bool has_seen_masks_ = false;
  std::map<Identity, CachedAuthorizer> authorizers_;
  /// Keyed by the user whose rights allowed the entries.
  std::map<std::string, std::vector<security::AuditEntry>> unwritten_;
  std::set<std::string> noted_;
  bool is_recorded_ = true;
};

/// A table, or a topic without DDL, as grants and Ranger's policies name it.
security::Object object_of(const catalog::Table& table);

inline constexpr std::string_view kAuditDatabase = "sys";
inline constexpr std::string_view kAuditTable = "audit";

/// A table of the audit trail up to now. Throws Storage.
catalog::Table audit_table(const CatalogScope& scope);
bool is_audit_trail(const catalog::Table& table);

}  // namespace dipper::tables
