#include "session/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/duration.h"
#include "common/error.h"
#include "common/text.h"
#include "hiveql/limits.h"
#include "kafka/login_settings.h"
#include "metastore/client.h"
#include "storage/storage.h"

namespace dipper::session {
namespace {

constexpr std::string_view kVariablePrefix = "hivevar:";
constexpr std::string_view kSettingPrefix = "hiveconf:";

struct Known {
  std::string_view key;
  std::string_view otherwise;
  /// Separated by `|`. Empty for a value that is checked where it is used.
  std::string_view choices;
};

constexpr std::string_view kTimeoutKey = "hive.query.timeout.seconds";
constexpr std::string_view kBoolean = "true|false";
constexpr auto kKnown = std::to_array<Known>({
    {"dipper.bad.records", "fail", "fail|null|skip"},
    {"dipper.file.bytes", "134217728"},
    {"dipper.follow", "false", kBoolean},
    {"dipper.hdfs.ca.location"},
    {"dipper.index.verify", "true", kBoolean},
    {"dipper.kafka.indexes", "true", kBoolean},
    {"dipper.kafka.max.batch.bytes", "268435456"},
    {"dipper.kafka.prune", "true", kBoolean},
    {"dipper.kafka.reader", "auto", "auto|direct|librdkafka"},
    {"dipper.kafka.shortcuts", "true", kBoolean},
    {"dipper.kafka.split.offsets", "0"},
    {"dipper.kerberos.keytab"},
    {"dipper.kerberos.principal"},
    {"dipper.lock.timeout.ms", "600000"},
    {"dipper.metastore.text.ranges", "true", kBoolean},
    {"dipper.pipe.bad.records.table"},
    {"dipper.pipe.per.run", "false", kBoolean},
    {"dipper.pipe.step.offsets", "2000000"},
    {"dipper.plan.copy", "false", kBoolean},
    {"dipper.schema.registry.auto.register", "true", kBoolean},
    {"dipper.schema.registry.basic.auth.user.info"},
    {"dipper.schema.registry.bearer.auth.token"},
    {"dipper.schema.registry.ssl.ca.location"},
    {"dipper.schema.registry.ssl.certificate.location"},
    {"dipper.schema.registry.ssl.key.location"},
    {"dipper.schema.registry.ssl.key.password"},
    {"dipper.schema.registry.timeout.ms", "15000"},
    {"dipper.snapshot.allow.empty", "false", kBoolean},
    {"dipper.spark.shuffle.tasks", "0"},
    {"dipper.spark.small.bytes", "67108864"},
    {"dipper.spark.small.rows", "200000"},
    {"dipper.spark.split.bytes", "0"},
    {"dipper.spark.split.offsets", "0"},
    {"dipper.spark.task.memory.mb", "1024"},
    {"dipper.spark.timeout.ms", "45000"},
    {"dipper.topics.registry.url"},
    {"hive.default.nulls.last", "true", kBoolean},
    {"hive.exec.drop.ignorenonexistent", "true", kBoolean},
    {"hive.exec.dynamic.partition", "true", kBoolean},
    {"hive.exec.dynamic.partition.mode", "nonstrict", "strict|nonstrict"},
    {"hive.exec.max.dynamic.partitions", "1000"},
    {"hive.exec.scratchdir"},
    {"hive.execution.engine", "local", "local|spark|mr|tez"},
    {"hive.groupby.orderby.position.alias", "false", kBoolean},
    {"hive.groupby.position.alias", "false", kBoolean},
    {"hive.local.time.zone", "LOCAL"},
    {"hive.mapred.mode", "", "strict|nonstrict|"},
    {"hive.metastore.uris"},
    {"hive.metastore.warehouse.dir"},
    {"hive.msck.path.validation", "throw", "throw|skip|ignore"},
    {"hive.orderby.position.alias", "true", kBoolean},
    {kTimeoutKey, "0s"},
    {"hive.strict.checks.cartesian.product", "false", kBoolean},
    {"hive.strict.checks.orderby.no.limit", "false", kBoolean},
    {"hive.strict.checks.type.safety", "true", kBoolean},
    {"hive.strict.timestamp.conversion", "true", kBoolean},
    {"hive.support.quoted.identifiers", "column", "column|none"},
    {"hive.variable.substitute", "true", kBoolean},
});

/// These say what one table holds, so a connection cannot give them to every table.
constexpr auto kTableOnly = std::to_array<std::string_view>({
    "dipper.format",
    "dipper.json.exact",
    "dipper.json.names",
    "dipper.kafka.short.names",
    "dipper.key.column",
    "dipper.key.format",
    "dipper.key.registry",
    "dipper.latest.per.key",
    "dipper.protobuf.message",
    "dipper.protobuf.schema.literal",
    "dipper.protobuf.schema.url",
    "dipper.scd",
    "dipper.schema.registry.subject",
    "dipper.schema.registry.url",
});

bool is_table_only(std::string_view key) {
  // After `dipper.key.` may come any property of the key's format. All but OpenCSVSerde's have a dot.
  constexpr std::string_view kKeyPrefix = "dipper.key.";
  const bool is_for_key = key.starts_with(kKeyPrefix) && (key.find('.', kKeyPrefix.size()) != std::string_view::npos ||
                                                          key.ends_with("Char") || key.ends_with("applyQuotesToAll"));
  return is_for_key || std::ranges::count(kTableOnly, key) > 0;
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
  return std::ranges::count(kKnown, lower(key), &Known::key) > 0 ? lower(key) : std::string(key);
}

/// Expands references from the inside out, so that one may build another's name.
class Settings::Substitution {
 public:
  explicit Substitution(const Settings& settings) : settings_(settings) {}

  std::string expand(std::string_view text) {
    std::string result;
    std::vector<std::size_t> openings;
    for (const char c : text) {
      result += c;
      if (result.ends_with("${")) openings.push_back(result.size() - 2);
      if (c != '}' || openings.empty()) continue;
      const std::string_view name =
          std::string_view(result).substr(openings.back() + 2, result.size() - openings.back() - 3);
      if (const auto value = value_of(name)) result.replace(openings.back(), std::string::npos, *value);
      openings.pop_back();
    }
    return result;
  }

 private:
  std::optional<std::string> value_of(std::string_view name) {
    constexpr std::size_t kMaxDepth = 40;
    constexpr std::size_t kMaxNameBytes = 1000;
    if (name.size() > kMaxNameBytes) return std::nullopt;
    auto value = settings_.find(std::string(kVariablePrefix).append(name));
    if (!value) value = settings_.find(name);
    if (!value) return std::nullopt;
    if (settings_.starting_secrets_ == Secrets::Withheld &&
        value == find_property(*settings_.starting_, normal_key(name))) {
      value = printable_value(name, *value);
    }
    if (depth_ == kMaxDepth) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("the variable {} refers to itself, or is nested over {} deep", excerpt(name), kMaxDepth));
    }
    bytes_ += value->size() + 1;
    if (bytes_ > 2 * hiveql::kMaxStatementBytes) throw hiveql::statement_too_long();
    ++depth_;
    value = expand(*value);
    --depth_;
    return value;
  }

  const Settings& settings_;
  std::size_t depth_ = 0;
  std::size_t bytes_ = 0;
};

bool is_for_server(std::string_view key) {
  constexpr std::array kPrefixes{"dipper.server.", "hadoop.", "hive.security.", "hive.server2.",
                                 "hive.users.",    "javax.",  "ranger."};
  return !is_for_lake(key) &&
         std::ranges::any_of(kPrefixes, [&](const char* prefix) { return key.starts_with(prefix); });
}

bool is_for_lake(std::string_view key) { return storage::is_store_setting(key) || metastore::is_client_setting(key); }

void check_property(std::string_view key, const std::string& value) {
  kafka::refuse_code_setting(key, value);
  const auto* known = std::ranges::find(kKnown, key, &Known::key);
  if (known == kKnown.end()) {
    if (!lower(key).starts_with("dipper.") || is_table_only(key)) return;
    std::vector<std::string> keys(kTableOnly.begin(), kTableOnly.end());
    for (const Known& each : kKnown) keys.emplace_back(each.key);
    throw Error(ErrorCode::UnknownName, fmt::format("there is no setting {}", excerpt(key)),
                suggest(key, keys, "SET lists them"));
  }
  if (key == "hive.local.time.zone") zone_named(trim(value));
  if (key == "hive.metastore.uris") metastore::addresses_in(value);
  if (key == kTimeoutKey) duration_property({{std::string(key), value}}, key, {}, std::chrono::seconds(1));
  if (parse_number<std::int64_t>(known->otherwise)) {
    integer_property({{std::string(key), value}}, key, 0, 0,
                     key == "dipper.file.bytes" || key == "dipper.spark.split.bytes" ? INT64_MAX : INT32_MAX);
  }
  if (known->choices.empty() || std::ranges::count(split(known->choices, '|'), lower(trim(value))) > 0) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be {}", key, excerpt(value)),
              Hint{fmt::format("it takes {}", trim(known->choices, "|"))});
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

std::optional<std::string> Settings::find(std::string_view name) const {
  const std::string key = normal_key(name);
  if (auto value = find_property(values_, key)) return value;
  const auto* known = std::ranges::find(kKnown, key, &Known::key);
  return known == kKnown.end() ? std::nullopt : std::optional(std::string(known->otherwise));
}

std::string Settings::word(std::string_view key) const { return lower(trim(find(key).value_or(""))); }

std::int64_t Settings::number(std::string_view key) const {
  return integer_property({{std::string(key), word(key)}}, key, 0, 0);
}

Properties Settings::all() const {
  Properties all = values_;
  for (const Known& known : kKnown) all.emplace(known.key, known.otherwise);
  return all;
}

Properties Settings::for_tables() const {
  Properties chosen = values_;
  std::erase_if(chosen, [](const auto& entry) {
    constexpr std::array kPrefixes{"kafka.consumer.",  "kafka.producer.", "hive.kafka.", "hive.avro.",
                                   "hive.lazysimple.", "parquet.",        "dipper.",     "connect.hive.security."};
    return is_for_lake(entry.first) ||
           std::ranges::none_of(kPrefixes, [&](const char* prefix) { return entry.first.starts_with(prefix); });
  });
  return chosen;
}

Properties Settings::for_spark() const {
  Properties chosen = values_;
  std::erase_if(chosen, [](const auto& entry) { return !is_for_spark(entry.first); });
  return chosen;
}

Properties Settings::for_lake() const {
  Properties chosen = values_;
  std::erase_if(chosen, [](const auto& entry) { return !is_for_lake(entry.first); });
  return chosen;
}

Properties Settings::for_pipes() const {
  Properties chosen = all();
  std::erase_if(chosen, [](const auto& entry) {
    constexpr std::array kPrefixes{"dipper.pipe.bad.", "dipper.pipe.per.",    "hive.default.nulls.",
                                   "hive.groupby.",    "hive.mapred.mode",    "hive.orderby.",
                                   "hive.strict.",     "hive.support.quoted."};
    return std::ranges::none_of(kPrefixes, [&](const char* prefix) { return entry.first.starts_with(prefix); });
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
          .refuses_unsafe_comparisons = checks("hive.strict.checks.type.safety"),
          .refuses_time_number_casts = is_on("hive.strict.timestamp.conversion"),
          .refuses_cross_joins = checks("hive.strict.checks.cartesian.product"),
          .refuses_unlimited_sorts = checks("hive.strict.checks.orderby.no.limit")};
}

std::string Settings::substitute(std::string_view text) const {
  return boolean_property(values_, "hive.variable.substitute", true) ? Substitution(*this).expand(text)
                                                                     : std::string(text);
}

}  // namespace dipper::session
