// Finds the words that can finish one that is being typed.
#include "statements/completion.h"

#include <algorithm>
#include <set>

#include "common/strings/text.h"
#include "engine/functions/registry.h"
#include "hiveql/printer.h"
#include "hiveql/token_stream.h"
#include "settings/topics.h"
#include "statements/statements.h"
#include "tables/kind.h"

namespace dipper::statements {
namespace {

constexpr std::string_view kCompletedKeywords =
    "add all alter analyze and apply array as asc between bigint binary boolean by cascade case cast changes "
    "columns comment create cross database databases date decimal delete desc describe distinct double drop else "
    "end except exists explain extended external false float following formatted from full function functions group "
    "having iceberg if in index indexes inner insert int intersect interval into is join lateral left like limit load "
    "location macro map merge msck not null nulls on optimize or order outer over overwrite parquet partition "
    "partitioned "
    "partitions pipe pipes preceding qualify rebuild rename repair replace reset rewrite right rlike rollback rows run "
    "select set "
    "show smallint source spec stored string struct table tables tablesample tblproperties temporary then timestamp "
    "tinyint topics true truncate unbounded union unset update use using values varchar view views when where "
    "window with";

bool is_name_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

/// Names with their dots and backticks, and every other character by itself. It takes text that does not parse.
std::vector<std::string_view> rough_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; (at = text.find_first_not_of(kWhitespace, at)) != std::string_view::npos;) {
    std::size_t end = at;
    for (bool quoted = false; end < text.size(); ++end) {
      quoted = quoted != (text[end] == '`');
      if (!quoted && text[end] != '`' && text[end] != '.' && !is_name_character(text[end])) break;
    }
    at += words.emplace_back(text.substr(at, std::max<std::size_t>(end - at, 1))).size();
  }
  return words;
}

std::string unquoted(std::string_view word) {
  std::string name = lower(word);
  std::erase(name, '`');
  return name;
}

bool precedes_table(std::string_view word) {
  return std::ranges::count(split("from join table into describe desc update", ' '), lower(word)) > 0;
}

class Completer {
 public:
  Completer(const CatalogScope& scope, std::string_view typed) : scope_(scope), typed_(typed), stem_(unquoted(typed)) {}

  void offer_keywords() {
    const bool in_capitals = !typed_.empty() && typed_ == upper(typed_);
    for (const std::string_view word : split(kCompletedKeywords, ' ')) {
      offer(word, in_capitals ? upper(word) : std::string(word));
    }
  }

  void offer_functions() {
    for (const std::vector<std::string>& names : {engine::function_names(), scope_.names.function_names()}) {
      for (const std::string& name : names) {
        if (is_letter(name[0]) && !hiveql::is_keyword(name)) offer(name, name + "(");
      }
    }
  }

  void offer_settings() {
    for (const auto& [key, value] : scope_.settings.all()) offer(key, key + "=");
  }

  void offer_databases(std::string_view suffix) {
    std::vector<std::string> names = scope_.names.database_names();
    if (scope_.topics.are_reachable()) names.emplace_back(tables::Topics::kDatabase);
    for (const std::string& name : names) offer(name, spelt(name).append(suffix));
  }

  void offer_tables() {
    if (!stem_.empty()) offer_databases(".");
    const std::size_t dot = stem_.find('.');
    const std::string database = dot == std::string::npos ? "" : stem_.substr(0, dot);
    for (const std::string& name : scope_.names.table_names(scope_.context.database)) offer(name, spelt(name));
    for (const std::string& name : scope_.names.table_names(database)) offer_within(database, name);
    for (const std::string& name : scope_.topics.are_reachable() ? scope_.topics.names() : std::vector<std::string>()) {
      offer(name, spelt(name));
      if (database == tables::Topics::kDatabase) offer_within(database, name);
    }
  }

  void offer_columns(std::string_view table_word) {
    const auto [database, name] = tables::split_name(unquoted(table_word), "");
    const catalog::Table table = scope_.names.require_readable({database, name});
    if (!scope_.access.allows(Right::See, table)) return;
    std::vector<Field> columns = tables::fields_of(table.columns);
    std::ranges::move(tables::fields_of(table.partition_keys), std::back_inserter(columns));
    if (has(table, Capability::Offsets)) columns = all_fields(scope_, table);
    scope_.policies.keep_readable(table, columns);
    if (settings::kKafkaShortNames.is_given(table.properties)) {
      columns.insert(columns.end(), {{"partition"}, {"offset"}, {"msg"}});
    }
    offer_fields("", columns);
    const std::string qualifier = stem_.substr(0, stem_.find('.'));
    if (qualifier != stem_ && std::ranges::count(columns, qualifier, &Field::name) == 0) {
      offer_fields(qualifier + ".", columns);
    }
  }

  std::set<std::string> words;

 private:
  static std::string spelt(const std::string& name) {
    const bool is_plain =
        is_letter(name[0]) && std::ranges::all_of(name, is_name_character) && !hiveql::is_keyword(lower(name));
    return is_plain ? name : hiveql::quote_name(name);
  }

  void offer(std::string_view name, std::string word) {
    if (lower(name).starts_with(stem_)) words.insert(std::move(word));
  }

  void offer_within(const std::string& database, const std::string& name) {
    offer(database + "." + name, spelt(database) + "." + spelt(name));
  }

  void offer_fields(const std::string& path, const std::vector<Field>& fields) {
    for (const Field& field : fields) {
      const std::string word = path + spelt(field.name);
      offer(unquoted(word), word);
      if (field.type.kind == Kind::Struct && stem_.starts_with(unquoted(word) + ".")) {
        offer_fields(word + ".", field.type.fields);
      }
    }
  }

  const CatalogScope& scope_;
  std::string_view typed_;
  std::string stem_;
};

/// Completion offers what it can find, and leaves errors to the statement.
template <typename Offer>
void attempt(Offer offer) {
  try {
    offer();
  } catch (const Error&) {
    return;
  }
}

}  // namespace

Completions completions(const CatalogScope& scope, std::string_view statement, std::size_t cursor) {
  std::vector<std::string_view> before = rough_words(statement.substr(0, cursor));
  std::string_view typed;
  if (!before.empty() && before.back().end() == statement.begin() + cursor &&
      (is_name_character(before.back()[0]) || before.back()[0] == '`')) {
    typed = before.back();
    before.pop_back();
  }
  const std::string previous = before.empty() ? "" : lower(before.back());
  Completer completer(scope, typed);
  if (precedes_table(previous) || (previous == "columns" && statement.starts_with('!'))) {
    attempt([&] { completer.offer_tables(); });
  } else if (previous == "use") {
    attempt([&] { completer.offer_databases(""); });
  } else if (before.size() == 1 && (previous == "set" || previous == "reset")) {
    completer.offer_settings();
  } else {
    const std::vector<std::string_view> all = rough_words(statement);
    for (std::size_t at = 1; at < all.size(); ++at) {
      if (precedes_table(all[at - 1])) attempt([&] { completer.offer_columns(all[at]); });
    }
    if (!typed.empty() || before.empty()) completer.offer_keywords();
    if (!typed.empty() && !before.empty() && previous != "show") attempt([&] { completer.offer_functions(); });
  }
  return {cursor - typed.size(), {completer.words.begin(), completer.words.end()}};
}

}  // namespace dipper::statements
