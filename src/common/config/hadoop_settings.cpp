#include "common/config/hadoop_settings.h"

#include "common/config/property_file.h"
#include "common/strings/text.h"

namespace dipper {

std::vector<std::string> list_of(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(text, separator)) {
    if (!trim(part).empty()) parts.emplace_back(trim(part));
  }
  return parts;
}

std::string filled(std::string pattern, std::string_view mark, const std::string& value) {
  for (std::size_t at = 0; (at = pattern.find(mark, at)) != std::string::npos; at += value.size()) {
    pattern.replace(at, mark.size(), value);
  }
  return pattern;
}

std::string text_setting(const Properties& settings, std::string_view key, std::string_view otherwise) {
  const std::string value(trim(find_property(settings, key).value_or("")));
  return value.empty() ? std::string(otherwise) : value;
}

std::string secret_setting(const Properties& settings, std::string_view key) {
  return resolve_references(key, find_property(settings, key).value_or(""));
}

}  // namespace dipper
