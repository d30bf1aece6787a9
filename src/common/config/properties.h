#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dipper {

/// Table properties or settings. Keys are case-sensitive, as in Hive.
using Properties = std::map<std::string, std::string, std::less<>>;

/// Receives a remark for the user that does not stop the statement.
using NoticeSink = std::function<void(const std::string&)>;
inline void ignore_notice(const std::string& /*text*/) {}

std::optional<std::string> find_property(const Properties& properties, std::string_view key);

// The next three functions ignore the value's case and outer spaces, and throw InvalidArgument with the key's name.
bool boolean_property(const Properties& properties, std::string_view key, bool otherwise);
std::int64_t integer_property(const Properties& properties, std::string_view key, std::int64_t otherwise,
                              std::int64_t least, std::int64_t most = INT32_MAX);
/// The index of the value among `choices`. The first choice is the default.
std::size_t choice_property(const Properties& properties, std::string_view key,
                            const std::vector<std::string_view>& choices);

bool holds_secret(std::string_view key);
/// Whether any key that holds a secret has a value.
bool has_secret(const Properties& properties);
/// The value, or a placeholder if the key holds a secret.
std::string printable_value(std::string_view key, const std::string& value);
/// Returns the statement with a `*` in place of each byte of any value that it assigns to a secret key.
std::string hide_secrets(std::string statement);

}  // namespace dipper
