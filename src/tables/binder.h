#pragma once

#include <memory>

#include "engine/names.h"

namespace dipper::tables {

struct PinnedTopic;
struct ReadScope;

/// Gives the engine the tables and functions that a query names. This is the one place where masks, row filters and
/// column grants are applied to a query, whichever client, view or pipe the query comes from.
class Binder final : public engine::Names {
 public:
  /// Gives the rows of `pipe_rows`. `name` includes the database.
  using PipeReader = engine::PipeRows (*)(const ReadScope& scope, const hiveql::TableName& name);

  Binder(const ReadScope& scope, PipeReader read_pipe) : scope_(&scope), read_pipe_(read_pipe) {}

  /// A binder in which one Kafka table stands for some offsets of its topic. `source` must include the database.
  [[nodiscard]] Binder with_part(hiveql::TableName source, scan::Plan part) const;
  /// A binder in which the source of `with_part` is a topic without DDL that has this definition, whatever a sample of
  /// the topic would show now. Null changes nothing.
  [[nodiscard]] Binder with_pinned(std::shared_ptr<const PinnedTopic> pinned) const;

  engine::TableMeaning table(const hiveql::TableName& name, const std::string& database,
                             engine::Definer* definer) override;
  const engine::InferredColumns* inferred_columns(const scan::Table& topic) override;
  engine::SoughtField::Outcome find_field(const engine::SoughtField& sought) override;
  bool complete_types(const Origin& origin) override;
  std::shared_ptr<const engine::PipeRows> pipe(const hiveql::TableName& name, const std::string& database) override;
  std::optional<engine::UserFunction> function(const std::string& name, const std::string& database) override;
  std::vector<std::string> function_names() override;
  void check_cancelled() override;

 private:
  const ReadScope* scope_;
  PipeReader read_pipe_;
  hiveql::TableName source_;
  /// Null unless `with_part` made this binder.
  std::shared_ptr<const scan::Plan> part_;
  std::shared_ptr<const PinnedTopic> pinned_;
};

}  // namespace dipper::tables
