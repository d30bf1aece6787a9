#include "session/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "common/config/duration.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "kafka/login_settings.h"
#include "metastore/client.h"
#include "session/known_settings.h"
#include "storage/storage.h"

namespace dipper::session {
namespace {

constexpr std::string_view kSettingPrefix = "hiveconf:";

constexpr std::string_view kTimeoutKey = "hive.query.timeout.seconds";

constexpr std::string_view kTrashKey = "fs.trash.interval";

/// Hadoop's minutes may have a fraction.
std::chrono::milliseconds trash_interval_in(const std::string& text) {
  constexpr double kMostMinutes = 1e9;
  const std::optional<double> minutes = parse_number<double>(trim(text));
  if (!minutes || !(*minutes >= 0)) {
    return duration_property({{std::string(kTrashKey), text}}, kTrashKey, {}, std::chrono::minutes(1));
  }
  return std::chrono::milliseconds(std::llround(std::min(*minutes, kMostMinutes) * 60'000));
}

const KnownSetting* known_setting(std::string_view key) { return find_setting(key, KnownSetting::Scope::Connection); }

[[noreturn]] void refuse_unknown(std::string_view key) {
  std::vector<std::string> keys;
  for (const SettingGroup& group : setting_groups()) {
    if ((group.scope == KnownSetting::Scope::Server) != is_for_server(key)) continue;
    for (const KnownSetting& each : group.settings) keys.emplace_back(each.key);
  }
  throw Error(ErrorCode::UnknownName, fmt::format("there is no setting {}", excerpt(key)),
              suggest(key, keys, is_for_server(key) ? "dipper --reference settings lists them" : "SET lists them"));
}

bool is_table_only(std::string_view key) {
  // After `dipper.key.` may come any property of the key's format. All but OpenCSVSerde's have a dot.
  constexpr std::string_view kKeyPrefix = "dipper.key.";
  const bool is_for_key = key.starts_with(kKeyPrefix) && (key.find('.', kKeyPrefix.size()) != std::string_view::npos ||
                                                          key.ends_with("Char") || key.ends_with("applyQuotesToAll"));
  return is_for_key || find_setting(key, KnownSetting::Scope::Table) != nullptr;
}

Properties with_defaults(Properties settings, KnownSetting::Scope scope) {
  for (const SettingGroup& group : setting_groups()) {
    if (group.scope != scope) continue;
    for (const KnownSetting& known : group.settings) {
      // That a server's setting is missing can have a meaning.
      if (scope != KnownSetting::Scope::Server || !known.otherwise.empty()) {
        settings.emplace(known.key, known.otherwise);
      }
    }
  }
  return settings;
}

Properties keys_where(Properties settings, bool (*is_wanted)(std::string_view key)) {
  std::erase_if(settings, [&](const auto& entry) { return !is_wanted(entry.first); });
  return settings;
}

formats::TimeZone zone_named(std::string_view name) {
  static const formats::TimeZone kLocal = formats::TimeZone::local();
  return name.empty() || equals_ignoring_case(name, "LOCAL") ? kLocal : formats::TimeZone::named(name);
}

}  // namespace

std::string normal_key(std::string_view key) {
  const auto has = [&](std::string_view prefix) { return equals_ignoring_case(key.substr(0, prefix.size()), prefix); };
  if (has(kVariablePrefix)) return std::string(kVariablePrefix).append(key.substr(kVariablePrefix.size()));
  if (has(kSettingPrefix)) key.remove_prefix(kSettingPrefix.size());
  if (key == "mapred.output.compression.codec") return "mapreduce.output.fileoutputformat.compress.codec";
  return known_setting(lower(key)) != nullptr ? lower(key) : std::string(key);
}

bool is_for_server(std::string_view key) {
  return !is_for_lake(key) && starts_with_any(key, {"dipper.server.", "hadoop.", "hive.security.", "hive.server2.",
                                                    "hive.users.", "javax.", "ranger."});
}

bool is_for_lake(std::string_view key) {
  return (storage::is_store_setting(key) && key != kTrashKey) || metastore::is_client_setting(key);
}

void check_property(std::string_view key, const std::string& value) {
  kafka::refuse_code_setting(key, value);
  const KnownSetting* known = known_setting(key);
  if (known == nullptr) {
    if (!lower(key).starts_with("dipper.") || is_table_only(key)) return;
    if (find_setting(key, KnownSetting::Scope::Server) == nullptr) refuse_unknown(key);
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is read only when the server starts", key),
                Hint{"give it to dipper serve, with --hiveconf or in hive-site.xml"});
  }
  if (key == "hive.local.time.zone") zone_named(trim(value));
  if (key == "hive.metastore.uris") metastore::addresses_in(value);
  if (key == kTrashKey) trash_interval_in(value);
  if (key == kTimeoutKey) duration_property({{std::string(key), value}}, key, {}, std::chrono::seconds(1));
  if (parse_number<std::int64_t>(known->otherwise)) {
    integer_property({{std::string(key), value}}, key, 0, 0,
                     key == "dipper.file.bytes" || key == "dipper.spark.split.bytes" ? INT64_MAX : INT32_MAX);
  }
  const auto is_given = [&](std::string_view choice) { return equals_ignoring_case(choice, trim(value)); };
  if (known->choices.empty() || std::ranges::any_of(split(known->choices, '|'), is_given)) return;
  const std::string_view choices = trim(known->choices, "|");
  const bool is_fixed = choices.find('|') == std::string_view::npos;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be {}", key, excerpt(value)),
              Hint{is_fixed ? fmt::format("leave it out: Dipper implements only {}", excerpt(choices))
                            : fmt::format("it takes {}", choices)});
}

Properties server_settings(const Properties& given) {
  for (const auto& [key, value] : given) {
    if (key.starts_with("dipper.server.") && find_setting(key, KnownSetting::Scope::Server) == nullptr) {
      refuse_unknown(key);
    }
  }
  return with_defaults(given, KnownSetting::Scope::Server);
}

Settings::Settings(const Properties& starting, Secrets secrets) : starting_secrets_(secrets) {
  for (const auto& [key, value] : starting) {
    if (!is_for_server(key)) set(key, value);
  }
  starting_ = std::make_shared<Properties>(values_);
}

void Settings::set(std::string_view name, const std::string& value) {
  const std::string key = normal_key(name);
  if (key.starts_with("env:") || key.starts_with("system:")) {
    throw Error(ErrorCode::Unsupported, "statements cannot reach the environment or system properties",
                Hint{"pass a value with --hivevar"});
  }
  if (is_table_only(key)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is a table's property, not a setting", key),
                Hint{"give it in TBLPROPERTIES"});
  }
  check_property(key, value);
  values_[key] = value;
}

void Settings::reset(std::string_view name) {
  const std::string key = normal_key(name);
  values_.erase(key);
  if (const auto start = starting_->find(key); start != starting_->end()) values_.insert(*start);
}

void Settings::reset_all() {
  std::erase_if(values_, [](const auto& entry) { return !entry.first.starts_with(kVariablePrefix); });
  values_.insert(starting_->begin(), starting_->end());
}

std::chrono::milliseconds Settings::timeout() const {
  return duration_property(values_, kTimeoutKey, std::chrono::seconds(0), std::chrono::seconds(1));
}

std::chrono::milliseconds Settings::trash_interval() const { return trash_interval_in(word(kTrashKey)); }

std::optional<std::string> Settings::find(std::string_view name) const {
  const std::string key = normal_key(name);
  if (auto value = find_property(values_, key)) return value;
  const KnownSetting* known = known_setting(key);
  return known == nullptr ? std::nullopt : std::optional(std::string(known->otherwise));
}

std::string Settings::word(std::string_view key) const { return lower(trim(find(key).value_or(""))); }

std::int64_t Settings::number(std::string_view key) const {
  return integer_property({{std::string(key), word(key)}}, key, 0, 0);
}

Properties Settings::all() const { return with_defaults(values_, KnownSetting::Scope::Connection); }

Properties Settings::for_tables() const {
  return keys_where(values_, [](std::string_view key) {
    return !is_for_lake(key) &&
           starts_with_any(key, {"kafka.consumer.", "kafka.producer.", "hive.kafka.", "hive.avro.", "hive.lazysimple.",
                                 "hive.exec.compress.output", "mapreduce.output.fileoutputformat.compress.codec",
                                 "parquet.", "dipper.", "connect.hive.security."});
  });
}

Properties Settings::for_spark() const { return keys_where(values_, is_for_spark); }

Properties Settings::for_lake() const { return keys_where(values_, is_for_lake); }

Properties Settings::for_pipes() const {
  Properties chosen = keys_where(all(), [](std::string_view key) {
    return starts_with_any(
        key, {"dipper.pipe.bad.", "dipper.pipe.per.", "hive.default.nulls.", "hive.groupby.", "hive.int.timestamp.",
              "hive.mapred.mode", "hive.masking.", "hive.orderby.", "hive.strict.", "hive.support.quoted."});
  });
  chosen["hive.local.time.zone"] = dialect().zone.name();
  return chosen;
}

engine::Dialect Settings::dialect() const {
  // The older hive.mapred.mode, where it is set, decides for all the checks.
  const std::string mode = word("hive.mapred.mode");
  const auto checks = [&](std::string_view key) { return mode.empty() ? is_on(key) : mode == "strict"; };
  const bool by_position = is_on("hive.groupby.orderby.position.alias");
  return {.zone = zone_named(trim(find("hive.local.time.zone").value_or(""))),
          .nulls_last = is_on("hive.default.nulls.last"),
          .group_by_position = by_position || is_on("hive.groupby.position.alias"),
          .order_by_position = by_position || is_on("hive.orderby.position.alias"),
          .column_patterns = word("hive.support.quoted.identifiers") == "none",
          .integers_are_seconds = is_on("hive.int.timestamp.conversion.in.seconds"),
          .mask_hash_bits = word("hive.masking.algo") == "sha512" ? 512 : 256,
          .refuses_unsafe_comparisons = checks("hive.strict.checks.type.safety"),
          .refuses_time_number_casts = is_on("hive.strict.timestamp.conversion"),
          .refuses_cross_joins = checks("hive.strict.checks.cartesian.product"),
          .refuses_unlimited_sorts = checks("hive.strict.checks.orderby.no.limit")};
}

}  // namespace dipper::session
