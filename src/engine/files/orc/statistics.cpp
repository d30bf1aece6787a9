#include "engine/files/orc/statistics.h"

#include <array>
#include <bit>
#include <cmath>

#include "common/types/type.h"
#include "engine/files/orc/messages.h"

namespace dipper::engine::duck::orcfile {
namespace {

using Family = Statistics::Family;

enum class KeyForm : std::uint8_t { Signed, Unsigned, Real, Text, Packed };

/// The fields of one family's message. 0 stands for none.
struct FamilyFields {
  Family family = Family::None;
  KeyForm bound_form = KeyForm::Signed;
  int least = 0;
  int greatest = 0;
  KeyForm sum_form = KeyForm::Signed;
  int sum = 0;
};

// A timestamp's fields 1 and 2 are from old writers, and depend on a time zone that they may not have recorded.
constexpr auto kFamilies = std::to_array<FamilyFields>({
    {Family::Integer, KeyForm::Signed, 1, 2, KeyForm::Signed, 3},
    {Family::Real, KeyForm::Real, 1, 2, KeyForm::Real, 3},
    {Family::Text, KeyForm::Text, 1, 2, KeyForm::Signed, 3},
    {Family::Boolean, KeyForm::Signed, 0, 0, KeyForm::Packed, 1},
    {Family::Decimal, KeyForm::Text, 1, 2},
    {Family::Date, KeyForm::Signed, 1, 2},
    {Family::Binary, KeyForm::Signed, 0, 0, KeyForm::Signed, 1},
    {Family::Timestamp, KeyForm::Signed, 3, 4},
    {Family::Collection, KeyForm::Unsigned, 1, 2, KeyForm::Unsigned, 3},
});

std::optional<Key> key_in(const Message& message, int field, KeyForm form) {
  if (form == KeyForm::Text) {
    const std::optional<std::string_view> text = message.bytes(field);
    return text ? std::optional<Key>(std::string(*text)) : std::nullopt;
  }
  if (form == KeyForm::Real) {
    const std::optional<std::uint64_t> bits = message.number(field, formats::protobuf::Wire::Fixed64);
    return bits ? std::optional<Key>(std::bit_cast<double>(*bits)) : std::nullopt;
  }
  const std::vector<std::uint64_t> numbers = message.numbers(field);
  if (numbers.size() != 1) return std::nullopt;
  return form == KeyForm::Signed ? Int128{formats::unzigzag(numbers[0])} : Int128{numbers[0]};
}

void put_key(std::string& message, int field, KeyForm form, const std::optional<Key>& key) {
  if (!key) return;
  if (form == KeyForm::Text) return put_bytes(message, field, std::get<std::string>(*key));
  if (form == KeyForm::Real) {
    formats::protobuf::append_tag(message, field, formats::protobuf::Wire::Fixed64);
    return formats::append_little_endian(message, std::get<double>(*key));
  }
  const auto number = static_cast<std::int64_t>(std::get<Int128>(*key));
  if (form == KeyForm::Packed) return put_numbers(message, field, {static_cast<std::uint64_t>(number)});
  put_number(message, field, form == KeyForm::Signed ? formats::zigzag(number) : number);
}

bool is_less(Family family, const Key& left, const Key& right) {
  if (family != Family::Decimal) return left < right;
  const Decimal first = Decimal::parse(std::get<std::string>(left)).value_or(Decimal());
  const Decimal second = Decimal::parse(std::get<std::string>(right)).value_or(Decimal());
  const int scale = std::max(first.scale, second.scale);
  return first.fit(kMaxPrecision, scale) < second.fit(kMaxPrecision, scale);
}

/// Empty on overflow.
std::optional<Key> sum_of(const Key& left, const Key& right) {
  if (const auto* real = std::get_if<double>(&left)) return *real + std::get<double>(right);
  const Int128 total = std::get<Int128>(left) + std::get<Int128>(right);
  return total >= INT64_MIN && total <= INT64_MAX ? std::optional<Key>(total) : std::nullopt;
}

}  // namespace

Statistics Statistics::parse(std::string_view message) {
  const Message outer(message);
  Statistics found{.values = outer.number(1), .may_have_null = outer.number(10).value_or(1) != 0};
  for (const FamilyFields& fields : kFamilies) {
    const std::optional<std::string_view> bytes = outer.bytes(static_cast<int>(fields.family));
    if (!bytes) continue;
    const Message inner(*bytes);
    found.family = fields.family;
    found.least = key_in(inner, fields.least, fields.bound_form);
    found.greatest = key_in(inner, fields.greatest, fields.bound_form);
    found.sum = key_in(inner, fields.sum, fields.sum_form);
    if (fields.family == Family::Text && !found.least) found.least = key_in(inner, 4, KeyForm::Text);
    if (fields.family == Family::Text && !found.greatest) found.greatest = key_in(inner, 5, KeyForm::Text);
  }
  return found;
}

std::string Statistics::message() const {
  std::string outer;
  put_number(outer, 1, values.value_or(0));
  for (const FamilyFields& fields : kFamilies) {
    if (fields.family != family) continue;
    std::string inner;
    put_key(inner, fields.least, fields.bound_form, least);
    put_key(inner, fields.greatest, fields.bound_form, greatest);
    put_key(inner, fields.sum, fields.sum_form, sum);
    put_bytes(outer, static_cast<int>(family), inner);
  }
  put_number(outer, 10, may_have_null ? 1 : 0);
  return outer;
}

void Statistics::add(const Statistics& more) {
  const bool has_null = may_have_null || more.may_have_null;
  if (values.value_or(0) == 0) {
    *this = more;
  } else if (more.values.value_or(0) > 0) {
    values = values.value_or(0) + more.values.value_or(0);
    if (!more.least || (least && is_less(family, *more.least, *least))) least = more.least;
    if (!more.greatest || (greatest && is_less(family, *greatest, *more.greatest))) greatest = more.greatest;
    // A NaN makes the sum NaN, which tells readers not to trust the bounds.
    sum = sum && more.sum ? sum_of(*sum, *more.sum) : std::nullopt;
  }
  may_have_null = has_null;
}

}  // namespace dipper::engine::duck::orcfile
