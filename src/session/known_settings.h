#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace dipper::session {

/// A key that Dipper checks, and its line in the reference.
struct KnownSetting {
  enum class Scope : std::uint8_t {
    Connection,
    /// It is read once, when the server starts.
    Server,
    /// It says what one table holds, so a connection cannot give it to every table.
    Table,
  };

  std::string_view key;
  std::string_view otherwise;
  /// A sentence or two in Markdown.
  std::string_view meaning;
  /// Separated by `|`. Empty for a value that is checked where it is used.
  std::string_view choices;
};

struct SettingGroup {
  std::string_view title;
  KnownSetting::Scope scope;
  std::span<const KnownSetting> settings;
};

std::span<const SettingGroup> setting_groups();
/// Null if that scope has no such key.
const KnownSetting* find_setting(std::string_view key, KnownSetting::Scope scope);

}  // namespace dipper::session
