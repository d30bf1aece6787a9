#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/config/properties.h"

/// Each setting is declared once, in a header of this folder. Code reads a setting through its declaration, and the
/// reference page is made from the declarations. `read` takes a session's settings, a server's or a table's properties.
/// It gives the default if the key is missing, and throws InvalidArgument for a value that the setting cannot take.
namespace dipper::settings {

struct Setting {
  enum class Type : std::uint8_t { Text, Choice, Number, Duration };

  /// Throws InvalidArgument unless the setting can take the value.
  void check(const std::string& value) const;
  [[nodiscard]] bool is_given(const Properties& properties) const { return properties.contains(key); }

  const char* key;
  const char* otherwise;
  /// A sentence or two in Markdown.
  const char* help;
  Type type = Type::Text;
  /// The words that a Choice takes, with `|` between.
  std::string_view choices;
  /// The range of a Number.
  std::int64_t least = 0;
  std::int64_t most = 0;
  /// What a bare number counts in a Duration.
  std::chrono::milliseconds unit{};
};

struct Text : Setting {
  constexpr Text(const char* name, const char* value, const char* meaning) : Setting{name, value, meaning} {}
  /// Without spaces around the value. An empty value gives the default.
  [[nodiscard]] std::string read(const Properties& properties) const;
  /// The value as it was given, if it was.
  [[nodiscard]] std::optional<std::string> find(const Properties& properties) const {
    return find_property(properties, key);
  }
};

struct Choice : Setting {
  constexpr Choice(const char* name, const char* value, const char* words, const char* meaning)
      : Setting{name, value, meaning, Type::Choice, words} {}
  /// The chosen word, as the declaration spells it.
  [[nodiscard]] std::string_view read(const Properties& properties) const;
  /// The chosen word's position among the choices.
  [[nodiscard]] std::size_t index(const Properties& properties) const;
};

struct Flag : Setting {
  constexpr Flag(const char* name, bool value, const char* meaning)
      : Setting{name, value ? "true" : "false", meaning, Type::Choice, "true|false"} {}
  [[nodiscard]] bool read(const Properties& properties) const;
};

struct Number : Setting {
  /// An empty default reads as 0.
  constexpr Number(const char* name, const char* value, std::int64_t low, std::int64_t high, const char* meaning)
      : Setting{name, value, meaning, Type::Number, {}, low, high} {}
  [[nodiscard]] std::int64_t read(const Properties& properties) const;
  [[nodiscard]] std::size_t count(const Properties& properties) const {
    return static_cast<std::size_t>(read(properties));
  }
};

struct Duration : Setting {
  constexpr Duration(const char* name, const char* value, std::chrono::milliseconds bare, const char* meaning)
      : Setting{name, value, meaning, Type::Duration, {}, 0, 0, bare} {}
  [[nodiscard]] std::chrono::milliseconds read(const Properties& properties) const;
};

enum class Scope : std::uint8_t {
  /// SET changes the setting for one connection. A table's property of the same key wins.
  Session,
  /// The server reads the setting once, when it starts.
  Server,
  /// The setting describes one table's data, so only TBLPROPERTIES can give it.
  Table,
};

/// One section of the reference page.
struct Group {
  std::string_view title;
  Scope scope;
  std::span<const Setting* const> settings;
};

std::span<const Group> groups();
/// Null if the scope has no such key.
const Setting* find(std::string_view key, Scope scope);

}  // namespace dipper::settings
