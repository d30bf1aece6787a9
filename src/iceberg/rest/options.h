#pragma once

#include <string>
#include <string_view>

#include "common/config/properties.h"

/// The client of Iceberg's REST catalog protocol.
namespace dipper::iceberg::rest {

/// A catalog's settings are `iceberg.catalog.<name>.<option>`, as in Hive. The name is in lower case.
inline constexpr std::string_view kSettingPrefix = "iceberg.catalog.";
/// An option that keeps the machine's AWS identity away from the catalog, whatever its value.
inline constexpr const char* kGivenKeysOnly = "given-keys-only";

/// The name of the catalog that a setting belongs to, or empty.
inline std::string_view catalog_of_setting(std::string_view key) {
  if (!key.starts_with(kSettingPrefix)) return {};
  key.remove_prefix(kSettingPrefix.size());
  const std::size_t dot = key.find('.');
  return dot == std::string_view::npos ? std::string_view() : key.substr(0, dot);
}

/// The options of one catalog. Errors name an option by its full key.
class Options {
 public:
  /// `settings` may have other settings too.
  Options(std::string catalog, const Properties& settings);

  [[nodiscard]] const std::string& catalog() const { return catalog_; }
  /// The settings of this catalog, by their full keys.
  [[nodiscard]] const Properties& settings() const { return settings_; }
  [[nodiscard]] std::string key(std::string_view option) const;
  /// Without outer spaces. A secret's references are resolved anew at each call. Throws InvalidArgument or Storage.
  [[nodiscard]] std::string get(std::string_view option, std::string_view otherwise = {}) const;
  /// The options whose names begin with `start`, by their names.
  [[nodiscard]] Properties starting_with(std::string_view start) const;
  [[nodiscard]] bool is_rest() const;

 private:
  std::string catalog_;
  Properties settings_;
};

}  // namespace dipper::iceberg::rest
