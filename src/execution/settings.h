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

/// One connection's settings and variables. A key with that prefix is a variable.
class Settings {
 public:
  /// A server's secrets are not its users', so `${key}` must not give them. Only the shell gives `${env:NAME}`,
  /// since a program that embeds Dipper may run others' statements.
  enum class Secrets : std::uint8_t { Own, OwnWithEnvironment, Withheld };

  Settings() = default;
  /// Leaves out the server's own. Throws as `set` does.
  Settings(const Properties& starting, Secrets secrets);

  /// Takes any key outside `dipper.*`, but checks the value of each that has an effect. Throws InvalidArgument or
  /// UnknownName.
  void set(std::string_view name, const std::string& value);
  /// These go back to the starting values. The second keeps the variables.
  void reset(std::string_view name);
  void reset_all();

  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  [[nodiscard]] bool is_given(std::string_view key) const { return values_.contains(key); }
  /// Whether a statement has given it another value than it had at the start.
  [[nodiscard]] bool is_changed(std::string_view key) const {
    return find_property(values_, key) != find_property(*starting_, key);
  }
  /// Reads a setting through its declaration. `set` has already checked the value.
  template <typename Declaration>
  [[nodiscard]] auto get(const Declaration& setting) const {
    return setting.read(values_);
  }
  /// For how long the trash keeps files, or 0 if there is none.
  [[nodiscard]] std::chrono::milliseconds trash_interval() const;
  /// Includes the defaults.
  [[nodiscard]] Properties all() const;
  /// Those that stand in for properties that a table leaves out.
  [[nodiscard]] Properties for_tables() const;
  [[nodiscard]] Properties for_spark() const;
  /// Those of the stores and the metastore.
  [[nodiscard]] Properties for_lake() const;
  [[nodiscard]] bool uses_spark() const { return get(settings::kExecutionEngine) == "spark"; }
  [[nodiscard]] bool has_metastore() const { return !get(settings::kMetastoreUris).empty(); }
  /// Those that give a pipe's body its meaning, so that it keeps them for every run.
  [[nodiscard]] Properties for_pipes() const;
  /// As they were before any statement changed one.
  [[nodiscard]] Settings at_start() const { return {*starting_, starting_secrets_}; }
  /// Without the user, database and time.
  [[nodiscard]] engine::Dialect dialect() const;

  /// Replaces each `${name}` that is set. Throws InvalidArgument for a cycle, and LimitExceeded.
  [[nodiscard]] std::string substitute(std::string_view text) const;

 private:
  class Substitution;

  Properties values_;
  std::shared_ptr<const Properties> starting_ = std::make_shared<Properties>();
  Secrets starting_secrets_ = Secrets::Own;
};

/// Without `hiveconf:`. The prefixes, and the keys that have an effect, may be written in any letter case.
std::string normal_key(std::string_view key);
/// Whether a setting is the server's own, so that no session sees it.
bool is_for_server(std::string_view key);
/// Whether a setting says which metastore or store is used, or who logs in there.
bool is_for_lake(std::string_view key);
/// Whether a setting is given to Spark, where it can run any command.
inline bool is_for_spark(std::string_view key) { return key.starts_with("spark."); }

/// Adds the defaults of the server's own. Throws UnknownName for a `dipper.server.*` key that does not exist.
Properties server_settings(const Properties& given);

/// Throws UnknownName for a `dipper.*` key that does not exist, and InvalidArgument for a value that a known key cannot
/// take.
void check_property(std::string_view key, const std::string& value);

}  // namespace dipper::execution
