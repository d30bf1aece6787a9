#include "execution/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "common/config/duration.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "iceberg/rest/options.h"
#include "kafka/login_settings.h"
#include "metastore/client.h"
#include "settings/files.h"
#include "settings/iceberg_pipes.h"
#include "settings/queries.h"
#include "settings/setting.h"
#include "storage/storage.h"

namespace dipper::execution {
namespace {

constexpr std::string_view kSettingPrefix = "hiveconf:";

/// Hadoop's minutes may have a fraction.
std::chrono::milliseconds trash_interval_in(const std::string& text) {
  constexpr double kMostMinutes = 1e9;
  const std::optional<double> minutes = parse_number<double>(trim(text));
  if (!minutes || !(*minutes >= 0)) {
    return duration_property({{std::string(settings::kTrashInterval.key), text}}, settings::kTrashInterval.key, {},
                             std::chrono::minutes(1));
  }
  return std::chrono::milliseconds(std::llround(std::min(*minutes, kMostMinutes) * 60'000));
}

const settings::Setting* known_setting(std::string_view key) { return settings::find(key, settings::Scope::Session); }

[[noreturn]] void refuse_unknown(std::string_view key) {
  std::vector<std::string> keys;
  for (const settings::Group& group : settings::groups()) {
    if ((group.scope == settings::Scope::Server) != is_for_server(key)) continue;
    for (const settings::Setting* each : group.settings) keys.emplace_back(each->key);
  }
  throw Error(ErrorCode::UnknownName, fmt::format("there is no setting {}", excerpt(key)),
              suggest(key, keys, is_for_server(key) ? "dipper --reference settings lists them" : "SET lists them"));
}

bool is_table_only(std::string_view key) {
  // After `dipper.key.` may come any property of the key's format. All but OpenCSVSerde's have a dot.
  constexpr std::string_view kKeyPrefix = "dipper.key.";
  const bool is_for_key = key.starts_with(kKeyPrefix) && (key.find('.', kKeyPrefix.size()) != std::string_view::npos ||
                                                          key.ends_with("Char") || key.ends_with("applyQuotesToAll"));
  return is_for_key || settings::find(key, settings::Scope::Table) != nullptr;
}

Properties with_defaults(Properties settings, settings::Scope scope) {
  for (const settings::Group& group : settings::groups()) {
    if (group.scope != scope) continue;
    for (const settings::Setting* known : group.settings) {
      // That a server's setting is missing can have a meaning.
      if (scope != settings::Scope::Server || *known->otherwise != 0) {
        settings.emplace(known->key, known->otherwise);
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
  if (key == "mapred.output.compression.codec") return settings::kOutputCodec.key;
  if (has(iceberg::rest::kSettingPrefix)) {
    // SQL's names have no letter case, so neither has a catalog's.
    const std::size_t end = std::min(key.find('.', iceberg::rest::kSettingPrefix.size()), key.size());
    return lower(key.substr(0, end)).append(key.substr(end));
  }
  return known_setting(lower(key)) != nullptr ? lower(key) : std::string(key);
}

bool is_for_server(std::string_view key) {
  return !is_for_lake(key) && starts_with_any(key, {"dipper.server.", "hadoop.", "hive.security.", "hive.server2.",
                                                    "hive.users.", "javax.", "ranger."});
}

bool is_for_lake(std::string_view key) {
  return (storage::is_store_setting(key) && key != settings::kTrashInterval.key) || metastore::is_client_setting(key) ||
         key.starts_with(iceberg::rest::kSettingPrefix);
}

void check_property(std::string_view key, const std::string& value) {
  kafka::refuse_code_setting(key, value);
  const settings::Setting* known = known_setting(key);
  if (known == nullptr) {
    if (!lower(key).starts_with("dipper.") || is_table_only(key)) return;
    if (key.starts_with(settings::kPipePositionPrefix)) return;
    if (settings::find(key, settings::Scope::Server) == nullptr) refuse_unknown(key);
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is read only when the server starts", key),
                Hint{"give it to dipper serve, with --hiveconf or in hive-site.xml"});
  }
  if (key == settings::kTimeZone.key) zone_named(trim(value));
  if (key == settings::kMetastoreUris.key) metastore::addresses_in(value);
  if (key == settings::kTrashInterval.key) trash_interval_in(value);
  known->check(value);
}

Properties server_settings(const Properties& given) {
  for (const auto& [key, value] : given) {
    if (key.starts_with("dipper.server.") && settings::find(key, settings::Scope::Server) == nullptr) {
      refuse_unknown(key);
    }
  }
  return with_defaults(given, settings::Scope::Server);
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

std::chrono::milliseconds Settings::trash_interval() const { return trash_interval_in(get(settings::kTrashInterval)); }

std::optional<std::string> Settings::find(std::string_view name) const {
  const std::string key = normal_key(name);
  if (auto value = find_property(values_, key)) return value;
  const settings::Setting* known = known_setting(key);
  return known == nullptr ? std::nullopt : std::optional(std::string(known->otherwise));
}

Properties Settings::all() const { return with_defaults(values_, settings::Scope::Session); }

Properties Settings::for_tables() const {
  return keys_where(values_, [](std::string_view key) {
    return !is_for_lake(key) &&
           starts_with_any(key, {"kafka.consumer.", "kafka.producer.", "hive.kafka.", "hive.avro.", "hive.lazysimple.",
                                 settings::kCompressOutput.key, settings::kOutputCodec.key, "parquet.", "orc.",
                                 "avro.output.", "hive.optimize.index.filter", "dipper.", "connect.hive.security."});
  });
}

Properties Settings::for_spark() const { return keys_where(values_, is_for_spark); }

Properties Settings::for_lake() const { return keys_where(values_, is_for_lake); }

Properties Settings::for_pipes() const {
  Properties chosen = keys_where(all(), [](std::string_view key) {
    return starts_with_any(
        key, {"dipper.debezium.", "dipper.pipe.add.", "dipper.pipe.bad.", "dipper.pipe.per.", "hive.default.nulls.",
              "hive.groupby.", "hive.int.timestamp.", settings::kMapredMode.key, "hive.masking.", "hive.orderby.",
              "hive.strict.", "hive.support.quoted."});
  });
  chosen.merge(keys_where(values_, [](std::string_view key) { return key.starts_with("dipper.path."); }));
  chosen[settings::kTimeZone.key] = dialect().zone.name();
  return chosen;
}

engine::Dialect Settings::dialect() const {
  // The older hive.mapred.mode, where it is set, decides for all the checks.
  const std::string_view mode = get(settings::kMapredMode);
  const auto checks = [&](const settings::Flag& check) { return mode.empty() ? get(check) : mode == "strict"; };
  const bool by_position = get(settings::kPositionAlias);
  return {.zone = zone_named(trim(get(settings::kTimeZone))),
          .nulls_last = get(settings::kNullsLast),
          .group_by_position = by_position || get(settings::kGroupByPosition),
          .order_by_position = by_position || get(settings::kOrderByPosition),
          .column_patterns = get(settings::kQuotedIdentifiers) == "none",
          .integers_are_seconds = get(settings::kIntegersAreSeconds),
          .mask_hash_bits = get(settings::kMaskingAlgorithm) == "sha512" ? 512 : 256,
          .refuses_unsafe_comparisons = checks(settings::kStrictTypes),
          .refuses_time_number_casts = get(settings::kStrictTimestamps),
          .refuses_cross_joins = checks(settings::kStrictCrossJoins),
          .refuses_unlimited_sorts = checks(settings::kStrictOrderBy)};
}

}  // namespace dipper::execution
