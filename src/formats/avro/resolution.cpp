#include "formats/avro/resolution.h"

#include <algorithm>
#include <unordered_map>

#include "common/strings/text.h"
#include "formats/avro/types.h"
#include "formats/schema/fields.h"

namespace dipper::formats::avro {
namespace {

bool is_same_type(const Node& writer, const Node& reader) {
  return writer.form == reader.form &&
         (writer.names.empty() || std::ranges::find_first_of(writer.names, reader.names) != writer.names.end());
}

/// A record's fields by their names and aliases, in any letter case.
class MemberIndex {
 public:
  explicit MemberIndex(const Node* record) {
    if (record == nullptr) return;
    for (const Member& member : record->members) members_.emplace(lower(member.name), &member);
    for (const Member& member : record->members) {
      for (const std::string& alias : member.aliases) members_.emplace(lower(alias), &member);
    }
  }

  [[nodiscard]] const Member* find(std::string_view name) const {
    const auto found = members_.find(lower(name));
    return found != members_.end() ? found->second : nullptr;
  }

 private:
  std::unordered_map<std::string, const Member*> members_;
};

/// Every name that a field has had, as far as the two schemas know.
std::vector<std::string> other_names(const Member& written, const Member* read) {
  std::vector<std::string> names = written.aliases;
  if (read == nullptr) return names;
  names.insert(names.begin(), read->name);
  names.insert(names.end(), read->aliases.begin(), read->aliases.end());
  return names;
}

}  // namespace

bool has_column(const Step& row) {
  if (row.writer == nullptr && row.parts[0].writer->form == Form::Null) return false;
  const bool is_union = row.writer != nullptr && row.writer->form == Form::Union;
  return std::ranges::any_of(
      row.parts, [&](const Step::Part& part) { return part.step != nullptr && (!is_union || has_column(*part.step)); });
}

Resolution::Resolution(const Node& writer, const std::vector<Field>& columns, const Node* reader,
                       bool has_one_record_type)
    : has_one_record_type_(has_one_record_type), row_(row_step(writer, columns, reader)) {}

std::optional<std::string> Resolution::dropped_field() const {
  for (const Step& record : steps_) {
    if (record.writer == nullptr || record.writer->form != Form::Record) continue;
    const auto dropped = std::ranges::find(record.parts, nullptr, &Step::Part::step);
    if (dropped != record.parts.end()) return record.writer->members[dropped - record.parts.begin()].name;
  }
  return std::nullopt;
}

/// What the reader's schema has in the place of a writer's type. Another record's defaults would be invented values.
const Node* Resolution::counterpart(const Node& writer, const Node* reader) const {
  if (reader == nullptr) return nullptr;
  const std::vector<const Node*> candidates = alternatives_of(*reader);
  if (has_one_record_type_ && candidates.size() == 1 && candidates[0]->form == writer.form) return candidates[0];
  const auto found = std::ranges::find_if(candidates, [&](const Node* each) { return is_same_type(writer, *each); });
  return found != candidates.end() ? *found : nullptr;
}

const Step* Resolution::row_step(const Node& writer, const std::vector<Field>& columns, const Node* reader) {
  Step& row = steps_.emplace_back(&writer);
  if (!is_row(writer)) {
    FieldIndex index(columns);
    const std::optional<std::size_t> target = index.claim(columns.size() == 1 ? columns[0].name : "value");
    row.writer = nullptr;
    row.parts.push_back({&writer, target ? step(writer, columns[*target].type, reader) : nullptr, target.value_or(0)});
    for (const std::size_t other : index.unclaimed()) row.absent.push_back({other});
  } else if (writer.form == Form::Union) {
    for (const Node* branch : writer.parts) row.parts.push_back({branch, row_step(*branch, columns, reader)});
  } else {
    match_fields(row, columns, counterpart(writer, reader));
  }
  return &row;
}

const Step* Resolution::step(const Node& writer, const Type& type, const Node* reader) {
  const Step*& known = known_[{&writer, &type, reader}];
  if (known != nullptr) return known;
  if (type.kind == Kind::Union && writer.form != Form::Union) {
    return known = alternative(writer, SIZE_MAX, type, reader);
  }

  Step& made = steps_.emplace_back(&writer);
  const Node* same = counterpart(writer, reader);
  if (writer.form == Form::Union) {
    std::size_t place = 0;
    for (const Node* branch : writer.parts) {
      made.parts.push_back(
          {branch, type.kind == Kind::Union ? alternative(*branch, place, type, reader) : step(*branch, type, reader)});
      place += branch->form == Form::Null ? 0 : 1;
    }
  } else if (writer.form == Form::Record && type.kind == Kind::Struct) {
    match_fields(made, type.fields, same);
  } else if (!writer.parts.empty() && fit(writer, type) == Fit::Natural) {
    const Node& item = *writer.parts[0];
    made.parts.push_back({&item, step(item, type.fields.back().type, same != nullptr ? same->parts[0] : nullptr)});
  }
  return known = &made;
}

const Step* Resolution::alternative(const Node& writer, std::size_t place, const Type& type, const Node* reader) {
  Step& made = steps_.emplace_back(&writer);
  if (writer.form == Form::Null) return &made;
  if (const Node* same = counterpart(writer, reader)) {
    const std::vector<const Node*> branches = alternatives_of(*reader);
    if (branches.size() == type.fields.size()) place = std::ranges::find(branches, same) - branches.begin();
  }
  made.tag =
      best_fit(type.fields.size(), place, [&](std::size_t index) { return fit(writer, type.fields[index].type); });
  if (made.tag) made.parts.push_back({&writer, step(writer, type.fields[*made.tag].type, reader)});
  return &made;
}

void Resolution::match_fields(Step& record, const std::vector<Field>& fields, const Node* reader) {
  const std::vector<Member>& members = record.writer->members;
  const MemberIndex read(reader);
  FieldIndex index(fields);
  // A field's own name comes before any other field's alias.
  std::vector<std::optional<std::size_t>> targets;
  for (const Member& member : members) targets.push_back(index.claim(member.name));
  for (const Member& member : members) {
    const Member* same = read.find(member.name);
    std::optional<std::size_t>& target = targets[record.parts.size()];
    for (const std::string& name : other_names(member, same)) {
      if (!target) target = index.claim(name);
    }
    const Node* same_type = same != nullptr ? same->type : nullptr;
    record.parts.push_back(
        {member.type, target ? step(*member.type, fields[*target].type, same_type) : nullptr, target.value_or(0)});
  }
  for (const std::size_t target : index.unclaimed()) {
    const Member* member = read.find(fields[target].name);
    record.absent.push_back(
        member != nullptr && member->fallback
            ? Step::Absent{target, step(*member->type, fields[target].type, member->type), *member->fallback}
            : Step::Absent{target});
  }
}

}  // namespace dipper::formats::avro
