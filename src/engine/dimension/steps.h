#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/dimension/roles.h"
#include "engine/translation.h"

namespace dipper::engine::dimension {

/// The ids of held rows. Those of the source serve both tables of type 4.
enum Held : std::uint8_t { kSource, kOldRows, kOldEvents, kJudged, kRowChanges, kEventChanges, kSpans, kErasedChanges };

/// The queries that apply a batch of events to one table, in the order in which they run. They work out anew the rows
/// of each key that has an event, from the events that its rows and the hidden table tell and the new ones.
/// The roles and the dialect must outlive it. Calls throw Error.
class Steps {
 public:
  /// `source` has the columns of the rows held as kSource, of which the last says whether the event deletes.
  /// `erased` is null if no key is.
  Steps(const hiveql::ApplyChanges& apply, const Roles& roles, const std::vector<Field>& source,
        std::shared_ptr<const lake::Table> rows, std::shared_ptr<const lake::Table> hidden,
        std::shared_ptr<const lake::Table> erased, const Dialect& dialect);

  /// Gives the keys and the sequence of an event in which one of those is NULL, if there is one.
  [[nodiscard]] Translation find_null() const;

  // Each is held under the id of its name.
  [[nodiscard]] Translation old_rows() const;
  [[nodiscard]] Translation old_events() const;
  [[nodiscard]] Translation judged() const;

  /// Gives the keys and the sequence that two different events share, if any do.
  [[nodiscard]] Translation find_clash() const;

  // These are held too, and have the form that `summarise_changes` and `apply_changes` take.
  [[nodiscard]] Translation row_changes() const;
  [[nodiscard]] Translation event_changes() const;

  /// One row of five BIGINTs, each a number of keys: inserted, updated, deleted, unchanged, and those that a snapshot
  /// lacks but that stay.
  [[nodiscard]] Translation counts() const;

 private:
  /// The batch's events. `sequence` stands in if the statement has none.
  [[nodiscard]] std::string batch(const std::string& sequence = "0") const;
  /// The old rows as events, with the table's columns only.
  [[nodiscard]] std::string old_values() const;
  /// The events that delete the keys which a snapshot lacks.
  [[nodiscard]] std::string missing(const std::string& sequence) const;
  [[nodiscard]] std::string all_events() const;
  /// Leaves out the new events that are no later than an UPDATE or DELETE of their key.
  [[nodiscard]] std::string unless_erased(const std::string& events) const;
  [[nodiscard]] std::string keys() const;
  /// An event's columns, with all but the keys NULL.
  [[nodiscard]] std::string keys_alone() const;
  [[nodiscard]] Translation first_where(const std::string& rows, const std::string& condition) const;

  const Roles& roles_;
  const Dialect& dialect_;
  bool is_snapshot_;
  std::shared_ptr<const lake::Table> rows_;
  std::shared_ptr<const lake::Table> hidden_;
  std::shared_ptr<const lake::Table> erased_;
  // These read the source's rows.
  std::vector<Typed> values_;
  std::string sequence_;
  std::string deletes_;
};

}  // namespace dipper::engine::dimension
