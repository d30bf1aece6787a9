#include "iceberg/partition_spec.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/murmur.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "common/types/calendar.h"
#include "formats/text/times.h"
#include "iceberg/values.h"

namespace dipper::iceberg {
namespace {

constexpr int kEpochYear = 1970;
constexpr auto kTransformNames =
    std::to_array<std::string_view>({"identity", "bucket", "truncate", "year", "month", "day", "hour", "void"});

bool has_size(Transform::Kind kind) { return kind == Transform::Kind::Bucket || kind == Transform::Kind::Truncate; }
bool is_timestamp(const FieldType& type) { return type.id >= TypeId::Timestamp && type.id <= TypeId::TimestamptzNs; }

/// Every whole number is hashed as a long, so that widening a column moves no row.
std::int32_t bucket_of(const FieldType& source, const Value& value, std::int32_t buckets) {
  const bool is_whole = source.id != TypeId::Decimal && source.id < TypeId::String;
  const std::string bytes = is_whole
                                ? to_bound({TypeId::Long}, is_timestamp(source) ? hive_value(source, value) : value)
                                : to_bound(source, value);
  return static_cast<std::int32_t>(murmur3(bytes, 0) & INT32_MAX) % buckets;
}

Value truncated(const FieldType& source, const Value& value, std::int32_t width) {
  if (source.id == TypeId::Binary) return Value::of_text(value.text().substr(0, width));
  if (source.id == TypeId::String) return Value::of_text(std::string(utf8::prefix(value.text(), width)));
  const Int128 number = source.id == TypeId::Decimal ? value.unscaled() : value.integer();
  const Int128 result = number - (((number % width) + width) % width);
  if (source.id == TypeId::Decimal) return Value::of_unscaled(result);
  // The least numbers wrap round, as they do in Java.
  return Value::of_integer(source.id == TypeId::Int ? static_cast<std::int32_t>(result)
                                                    : static_cast<std::int64_t>(result));
}

std::int64_t units_since_epoch(Transform::Kind unit, const FieldType& source, const Value& value) {
  const std::int64_t time = hive_value(source, value).integer();
  if (unit == Transform::Kind::Hour) return calendar::floor_div(time, calendar::kMicrosPerHour);
  const std::int64_t days = source.id == TypeId::Date ? time : calendar::day_of(time);
  if (unit == Transform::Kind::Day) return days;
  const calendar::Date date = calendar::Date::of(days);
  const std::int64_t years = date.year - kEpochYear;
  return unit == Transform::Kind::Year ? years : (years * 12) + date.month - 1;
}

}  // namespace

Transform Transform::named(const std::string& name) {
  const std::string text = lower(name);
  const std::string_view word = std::string_view(text).substr(0, text.find('['));
  const auto kind = static_cast<Kind>(std::ranges::find(kTransformNames, word) - kTransformNames.begin());
  const std::int32_t size =
      parse_number<std::int32_t>(trim(std::string_view(text).substr(word.size()), "[]")).value_or(0);
  const bool is_known = kind != Kind::Unknown && (has_size(kind) ? size > 0 : word == text);
  return is_known ? Transform{kind, size} : Transform{Kind::Unknown, 0, name};
}

std::string Transform::name() const {
  if (kind == Kind::Unknown) return spelling;
  const std::string_view word = kTransformNames.at(static_cast<std::size_t>(kind));
  return has_size(kind) ? fmt::format("{}[{}]", word, size) : std::string(word);
}

bool Transform::takes(const FieldType& source) const {
  const TypeId id = source.id;
  const bool is_primitive = id > TypeId::Unknown && id <= TypeId::Binary;
  switch (kind) {
    case Kind::Identity:
      return is_primitive;
    case Kind::Bucket:
      return is_primitive && id != TypeId::Boolean && id != TypeId::Float && id != TypeId::Double;
    case Kind::Truncate:
      return id == TypeId::Int || id == TypeId::Long || id == TypeId::Decimal || id == TypeId::String ||
             id == TypeId::Binary;
    case Kind::Hour:
      return is_timestamp(source);
    case Kind::Void:
      return true;
    case Kind::Unknown:
      return false;
    default:
      return id == TypeId::Date || is_timestamp(source);
  }
}

FieldType Transform::result_type(const FieldType& source) const {
  if (!takes(source)) return {};
  if (kind == Kind::Identity || kind == Kind::Truncate) return source;
  if (kind == Kind::Void && Transform{}.takes(source)) return source;
  return {kind == Kind::Day ? TypeId::Date : TypeId::Int};
}

Value Transform::apply(const FieldType& source, const Value& value) const {
  if (value.is_null() || kind >= Kind::Void) return {};
  if (kind == Kind::Identity) return value;
  if (kind == Kind::Truncate) return truncated(source, value, size);
  return Value::of_integer(kind == Kind::Bucket ? bucket_of(source, value, size)
                                                : units_since_epoch(kind, source, value));
}

std::string Transform::human_text(const FieldType& source, const Value& result) const {
  if (result.is_null() || kind < Kind::Year) return iceberg::human_text(result_type(source), result);
  const std::int64_t units = result.integer();
  if (kind == Kind::Year) return fmt::format("{:04}", kEpochYear + units);
  if (kind == Kind::Day) return formats::date_text(units);
  if (kind == Kind::Month) {
    return fmt::format("{:04}-{:02}", kEpochYear + calendar::floor_div(units, 12), calendar::floor_mod(units, 12) + 1);
  }
  return fmt::format("{}-{:02}", formats::date_text(calendar::floor_div(units, 24)), calendar::floor_mod(units, 24));
}

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::all_of(fields,
                             [](const PartitionField& field) { return field.transform.kind == Transform::Kind::Void; });
}

}  // namespace dipper::iceberg
