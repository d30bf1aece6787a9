#include "engine/duck/reshape.h"

#include <duckdb/common/vector_operations/unary_executor.hpp>

#include <algorithm>

#include "common/text.h"
#include "common/utf8.h"
#include "engine/duck/bridge.h"
#include "formats/text/numbers.h"
#include "formats/text/printing.h"

namespace dipper::engine::duck {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;
using duckdb::LogicalType;
using duckdb::string_t;
using duckdb::UnaryExecutor;
using duckdb::Vector;
using Id = duckdb::LogicalTypeId;

/// The parts of a nested type as it is stored, where a union is a struct that begins with its tag.
std::vector<Field> stored_fields(const Type& type) {
  std::vector<Field> fields = type.fields;
  if (type.kind != Kind::Union) return fields;
  for (std::size_t index = 0; index < fields.size(); ++index) fields[index].name = "field" + std::to_string(index);
  fields.insert(fields.begin(), {"tag", Kind::TinyInt});
  return fields;
}

bool is_timestamp(Id id) {
  return id == Id::TIMESTAMP || id == Id::TIMESTAMP_TZ || id == Id::TIMESTAMP_NS || id == Id::TIMESTAMP_MS ||
         id == Id::TIMESTAMP_SEC;
}

/// Whether DuckDB's cast gives the value that was meant, or fails.
bool casts(const LogicalType& stored, const Type& type) {
  if (type.is_integer()) return stored.IsIntegral();
  if (type.kind == Kind::Decimal) return stored.IsIntegral() || stored.id() == Id::DECIMAL;
  if (type.is_floating()) return stored.IsNumeric();
  return type.is_time() && type.kind != Kind::Date && (is_timestamp(stored.id()) || stored.id() == Id::DATE);
}

}  // namespace

LogicalType parquet_type(const Type& type) {
  if (type.kind == Kind::Instant) return LogicalType::TIMESTAMP_TZ;
  if (type.kind == Kind::Array) return LogicalType::LIST(parquet_type(type.element()));
  if (type.kind == Kind::Map) return LogicalType::MAP(parquet_type(type.key()), parquet_type(type.value()));
  if (!type.is_nested()) return logical_type(type);
  duckdb::child_list_t<LogicalType> fields;
  for (const Field& field : stored_fields(type)) fields.emplace_back(field.name, parquet_type(field.type));
  return LogicalType::STRUCT(std::move(fields));
}

std::optional<Reshape> Reshape::for_reading(const LogicalType& stored, const Type& type,
                                            const std::optional<formats::TimeZone>& zone) {
  const Id id = stored.id();
  if (id == Id::SQLNULL) return Reshape(Way::Null);
  if (type.kind == Kind::Array || type.kind == Kind::Map) {
    if (id != (type.kind == Kind::Array ? Id::LIST : Id::MAP)) return std::nullopt;
    const Type item =
        type.kind == Kind::Array ? type.element() : Type::structure({{"key", type.key()}, {"value", type.value()}});
    std::optional<Reshape> items = for_reading(duckdb::ListType::GetChildType(stored), item, zone);
    if (!items) return std::nullopt;
    Reshape list(Way::List);
    list.children_.push_back(std::move(*items));
    return list;
  }
  if (type.is_nested()) return id == Id::STRUCT ? of_fields(stored, type, zone) : std::nullopt;
  if (stored.IsNested()) return std::nullopt;
  if (type.is_text()) return Reshape(id == Id::VARCHAR && type.kind == Kind::String ? Way::Keep : Way::Text, type);
  if (type.kind == Kind::Timestamp && id == Id::TIMESTAMP && zone) {
    Reshape clock(Way::Clock);
    clock.zone_ = *zone;
    return clock;
  }
  const LogicalType wanted = logical_type(type);
  if (stored == wanted || (id == Id::TIMESTAMP_TZ && wanted.id() == Id::TIMESTAMP) ||
      (id == Id::VARCHAR && type.kind == Kind::Binary)) {
    return Reshape(Way::Keep);
  }
  return casts(stored, type) ? std::optional(Reshape(Way::Cast)) : std::nullopt;
}

std::optional<Reshape> Reshape::of_fields(const LogicalType& stored, const Type& type,
                                          const std::optional<formats::TimeZone>& zone) {
  const auto& found = duckdb::StructType::GetChildTypes(stored);
  Reshape result(Way::Struct);
  std::size_t matched = 0;
  for (const Field& field : stored_fields(type)) {
    const auto match = std::ranges::find(found, lower(field.name), [](const auto& each) { return lower(each.first); });
    std::optional<Reshape> child =
        match == found.end() ? Reshape(Way::Null) : for_reading(match->second, field.type, zone);
    if (!child) return std::nullopt;
    child->source_ = match == found.end() ? 0 : match - found.begin();
    matched += match == found.end() ? 0 : 1;
    result.children_.push_back(std::move(*child));
  }
  result.drops_fields_ = matched < found.size();
  return result;
}

Reshape Reshape::for_writing(const Type& type) {
  if (!type.is_nested()) return Reshape(Way::Keep);
  const bool is_list = type.kind == Kind::Array || type.kind == Kind::Map;
  Reshape result(is_list ? Way::List : Way::Struct);
  for (const Field& field :
       type.kind == Kind::Map ? std::vector<Field>{{"", Type::structure(type.fields)}} : stored_fields(type)) {
    result.children_.push_back(for_writing(field.type));
    result.children_.back().source_ = result.children_.size() - 1;
  }
  return result;
}

bool Reshape::drops_fields() const { return drops_fields_ || std::ranges::any_of(children_, &Reshape::drops_fields); }

void Reshape::apply(Vector& source, Vector& target, idx_t rows) const {
  if (way_ == Way::Keep) return target.Reinterpret(source);
  if (way_ == Way::Null) return target.Reference(duckdb::Value(target.GetType()));
  if (way_ == Way::Cast) return duckdb::VectorOperations::DefaultCast(source, target, rows);
  if (way_ == Way::Text) return write_text(source, target, rows);
  if (way_ == Way::Clock) {
    return UnaryExecutor::Execute<std::int64_t, std::int64_t>(
        source, target, rows, [&](std::int64_t instant) { return zone_.to_local(instant); });
  }
  const auto apply_child = [](const Reshape& child, Vector& from, Vector& to, idx_t count) {
    child.apply(from, to, count);
    to.Flatten(count);
  };
  Vector flat(source);
  flat.Flatten(rows);
  FlatVector::SetValidity(target, FlatVector::Validity(flat));
  if (way_ == Way::List) {
    std::copy_n(ListVector::GetData(flat), rows, ListVector::GetData(target));
    const idx_t items = ListVector::GetListSize(flat);
    ListVector::Reserve(target, items);
    apply_child(children_[0], ListVector::GetEntry(flat), ListVector::GetEntry(target), items);
    return ListVector::SetListSize(target, items);
  }
  auto field = duckdb::StructVector::GetEntries(target).begin();
  for (const Reshape& child : children_) {
    apply_child(child, *duckdb::StructVector::GetEntries(flat)[child.source_], **field++, rows);
  }
}

void Reshape::write_text(Vector& source, Vector& target, idx_t rows) const {
  const auto keep = [&](std::string_view text) {
    text = formats::fit_text(text, type_);
    return duckdb::StringVector::AddString(target, text.data(), text.size());
  };
  const auto keep_bytes = [&](const string_t& bytes) {
    const std::string_view text(bytes.GetData(), bytes.GetSize());
    return utf8::is_ascii(text) ? keep(text) : keep(utf8::repair(text));
  };
  switch (source.GetType().InternalType()) {
    case duckdb::PhysicalType::VARCHAR:
      return UnaryExecutor::Execute<string_t, string_t>(source, target, rows, keep_bytes);
    case duckdb::PhysicalType::FLOAT:
      return UnaryExecutor::Execute<float, string_t>(source, target, rows,
                                                     [&](float number) { return keep(formats::float_text(number)); });
    case duckdb::PhysicalType::DOUBLE:
      return UnaryExecutor::Execute<double, string_t>(
          source, target, rows, [&](double number) { return keep(formats::double_text(number)); });
    default:
      Vector printed(LogicalType::VARCHAR, rows);
      duckdb::VectorOperations::DefaultCast(source, printed, rows);
      UnaryExecutor::Execute<string_t, string_t>(printed, target, rows, keep_bytes);
  }
}

}  // namespace dipper::engine::duck
