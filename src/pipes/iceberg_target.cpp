#include "pipes/iceberg_target.h"

#include <fmt/format.h>

#include <algorithm>

#include "pipes/basic_target.h"
#include "pipes/table_position.h"
#include "tables/iceberg/maintenance.h"
#include "tables/iceberg/operations.h"
#include "tables/iceberg/writer.h"

namespace dipper::pipes {
namespace {

using iceberg::MetadataPtr;

/// The ranges without their offsets before the position.
Ranges beyond(Ranges ranges, const Position& position) {
  for (auto& [partition, offsets] : ranges) {
    if (partition < std::ssize(position.offsets)) offsets.begin = std::max(offsets.begin, position.offsets[partition]);
  }
  std::erase_if(ranges, [](const kafka::Split& range) { return range.offsets.begin >= range.offsets.end; });
  return ranges;
}

/// Each step is one snapshot, which commits only if the table's position is still the one that the step began from.
///
/// Two tables cannot commit together. So the table of bad records commits first, and has a position of its own, which
/// keeps a step that is repeated from copying them again.
class IcebergTarget final : public BasicTarget {
 public:
  IcebergTarget(const WriteScope& of, const catalog::Pipe& stored, const PipePlan& way) : BasicTarget(of, stored, way) {
    adopt(plan.target_metadata);
  }

  void check_position() const override {
    check_known(pipe, found_);
    if (committed.sequence < pipe.position.sequence && committed.offsets != pipe.position.offsets) {
      scope.context.notice(fmt::format("`{}` was rolled back, so `{}` goes on from its position then ({})",
                                       plan.target.name, pipe.name, offsets_text(committed)));
    }
  }

  void move(const Position& moved) override {
    if (bad) move_bad_records_back(moved);
    tables::IcebergWriter writer(scope, plan.target, metadata_);
    commit_position(writer.snapshot(), pipe, find_position(*metadata_, pipe, moved.topic_id), moved, moved);
    writer.commit();
  }

  tables::ChangeCounts commit(const scan::Plan& part, Position next) override {
    if (metadata_->current_schema_id != plan.target_metadata->current_schema_id) {
      throw tables::changed_meanwhile(plan.target);
    }
    const std::int64_t last_commit = found_ ? found_->last_commit : metadata_->last_sequence_number;
    tables::ChangeCounts counts;
    try {
      adopt(write(part, next, counts));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Conflict && error.code() != ErrorCode::OutcomeUnknown) throw;
      // Whichever copy of the pipe has moved the position, the table has the rows up to it.
      if (!adopt_other_commit(error)) throw;
      const bool is_own = error.code() == ErrorCode::OutcomeUnknown && committed.offsets == next.offsets;
      if (!is_own) counts = {};
    }
    committed.targets = next.targets;
    remember();
    if (found_) metadata_ = maintain(plan.target, metadata_, last_commit, earlier_steps(pipe, *found_));
    return counts;
  }

 private:
  void adopt(MetadataPtr metadata) {
    metadata_ = std::move(metadata);
    found_ = find_position(*metadata_, pipe, pipe.position.topic_id);
    committed = latest_position(found_, pipe);
  }

  /// Returns whether the table's position has moved since the step began.
  bool adopt_other_commit(const Error& failure) {
    const Hint again{"run the pipe again: it finds out what was committed"};
    const bool is_in_doubt = failure.code() == ErrorCode::OutcomeUnknown;
    MetadataPtr latest;
    try {
      latest = tables::operations_of(scope, plan.target).load();
    } catch (const Error&) {
      if (!is_in_doubt) throw;
    }
    const bool has_moved = latest && latest->uuid == metadata_->uuid &&
                           !is_same_position(find_position(*latest, pipe, pipe.position.topic_id), found_);
    if (!has_moved && is_in_doubt) throw Error(failure.code(), failure.what(), again);
    if (!has_moved) return false;
    adopt(std::move(latest));
    check_known(pipe, found_);
    return true;
  }

  MetadataPtr write(const scan::Plan& part, Position& next, tables::ChangeCounts& counts) {
    tables::Transaction transaction(scope);
    tables::Binder binder = plan.binder(scope, part);
    std::optional<tables::ChangeApplier> applier;
    std::optional<tables::IcebergWriter> writer;
    if (const auto* apply = std::get_if<hiveql::ApplyChanges>(&plan.body.statement)) {
      counts = applier.emplace(scope, transaction, *apply, binder, &part).apply();
    } else {
      writer.emplace(scope, plan.target, metadata_).tag_files(step_tag(pipe, next.topic_id, found_));
      counts.inserted = static_cast<std::int64_t>(writer->write(inserted_rows(binder)));
    }
    if (bad) commit_bad_records(read_as(part, applier), next);
    next.rows += counts.changed();
    commit_position(applier ? *applier->snapshot() : writer->snapshot(), pipe, found_, committed, next);
    if (writer) return writer->commit();
    applier->commit();
    return tables::operations_of(scope, plan.target).load();
  }

  void commit_bad_records(scan::Plan part, const Position& next) {
    if (!bad->has_met_any()) return;
    const MetadataPtr start = tables::metadata_of(scope, bad->table());
    const std::optional<TablePosition> before = find_position(*start, pipe, next.topic_id);
    const Position copied = before ? before->position : Position{.topic_id = next.topic_id};
    part.ranges = beyond(std::move(part.ranges), copied);
    MetadataPtr written;
    bad->copy(part, [&](engine::Translation rows) {
      if (part.ranges.empty()) return;
      Position ahead = after(copied, part.ranges);
      tables::IcebergWriter writer(scope, bad->table(), start);
      ahead.rows += static_cast<std::int64_t>(writer.write(std::move(rows)));
      commit_position(writer.snapshot(), pipe, before, copied, ahead);
      written = writer.commit();
    });
    if (written) maintain(bad->table(), written, before ? before->last_commit : start->last_sequence_number, nullptr);
  }

  /// A move ahead needs nothing, since the next bad record will lie beyond the table's position anyway.
  void move_bad_records_back(const Position& moved) {
    const MetadataPtr start = tables::metadata_of(scope, bad->table());
    const std::optional<TablePosition> before = find_position(*start, pipe, moved.topic_id);
    if (!before) return;
    Position back = after(before->position, {});
    for (std::size_t partition = 0; partition < std::min(back.offsets.size(), moved.offsets.size()); ++partition) {
      back.offsets[partition] = std::min(back.offsets[partition], moved.offsets[partition]);
    }
    if (back.offsets == before->position.offsets) return;
    tables::IcebergWriter writer(scope, bad->table(), start);
    commit_position(writer.snapshot(), pipe, before, back, back);
    writer.commit();
  }

  /// Returns the table's latest metadata. The step has committed, so a failure is only a notice.
  MetadataPtr maintain(const catalog::Table& table, MetadataPtr metadata, std::int64_t last_commit,
                       const iceberg::StrayTest& is_stray) {
    try {
      tables::keep_healthy(scope, table, metadata, last_commit, is_stray);
    } catch (const Error& error) {
      // After a conflict, another writer is at the same work.
      if (error.code() != ErrorCode::Cancelled && error.code() != ErrorCode::Conflict) {
        scope.context.notice_once()(fmt::format("the maintenance of `{}` failed: {}", table.name, error.what()));
      }
    }
    return metadata;
  }

  /// The latest that the run has seen.
  MetadataPtr metadata_;
  std::optional<TablePosition> found_;
};

}  // namespace

std::unique_ptr<PipeTarget> open_iceberg_target(const WriteScope& scope, const catalog::Pipe& pipe,
                                                const PipePlan& plan) {
  return std::make_unique<IcebergTarget>(scope, pipe, plan);
}

}  // namespace dipper::pipes
