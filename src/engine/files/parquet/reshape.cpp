#include "engine/files/parquet/reshape.h"

#include <duckdb/common/vector_operations/unary_executor.hpp>

#include <algorithm>
#include <tuple>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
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

std::optional<Reshape> Reshape::for_reading(const StoredType& stored, const Type& type, const Reading& reading) {
  const Id id = stored.type.id();
  if (id == Id::SQLNULL) return Reshape(Way::Null);
  if (type.kind == Kind::Array || type.kind == Kind::Map) {
    if (id != (type.kind == Kind::Array ? Id::LIST : Id::MAP)) return std::nullopt;
    StoredType item = stored.parts.at(0);
    if (id == Id::MAP) std::tie(item.parts.at(0).name, item.parts.at(1).name) = std::pair("key", "value");
    std::optional<Reshape> items = for_reading(
        item, id == Id::LIST ? type.element() : Type::structure({{"key", type.key()}, {"value", type.value()}}),
        reading);
    if (!items) return std::nullopt;
    Reshape list(Way::List);
    list.children_.push_back(std::move(*items));
    return list;
  }
  if (type.is_nested()) return id == Id::STRUCT ? of_fields(stored, type, reading) : std::nullopt;
  if (stored.type.IsNested()) return std::nullopt;

  Reshape decoding(Way::Decode, type, reading.loss);
  decoding.decoder_ = StoredValues::of(stored, type, reading.zone);
  if (!decoding.decoder_) return of_scalar(stored.type, type, reading);
  std::optional<Reshape> rest = of_scalar(decoding.decoder_->type(), type, reading);
  if (stored.bytes == StoredType::Bytes::WideDecimal && !type.is_text()) {
    if (!type.is_numeric()) return std::nullopt;
    rest = Reshape(Way::Cast, type, reading.loss);
  }
  if (!rest) return std::nullopt;
  decoding.children_.push_back(std::move(*rest));
  return decoding;
}

std::optional<Reshape> Reshape::of_scalar(const LogicalType& stored, const Type& type, const Reading& reading) {
  const Id id = stored.id();
  if (type.is_text()) {
    return Reshape(id == Id::VARCHAR && type.kind == Kind::String ? Way::Keep : Way::Text, type, reading.loss);
  }
  const LogicalType wanted = logical_type(type);
  if (stored == wanted || (id == Id::TIMESTAMP_TZ && wanted.id() == Id::TIMESTAMP) ||
      (id == Id::VARCHAR && type.kind == Kind::Binary)) {
    return Reshape(Way::Keep);
  }
  return casts(stored, type) ? std::optional(Reshape(Way::Cast, type, reading.loss)) : std::nullopt;
}

std::optional<Reshape> Reshape::of_fields(const StoredType& stored, const Type& type, const Reading& reading) {
  const std::vector<StoredType>& found = stored.parts;
  Reshape result(Way::Struct);
  std::size_t matched = 0;
  for (const Field& field : stored_fields(type)) {
    const auto match = std::ranges::find(found, lower(field.name), [](const auto& each) { return lower(each.name); });
    std::optional<Reshape> child = match == found.end() ? Reshape(Way::Null) : for_reading(*match, field.type, reading);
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
  if (way_ == Way::Cast) return cast(source, target, rows);
  if (way_ == Way::Text) return write_text(source, target, rows);
  if (decoder_) {
    Vector decoded(decoder_->type(), rows);
    if (!decoder_->decode(source, decoded, rows) && loss_) throw_through_duckdb(*loss_);
    return children_[0].apply(decoded, target, rows);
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

void Reshape::cast(Vector& source, Vector& target, idx_t rows) const {
  duckdb::VectorOperations::DefaultCast(source, target, rows);
  if (!loss_) return;
  Vector back(source.GetType(), rows);
  duckdb::SelectionVector same(rows);
  std::string unfit;
  duckdb::VectorOperations::DefaultTryCast(target, back, rows, &unfit);
  if (duckdb::VectorOperations::NotDistinctFrom(source, back, nullptr, rows, &same, nullptr) < rows) {
    throw_through_duckdb(*loss_);
  }
}

void Reshape::write_text(Vector& source, Vector& target, idx_t rows) const {
  const auto keep_from = [&](std::string_view text, std::string_view stored) {
    text = formats::fit_text(text, type_);
    // The spaces after a CHAR are no part of its value.
    if (loss_ && text != stored && (type_.kind != Kind::Char || trim_end(text, " ") != trim_end(stored, " "))) {
      throw_through_duckdb(*loss_);
    }
    return duckdb::StringVector::AddString(target, text.data(), text.size());
  };
  const auto keep = [&](std::string_view text) { return keep_from(text, text); };
  const auto keep_bytes = [&](const string_t& bytes) {
    const std::string_view text(bytes.GetData(), bytes.GetSize());
    return utf8::is_ascii(text) ? keep(text) : keep_from(utf8::repair(text), text);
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
