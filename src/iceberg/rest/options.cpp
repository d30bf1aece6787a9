#include "iceberg/rest/options.h"

#include <fmt/format.h>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"

namespace dipper::iceberg::rest {

Options::Options(std::string catalog, const Properties& settings) : catalog_(std::move(catalog)) {
  for (const auto& setting : settings) {
    if (!catalog_.empty() && catalog_of_setting(setting.first) == catalog_) settings_.insert(setting);
  }
}

std::string Options::key(std::string_view option) const {
  return fmt::format("{}{}.{}", kSettingPrefix, catalog_, option);
}

std::string Options::get(std::string_view option, std::string_view otherwise) const {
  const std::string name = key(option);
  const std::string value = holds_secret(name) ? secret_setting(settings_, name) : text_setting(settings_, name);
  return std::string(trim(value).empty() ? otherwise : trim(value));
}

Properties Options::starting_with(std::string_view start) const {
  Properties found;
  for (const auto& setting : settings_) {
    const std::string option = setting.first.substr(key("").size());
    if (option.starts_with(start)) found.emplace(option, get(option));
  }
  return found;
}

bool Options::is_rest() const {
  return equals_ignoring_case(get("type"), "rest") || get("catalog-impl") == "org.apache.iceberg.rest.RESTCatalog";
}

}  // namespace dipper::iceberg::rest
