// Decisions about a statement's objects, and their record. guards.cpp has those about what a query reads.
#include "session/rights/access.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/functions/regex.h"
#include "hiveql/parser.h"
#include "session/rights/detours.h"
#include "session/state.h"

namespace dipper::session {

using security::AuditEntry;
using security::Object;

Access::Access(State& state) : state_(state) { act_for(nullptr); }

void Access::act_for(const catalog::Pipe* pipe) {
  const User& own = state_.workspace->user;
  person_ = pipe != nullptr ? Person{pipe->owner, pipe->role, pipe->skips_grants}
                            : Person{own.owns_home ? "" : own.name, state_.role};
  if (!state_.service.checks_grants()) person_.skips_grants = true;
}

bool Access::is_at_server() const { return !user().empty() && state_.service.access_control() != nullptr; }

bool Access::is_checked() {
  if (!is_at_server()) return false;
  return has_seen_masks_ = checks_grants() || has_seen_masks_ || !state_.catalog.masks(std::nullopt).empty();
}

/// A statement that follows a topic never ends, so it must not keep its roles for ever.
Access::Authorizer Access::authorizer_for(const Person& person) {
  const auto now = Clock::now();
  const auto seat = seats_.find(person);
  if (seat != seats_.end() && now - seat->second.since < std::chrono::seconds(1)) return seat->second.authorizer;
  const auto fresh = std::make_shared<security::Authorizer>(
      state_.service.access_control()->authorizer(state_.catalog, person.user, person.role, person.skips_grants));
  return (seats_[person] = {fresh, now}).authorizer;
}

/// A pipe that needs no grants would lend that to its owner.
bool Access::may_manage(const catalog::Pipe& pipe) {
  return (pipe.owner == user() && !(pipe.skips_grants && checks_grants())) || is_admin();
}

Object Access::object_of(const catalog::Table& table) {
  return {table.database, table.name, table.id, table.id == 0 && table.database == Topics::kDatabase};
}

bool Access::allows(Right right, const Object& object) {
  return !is_checked() || authorizer()->decide(right, object).is_allowed;
}

void Access::require_admin(std::string_view action) {
  if (!is_checked()) return;
  const bool is_allowed = is_admin();
  std::string reason = !is_allowed && authorizer()->is_in("admin") ? "run SET ROLE admin first" : "";
  if (!is_allowed && !checks_grants()) {
    reason =
        "this could get round a mask or a row filter that covers you; use the shell, or a user in "
        "hive.users.in.admin.role";
  }
  note({std::string(action), "@server", "ADMIN", "serviceadmin", {.is_allowed = is_allowed, .reason = reason}});
}

void Access::require_naming(std::string_view action) {
  if (checks_grants()) require_admin(action);
}

void Access::require(Right right, const Object& object) {
  if (!is_checked()) return;
  const security::RightNames& names = security::names_of(right);
  const bool only_reads = right == Right::See || right == Right::Select || right == Right::Share;
  if (!checks_grants() && !only_reads && !object.name.empty() && feeds_binding_rule(state_, object.name)) {
    deny(names.shown, object.path(), "a mask or a row filter that covers you reads it");
  }
  note({object.path(), object.name.empty() ? "@database" : "@table", std::string(names.shown),
        std::string(names.ranger), authorizer()->decide(right, object)});
}

void Access::require_setting(std::string_view key) {
  const std::string normal = normal_key(key);
  const bool steers_server = is_for_spark(normal) || is_for_lake(normal);
  if (const User& own = state_.workspace->user;
      (steers_server || normal.starts_with("dipper.spark.")) && !checks_grants() && !own.is_admin) {
    throw Error(ErrorCode::Denied, fmt::format("Permission denied: only an administrator can set {}", excerpt(normal)),
                Hint{fmt::format("set it where the server starts, or add {} to hive.users.in.admin.role", own.name)});
  }
  if (!is_checked()) return;
  if (steers_server || !engine::Regex(state_.service.access_control()->open_settings()).find(utf8::repair(normal))) {
    require_admin("the setting " + normal);
  }
}

void Access::note_change(std::string_view change, const std::string& resource) {
  if (is_checked()) note({resource, "@grant", std::string(change), lower(change), {true}});
}

void Access::deny(std::string_view right, const std::string& resource, std::string hint) {
  note({resource, "@table", std::string(right), "", {.reason = std::move(hint)}});
  throw Error(ErrorCode::Internal, "a denial was passed over");
}

void Access::note(AuditEntry entry) {
  if (!entry.decision.is_allowed) {
    unwritten_.clear();
    write(user(), {&entry, 1});
    const std::string resource =
        entry.columns.empty() ? entry.resource : entry.resource + "/" + join(entry.columns, ",");
    throw Error(ErrorCode::Denied,
                fmt::format("Permission denied: user [{}] does not have [{}] privilege on [{}]", user(), entry.access,
                            resource),
                Hint{entry.decision.reason});
  }
  const std::string key = fmt::format("{} {} {} {}", user(), entry.access, entry.resource, join(entry.columns, ","));
  if (!entry.decision.is_audited || !noted_.insert(key).second) return;
  std::vector<AuditEntry>& entries = unwritten_[user()];
  const auto same = std::ranges::find_if(entries, [&](const AuditEntry& each) {
    return each.resource == entry.resource && each.access == entry.access &&
           each.decision.policy == entry.decision.policy;
  });
  if (same == entries.end()) return entries.push_back(std::move(entry));
  std::ranges::move(entry.columns, std::back_inserter(same->columns));
}

void Access::write(const std::string& user, std::span<const AuditEntry> entries) {
  security::Audit* audit = state_.service.access_control()->audit();
  if (!is_recorded_ || audit == nullptr) return;
  const User& own = state_.workspace->user;
  audit->write({user, own.real_name, own.address, own.frontend, own.session, state_.job_id, state_.statement}, entries);
}

void Access::record() {
  for (const auto& [user, entries] : std::exchange(unwritten_, {})) write(user, entries);
}

void Access::begin_reading() {
  record();
  has_begun_reading_ = true;
}

Error Access::concealed(const Error& error) const {
  using enum ErrorCode;
  const auto is_among = [&](std::initializer_list<ErrorCode> codes) {
    return std::ranges::count(codes, error.code()) > 0;
  };
  if (restrictions_ == 0 || is_among({Cancelled, TimedOut, Busy, Denied, BrokerUnreachable, Conflict}) ||
      (!has_begun_reading_ && !is_among({BadRecord, CorruptReply, OffsetsDeleted}))) {
    return error;
  }
  std::string_view cause = "failed on a value, or could not read a table";
  if (error.code() == BadRecord) cause = "met a bad record";
  if (error.code() == Overflow) cause = "made a number overflow";
  if (error.code() == LimitExceeded) cause = "went past a limit of memory or size";
  return {error.code(),
          fmt::format("the statement {}; the details are withheld, since you may not see all that it reads", cause),
          Hint{"the server's log has them, under the job " + state_.job_id}};
}

catalog::Table audit_table(State& state) {
  const auto columns = std::get<hiveql::CreateTable>(
      hiveql::parse_statement(fmt::format("CREATE TABLE audit ({})", security::Audit::kColumns)));
  return catalog::Table{.database = std::string(kAuditDatabase),
                        .name = std::string(kAuditTable),
                        .kind = catalog::Table::Kind::Files,
                        .columns = stored_columns(columns.columns),
                        .properties = {{"dipper.bad.records", "skip"}},
                        .location = security::Audit::close_file(state.service.home()),
                        .serde = std::string(lake::kJsonSerde),
                        .external = true};
}

}  // namespace dipper::session
