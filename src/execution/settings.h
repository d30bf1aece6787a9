#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/config/properties.h"
#include "engine/dialect.h"
#include "settings/files.h"
#include "settings/queries.h"

namespace dipper::execution {

inline constexpr std::string_view kVariablePrefix = "hivevar:";

/// One connection's settings and variables. A key that starts with `kVariablePrefix` is a variable.
class Settings {
 public:
  /// What substitution may reveal. `${key}` must not show a server's secrets to its users. Only the shell expands
  /// `${env:NAME}`, because a program that embeds Dipper may run other people's statements.
  enum class Secrets : std::uint8_t { Own, OwnWithEnvironment, Withheld };

  Settings() = default;
  /// Leaves out the server-only settings. Throws as `set` does.
  Settings(const Properties& starting, Secrets secrets);

  /// Accepts any key outside `dipper.*`, and checks the value of every key that has an effect. Throws InvalidArgument
  /// or UnknownName.
  void set(std::string_view name, const std::string& value);
  /// `reset` and `reset_all` restore the starting values. `reset_all` keeps the variables.
  void reset(std::string_view name);
  void reset_all();

  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  [[nodiscard]] bool is_given(std::string_view key) const { return values_.contains(key); }
  /// Whether a statement has changed the key from its starting value.
  [[nodiscard]] bool is_changed(std::string_view key) const {
    return find_property(values_, key) != find_property(*starting_, key);
  }
  /// Reads a setting through its declaration. `set` has already checked the value.
  template <typename Declaration>
  [[nodiscard]] auto get(const Declaration& setting) const {
    return setting.read(values_);
  }
  /// How long the trash keeps files, or 0 if the trash is off.
  [[nodiscard]] std::chrono::milliseconds trash_interval() const;
  /// All settings and variables, including the defaults.
  [[nodiscard]] Properties all() const;
  /// The settings that serve as defaults for table properties.
  [[nodiscard]] Properties for_tables() const;
  [[nodiscard]] Properties for_spark() const;
  /// The settings for the stores and the metastore.
  [[nodiscard]] Properties for_lake() const;
  [[nodiscard]] bool uses_spark() const { return get(settings::kExecutionEngine) == "spark"; }
  [[nodiscard]] bool has_metastore() const { return !get(settings::kMetastoreUris).empty(); }
  /// The settings that affect the meaning of a pipe's body. A pipe stores them for all its runs.
  [[nodiscard]] Properties for_pipes() const;
  /// The settings as they were before any statement ran.
  [[nodiscard]] Settings at_start() const { return {*starting_, starting_secrets_}; }
  /// The dialect that the settings choose. The user, database and time are left unset.
  [[nodiscard]] engine::Dialect dialect() const;

  /// Replaces each `${name}` that is set. Throws InvalidArgument for a cycle, and LimitExceeded.
  [[nodiscard]] std::string substitute(std::string_view text) const;

 private:
  class Substitution;

  Properties values_;
  std::shared_ptr<const Properties> starting_ = std::make_shared<Properties>();
  Secrets starting_secrets_ = Secrets::Own;
};

/// The canonical key, without `hiveconf:`. Prefixes and known keys may be written in any letter case.
std::string normal_key(std::string_view key);
/// Whether a setting is server-only, and so hidden from sessions.
bool is_for_server(std::string_view key);
/// Whether a setting says which metastore or store is used, or who logs in there.
bool is_for_lake(std::string_view key);
/// Whether a setting is passed to Spark. Such a setting can make Spark run any command.
inline bool is_for_spark(std::string_view key) { return key.starts_with("spark."); }

/// Adds the defaults of the server-only settings. Throws UnknownName for an unknown `dipper.server.*` key.
Properties server_settings(const Properties& given);

/// Throws UnknownName for an unknown `dipper.*` key, and InvalidArgument for an invalid value of a known key.
void check_property(std::string_view key, const std::string& value);

}  // namespace dipper::execution
