#include "engine/scan_plan_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hiveql/parser.h"
#include "hiveql/printer.h"

namespace dipper {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by argument-dependent look-up.
void to_json(nlohmann::json& json, const Field& field) { json = {field.name, hiveql::print(field.type)}; }
void from_json(const nlohmann::json& json, Field& field) {
  field = {json.at(0), hiveql::parse_type(json.at(1).get<std::string>())};
}
// NOLINTEND(misc-use-internal-linkage)

namespace kafka {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OffsetRange, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Split, partition, offsets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Topic, name, id)
}  // namespace kafka

namespace scan {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Definition, name, columns, properties)
}

namespace engine {

std::string save_plan(const scan::Plan& plan) {
  return nlohmann::json{
      {"table", plan.table->definition()}, {"topic", plan.snapshot.info.topic}, {"ranges", plan.ranges}}
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

scan::Plan load_plan(std::string_view bytes, const Cancellation& cancellation) {
  const auto json = nlohmann::json::parse(bytes);
  // Leaders are left out. A reader that knows none asks the cluster.
  return {std::make_shared<scan::Table>(
              json.at("table"), [](const std::string& /*notice*/) {}, cancellation),
          {.info = {json.at("topic")}},
          json.at("ranges")};
}

std::string describe_ranges(const scan::Plan& plan) {
  std::string text;
  std::optional<std::int32_t> last;
  for (const auto& [partition, offsets] : plan.ranges) {
    text += partition == last ? ", " : fmt::format("{}partition {}: ", last ? "\n" : "", partition);
    text += fmt::format("[{}, {})", offsets.begin, offsets.end);
    last = partition;
  }
  return text.empty() ? "no offsets" : text;
}

}  // namespace engine
}  // namespace dipper
