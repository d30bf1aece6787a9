#include "tables/topic/inferred.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "formats/inference/columns.h"
#include "hiveql/printer.h"
#include "settings/topics.h"
#include "tables/columns.h"
#include "tables/topic/sampled.h"

namespace dipper::tables {
namespace {

namespace inference = formats::inference;
using engine::kTypedKey;
using engine::SoughtField;
using inference::Seen;

std::string listed_keys(const Seen& object) {
  constexpr std::size_t kMostListed = 40;
  std::vector<std::string> names;
  for (const Seen& part : std::span(object.parts).first(std::min(object.parts.size(), kMostListed))) {
    names.push_back(excerpt(lower(part.key)));
  }
  if (object.parts.size() > kMostListed) names.emplace_back("and more");
  return join(names, ", ");
}

/// The object at a place, or the one that the strings there hold. Null if there is neither.
const Seen* object_in(const Seen* place) {
  if (place != nullptr && place->form == Seen::Form::Text && !place->parts.empty()) place = place->parts.data();
  return place != nullptr && place->form == Seen::Form::Object ? place : nullptr;
}

/// Makes an object of a place that held only NULL, or only strings with objects. False for any other scalar.
bool make_object(Seen& place) {
  if (place.form == Seen::Form::Null && !place.declared) place.form = Seen::Form::Object;
  const Seen* object = object_in(&place);
  if (object == nullptr) return false;
  Seen made = *object;
  made.key = place.key;
  made.has_stand_in = false;
  place = std::move(made);
  return true;
}

Field marked(scan::Metadata column, const std::string& table, Origin::Content content) {
  Field field = scan::metadata_columns()[static_cast<std::size_t>(column)];
  field.type.origin = std::make_shared<Origin>(Origin{table, {}, content});
  return field;
}

}  // namespace

InferredTable::InferredTable(execution::TopicSamples::Entry sample, Survey survey, NoticeSink notice)
    : sample_(std::move(sample)), survey_(std::move(survey)), notice_(std::move(notice)) {
  if (sample_.values.findings) findings_ = *sample_.values.findings;
  define();
}

bool InferredTable::is_blank() const {
  return sample_.survey && settings::kRecordFormat.read(table_.properties) == "raw";
}

std::vector<std::string> InferredTable::copies() const {
  std::vector<std::string> names = members_;
  if (has_key_) names.emplace_back(kTypedKey);
  return names;
}

SoughtField::Outcome InferredTable::find_field(const SoughtField& sought, bool may_survey) {
  const bool is_column = sought.parent.content == Origin::Content::Record;
  if (is_column && std::ranges::count(columns_.fields, sought.name, &Field::name) > 0) {
    return {sought.is_behind_star && columns_.unstarred.erase(sought.name) > 0};
  }
  SoughtField::Outcome outcome{is_column && add_copy(sought.name)};
  if (!outcome.is_added && findings_ && may_survey) outcome = add_missed(sought);
  // What kept the values from having columns is also why this one is missing.
  if (!findings_) outcome.advice = join(sample_.notices, "; ");
  if (!outcome.is_added) return outcome;
  if (is_column && !sought.is_behind_star) columns_.unstarred.insert(sought.name);
  define();
  return outcome;
}

bool InferredTable::add_copy(const std::string& name) {
  if (is_wrapped() && (name == inference::kPayload || name == inference::kSchema)) {
    members_.push_back(name);
    return true;
  }
  if (!sample_.keys || has_key_ || (name != engine::kShortKey && name != kTypedKey)) return false;
  columns_.unstarred.emplace(kTypedKey);
  return has_key_ = true;
}

SoughtField::Outcome InferredTable::add_missed(const SoughtField& sought) {
  const std::vector<std::string>& keys = sought.parent.keys;
  if (sought.parent.content == Origin::Content::Record && findings_->value.form != Seen::Form::Object) {
    return {.advice = findings_->value.form == Seen::Form::Array
                          ? "the topic's one column is the ARRAY `value`; LATERAL VIEW explode(value) v AS item gives "
                            "a row for each item"
                          : "the topic's one column is `value`"};
  }
  Seen* const place = findings_->value.at(keys);
  if (place == nullptr || (keys.empty() && place->form != Seen::Form::Object)) return {};
  const bool was_object = place->form == Seen::Form::Object;
  Seen parent = *place;
  if (!make_object(parent) || (was_object && parent.has_name(sought.name))) return {};

  const auto surveyed = [&] { return object_in(sample_.survey->value.at(keys)); };
  const auto is_surveyed = [&] { return sample_.survey && surveyed() != nullptr && surveyed()->has_name(sought.name); };
  if (!parent.has_name(sought.name) && !is_surveyed() && !has_surveyed_) survey();
  if (!parent.has_name(sought.name) && is_surveyed()) {
    if (!was_object) parent.adopt(*surveyed());
    for (const Seen& field : surveyed()->parts) {
      if (lower(field.key) == sought.name && parent.field(field.key) == nullptr) parent.add_field(field);
    }
  }
  if (!parent.has_name(sought.name)) {
    const Seen* known = surveyed() != nullptr && !surveyed()->parts.empty() ? surveyed() : nullptr;
    const std::string path = excerpt(keys.empty() ? sought.name : join(keys, ".") + "." + sought.name);
    const std::string others = known != nullptr ? "; the fields there are " + listed_keys(*known) : "";
    const bool is_whole = sample_.survey->is_whole_topic;
    if (!sought.may_assume || (is_whole && known != nullptr && !known->is_cut)) {
      return {.advice = fmt::format("no {}record of topic '{}' has the field {}{}", is_whole ? "" : "recent ",
                                    sample_.topic, path, others)};
    }
    notice_(
        fmt::format("the field {} was not found in the records of topic '{}' that were searched, so it reads as "
                    "NULL, or as text wherever another record has it{}",
                    path, sample_.topic, others));
    parent.add_field({.key = sought.name});
  }
  *place = std::move(parent);
  findings_->value.pair_images();
  return {true};
}

bool InferredTable::complete() {
  if (!findings_ || is_completed_ || (!sample_.survey && !sample_.is_small)) return false;
  is_completed_ = true;
  if (!sample_.survey) survey();
  const bool is_news = sample_.survey->is_whole_topic != findings_->is_whole_topic;
  findings_->is_whole_topic = sample_.survey->is_whole_topic;
  if (!findings_->value.adopt(sample_.survey->value, /*takes_own_fields=*/!members_.empty()) && !is_news) return false;
  define();
  return true;
}

void InferredTable::survey() {
  sample_.survey = survey_();
  has_surveyed_ = true;
}

void InferredTable::define() {
  const std::string name = lower(sample_.topic);
  formats::Declaration declaration = sample_.values.declaration;
  if (findings_) {
    formats::Declaration found = inference::declare(*findings_, scan::metadata_columns(), name, members_);
    declaration.columns = std::move(found.columns);
    for (auto& [key, value] : found.properties) declaration.properties[key] = std::move(value);
  }
  columns_.fields = declaration.columns;
  columns_.fields.push_back(marked(scan::Metadata::Offset, name, Origin::Content::Record));
  // Keys that are plain JSON, or wrapped objects, are compared as the text that they are.
  if (const auto& keys = sample_.keys; keys && (!keys->findings || keys->findings->value.form != Seen::Form::Object)) {
    columns_.fields.push_back(marked(scan::Metadata::Key, name, Origin::Content::EncodedKey));
  }
  if (has_key_) define_key(declaration);
  declaration.properties.insert(sample_.place.begin(), sample_.place.end());
  declaration.properties[settings::kKafkaShortNames.key] = "true";
  table_ = {.database = std::string(Topics::kDatabase),
            .name = name,
            .columns = stored_columns(definitions_of(declaration.columns, {})),
            .properties = std::move(declaration.properties)};
}

void InferredTable::define_key(formats::Declaration& declaration) const {
  constexpr std::string_view kOwn = "dipper.";
  const auto& [columns, properties, subject] = sample_.keys->declaration;
  declaration.properties[settings::kKeyColumn.key] = kTypedKey;
  declaration.properties[settings::kKeyFormat.key] = settings::kRecordFormat.read(properties);
  declaration.properties[settings::kKeyRegistry.key] = settings::kRegistryUrl.is_given(properties) ? "true" : "false";
  for (const auto& [key, value] : properties) {
    if (key == settings::kRecordFormat.key) continue;
    const bool is_shortened = key == settings::kRegistryUrl.key || key == settings::kFrame.key;
    declaration.properties["dipper.key." + key.substr(is_shortened ? kOwn.size() : 0)] = value;
  }
  if (columns.empty()) return;
  const bool is_scalar = columns.size() == 1 && columns[0].name == "value" && columns[0].type.kind != Kind::Struct;
  declaration.columns.push_back({std::string(kTypedKey), is_scalar ? columns[0].type : Type::structure(columns)});
}

}  // namespace dipper::tables
