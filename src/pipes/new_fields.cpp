#include "pipes/new_fields.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <atomic>
#include <set>

#include "common/os/parallel.h"
#include "common/strings/text.h"
#include "formats/inference/columns.h"
#include "formats/schema/fields.h"
#include "formats/schema/framed_declaration.h"
#include "scan/sample.h"
#include "settings/topics.h"

namespace dipper::pipes {
namespace {

namespace inference = formats::inference;
using inference::Seen;

Error cannot_add(const std::string& problem) {
  return {ErrorCode::InvalidArgument, fmt::format("cannot give each of the topic's fields a column: {}", problem),
          Hint{"define a table over the topic, and make that the pipe's source"}};
}

/// Removes the fields that have had no value, since their types are still unknown. Returns whether a value is left.
bool keep_values(Seen& seen) {
  if (seen.is_cut) throw cannot_add("the records have too many different keys");
  if (seen.declared || seen.has_stand_in) return true;
  if (seen.form == Seen::Form::Array) return keep_values(seen.parts[0]);
  if (seen.form != Seen::Form::Object) return seen.form != Seen::Form::Null;
  seen.places.clear();
  for (Seen& part : std::exchange(seen.parts, {})) {
    if (keep_values(part)) seen.add_field(std::move(part));
  }
  return !seen.parts.empty();
}

bool has_name_anywhere(const std::vector<Field>& fields, const std::string& name) {
  return std::ranges::any_of(
      fields, [&](const Field& field) { return field.name == name || has_name_anywhere(field.type.fields, name); });
}

/// The target's columns, as they must be to hold some more fields.
struct Widening {
  void add(std::vector<Field>& have, const std::vector<Field>& found, const std::string& parents) {
    for (const Field& field : found) {
      const auto known = std::ranges::find(have, field.name, &Field::name);
      if (known != have.end()) {
        add(known->type, field.type, parents + field.name);
      } else {
        have.push_back(field);
        added.push_back(fmt::format("{}{} {}", parents, field.name, field.type.name()));
      }
    }
  }

  /// A value that its column's type cannot hold makes a bad record, so only structs need more.
  void add(Type& have, const Type& found, const std::string& path) {
    if (have.kind == Kind::Struct && found.kind == Kind::Map) throw cannot_add(excerpt(path) + " has too many keys");
    if (have.kind != found.kind) {
      has_mix = has_mix || have.contains(Kind::Struct);
    } else if (have.kind == Kind::Struct) {
      add(have.fields, found.fields, path + ".");
    } else if (have.kind == Kind::Array || have.kind == Kind::Map) {
      add(have.fields.back().type, found.fields.back().type, path);
    }
  }

  [[nodiscard]] bool is_news() const { return !added.empty() || has_new_names; }

  std::vector<Field> columns;
  /// `dipper.json.names`.
  Properties names;
  std::vector<std::string> added;
  bool has_new_names = false;
  /// Whether a struct's place held other values too, which hide its objects' fields.
  bool has_mix = false;
};

class FieldSurvey {
 public:
  FieldSurvey(const ReadScope& scope, const PipePlan& plan, const scan::Plan& part)
      : table_(*part.table),
        properties_(table_.definition().properties),
        source_{scope.snapshots.topics().cluster(table_), part.snapshot.info, &scope.context.cancellation},
        start_{tables::visible_fields(scope, plan.target),
               nlohmann::json::parse(settings::kJsonNames.find(properties_).value_or("{}")).get<Properties>()} {
    const std::vector<Field> sampled = tables::fields_of(plan.sampled.value().table.columns);
    holds_lists_ = sampled.size() == 1 && sampled[0].name == "value" && sampled[0].type.kind == Kind::Array &&
                   !plan.sampled->is_wrapped;
  }

  /// Thread-safe.
  [[nodiscard]] Widening of(std::span<const kafka::Split> ranges) const {
    if (settings::kRecordFormat.read(properties_) == "raw") return start_;
    if (table_.wrapping().has_registry || table_.wrapping().frame == formats::Frame::Container) {
      return of_schemas(ranges);
    }
    Widening widening = start_;
    add_json(widening, ranges, /*keeps_objects=*/false);
    if (widening.has_mix) add_json(widening, ranges, /*keeps_objects=*/true);
    return widening;
  }

  [[nodiscard]] const std::vector<Field>& columns() const { return start_.columns; }

 private:
  [[nodiscard]] Widening of_schemas(std::span<const kafka::Split> ranges) const {
    std::set<formats::SchemaName> names;
    scan::read_values(source_, ranges, table_.wrapping(), [&](std::string_view value) {
      if (std::optional<formats::SchemaName> name = formats::schema_named_by(value)) names.insert(std::move(*name));
    });
    std::vector<Field> fields;
    for (const formats::SchemaName& name : names) {
      formats::merge_fields(fields, formats::columns_of_schema(name, {{}, properties_, table_.topic() + "-value"},
                                                               *source_.cancellation));
    }
    Widening widening = start_;
    widening.add(widening.columns, fields, "");
    return widening;
  }

  void add_json(Widening& widening, std::span<const kafka::Split> ranges, bool keeps_objects) const {
    inference::Learner learner(holds_lists_ ? inference::Content::Objects : inference::Content::Object, keeps_objects);
    scan::read_values(source_, ranges, table_.wrapping(), [&](std::string_view value) { learner.add(value); });
    inference::Findings findings = learner.findings();
    if (!keep_values(findings.value)) return;
    const formats::Declaration found = inference::declare(findings, scan::metadata_columns(), {}, {}, widening.names);
    const auto names = nlohmann::json::parse(settings::kJsonNames.find(found.properties).value_or("{}"));
    for (const auto& [key, name] : names.get<Properties>()) {
      if (!widening.names.emplace(key, name).second) continue;
      widening.has_new_names = true;
      // The key's earlier values may be in that column, and its later values must not go to another.
      const bool is_metadata = std::ranges::count(scan::metadata_columns(), lower(key), &Field::name) > 0;
      if (!is_metadata && has_name_anywhere(start_.columns, lower(key))) {
        throw cannot_add(fmt::format("the key {} and another key both fit the column `{}`", excerpt(key), lower(key)));
      }
    }
    widening.add(widening.columns, found.columns, "");
  }

  const scan::Table& table_;
  const Properties& properties_;
  kafka::ReaderSource source_;
  Widening start_;
  bool holds_lists_ = false;
};

}  // namespace

NewFields find_new_fields(const ReadScope& scope, const PipePlan& plan, const scan::Plan& part) {
  constexpr std::size_t kReaders = 4;
  const FieldSurvey survey(scope, plan, part);
  // News is rare. It is looked for in parallel, and then one reader finds the types that fit all of the records.
  const std::span<const kafka::Split> ranges(part.ranges);
  const std::size_t readers = std::min(kReaders, ranges.size());
  std::atomic<bool> has_news = false;
  in_parallel(readers, readers, [&](std::size_t reader) {
    const std::size_t first = reader * ranges.size() / readers;
    if (survey.of(ranges.subspan(first, ((reader + 1) * ranges.size() / readers) - first)).is_news()) has_news = true;
  });
  if (!has_news) return {};

  const Widening widening = survey.of(ranges);
  NewFields found{.names = widening.added};
  const hiveql::TableName target{plan.target.database, plan.target.name};
  const std::vector<Field>& before = survey.columns();
  hiveql::AlterTable::AddColumns add;
  for (std::size_t index = 0; index < widening.columns.size(); ++index) {
    const Field& column = widening.columns[index];
    if (index >= before.size()) {
      add.columns.push_back({column.name, column.type});
    } else if (column.type != before[index].type) {
      found.changes.push_back({target, hiveql::AlterTable::ChangeColumn{column.name, {column.name, column.type}}});
    }
  }
  if (!add.columns.empty()) found.changes.push_back({target, std::move(add)});
  if (widening.has_new_names) {
    tables::PinnedTopic renamed = plan.sampled.value();
    renamed.table.properties[settings::kJsonNames.key] = nlohmann::json(widening.names).dump();
    found.pinned_source = renamed.print();
  }
  return found;
}

}  // namespace dipper::pipes
