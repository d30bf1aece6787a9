#include "iceberg/predicate.h"

#include <algorithm>
#include <span>

#include "common/strings/json.h"
#include "iceberg/values.h"

namespace dipper::iceberg {
namespace {

Predicate joined(Predicate::Op op, std::vector<Predicate> parts) {
  Predicate whole{op};
  const auto add = [&](Predicate& part) {
    // Only a short list is searched, so that a long one is joined in linear time.
    constexpr std::size_t kMostSearched = 100;
    if (whole.parts.size() > kMostSearched || std::ranges::count(whole.parts, part) == 0) {
      whole.parts.push_back(std::move(part));
    }
  };
  for (Predicate& part : parts) {
    if (part.op == op) {
      std::ranges::for_each(part.parts, add);
    } else if (!part.is_leaf() && part.parts.empty()) {
      return part;
    } else {
      add(part);
    }
  }
  return whole.parts.size() == 1 ? std::move(whole.parts[0]) : std::move(whole);
}

std::span<const Predicate> conditions_of(const Predicate& predicate) {
  return predicate.op == Predicate::Op::And ? std::span(predicate.parts) : std::span(&predicate, 1);
}

nlohmann::json predicate_json(const Predicate& predicate, const Schema& schema) {
  nlohmann::json items = nlohmann::json::array();
  for (const Predicate& part : predicate.parts) items.push_back(predicate_json(part, schema));
  for (const Value& value : predicate.values) items.push_back(to_bound(schema.find(predicate.field_id)->type, value));
  return {predicate.op, predicate.field_id, std::move(items)};
}

Predicate predicate_in(const nlohmann::json& json, const Schema& schema) {
  Predicate predicate{json.at(0), json.at(1)};
  for (const nlohmann::json& item : json.at(2)) {
    if (predicate.is_leaf()) {
      predicate.values.push_back(from_bound(schema.find(predicate.field_id)->type, item.get<std::string>()));
    } else {
      predicate.parts.push_back(predicate_in(item, schema));
    }
  }
  return predicate;
}

}  // namespace

Predicate Predicate::all_of(std::vector<Predicate> parts) { return joined(Op::And, std::move(parts)); }

Predicate Predicate::any_of(std::vector<Predicate> parts) { return joined(Op::Or, std::move(parts)); }

Predicate Predicate::one_of(std::int32_t field_id, std::vector<Value> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return {Op::In, field_id, std::move(values)};
}

std::set<std::int32_t> Predicate::field_ids() const {
  if (is_leaf()) return {field_id};
  std::set<std::int32_t> ids;
  for (const Predicate& part : parts) ids.merge(part.field_ids());
  return ids;
}

bool Predicate::includes(const Predicate& other) const {
  const std::span own = conditions_of(*this);
  return std::ranges::all_of(
      conditions_of(other), [&](const Predicate& condition) { return std::ranges::find(own, condition) != own.end(); });
}

std::string Predicate::save(const Schema& schema) const { return to_cbor(predicate_json(*this, schema)); }

Predicate Predicate::load(std::string_view bytes, const Schema& schema) {
  return predicate_in(nlohmann::json::from_cbor(bytes), schema);
}

}  // namespace dipper::iceberg
