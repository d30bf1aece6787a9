#include "metastore/outbox_writer.h"

#include <fmt/format.h>

#include <set>

#include "common/finally.h"
#include "lake/lake.h"

namespace dipper::metastore {
namespace {

using catalog::OutboxEntry;

/// Every release must lock the same name.
std::string lock_name(const OutboxEntry& entry) { return fmt::format("errand {}", entry.version); }
}  // namespace

void OutboxWriter::transact(const std::function<void()>& work) {
  if (draft_) return work();
  std::optional<OutboxEntry> entry;
  ByteLocks locks(lock_file_);
  home_.transact([&] {
    const Draft& draft = draft_.emplace();
    const Finally forget([&] { draft_.reset(); });
    work();
    if (draft.is_empty()) return;
    entry = draft.entry();
    do {
      entry->version = home_.commits().next_version();
    } while (!lake::try_lock_name(locks, lock_name(*entry)));
    home_.outbox().put(*entry);
  });
  if (entry) deliver_own(*entry);
}

void OutboxWriter::catch_up() {
  stuck_.clear();
  ByteLocks locks(lock_file_);
  std::set<std::int64_t> taken;
  for (const OutboxEntry& entry : home_.outbox().list()) {
    if (lake::try_lock_name(locks, lock_name(entry))) taken.insert(entry.version);
  }
  // A writer may have finished between the first reading and its lock's end.
  for (const OutboxEntry& entry : taken.empty() ? std::vector<OutboxEntry>() : home_.outbox().list()) {
    const auto failure = taken.contains(entry.version) ? deliver(entry) : std::nullopt;
    if (!failure) continue;
    notice_(fmt::format("{}: {}",
                        failure->is_revoked ? "a statement that was cut short is undone"
                                            : "an earlier change is not in the metastore yet",
                        failure->cause.what()));
    if (failure->cause.code() == ErrorCode::ServerUnreachable) return;
  }
}

void OutboxWriter::edit(const std::function<void(Draft&)>& change) {
  transact([&] { change(draft_.value()); });
}

std::vector<OutboxEntry> OutboxWriter::waiting() {
  std::vector<OutboxEntry> entries = home_.outbox().list();
  if (draft_) entries.push_back(draft_->entry());
  return entries;
}

/// A table's outbox entries keep their order, so a waiting entry holds up later entries. Only a DROP goes past.
std::optional<Error> OutboxWriter::obstacle_to(const OutboxEntry& entry) {
  std::set<std::int64_t> held_up;
  for (const OutboxEntry& earlier : home_.outbox().list()) {
    if (earlier.version >= entry.version) break;
    for (const OutboxEntry::Change& change : earlier.changes) held_up.insert(change.before.id);
  }
  for (const OutboxEntry::Change& change : entry.changes) {
    if (!held_up.contains(change.before.id) || change.action == OutboxEntry::Change::Action::Drop) continue;
    if (const auto stuck = stuck_.find(change.before.id); stuck != stuck_.end()) return stuck->second;
    return Error(ErrorCode::Busy,
                 fmt::format("an earlier change to {} is still on its way", subject_of(change.before)));
  }
  return std::nullopt;
}

std::optional<MetastoreSync::Failure> OutboxWriter::deliver(OutboxEntry entry) {
  const std::optional<Error> obstacle = obstacle_to(entry);
  MetastoreSync sync(home_, client_, lock_file_);
  std::optional<MetastoreSync::Failure> failure = sync.deliver(entry, obstacle);
  // A connection that fails in the middle of a change leaves the next server untried.
  if (failure && failure->cause.code() == ErrorCode::ServerUnreachable) failure = sync.deliver(entry, obstacle);
  if (!failure || failure->is_revoked) return failure;
  for (const OutboxEntry::Change& change : entry.changes) stuck_.emplace(change.before.id, failure->cause);
  // Later statements will build on it.
  if (std::exchange(entry.is_revocable, false)) home_.outbox().put(entry);
  return failure;
}

void OutboxWriter::deliver_own(const OutboxEntry& entry) {
  catch_up();
  const std::optional<MetastoreSync::Failure> failure = deliver(entry);
  if (!failure) return;
  const Error& cause = failure->cause;
  if (failure->is_revoked) throw Error(cause.code(), cause.what(), Hint{"nothing was written"});
  const std::string text =
      fmt::format("the change is committed, but only Dipper sees all of it so far: {}", cause.what());
  if (cause.code() != ErrorCode::ServerRefused) return notice_(text + "; each later statement tries again");
  throw Error(cause.code(), text,
              Hint{"do not write the rows again: once the metastore allows it, any statement finishes it"});
}

}  // namespace dipper::metastore
