#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

/// An empty optional is JSON's null.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& form, const std::optional<T>& value) { form = value ? json(*value) : json(); }
  static void from_json(const json& form, std::optional<T>& value) {
    value = form.is_null() ? std::nullopt : std::optional(form.get<T>());
  }
};

namespace dipper {

/// Serialises as CBOR, which unlike JSON allows any bytes in a string.
inline std::string to_cbor(const nlohmann::json& json) {
  std::string bytes;
  nlohmann::json::to_cbor(json, bytes);
  return bytes;
}

}  // namespace dipper
