#include "engine/explain.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "common/strings/text.h"

namespace dipper::engine {
namespace {

void add_lines(const nlohmann::json& node, std::size_t depth, std::vector<std::string>& lines) {
  const auto name = node.at("name").get<std::string>();
  const nlohmann::json& details = node.at("extra_info");
  const bool is_runtime_filter =
      details.value("Expression", nlohmann::json()).dump().starts_with(fmt::format("\"{}(", kRuntimeFilter));
  if (trim(name) != "PROJECTION" && !is_runtime_filter) {
    std::string line = std::string(2 * depth++, ' ').append(trim(name));
    for (const char* key : {"Topic", "Table", "Join Type", "Origin"}) {
      if (details.contains(key)) line += " " + details[key].get<std::string>();
    }
    lines.push_back(std::move(line));
    // DuckDB makes a text of several lines an array, and iterating a single text gives that text.
    for (const nlohmann::json& range : details.value("Reads", nlohmann::json::array())) {
      lines.push_back(std::string(2 * depth, ' ') + range.get<std::string>());
    }
  }
  for (const nlohmann::json& child : node.at("children")) add_lines(child, depth, lines);
}

}  // namespace

std::vector<std::string> plan_lines(std::string_view json) {
  std::vector<std::string> lines;
  for (const nlohmann::json& root : nlohmann::json::parse(json)) add_lines(root, 0, lines);
  return lines;
}

}  // namespace dipper::engine
