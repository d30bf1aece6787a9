#include "iceberg/values.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "common/random_id.h"
#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/bytes.h"
#include "formats/text/base64.h"
#include "formats/text/printing.h"
#include "formats/text/times.h"

namespace dipper::iceberg {
namespace {

constexpr std::int64_t kNanosPerMicro = 1000;
constexpr std::size_t kUuidBytes = 16;

bool counts_nanos(const FieldType& type) { return type.id == TypeId::TimestampNs || type.id == TypeId::TimestamptzNs; }

std::string uuid_text(std::string_view bytes) {
  std::string text = to_hex(bytes);
  for (const std::size_t place : {20, 16, 12, 8}) text.insert(std::min(place, text.size()), "-");
  return text;
}

/// As Java's LocalTime prints it, which is what Hive shows.
std::string time_text(std::int64_t micros) {
  const calendar::DateTime time = calendar::DateTime::of(micros);
  std::string text = fmt::format("{:02}:{:02}", time.hour, time.minute);
  if (time.second != 0 || time.micro != 0) text += fmt::format(":{:02}", time.second);
  if (time.micro == 0) return text;
  return text + (time.micro % 1000 == 0 ? fmt::format(".{:03}", time.micro / 1000) : fmt::format(".{:06}", time.micro));
}

/// The digits of a time's fraction that follow the microseconds.
std::int64_t nanos_in(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return 0;
  std::string digits(text.substr(point + 1, text.find_first_not_of("0123456789", point + 1) - point - 1));
  digits.resize(9, '0');
  return parse_number<std::int64_t>(digits.substr(6)).value_or(0);
}

/// Throws std::bad_optional_access for text that does not fit.
Value value_of_text(const FieldType& type, std::string text) {
  switch (type.id) {
    case TypeId::Float:
    case TypeId::Double:
      return Value::of_real(parse_number<double>(text).value());
    case TypeId::Decimal:
      return Value::of_unscaled(Decimal::parse(text).value().fit(type.precision, type.scale).value());
    case TypeId::Date:
      return Value::of_integer(formats::parse_date(text).value());
    case TypeId::Time:
      return Value::of_integer(formats::parse_time_of_day(text).value().local);
    case TypeId::String:
      return Value::of_text(std::move(text));
    case TypeId::Uuid:
      std::erase(text, '-');
      [[fallthrough]];
    case TypeId::Fixed:
    case TypeId::Binary:
      return Value::of_text(from_hex(text).value());
    default:
      if (type.id < TypeId::Timestamp || type.id > TypeId::TimestamptzNs) throw std::bad_optional_access();
      const Int128 micros = formats::parse_timestamp(text).value();
      return Value::of_integer(counts_nanos(type) ? (micros * kNanosPerMicro) + nanos_in(text) : micros);
  }
}

Value value_of_json(const FieldType& type, const nlohmann::json& json) {
  if (json.is_null()) return {};
  if (json.is_string()) return value_of_text(type, json);
  Value::Items items;
  switch (type.id) {
    case TypeId::Boolean:
      return Value::of_integer(json.get<bool>() ? 1 : 0);
    case TypeId::Int:
    case TypeId::Long:
      return Value::of_integer(json.get<std::int64_t>());
    case TypeId::Float:
      return Value::of_real(json.get<float>());
    case TypeId::Double:
      return Value::of_real(json.get<double>());
    case TypeId::Struct:
      for (const NestedField& field : type.fields) {
        const auto given = json.find(std::to_string(field.id));
        items.push_back(given != json.end() ? value_of_json(field.type, *given)
                                            : from_json(field.type, field.initial_default));
      }
      break;
    case TypeId::List:
      for (const nlohmann::json& item : json) items.push_back(value_of_json(type.fields[0].type, item));
      break;
    case TypeId::Map:
      for (const nlohmann::json& key : json.at("keys")) {
        items.push_back(Value::of_items({value_of_json(type.fields[0].type, key),
                                         value_of_json(type.fields[1].type, json.at("values").at(items.size()))}));
      }
      break;
    default:
      throw std::bad_optional_access();
  }
  return Value::of_items(std::move(items));
}

}  // namespace

std::string to_bound(const FieldType& type, const Value& value) {
  std::string bytes;
  if (type.id == TypeId::Decimal) return big_endian(value.unscaled(), signed_width(value.unscaled()));
  if (type.id >= TypeId::String) return value.text();
  if (type.id == TypeId::Float || type.id == TypeId::Double) {
    formats::append_real(bytes, value.real(), type.id == TypeId::Float);
    return bytes;
  }
  formats::append_little_endian(bytes, value.integer());
  if (type.id == TypeId::Boolean) bytes.resize(1);
  if (type.id == TypeId::Int || type.id == TypeId::Date) bytes.resize(sizeof(std::int32_t));
  return bytes;
}

Value from_bound(const FieldType& type, std::string_view bytes) {
  if (type.id == TypeId::Unknown || type.id > TypeId::Binary) return {};
  if (type.id >= TypeId::String) return Value::of_text(std::string(bytes));
  if (bytes.empty() || bytes.size() > sizeof(Int128)) return {};
  if (type.id == TypeId::Decimal) return Value::of_unscaled(formats::signed_number(bytes));
  if (type.id == TypeId::Boolean) return Value::of_integer(bytes[0] != 0 ? 1 : 0);
  if (bytes.size() != 4 && bytes.size() != 8) return {};
  formats::ByteReader in(bytes);
  if (type.id == TypeId::Float || type.id == TypeId::Double) {
    return Value::of_real(bytes.size() == 4 ? in.little_endian<float>() : in.little_endian<double>());
  }
  if (bytes.size() == 8) return Value::of_integer(in.little_endian<std::int64_t>());
  // Four bytes for a timestamp are the date that it was widened from.
  std::int64_t unit = type.id >= TypeId::Timestamp ? calendar::kMicrosPerDay : 1;
  if (counts_nanos(type)) unit *= kNanosPerMicro;
  std::int64_t number = 0;
  return __builtin_mul_overflow(in.little_endian<std::int32_t>(), unit, &number) ? Value() : Value::of_integer(number);
}

Value from_json(const FieldType& type, const std::string& json) {
  if (json.empty()) return {};
  const Error misfit(ErrorCode::BadRecord, fmt::format("the default {} is no {}", excerpt(json), type.name()));
  try {
    return value_of_json(type, nlohmann::json::parse(json));
  } catch (const nlohmann::json::exception&) {
    throw Error(misfit);
  } catch (const std::bad_optional_access&) {
    throw Error(misfit);
  }
}

Value hive_value(const FieldType& type, const Value& value) {
  if (value.is_null()) return {};
  if (type.id == TypeId::Time) return Value::of_text(time_text(value.integer()));
  if (type.id == TypeId::Uuid) return Value::of_text(uuid_text(value.text()));
  if (counts_nanos(type)) return Value::of_integer(calendar::floor_div(value.integer(), kNanosPerMicro));
  if (!type.is_nested()) return value;
  const FieldType entry{.id = TypeId::Struct, .fields = type.fields};
  Value::Items items;
  for (const Value& item : value.items()) {
    const std::size_t field = type.id == TypeId::Struct ? items.size() : 0;
    items.push_back(hive_value(type.id == TypeId::Map ? entry : type.fields[field].type, item));
  }
  return Value::of_items(std::move(items));
}

Value from_hive(const NestedField& field, const Value& value) {
  const FieldType& type = field.type;
  if (value.is_null()) return {};
  if (type.id == TypeId::Uuid) {
    std::string digits = value.text();
    std::erase(digits, '-');
    if (auto bytes = from_hex(digits); bytes && bytes->size() == kUuidBytes) return Value::of_text(std::move(*bytes));
  } else if (type.id == TypeId::Time) {
    const std::optional<formats::WrittenTime> time = formats::parse_time_of_day(value.text());
    if (time && !time->zone) return Value::of_integer(time->local);
  } else if (!type.is_nested()) {
    return value;
  } else {
    Value::Items items;
    for (const Value& item : value.items()) {
      items.push_back(type.id == TypeId::Map
                          ? Value::of_items({from_hive(type.fields[0], item.items()[0]),
                                             from_hive(type.fields[1], item.items()[1])})
                          : from_hive(type.fields[type.id == TypeId::Struct ? items.size() : 0], item));
    }
    return Value::of_items(std::move(items));
  }
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("the field `{}` is a {}, so it cannot be {}", field.name, type.name(), excerpt(value.text())),
              Hint{type.id == TypeId::Time ? "write a time as '13:45:30.5'" : "write a uuid as 32 hexadecimal digits"});
}

Value write_default(const NestedField& field) {
  return hive_value(field.type, from_json(field.type, field.write_default));
}

std::string human_text(const FieldType& type, const Value& value) {
  if (value.is_null()) return "null";
  if (type.id == TypeId::Fixed || type.id == TypeId::Binary) return formats::encode_base64(value.text());
  const Value shown = hive_value(type, value);
  const Type shown_as = hive_type({.type = type});
  if (shown_as.kind != Kind::Timestamp && shown_as.kind != Kind::Instant) {
    return formats::scalar_text(shown, shown_as, {});
  }
  std::string text = formats::timestamp_text(shown.integer());
  std::ranges::replace(text, ' ', 'T');
  return shown_as.kind == Kind::Instant ? text + "+00:00" : text;
}

std::string random_uuid() {
  std::string bytes = *from_hex(random_id(2 * kUuidBytes));
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
  return uuid_text(bytes);
}

}  // namespace dipper::iceberg
