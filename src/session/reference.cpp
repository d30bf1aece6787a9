#include "session/reference.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/strings/text.h"
#include "engine/functions/registry.h"
#include "settings/setting.h"

namespace dipper::session {
namespace {

constexpr std::string_view kFunctionsIntroduction = R"(# Functions

`dipper --reference functions` prints this page from the table that binds calls. `DESCRIBE FUNCTION name` shows one entry.

A NULL argument gives NULL unless the entry says otherwise, and aggregates pass over NULLs. A `string` parameter takes any
primitive value as its text, while `text` takes only STRING, VARCHAR and CHAR. `int` takes any integer. `double`, `date` and
`timestamp` also take text, which gives NULL if it does not parse. The result `same` has the first argument's type.
)";

constexpr std::string_view kSettingsIntroduction = R"(# Settings

`dipper --reference settings` prints this page from the table that checks them. Give one with `SET key=value`, with
`--hiveconf key=value`, or in [`hive-site.xml`](server.md#settings). A table's own property wins over a setting. The server's
are read only when it starts. Times take Hive's units, such as `30s` or `4h`.

An unknown `dipper.*` key is an error, while Hive's, Tez's and MapReduce's tuning keys have no effect. Other programs' keys
are on the pages for [consumers](kafka-tables.md#properties), [producers](writing.md#settings), [their logins](logins.md),
[formats](formats.md), [S3 and HDFS](stores.md), [the metastore](metastore.md), [the server's logins](server-logins.md) and
[Ranger](security.md#ranger).
)";

std::string in_cell(std::string_view text) { return fmt::to_string(fmt::join(split(text, '|'), "\\|")); }

}  // namespace

std::string function_reference() {
  std::string page(kFunctionsIntroduction);
  for (const engine::Family& family : engine::function_families()) {
    page += fmt::format("\n## {}\n\n| Names | Calls | Gives |\n|---|---|---|\n", family.title);
    for (const engine::Function& function : family.functions) {
      if (function.names.starts_with('$')) continue;
      const std::string names = fmt::format("`{}`", fmt::join(split(function.names, ' '), "`, `"));
      page += fmt::format("| {} | `{}` | {} |\n", in_cell(names),
                          join(engine::describe_overloads(function, ""), "`<br>`"), in_cell(function.summary));
    }
  }
  return page;
}

std::string setting_reference() {
  std::string page(kSettingsIntroduction);
  for (const settings::Group& group : settings::groups()) {
    page += fmt::format("\n## {}\n\n| Key | Default | Meaning |\n|---|---|---|\n", group.title);
    for (const settings::Setting* setting : group.settings) {
      const std::string_view otherwise = setting->otherwise;
      const std::string_view choices = setting->choices;
      const bool lists_choices = !choices.empty() && choices != "true|false";
      page += fmt::format(
          "| `{}` | {} | {}{} |\n", setting->key, otherwise.empty() ? "" : fmt::format("`{}`", otherwise),
          setting->help,
          lists_choices ? fmt::format(" One of `{}`.", fmt::join(split(trim(choices, "|"), '|'), "`, `")) : "");
    }
  }
  return page;
}

}  // namespace dipper::session
