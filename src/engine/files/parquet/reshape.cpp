#include "engine/files/parquet/reshape.h"

#include <duckdb/common/vector_operations/unary_executor.hpp>

#include <algorithm>
#include <set>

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

/// Whether only whole numbers among the stored values can be read. pandas stores integers with gaps as doubles.
bool must_be_whole(const LogicalType& stored, const Type& type) {
  return type.is_integer() && stored.IsNumeric() && !stored.IsIntegral();
}

/// A type to which a column of `type` can change, and which holds any of the stored values.
Type wider_type(const LogicalType& stored, const Type& type) {
  if (stored.IsFloating()) return Kind::Double;
  if (!stored.IsNumeric()) return Kind::String;
  if (type.is_integer() && stored.IsIntegral() && stored != LogicalType::UBIGINT) return Kind::BigInt;
  std::uint8_t digits = 0;
  std::uint8_t scale = 0;
  stored.GetDecimalProperties(digits, scale);
  return Type::decimal(kMaxPrecision, std::clamp<int>(type.scale, scale, kMaxPrecision - digits + scale));
}

/// Whether a list's declared item stands for the group around the stored item. Writers disagree about such groups,
/// so the declared fields decide where they can.
bool is_read_with_group(const StoredType& item, const Type& declared) {
  if (!item.only_field || declared.kind != Kind::Struct) return false;
  const auto is_declared = [&](const std::string& name) {
    return std::ranges::any_of(declared.fields, [&](const Field& field) { return lower(field.name) == lower(name); });
  };
  const bool fits_group = is_declared(*item.only_field);
  const bool fits_item =
      item.type.id() == Id::STRUCT && std::ranges::any_of(item.parts, is_declared, &StoredType::name);
  return fits_group == fits_item ? item.is_group_the_item : fits_group;
}

/// The fields of the group around a list's item.
std::vector<StoredType> group_of(StoredType item) {
  item.name = item.only_field.value();
  return {std::move(item)};
}

/// Whether DuckDB's cast gives the value that was meant, or fails.
bool casts(const LogicalType& stored, const Type& type) {
  if (type.is_integer()) return stored.IsNumeric();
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

Reshape::Reading Reshape::Reading::within(std::size_t part) const {
  Reading inner = *this;
  inner.place.push_back(part);
  return inner;
}

std::optional<Reshape> Reshape::for_reading(const StoredType& stored, const Type& type, const Reading& reading) {
  const Id id = stored.type.id();
  if (stored.convert) {
    Reshape given(Way::Convert);
    given.convert_ = stored.convert;
    return given;
  }
  if (stored.is_left_out) return of_fields(Way::Wrap, stored.parts, type, reading);
  if (id == Id::SQLNULL) return Reshape(Way::Null);
  if (type.kind == Kind::Array || type.kind == Kind::Map) {
    if (type.kind == Kind::Array && id != Id::LIST) return std::nullopt;
    std::optional<Reshape> items = type.kind == Kind::Map
                                       ? of_entries(stored, type, reading)
                                       : of_items(stored.parts.at(0), type.element(), reading.within(0));
    if (!items) return std::nullopt;
    Reshape list(Way::List);
    list.children_.push_back(std::move(*items));
    return list;
  }
  if (type.is_nested()) return id == Id::STRUCT ? of_fields(Way::Struct, stored.parts, type, reading) : std::nullopt;
  if (stored.type.IsNested()) return std::nullopt;

  Reshape decoding(Way::Decode, type, reading);
  decoding.decoder_ = StoredValues::of(stored, type, reading.zone);
  if (!decoding.decoder_) return of_scalar(stored.type, type, reading);
  std::optional<Reshape> rest = of_scalar(decoding.decoder_->type(), type, reading);
  if (stored.bytes == StoredType::Bytes::WideDecimal && !type.is_text()) {
    if (!type.is_numeric()) return std::nullopt;
    rest = Reshape(Way::Cast, type, reading);
  }
  if (!rest) return std::nullopt;
  decoding.children_.push_back(std::move(*rest));
  return decoding;
}

std::optional<Reshape> Reshape::of_scalar(const LogicalType& stored, const Type& type, const Reading& reading) {
  const Id id = stored.id();
  if (type.is_text()) {
    return Reshape(id == Id::VARCHAR && type.kind == Kind::String ? Way::Keep : Way::Text, type, reading);
  }
  const LogicalType wanted = logical_type(type);
  if (stored == wanted || (id == Id::TIMESTAMP_TZ && wanted.id() == Id::TIMESTAMP) ||
      (id == Id::VARCHAR && type.kind == Kind::Binary)) {
    return Reshape(Way::Keep);
  }
  return casts(stored, type) ? std::optional(Reshape(Way::Cast, type, reading)) : std::nullopt;
}

std::optional<Reshape> Reshape::of_items(const StoredType& item, const Type& type, const Reading& reading) {
  return is_read_with_group(item, type) ? of_fields(Way::Wrap, group_of(item), type, reading)
                                        : for_reading(item, type, reading);
}

std::optional<Reshape> Reshape::of_entries(const StoredType& stored, const Type& type, const Reading& reading) {
  const Type entry = Type::structure({{"key", type.key()}, {"value", type.value()}});
  // A map that stores no values comes as a list of its keys.
  if (stored.type.id() == Id::LIST && stored.parts.at(0).only_field == "key") {
    return of_fields(Way::Wrap, group_of(stored.parts[0]), entry, reading);
  }
  if (stored.type.id() != Id::MAP) return std::nullopt;
  std::vector<StoredType> fields = stored.parts.at(0).parts;
  fields.at(0).name = "key";
  fields.at(1).name = "value";
  return of_fields(Way::Struct, fields, entry, reading);
}

std::optional<Reshape> Reshape::of_fields(Way way, const std::vector<StoredType>& stored, const Type& type,
                                          const Reading& reading) {
  std::vector<std::string> spellings;
  std::ranges::transform(stored, std::back_inserter(spellings), &StoredType::name);
  const StoredNames names(std::move(spellings));
  const std::size_t tags = type.kind == Kind::Union ? 1 : 0;
  Reshape result(way);
  std::set<std::size_t> read;
  for (const Field& field : stored_fields(type)) {
    const std::vector<std::size_t> matches = names.matching(field.name);
    if (matches.size() > 1) throw reading.declared->ambiguous(field.name, names.listed(matches));
    const Reading inner = reading.within(std::max(result.children_.size(), tags) - tags);
    std::optional<Reshape> child =
        matches.empty() ? Reshape(Way::Null) : for_reading(stored[matches[0]], field.type, inner);
    if (!child) return std::nullopt;
    const bool is_stored =
        !matches.empty() && !(stored[matches[0]].convert && stored[matches[0]].type.id() == Id::SQLNULL);
    if (is_stored) read.insert(child->source_ = matches[0]);
    result.children_.push_back(std::move(*child));
  }
  result.drops_fields_ = read.size() < stored.size();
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
  if (way_ == Way::Convert) return convert_(source, target, rows);
  if (way_ == Way::Cast) return cast(source, target, rows);
  if (way_ == Way::Text) return write_text(source, target, rows);
  if (decoder_) {
    Vector decoded(decoder_->type(), rows);
    if (!decoder_->decode(source, decoded, rows)) refuse_loss();
    return children_[0].apply(decoded, target, rows);
  }
  const auto apply_child = [](const Reshape& child, Vector& from, Vector& to, idx_t count) {
    child.apply(from, to, count);
    to.Flatten(count);
  };
  Vector flat(source);
  flat.Flatten(rows);
  FlatVector::SetValidity(target, way_ == Way::Wrap ? duckdb::ValidityMask(rows) : FlatVector::Validity(flat));
  if (way_ == Way::List) {
    std::copy_n(ListVector::GetData(flat), rows, ListVector::GetData(target));
    const idx_t items = ListVector::GetListSize(flat);
    ListVector::Reserve(target, items);
    apply_child(children_[0], ListVector::GetEntry(flat), ListVector::GetEntry(target), items);
    return ListVector::SetListSize(target, items);
  }
  auto field = duckdb::StructVector::GetEntries(target).begin();
  for (const Reshape& child : children_) {
    Vector& from = way_ == Way::Wrap ? flat : *duckdb::StructVector::GetEntries(flat)[child.source_];
    apply_child(child, from, **field, rows);
    // A field that the file lacks has its default only in the structs that are not NULL.
    for (idx_t row = 0; child.way_ == Way::Convert && row < rows; ++row) {
      if (FlatVector::IsNull(target, row)) FlatVector::SetNull(**field, row, true);
    }
    ++field;
  }
}

void Reshape::cast(Vector& source, Vector& target, idx_t rows) const {
  std::string failure;
  if (!duckdb::VectorOperations::DefaultTryCast(source, target, rows, &failure)) {
    for (idx_t row = 0; row < rows; ++row) {
      if (target.GetValue(row).IsNull() && !source.GetValue(row).IsNull()) fail_on(source.GetValue(row));
    }
  }
  const bool is_strict = must_be_whole(source.GetType(), type_);
  if (!is_strict && !reading_.is_exact) return;
  Vector back(source.GetType(), rows);
  duckdb::SelectionVector changed(rows);
  duckdb::VectorOperations::DefaultTryCast(target, back, rows, &failure);
  if (duckdb::VectorOperations::DistinctFrom(source, back, nullptr, rows, &changed, nullptr) == 0) return;
  if (is_strict) fail_on(source.GetValue(changed.get_index(0)));
  refuse_loss();
}

void Reshape::fail_on(const duckdb::Value& unfit) const {
  throw_through_duckdb(reading_.declared->unfit(unfit.ToString(), reading_.place, wider_type(unfit.type(), type_)));
}

void Reshape::refuse_loss() const {
  if (reading_.is_exact) throw_through_duckdb(reading_.declared->loss());
}

void Reshape::write_text(Vector& source, Vector& target, idx_t rows) const {
  const auto keep_from = [&](std::string_view text, std::string_view stored) {
    text = formats::fit_text(text, type_);
    // The spaces after a CHAR are no part of its value.
    if (reading_.is_exact && text != stored &&
        (type_.kind != Kind::Char || trim_end(text, " ") != trim_end(stored, " "))) {
      refuse_loss();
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
