#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "engine/names.h"
#include "execution/topic_samples.h"
#include "formats/inference/learner.h"

namespace dipper::tables {

/// A topic without DDL as one statement sees it: the sample's columns, and whatever more the statement names.
class InferredTable {
 public:
  /// Reads the topic, and gives what its values show.
  using Survey = std::function<std::shared_ptr<const formats::inference::Findings>()>;

  InferredTable(execution::TopicSamples::Entry sample, Survey survey, NoticeSink notice);

  [[nodiscard]] const catalog::Table& table() const { return table_; }
  [[nodiscard]] const engine::InferredColumns& columns() const { return columns_; }
  /// Whether the columns are the fields of Kafka Connect's `payload`.
  [[nodiscard]] bool is_wrapped() const { return findings_ && findings_->has_wrappers; }
  /// Whether the topic has no values, and no schema that would tell their format.
  [[nodiscard]] bool is_blank() const;
  /// The columns that show again what other columns hold.
  [[nodiscard]] std::vector<std::string> copies() const;

  /// As in `engine::Names`. Without `may_survey`, nothing is learnt from records beyond the sample.
  engine::SoughtField::Outcome find_field(const engine::SoughtField& sought, bool may_survey);
  bool complete();

 private:
  bool add_copy(const std::string& name);
  engine::SoughtField::Outcome add_missed(const engine::SoughtField& sought);
  void survey();
  void define();
  void define_key(formats::Declaration& declaration) const;

  execution::TopicSamples::Entry sample_;
  Survey survey_;
  NoticeSink notice_;
  /// Whether this statement made the survey.
  bool has_surveyed_ = false;
  bool is_completed_ = false;
  /// Empty unless the values are JSON.
  std::optional<formats::inference::Findings> findings_;
  /// The wrapper's members that the statement names.
  std::vector<std::string> members_;
  bool has_key_ = false;
  catalog::Table table_;
  engine::InferredColumns columns_;
};

}  // namespace dipper::tables
