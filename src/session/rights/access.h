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
#include "security/authorizer.h"

namespace dipper::session {

class State;
using security::Right;

/// One statement's rights, and its part of the audit trail. The shell may do everything. A server that checks no grants
/// allows all that does not get round a mask or a row filter. What requires something throws Denied.
class Access {
 public:
  using Authorizer = std::shared_ptr<const security::Authorizer>;

  explicit Access(State& state);

  /// For whom the statement runs, or empty for the home folder's owner.
  [[nodiscard]] const std::string& user() const { return person_.user; }
  /// As in `Authorizer::Person`.
  [[nodiscard]] const std::string& role() const { return person_.role; }
  /// The user, if grants are checked, who then owns what the statement makes. Otherwise empty.
  [[nodiscard]] std::string owner() const { return checks_grants() ? user() : ""; }
  [[nodiscard]] bool checks_grants() const { return is_at_server() && !person_.skips_grants; }
  /// Whether anything can be denied, which without grants needs a mask or a row filter somewhere.
  bool is_checked();
  /// Takes on a pipe's owner, or with null gives the session's user back.
  void act_for(const catalog::Pipe* pipe);
  /// Only where rights are checked.
  Authorizer authorizer() { return authorizer_for(person_); }

  bool is_admin() { return !is_checked() || authorizer()->is_admin(); }
  bool allows(Right right, const security::Object& object);
  bool allows(Right right, const catalog::Table& table) { return table.temporary || allows(right, object_of(table)); }
  bool may_manage(const catalog::Pipe& pipe);
  /// Leaves the columns that the user may read.
  void keep_readable(const catalog::Table& table, std::vector<Field>& columns);

  /// `action` names what is closed to others.
  void require_admin(std::string_view action);
  /// For naming a folder, a file or a topic. Without grants, detours.h judges the one that is named.
  void require_naming(std::string_view action);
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

  /// What a query may see of these fields, which are all that it can name. Null if nothing can be hidden.
  std::shared_ptr<const engine::TablePolicy> policy(const catalog::Table& table, const std::vector<Field>& fields,
                                             engine::Definer* definer);
  /// A guard with no more than these rules.
  engine::TablePolicy policy_with(const catalog::Table& table, const std::vector<security::Rule>& rules,
                           const std::string& viewer);
  /// Whether the user may not see all of it.
  bool is_restricted(const catalog::Table& table);
  /// Whether a row filter or one of its own masks covers the user. It does not look at the table's columns.
  bool has_rules(const catalog::Table& table);
  /// For a topic without DDL, which shows all that the tables over it hide.
  void require_unmasked_topic(const std::string& topic) { require_unmasked_topic(topic, person_); }
  /// Throws if a table that the statement reads has since lost a grant, or gained a mask. It looks once a second.
  void check_again();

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
  using Clock = std::chrono::steady_clock;

  /// As in `Authorizer::Person`.
  struct Person {
    std::string user;
    std::string role;
    bool skips_grants = false;

    auto operator<=>(const Person&) const = default;
  };
  struct Seat {
    Authorizer authorizer;
    Clock::time_point since;
  };
  /// How a table was judged when the statement named it.
  struct Reading {
    security::Object object;
    std::vector<security::Authorizer::Column> columns;
    std::vector<security::Decision> decisions;
    std::vector<security::Rule> rules;
  };

  [[nodiscard]] bool is_at_server() const;
  Authorizer authorizer_for(const Person& person);
  void require_unmasked_topic(const std::string& topic, const Person& person);
  void borrow(const catalog::Table& table, std::span<const security::Authorizer::Column> columns, engine::Definer& definer);
  /// Keeps an allowed entry for the audit trail. Writes a denied one alone, and throws.
  void note(security::AuditEntry entry);
  void write(const std::string& user, std::span<const security::AuditEntry> entries);

  State& state_;
  Person person_;
  bool has_seen_masks_ = false;
  std::map<Person, Seat> seats_;
  std::map<std::pair<Person, std::string>, Reading> readings_;
  Clock::time_point last_check_ = Clock::now();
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
