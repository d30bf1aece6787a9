#include "execution/site_files.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "common/config/environment.h"
#include "common/config/property_file.h"
#include "common/strings/text.h"
#include "execution/user.h"

namespace dipper::execution {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> from_environment(const std::string& name) {
  const std::string value = environment_variable(name.c_str());
  return value.empty() ? std::nullopt : std::optional(value);
}

/// Hadoop's configuration files, of which a later one overrides all that an earlier one has not marked final.
class SiteFiles {
 public:
  void read(const fs::path& path, int depth = 0) {
    constexpr int kMaxIncludes = 10;
    if (depth > kMaxIncludes) throw Error(ErrorCode::InvalidArgument, fmt::format("{} includes itself", path.string()));
    const std::string bytes = read_setting_file("--config", path);
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_buffer(bytes.data(), bytes.size()); !parsed) {
      const auto line = place_in(bytes, parsed.offset).lines + 1;
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("line {} of {} is not valid XML: {}", line, path.string(), lower(parsed.description())));
    }
    if (!document.child("configuration")) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("{} has no <configuration> element", path.string()),
                  Hint{"give a file such as hive-site.xml, or its folder"});
    }
    for (const pugi::xml_node node : document.child("configuration")) {
      const std::string_view name = node.name();
      if (name == "property") {
        add(node, path);
      } else if (name.ends_with(":include")) {
        const fs::path other = path.parent_path() / node.attribute("href").value();
        if (fs::exists(other) || !node.first_child()) read(other, depth + 1);
      } else if (node.type() == pugi::node_element) {
        throw Error(ErrorCode::InvalidArgument,
                    fmt::format("{} has <{}> in the place of a <property>", path.string(), name));
      }
    }
  }

  /// An empty value is no value, and Java's system properties only serve as variables.
  [[nodiscard]] Properties settings() const {
    Properties result;
    for (const auto& [key, value] : values_) {
      if (!value.empty() && !key.starts_with("system:") && !key.starts_with("env:")) result[key] = expanded(value);
    }
    return result;
  }

 private:
  void add(pugi::xml_node property, const fs::path& path) {
    const auto part = [&](const char* name) {
      return std::string(trim(property.attribute(name).as_string(property.child_value(name))));
    };
    const std::string key = part("name");
    if (key.empty() || (!property.child("value") && !property.attribute("value") && !property.child("description"))) {
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("a property in {} lacks its <name> or <value>", path.string()));
    }
    if (final_.contains(key)) return;
    values_[key] = part("value");
    if (equals_ignoring_case(part("final"), "true")) final_.insert(key);
  }

  [[nodiscard]] std::optional<std::string> variable(std::string name) const {
    if (name.starts_with("env.")) {
      const std::size_t dash = std::min(name.find('-'), name.size());
      if (auto value = from_environment(std::string(trim_end(name.substr(4, dash - 4), ":")))) return value;
      return dash < name.size() ? std::optional(name.substr(dash + 1)) : std::nullopt;
    }
    if (auto value = find_property(values_, name)) return value;
    if (name.starts_with("system:")) name.erase(0, name.find(':') + 1);
    if (name == "user.name") return User::of_process().name;
    if (name == "user.home") return from_environment("HOME");
    return name == "java.io.tmpdir" ? std::optional(fs::temp_directory_path().string()) : std::nullopt;
  }

  /// As in Hadoop, 20 variables at most, and one that is not known stays as it is.
  [[nodiscard]] std::string expanded(std::string value) const {
    constexpr int kMaxVariables = 20;
    std::size_t start = 0;
    for (int count = 0; count < kMaxVariables; ++count) {
      start = value.find("${", start);
      const std::size_t end = value.find('}', start);
      if (end == std::string::npos) break;
      const std::optional<std::string> meaning = variable(value.substr(start + 2, end - start - 2));
      if (meaning) {
        value.replace(start, end + 1 - start, *meaning);
      } else {
        start = end;
      }
    }
    return value;
  }

  Properties values_;
  std::set<std::string> final_;
};

}  // namespace

Properties read_site_files(const std::optional<fs::path>& given) {
  std::error_code unknown;
  const bool is_file = given && !fs::is_directory(*given, unknown);
  fs::path folder;
  if (given) {
    folder = is_file ? given->parent_path() : *given;
  } else if (const auto named = from_environment("HIVE_CONF_DIR")) {
    folder = *named;
  } else if (const auto home = from_environment("HIVE_HOME")) {
    folder = fs::path(*home) / "conf";
  }
  SiteFiles files;
  const std::optional<std::string> hadoop = from_environment("HADOOP_CONF_DIR");
  for (const char* name : {"core-site.xml", "hdfs-site.xml"}) {
    if (hadoop && fs::exists(fs::path(*hadoop) / name, unknown)) files.read(fs::path(*hadoop) / name);
  }
  if (!given && folder.empty()) return files.settings();
  for (const std::string_view name :
       {"core-site.xml", "hdfs-site.xml", "hive-site.xml", "hiveserver2-site.xml", "ranger-hive-security.xml"}) {
    const bool is_asked_for = given && !is_file && name == "hive-site.xml";
    if (is_asked_for ||
        ((!is_file || name == "core-site.xml" || name == "hdfs-site.xml") && fs::exists(folder / name, unknown))) {
      files.read(folder / name);
    }
  }
  if (is_file) files.read(*given);
  return files.settings();
}

}  // namespace dipper::execution
