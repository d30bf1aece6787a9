#include "engine/dimension/first_steps.h"

#include <fmt/format.h>

#include "engine/dimension/sql.h"

namespace dipper::engine::dimension {

Translation FirstSteps::busy_keys() const {
  return {fmt::format("SELECT {0} FROM ({1}) GROUP BY {0} HAVING count(*) > 1 OR bool_or(d)", keys(), batch())};
}

std::string FirstSteps::joined_to_busy(std::string_view kind) const {
  const std::string events = new_events(roles_.type == 2 ? now() : "0");
  const auto matches = [](std::size_t key) {
    return fmt::format("e.{0} IS NOT DISTINCT FROM busy.{0}", value_of(key));
  };
  return busy_keys_ == 0 ? events
                         : fmt::format("SELECT e.* FROM ({}) e {} JOIN {} busy ON {}", events, kind,
                                       held_rows_name(kBusyKeys), each(roles_.keys, matches, " AND "));
}

std::string FirstSteps::all_events() const { return joined_to_busy("SEMI"); }

std::string FirstSteps::lone() const { return judge_lone(roles_, joined_to_busy("ANTI")); }

std::string FirstSteps::of_verdicts(const std::string& items, std::string_view condition) const {
  const auto from = [&](const std::string& verdicts) {
    return fmt::format("SELECT {} FROM {} WHERE {}", items, verdicts, condition);
  };
  return from("(" + lone() + ")") + (busy_keys_ == 0 ? "" : " UNION ALL " + from(held_rows_name(kJudged)));
}

Translation FirstSteps::totals() const {
  // A busy key counts as updated if it ends with versions that are all closed.
  const std::string is_live = roles_.type == 2 ? fmt::format("r{}", roles_.is_current) : "TRUE";
  const std::string of_busy =
      busy_keys_ == 0 ? "SELECT 0 AS live_keys, 0 AS shown_keys, 0 AS shown_rows, 0 AS kept_rows"
                      : fmt::format(
                            "SELECT count(*) FILTER (shown AND {0}) AS live_keys, (SELECT count(*) FROM (SELECT "
                            "DISTINCT {1} FROM {2} WHERE shown)) AS shown_keys, count(*) FILTER (shown) AS shown_rows, "
                            "count(*) FILTER (kept) AS kept_rows FROM {2}",
                            is_live, keys(), held_rows_name(kJudged));
  return {fmt::format("SELECT lone_keys + live_keys, CAST(shown_keys - live_keys AS bigint), CAST({} - shown_keys AS "
                      "bigint), lone_keys + shown_rows, lone_kept + kept_rows FROM (SELECT count(*) AS lone_keys, "
                      "count(*) FILTER (kept) AS lone_kept FROM ({})), ({})",
                      busy_keys_, lone(), of_busy),
          std::vector<Field>(5, {"", Kind::BigInt})};
}

Translation FirstSteps::rows() const {
  const auto column = [](std::size_t index) { return fmt::format("r{}", index); };
  // With neighbouring keys in one file, changes to recent keys rewrite few files.
  return {fmt::format("{} ORDER BY {}", of_verdicts(each(first_indexes(values_.size()), column), "shown"),
                      each(roles_.keys, column)),
          roles_.columns};
}

Translation FirstSteps::events() const {
  return {of_verdicts(each(roles_.given, value_of) + ", s, d", "kept"), roles_.hidden_columns()};
}

}  // namespace dipper::engine::dimension
