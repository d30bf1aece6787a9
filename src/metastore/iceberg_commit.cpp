#include "metastore/iceberg_commit.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "common/config/duration.h"
#include "common/config/hadoop_settings.h"
#include "common/murmur.h"
#include "lake/lake.h"
#include "metastore/definitions.h"

namespace dipper::metastore {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

/// The same for every process of one home folder on one machine.
std::string agent_for(const std::filesystem::path& lock_file) {
  struct stat status{};
  stat(lock_file.c_str(), &status);
  const std::string identity =
      fmt::format("{} {} {} {}", host_name(), lock_file.native(), status.st_dev, status.st_ino);
  return fmt::format("Dipper-{:08x}{:08x}", murmur3(identity, 0), murmur3(identity, 1));
}

/// Empty if the metastore does not answer.
Properties parameters_now(Client& client, const catalog::Table& table) try {
  return client.find_table(table.database, table.name).value_or(Record())[wire::table::kParameters];
} catch (const Error&) {
  return {};
}

}  // namespace

TableLock::TableLock(const Client& client, const std::filesystem::path& lock_file, const catalog::Table& table)
    : steady_(client.settings(), never_), subject_(subject_of(table)), own_turn_(lock_file) {
  using namespace std::chrono_literals;
  if (!boolean_property(table.properties, "engine.hive.lock-enabled", true)) return;
  const auto timeout = duration_property(table.properties, "iceberg.hive.lock-timeout-ms", 3min, 1ms);
  const auto began = std::chrono::steady_clock::now();
  const auto wait = [&](std::chrono::milliseconds time) {
    client.cancellation().note_wait(began);
    wait_out(time, client.cancellation());
    if (std::chrono::steady_clock::now() - began < timeout) return;
    throw Error(ErrorCode::LimitExceeded,
                fmt::format("another writer has held the metastore's lock on {} for {} ms", subject_, timeout.count()),
                Hint{"nothing was written: see Hive's SHOW LOCKS, or raise the property iceberg.hive.lock-timeout-ms"});
  };
  while (!lake::try_lock_name(own_turn_, "metastore lock on " + subject_)) wait(2ms);
  const std::string agent = agent_for(lock_file);
  if (request(table, agent)) return;
  try {
    release_leftovers(table, agent);
    const Record check = Record::with(Record::with(id_.value_or(0)));
    for (auto pause = 10ms;
         steady_.call("check_lock", subject_, check)[kResult<Record>][wire::lock::kState] != wire::lock::kAcquired;
         pause = std::min(pause * 2, 500ms)) {
      wait(pause);
    }
  } catch (const Error&) {
    release();
    throw;
  }
}

bool TableLock::request(const catalog::Table& table, const std::string& agent) try {
  constexpr std::int32_t kExclusive = 3;
  constexpr std::int32_t kTableLevel = 2;
  constexpr std::int32_t kWithoutTransaction = 6;
  Record component = Record::with(kExclusive, kTableLevel, table.database, table.name);
  component.set(wire::lock::kOperation, kWithoutTransaction);
  Record request = Record::with(Records{component});
  request.set(wire::lock::kUser, steady_.user()).set(wire::lock::kHost, host_name()).set(wire::lock::kAgent, agent);
  const Record reply = steady_.call("lock", subject_, Record::with(request))[kResult<Record>];
  id_ = reply[wire::lock::kId];
  return reply[wire::lock::kState] == wire::lock::kAcquired;
} catch (const Refusal& refusal) {
  throw Refusal(refusal.thrown(), refusal.what(),
                Hint{"if it keeps no locks, and is Hive 2.3.10, 4 or later, make the table with the property "
                     "engine.hive.lock-enabled=false"});
}

/// No other process of this home has the turn, so such a lock's holder is dead.
void TableLock::release_leftovers(const catalog::Table& table, const std::string& agent) {
  const Record reply = steady_.call("show_locks", subject_, Record::with(Record::with(table.database, table.name)));
  for (const Record& lock : reply[kResult<Record>][at<Records>(1)]) {
    if (lock[wire::lock::kShownAgent] != agent || lock[wire::lock::kId] == id_ ||
        lock[wire::lock::kShownDatabase] != table.database || lock[wire::lock::kShownTable] != table.name) {
      continue;
    }
    steady_.call_unless(Thrown::Other, "unlock", subject_, Record::with(Record::with(lock[wire::lock::kId])));
  }
}

void TableLock::release() {
  try {
    if (const auto id = std::exchange(id_, std::nullopt)) {
      steady_.call("unlock", subject_, Record::with(Record::with(*id)));
    }
  } catch (const std::exception&) {
    return;  // This home's next commit releases it, or the metastore does in time.
  }
}

void send_alter_table(Client& client, const catalog::Table& named, const Record& record, bool cascades) {
  // Without the first, the metastore lists the table's folder, which it may not even reach.
  Properties context{{"DO_NOT_UPDATE_STATS", "true"}, {"CASCADE", cascades ? "true" : "false"}};
  const std::optional<std::string> expected = find_property(named.properties, catalog::kMetadataLocation);
  if (named.kind == catalog::Table::Kind::Iceberg && expected) {
    context.insert({{kExpectedKey, catalog::kMetadataLocation}, {kExpectedValue, *expected}});
  }
  client.call("alter_table_with_environment_context", subject_of(named),
              Record::with(named.database, named.name, record, Record::with(context)));
}

bool commit_metadata(Client& client, const Record& record, const catalog::Table& before,
                     const catalog::Table& next) try {
  send_alter_table(client, table_from(record), revised(record, before, next));
  return true;
} catch (const Error& error) {
  const std::string_view message = error.what();
  const bool is_answered = error.code() == ErrorCode::ServerRefused;
  if (is_answered && message.find(kTableModified) != std::string_view::npos) return false;
  const Properties now = parameters_now(client, next);
  const std::string current = text_setting(now, catalog::kMetadataLocation);
  const std::string written = text_setting(next.properties, catalog::kMetadataLocation);
  if (current == written || text_setting(now, "previous_metadata_location") == written) return true;
  // A request without an answer may still be on its way.
  if (!is_answered || current != text_setting(record[wire::table::kParameters], catalog::kMetadataLocation)) {
    throw Error(ErrorCode::OutcomeUnknown, fmt::format("the commit may or may not have happened: {}", message),
                Hint{"see whether the table has the change before you repeat it"});
  }
  if (message.find("incompatible") == std::string_view::npos) throw;
  throw Error(
      error.code(), error.what(),
      Hint{"it compares columns by position: set hive.metastore.disallow.incompatible.col.type.changes to false "
           "in the metastore"});
}

}  // namespace dipper::metastore
