#include "engine/functions/registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <map>

#include "common/strings/text.h"
#include "engine/functions/families.h"
#include "engine/functions/signature.h"

namespace dipper::engine {
namespace {

Family family(std::string_view title, std::initializer_list<Functions (*)()> files) {
  Family result{title};
  for (const auto file : files) std::ranges::move(file(), std::back_inserter(result.functions));
  return result;
}

const std::map<std::string_view, const Function*>& by_name() {
  static const auto kIndex = [] {
    std::map<std::string_view, const Function*> index;
    for (const Family& each : function_families()) {
      for (const Function& function : each.functions) {
        for (const std::string_view name : split(function.names, ' ')) index.emplace(name, &function);
      }
    }
    return index;
  }();
  return kIndex;
}

bool is_among(std::string_view name, std::string_view names) { return std::ranges::count(split(names, ' '), name) > 0; }

std::string_view why_left_out(std::string_view name) {
  if (name.starts_with("ds_") || is_among(name, "bloom_filter in_bloom_filter")) {
    return "it works on sketches, which Dipper does not have";
  }
  if (name.starts_with("st_")) return "it is a geospatial function, which Dipper does not have";
  if (is_among(name, "ngrams context_ngrams matchpath")) return "it mines text or paths, which Dipper does not do";
  if (is_among(name, "reflect reflect2 java_method")) {
    return "it calls Java; use CREATE MACRO, or CREATE FUNCTION with a native library";
  }
  if (name == "in_file") return "it reads a file; use IN with a subquery";
  if (name.starts_with("noop") || name.starts_with("udfto") || name.starts_with("exception_in_vertex") ||
      name.find("compute_bit_vector") != std::string_view::npos ||
      is_among(
          name,
          "$sum0 assert_true_oom bucket_number cardinality_violation cast_format current_authorizer current_groups "
          "datetime_legacy_hybrid_calendar deserialize enforce_constraint get_llap_splits get_splits get_sql_schema "
          "internal_interval replicate_rows restrict_information_schema split_map_privs sq_count_check surrogate_key "
          "toarray tomap tostruct validate_acid_sort_order when windowingtablefunction")) {
    return "it is internal to Hive";
  }
  return {};
}

}  // namespace

const std::vector<Family>& function_families() {
  static const std::vector<Family> kFamilies = [] {
    std::vector<Family> all;
    all.push_back(family("Operators", {arithmetic_operators, comparison_operators}));
    all.push_back(family("Conditions and casts", {conditional_functions, cast_functions, inferred_text_functions}));
    all.push_back(family("Numbers", {math_functions, rounding_functions}));
    all.push_back(
        family("Text", {text_functions, word_functions, pattern_functions, formatting_functions, url_functions}));
    all.push_back(family("Encodings, hashes and masks", {encoding_functions, hash_functions, mask_functions}));
    all.push_back(family("Dates and times", {calendar_functions, time_functions}));
    all.push_back(family("Arrays, maps, structs and unions", {constructor_functions, array_functions}));
    all.push_back(family("JSON and XML", {json_functions, xml_functions}));
    all.push_back(family("Kafka", {header_functions}));
    all.push_back(family("Aggregates", {aggregate_functions, statistics_functions, distribution_functions}));
    all.push_back(family("Windows", {window_functions}));
    all.push_back(family("Table functions", {table_functions}));
    all.push_back(family("The connection", {connection_functions, native_functions, host_functions}));
    return all;
  }();
  return kFamilies;
}

const Function* find_function(std::string_view name) {
  const auto found = by_name().find(name);
  return found == by_name().end() || name.starts_with('$') ? nullptr : found->second;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : by_name()) {
    if (!name.starts_with('$')) names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> describe_overloads(const Function& function, std::string_view name) {
  std::vector<std::string> lines;
  for (const Overload& overload : function.overloads) lines.push_back(Signature(overload.signature).describe(name));
  return lines;
}

Error unknown_function(const std::string& name, std::vector<std::string> others) {
  if (const std::string_view reason = why_left_out(name); !reason.empty()) {
    return {ErrorCode::Unsupported, fmt::format("the function {} is not supported: {}", name, reason)};
  }
  std::ranges::move(function_names(), std::back_inserter(others));
  return {ErrorCode::UnknownName, fmt::format("there is no function `{}`", name),
          suggest(name, others, "SHOW FUNCTIONS lists them")};
}

KeyedOverload overload_at(std::string_view key) {
  const std::size_t mark = std::min(key.find('#'), key.size());
  const Function& function = *by_name().at(key.substr(0, mark));
  return {function, function.overloads.at(mark == key.size() ? 0 : std::stoul(std::string(key.substr(mark + 1))))};
}

}  // namespace dipper::engine
