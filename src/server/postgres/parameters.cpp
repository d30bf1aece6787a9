#include "server/postgres/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/config/duration.h"
#include "common/strings/text.h"
#include "settings/queries.h"

namespace dipper::server::postgres {
namespace {

struct KnownParameter {
  std::string_view name;
  std::string_view otherwise;
  enum : std::uint8_t { Quiet, Reported } telling = Quiet;
  /// It keeps its value, and takes any that holds one of these words.
  std::string_view fixed_despite;
};
constexpr auto kReported = KnownParameter::Reported;
constexpr auto kQuiet = KnownParameter::Quiet;

constexpr auto kParameters = std::to_array<KnownParameter>({
    {"application_name", "", kReported},
    {"bytea_output", "hex", kQuiet, "hex"},
    {"client_encoding", "UTF8", kReported, "utf8 utf-8 unicode sql_ascii"},
    {"client_min_messages", "notice"},
    {"DateStyle", "ISO, MDY", kReported, "iso"},
    {"default_transaction_isolation", "read committed", kQuiet, "committed"},
    {"default_transaction_read_only", "off", kReported},
    {"extra_float_digits", "1"},
    {"idle_in_transaction_session_timeout", "0"},
    {"integer_datetimes", "on", kReported, "on"},
    {"IntervalStyle", "postgres", kReported, "postgres"},
    {"lock_timeout", "0"},
    {"max_identifier_length", "128", kQuiet, "128"},
    {"search_path", ""},
    {"server_encoding", "UTF8", kReported, "utf8"},
    {"server_version", "16.0", kReported, "16.0"},
    {"server_version_num", "160000", kQuiet, "160000"},
    {"standard_conforming_strings", "on", kReported},
    {"statement_timeout", "0"},
    {"TimeZone", "", kReported},
    {"transaction_isolation", "read committed", kQuiet, "committed"},
});

const KnownParameter* find_parameter(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kParameters, [&](const auto& each) { return equals_ignoring_case(each.name, name); });
  return found == kParameters.end() ? nullptr : found;
}

std::string on_or_off(const std::string& key, const std::string& value) {
  return choice_property({{key, value}}, key, {"on", "off", "true", "false", "yes", "no", "1", "0"}) % 2 == 0 ? "on"
                                                                                                              : "off";
}

/// After GMT or UTC, PostgreSQL counts hours westwards.
std::string with_other_sign(std::string zone) {
  if ((zone.starts_with("GMT") || zone.starts_with("UTC")) && zone.size() > 3 && (zone[3] == '+' || zone[3] == '-')) {
    zone[3] = zone[3] == '+' ? '-' : '+';
  }
  return zone;
}

}  // namespace

bool Parameters::is_known(std::string_view name) { return find_parameter(name) != nullptr; }

void Parameters::set(std::string_view name, const std::optional<std::string>& value) {
  const KnownParameter* known = find_parameter(name);
  if (known == nullptr) return session_.set(name, value.value_or(""));
  const std::string key = lower(name);
  std::string text = value.value_or(std::string(known->otherwise));
  if (!known->fixed_despite.empty()) {
    const auto is_held = [&](std::string_view word) { return lower(text).find(word) != std::string::npos; };
    if (std::ranges::any_of(split(known->fixed_despite, ' '), is_held)) return;
    throw Error(ErrorCode::Unsupported, fmt::format("{} is always {}", known->name, known->otherwise));
  }
  if (known->otherwise == "on" || known->otherwise == "off") text = on_or_off(key, text);
  if (key == "timezone") session_.set(settings::kTimeZone.key, with_other_sign(text));
  if (key == "statement_timeout") {
    const auto timeout = duration_property({{key, text}}, key, {}, std::chrono::milliseconds(1));
    session_.set(settings::kQueryTimeout.key, fmt::format("{}ms", timeout.count()));
  }
  if (key == "search_path") {
    const std::string first(trim(split(text, ',')[0], " \""));
    if (!first.empty() && first != "$user" && first != "public" && first != "pg_catalog") session_.use(first);
  }
  values_[key] = text;
}

Properties Parameters::all() const {
  Properties all = values_;
  for (const KnownParameter& known : kParameters) all.emplace(lower(known.name), known.otherwise);
  all["timezone"] = with_other_sign(session_.settings().dialect().zone.name());
  all["search_path"] = session_.database();
  return all;
}

Properties Parameters::take_changes() {
  Properties changes;
  for (const auto& [key, value] : all()) {
    const KnownParameter& known = *find_parameter(key);
    if (known.telling == kReported && find_property(reported_, key) != value) {
      changes.emplace(known.name, reported_[key] = value);
    }
  }
  return changes;
}

hiveql::Quoting Parameters::quoting() const {
  return find_property(values_, "standard_conforming_strings") == "off" ? hiveql::Quoting::Escaping
                                                                        : hiveql::Quoting::Standard;
}

bool Parameters::is_read_only() const { return find_property(values_, "default_transaction_read_only") == "on"; }

}  // namespace dipper::server::postgres
