#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "engine/names.h"
#include "security/audit.h"
#include "security/judge.h"

namespace dipper::session {

class State;
using security::Right;

/// One statement's rights, and its part of the audit trail. Where none are checked, it allows everything. What requires
/// something throws Denied.
class Access {
 public:
  using Judge = std::shared_ptr<const security::Judge>;

  explicit Access(State& state);

  /// Whose rights apply, or empty if none are checked. It is the owner of what the statement makes.
  [[nodiscard]] const std::string& user() const { return user_; }
  [[nodiscard]] bool is_checked() const { return !user_.empty(); }
  /// Takes on a pipe's owner with all that user's roles, or without one gives the session's user back.
  void act_for(const std::optional<std::string>& owner);
  /// Only where rights are checked.
  Judge judge() { return judge_of(user_, role_); }

  bool is_admin() { return !is_checked() || judge()->is_admin(); }
  bool allows(Right right, const security::Object& object);
  bool allows(Right right, const catalog::Table& table) { return table.temporary || allows(right, object_of(table)); }
  bool may_manage(const catalog::Pipe& pipe) { return pipe.owner == user_ || is_admin(); }
  /// Leaves the columns that the user may read.
  void keep_readable(const catalog::Table& table, std::vector<Field>& columns);

  /// `action` names what is closed to others.
  void require_admin(std::string_view action);
  void require(Right right, const security::Object& object);
  void require(Right right, const catalog::Table& table);
  /// For a statement that shows some columns' values, or works on them, other than through a query. Empty for all.
  void require_unmasked(const catalog::Table& table, const std::vector<catalog::Column>& only = {});
  void require_setting(std::string_view key);
  /// For the tables that the statement has read. Returns their ids.
  std::vector<std::int64_t> require_sharing();
  /// For the audit trail, when the caller has judged a change of rights itself.
  void note_change(std::string_view change, const std::string& resource);
  [[noreturn]] void deny(std::string_view right, const std::string& resource, std::string hint = {});

  /// What a query may see of these fields, which are all that it can name. Null if nothing is checked.
  std::shared_ptr<const engine::Guard> guard(const catalog::Table& table, const std::vector<Field>& fields,
                                             engine::Definer* definer);
  /// A guard with no more than these rules.
  engine::Guard guard_with(const catalog::Table& table, const std::vector<security::Rule>& rules,
                           const std::string& viewer);
  /// Whether the user may not see all of it.
  bool is_restricted(const catalog::Table& table);

  /// How often the statement has named a table of which its user may not see all. Any thread may ask.
  [[nodiscard]] int restrictions() const { return restrictions_; }
  /// The error, or one that cannot quote what the user may not see.
  [[nodiscard]] Error concealed(const Error& error) const;

  /// Call it before a query runs. These write what has been allowed to the audit trail. They throw Storage.
  void begin_reading();
  void record();
  /// For a listing that judges a query without running it. Nothing more of the statement enters the audit trail.
  void stop_recording() { is_recorded_ = false; }

  /// A table's or a topic's.
  static security::Object object_of(const catalog::Table& table);

 private:
  struct Seat {
    Judge judge;
    std::chrono::steady_clock::time_point since;
  };

  Judge judge_of(const std::string& user, const std::string& role);
  void borrow(const catalog::Table& table, std::span<const security::Judge::Column> columns, engine::Definer& definer);
  /// Keeps an allowed entry for the audit trail. Writes a denied one alone, and throws.
  void note(security::AuditEntry entry);
  void write(const std::string& user, std::span<const security::AuditEntry> entries);

  State& state_;
  std::string user_;
  /// As in `Judge::Person`.
  std::string role_;
  std::map<std::pair<std::string, std::string>, Seat> seats_;
  /// Those that the statement's own text names.
  std::vector<catalog::Table> tables_read_;
  /// Each with the user whose rights it was judged by.
  std::map<std::string, std::vector<security::AuditEntry>> unwritten_;
  std::set<std::string> noted_;
  std::atomic<int> restrictions_ = 0;
  bool has_begun_reading_ = false;
  bool is_recorded_ = true;
};

inline constexpr std::string_view kAuditDatabase = "sys";
inline constexpr std::string_view kAuditTable = "audit";
/// The audit trail up to now. Throws Storage.
catalog::Table audit_table(State& state);

}  // namespace dipper::session
