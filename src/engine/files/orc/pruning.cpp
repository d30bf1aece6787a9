// The library can prune too, but would lose NaNs, repaired texts, and times from another zone or calendar.
#include "engine/files/orc/pruning.h"

#include <duckdb/planner/filter/list.hpp>
#include <duckdb/planner/filter/struct_filter.hpp>

#include <algorithm>
#include <cmath>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/files/orc/times.h"
#include "settings/orc.h"

namespace dipper::engine::duck::orcfile {
namespace {

using duckdb::ExpressionType;

/// Whether the table's type holds each of the stored values unchanged.
bool keeps_values(const StoredColumn& stored, const Type& type) {
  if (type.is_nested() || stored.kind == orc::CHAR || (stored.kind == orc::DECIMAL && stored.precision == 0)) {
    return false;
  }
  const Type own = stored.type();
  if (own.is_integer()) return type.is_integer() && type.kind >= own.kind;
  if (own.kind == Kind::Decimal && type.kind == Kind::Decimal) {
    return type.scale >= own.scale && type.precision - type.scale >= own.precision - own.scale;
  }
  return own == type || (own.is_text() && type.kind == Kind::String);
}

/// The C++ writer hashed numbers wrongly before 1.7.1. Other writers than Apache's are not known.
bool has_sound_bloom_filters(const Tail& tail) {
  if (tail.writer != orc::ORC_CPP_WRITER) return tail.writer == orc::ORC_JAVA_WRITER;
  std::vector<int> version;
  for (const std::string_view part : split(tail.software_version, '.')) {
    version.push_back(parse_number<int>(part).value_or(0));
  }
  return version >= std::vector{1, 7, 1};
}

std::optional<Key> key_of(const duckdb::Value& constant) {
  using enum duckdb::PhysicalType;
  if (constant.IsNull()) return std::nullopt;
  switch (constant.type().InternalType()) {
    case BOOL:
      return Int128{constant.GetValueUnsafe<bool>() ? 1 : 0};
    case INT8:
      return Int128{constant.GetValueUnsafe<std::int8_t>()};
    case INT16:
      return Int128{constant.GetValueUnsafe<std::int16_t>()};
    case INT32:
      return Int128{constant.GetValueUnsafe<std::int32_t>()};
    case INT64:
      return Int128{constant.GetValueUnsafe<std::int64_t>()};
    case INT128: {
      const auto wide = constant.GetValueUnsafe<duckdb::hugeint_t>();
      return (Int128{wide.upper} << 64) | wide.lower;
    }
    case FLOAT:
    case DOUBLE: {
      const auto number = constant.GetValue<double>();
      return std::isnan(number) ? std::nullopt : std::optional<Key>(number);
    }
    case VARCHAR:
      return duckdb::StringValue::Get(constant);
    default:
      return std::nullopt;
  }
}

/// Whether the constant compares with stored bytes as it does with the text that they are repaired to.
bool ignores_repairs(const Key& key, ExpressionType sign) {
  const auto* text = std::get_if<std::string>(&key);
  if (text == nullptr) return true;
  return sign == ExpressionType::COMPARE_EQUAL ? text->find("\uFFFD") == std::string::npos : utf8::is_ascii(*text);
}

/// Statistics hold a decimal as text.
std::optional<Int128> digits_of(const Key& text, const Type& type) {
  const std::optional<Decimal> number = Decimal::parse(std::get<std::string>(text));
  return number ? number->fit(kMaxPrecision, type.scale) : std::nullopt;
}

}  // namespace

/// What the rows may hold in a column, as the table reads it.
struct Pruner::Facts {
  bool may_have_null = true;
  bool may_have_value = true;
  /// Both or neither are set.
  std::optional<Key> least;
  std::optional<Key> greatest;
};

Pruner::Pruner(const SplitRequest& request, const Tail& tail, const std::vector<Match>& matches, bool is_julian)
    : request_(request),
      tail_(tail),
      matches_(matches),
      is_julian_(is_julian),
      trusts_bloom_filters_(has_sound_bloom_filters(tail)) {
  if (!settings::kOrcUsesIndex.read(request.plan.table().layout().definition.properties)) return;
  for (std::size_t column = 0; column < matches.size(); ++column) {
    const bool has_test = request.plan.hints().has_range_test(column) && !request.columns[column].empty();
    if (request.filters[column] != nullptr || has_test) filtered_.push_back(column);
  }
}

bool Pruner::may_pass(const Evidence& evidence) const {
  return std::ranges::all_of(filtered_, [&](std::size_t column) {
    const Match& match = matches_[column];
    const Facts facts = facts_of(match, evidence);
    if (request_.filters[column] != nullptr && !may_pass(*request_.filters[column], match, facts, evidence)) {
      return false;
    }
    if (!request_.plan.hints().has_range_test(column)) return true;
    if (!facts.least || !facts.greatest) return facts.may_have_value;
    const auto time = [&](const Key& key) {
      const auto number = static_cast<std::int64_t>(std::get<Int128>(key));
      return match.type->kind == Kind::Date ? duckdb::Value::DATE(duckdb::date_t(static_cast<std::int32_t>(number)))
                                            : duckdb::Value::TIMESTAMP(duckdb::timestamp_t(number));
    };
    return request_.plan.hints().may_pass(request_.client, column, time(*facts.least), time(*facts.greatest));
  });
}

Pruner::Facts Pruner::facts_of(const Match& match, const Evidence& evidence) const {
  if (match.stored == nullptr) return {.may_have_value = false};
  // Hive's first writers got the bounds of texts wrong, and recorded nothing about NULLs.
  if (tail_.writer_version < orc::WriterVersion_HIVE_8732 || !keeps_values(*match.stored, *match.type)) return {};
  const Statistics statistics = evidence.statistics(match.stored->id);
  Facts facts{.may_have_null = statistics.may_have_null || statistics.values != evidence.rows,
              .may_have_value = statistics.values != 0 || !statistics.may_have_null};
  if (statistics.values > 0) add_bounds(match, statistics, evidence.is_utc, facts);
  return facts;
}

void Pruner::add_bounds(const Match& match, const Statistics& statistics, bool is_utc, Facts& facts) const {
  using Family = Statistics::Family;
  constexpr int kNarrowDigits = 18;
  const Type& type = *match.type;
  const auto bound = [&](Key least, Key greatest) {
    if (greatest < least) return;
    facts.least = std::move(least);
    facts.greatest = std::move(greatest);
  };
  const Family family = statistics.family;
  if (family == Family::Boolean && type.kind == Kind::Boolean && statistics.sum) {
    const Int128 truths = std::get<Int128>(*statistics.sum);
    const Int128 values = statistics.values.value_or(0);
    return bound(Int128{truths == values ? 1 : 0}, Int128{truths > 0 ? 1 : 0});
  }
  if (!statistics.least || !statistics.greatest) return;
  const Key& least = *statistics.least;
  const Key& greatest = *statistics.greatest;
  if ((family == Family::Integer && type.is_integer()) || (family == Family::Text && type.is_text())) {
    bound(least, greatest);
  } else if (family == Family::Real && type.is_floating()) {
    // The bounds leave NaN out, and only the sum shows it.
    if (statistics.sum && !std::isnan(std::get<double>(*statistics.sum))) bound(least, greatest);
  } else if (family == Family::Decimal && type.kind == Kind::Decimal) {
    const bool is_faulty = tail_.writer == orc::ORC_JAVA_WRITER && tail_.writer_version == orc::WriterVersion_ORC_135 &&
                           match.stored->precision <= kNarrowDigits;
    const std::optional<Int128> low = digits_of(least, type);
    const std::optional<Int128> high = digits_of(greatest, type);
    if (!is_faulty && low && high) bound(*low, *high);
  } else if (family == Family::Date && type.kind == Kind::Date) {
    const auto day = [&](const Key& days) {
      bool is_whole = true;
      const auto stored = static_cast<std::int64_t>(
          std::clamp<Int128>(std::get<Int128>(days), -calendar::kMaxDays, calendar::kMaxDays));
      return Int128{is_julian_ ? formats::from_julian(stored, is_whole) : stored};
    };
    bound(day(least), day(greatest));
  } else if (family == Family::Timestamp && (type.kind == Kind::Timestamp || type.kind == Kind::Instant)) {
    // Writers round times before 1970 either way, may have other rules for a zone, and may count Julian days.
    const Int128 low = std::get<Int128>(least) * calendar::kMicrosPerMilli;
    const Int128 high = std::get<Int128>(greatest) * calendar::kMicrosPerMilli;
    const Int128 margin = is_utc ? 2 * calendar::kMicrosPerSecond : calendar::kMicrosPerDay;
    const bool is_in_range = std::max(-low, high) < calendar::kMaxDays / 2 * calendar::kMicrosPerDay;
    if (is_in_range && (!is_julian_ || low >= WriterClock::k1900)) bound(low - margin, high + margin);
  }
}

bool Pruner::may_pass(const duckdb::TableFilter& filter, const Match& match, const Facts& facts,
                      const Evidence& evidence) const {
  using enum duckdb::TableFilterType;
  const auto passes = [&](const auto& part) { return !part || may_pass(*part, match, facts, evidence); };
  switch (filter.filter_type) {
    case CONSTANT_COMPARISON: {
      const auto& comparison = filter.Cast<duckdb::ConstantFilter>();
      return may_compare(comparison.comparison_type, comparison.constant, match, facts, evidence);
    }
    case IN_FILTER:
      return std::ranges::any_of(filter.Cast<duckdb::InFilter>().values, [&](const duckdb::Value& choice) {
        return may_compare(ExpressionType::COMPARE_EQUAL, choice, match, facts, evidence);
      });
    case IS_NULL:
      return facts.may_have_null;
    case IS_NOT_NULL:
      return facts.may_have_value;
    case CONJUNCTION_AND:
      return std::ranges::all_of(filter.Cast<duckdb::ConjunctionAndFilter>().child_filters, passes);
    case CONJUNCTION_OR:
      return std::ranges::any_of(filter.Cast<duckdb::ConjunctionOrFilter>().child_filters, passes);
    case OPTIONAL_FILTER:
      return passes(filter.Cast<duckdb::OptionalFilter>().child_filter);
    case DYNAMIC_FILTER: {
      const auto& data = filter.Cast<duckdb::DynamicFilter>().filter_data;
      if (!data || !data->initialized) return true;
      return passes([&] {
        const std::scoped_lock lock(data->lock);
        return data->filter->Copy();
      }());
    }
    case STRUCT_EXTRACT: {
      const auto& field = filter.Cast<duckdb::StructFilter>();
      if (match.type->kind != Kind::Struct || match.stored == nullptr) return true;
      const Match& part = match.parts.at(field.child_idx);
      return part.stored == nullptr || may_pass(*field.child_filter, part, facts_of(part, evidence), evidence);
    }
    default:
      return true;
  }
}

bool Pruner::may_compare(ExpressionType sign, const duckdb::Value& constant, const Match& match, const Facts& facts,
                         const Evidence& evidence) const {
  if (!facts.may_have_value) return false;
  const std::optional<Key> key = key_of(constant);
  if (!key || !facts.least || !facts.greatest || key->index() != facts.least->index() || !ignores_repairs(*key, sign)) {
    return true;
  }
  switch (sign) {
    case ExpressionType::COMPARE_EQUAL:
      return *facts.least <= *key && *key <= *facts.greatest && may_hold(*key, match, evidence);
    case ExpressionType::COMPARE_NOTEQUAL:
      return *facts.least != *key || *facts.greatest != *key;
    case ExpressionType::COMPARE_LESSTHAN:
      return *facts.least < *key;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO:
      return *facts.least <= *key;
    case ExpressionType::COMPARE_GREATERTHAN:
      return *facts.greatest > *key;
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
      return *facts.greatest >= *key;
    default:
      return true;
  }
}

bool Pruner::may_hold(const Key& key, const Match& match, const Evidence& evidence) const {
  // The C++ writer hashes a TINYINT wrongly. Writers disagree on how to hash decimals, times and zero's sign.
  const Type& type = *match.type;
  const bool is_hashed = type.is_text() || (type.is_integer() && match.stored->kind != orc::BYTE) ||
                         (type.is_floating() && key != Key(0.0)) || (type.kind == Kind::Date && !is_julian_) ||
                         (type.kind == Kind::Date && key > Key(Int128{calendar::day_of(WriterClock::k1900)}));
  if (!is_hashed || !trusts_bloom_filters_ || !evidence.bloom_filter) return true;
  const orc::BloomFilter* const filter = evidence.bloom_filter(match.stored->id);
  if (filter == nullptr) return true;
  if (const auto* text = std::get_if<std::string>(&key)) return filter->testBytes(text->data(), std::ssize(*text));
  if (const auto* real = std::get_if<double>(&key)) return filter->testDouble(*real);
  return filter->testLong(static_cast<std::int64_t>(std::get<Int128>(key)));
}

}  // namespace dipper::engine::duck::orcfile
