#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/dimension/roles.h"
#include "engine/translation.h"

namespace dipper::engine::dimension {

/// The ids of held rows. The rows held as kSource serve both tables of type 4.
enum Held : std::uint8_t {
  kSource,
  kOldRows,
  kOldEvents,
  kJudged,
  kRowChanges,
  kEventChanges,
  kSpans,
  kErasedChanges,
  kBusyKeys
};

/// The queries that apply a batch of events to one table, in the order in which they run. For each key with a new
/// event, the queries recompute the key's rows from its old rows, its hidden events and its new events.
/// The roles and the dialect must outlive this object. Calls throw Error.
class Steps {
 public:
  /// `source` has the columns of the rows held as kSource. The last column says whether the event deletes.
  /// `erased` is null if no key has been erased.
  Steps(const hiveql::ApplyChanges& apply, const Roles& roles, const std::vector<Field>& source,
        std::shared_ptr<const lake::Table> rows, std::shared_ptr<const lake::Table> hidden,
        std::shared_ptr<const lake::Table> erased, const Dialect& dialect);
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;
  virtual ~Steps() = default;

  /// Finds an event with a NULL key or sequence, if any, and returns the event's keys and sequence.
  [[nodiscard]] Translation find_null() const;

  // The results are held as kOldRows, kOldEvents and kJudged.
  [[nodiscard]] virtual Translation old_rows() const;
  [[nodiscard]] virtual Translation old_events() const;
  [[nodiscard]] virtual Translation judged() const;

  /// Gives the keys and the sequence that two different events share, if any do.
  [[nodiscard]] Translation find_clash() const;

  // Held as kRowChanges and kEventChanges, in the form that `summarise_changes` and `apply_changes` take.
  [[nodiscard]] Translation row_changes() const;
  [[nodiscard]] Translation event_changes() const;

  /// One row of five BIGINTs that count keys: inserted, updated, deleted, unchanged, and missing from a snapshot but
  /// kept.
  [[nodiscard]] Translation counts() const;

 protected:
  /// The batch's events.
  [[nodiscard]] virtual std::string batch() const;
  /// The batch's events. `sequence` is used if the statement has no SEQUENCE BY.
  [[nodiscard]] std::string batch_at(const std::string& sequence) const;
  /// SQL for the statement's time.
  [[nodiscard]] std::string now() const;
  /// The batch's events that count, with their source `o`.
  [[nodiscard]] std::string new_events(const std::string& sequence) const;
  /// The events that `judged` judges.
  [[nodiscard]] virtual std::string all_events() const;
  /// SQL over the source's rows for a column's value, as the table would store it.
  [[nodiscard]] std::string new_value(std::size_t column) const;
  /// The old rows as events, with the table's columns only.
  [[nodiscard]] std::string old_values() const;
  /// The events held as kOldEvents, and SQL over those held rows for one of the table's columns.
  [[nodiscard]] std::string hidden_events() const;
  [[nodiscard]] std::string stored_in_event(std::size_t column) const;
  /// A select list of all of the events' columns, which gives each event the previous values of the row that shows it.
  [[nodiscard]] std::string with_previous() const;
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
  // SQL expressions over the source's rows.
  std::vector<Typed> values_;
  std::string sequence_;
  std::string deletes_;

 private:
  /// The events that delete the keys which a snapshot lacks.
  [[nodiscard]] std::string missing(const std::string& sequence) const;
  /// Leaves out the new events that are no later than an UPDATE or DELETE of their key.
  [[nodiscard]] std::string unless_erased(const std::string& events) const;
};

}  // namespace dipper::engine::dimension
