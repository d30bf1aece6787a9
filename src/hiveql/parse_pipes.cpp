// Pipes and APPLY CHANGES.
#include <fmt/format.h>

#include <array>

#include "common/strings/text.h"
#include "hiveql/grammar.h"

namespace dipper::hiveql::grammar {
namespace {

PipePlace place(TokenStream& tokens) {
  PipePlace result{.position = tokens.position()};
  if (tokens.accept("latest")) {
    result.kind = PipePlace::Kind::Latest;
  } else if (tokens.accept("offsets")) {
    result.kind = PipePlace::Kind::Offsets;
    std::ignore = tokens.bracketed_list([&] {
      const Position position = tokens.position();
      const std::int64_t partition = tokens.whole_number();
      tokens.expect("=");
      if (result.offsets.emplace(partition, tokens.whole_number()).second) return partition;
      throw Error(ErrorCode::Syntax, fmt::format("partition {} is named twice", partition), position);
    });
  } else if (!tokens.accept("earliest")) {
    result.kind = PipePlace::Kind::Time;
    result.time = Box(expression(tokens));
  }
  return result;
}

/// KEYS is no keyword, so FROM would take it for an alias.
Source changes_source(TokenStream& tokens) {
  Source result{.position = tokens.position()};
  if (tokens.at("(")) {
    result.rows = Box(tokens.bracketed([&] { return query(tokens); }));
  } else {
    result.rows = table_or_path(tokens);
  }
  if (tokens.accept("as") || (tokens.at_alias() && !tokens.at("keys ("))) result.alias = tokens.name();
  return result;
}

/// A table may be named `debezium` too.
bool accept_debezium(TokenStream& tokens) {
  return !tokens.at_any({"debezium keys (", "debezium .", "debezium as"}) && tokens.accept("debezium");
}

/// Debezium names its topics `server.schema.table`, so here the dots need no backticks.
Source debezium_source(TokenStream& tokens) {
  const Position position = tokens.position();
  if (!tokens.accept("kafka .")) return {.rows = table_name(tokens), .position = position};
  TableName topic{"kafka", tokens.any_name(), position};
  while (tokens.accept(".")) topic.name += "." + tokens.any_name();
  if (tokens.at("-")) tokens.fail("the end of the topic's name", Hint{"a name with '-' needs backticks"});
  return {.rows = std::move(topic), .position = position};
}

/// False if no clause follows. The clauses may come in any order.
bool changes_clause(TokenStream& tokens, ApplyChanges& apply) {
  if (!apply.delete_when && tokens.accept("apply as delete when")) {
    apply.delete_when = Box(expression(tokens));
  } else if (apply.debezium && apply.keys.empty() && tokens.accept("keys")) {
    apply.keys = bracketed_names(tokens);
  } else if (apply.debezium && tokens.at("sequence by")) {
    throw Error(ErrorCode::InvalidArgument, "FROM DEBEZIUM orders events by their position in the database's log",
                Hint{"leave out SEQUENCE BY"}, tokens.position());
  } else if (apply.sequence.empty() && tokens.accept("sequence by")) {
    apply.sequence = tokens.name();
  } else if (apply.left_out.empty() && tokens.accept("columns * except")) {
    apply.left_out = bracketed_names(tokens);
  } else if (apply.tracked.empty() && tokens.accept("track history on")) {
    apply.tracked = bracketed_names(tokens);
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::int64_t period(TokenStream& tokens) {
  constexpr std::int64_t kMaxSeconds = std::int64_t{366} * 86'400;
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::int64_t>>(
      {{"second", 1}, {"minute", 60}, {"hour", 3600}, {"day", 86'400}});
  const Position position = tokens.position();
  const std::int64_t count = tokens.at(Token::Kind::Word) ? 1 : tokens.whole_number();
  for (const auto& [unit, seconds] : kUnits) {
    if (!tokens.accept_any({unit, fmt::format("{}s", unit)})) continue;
    if (count >= 1 && count <= kMaxSeconds / seconds) return count * seconds;
    throw Error(ErrorCode::InvalidArgument, "EVERY takes a time from 1 second to 366 days", position);
  }
  tokens.fail("SECONDS, MINUTES, HOURS or DAYS");
}

ApplyChanges apply_changes(TokenStream& tokens) {
  tokens.expect("changes into");
  ApplyChanges apply{table_name(tokens)};
  tokens.expect("from");
  apply.snapshot = !tokens.at_any({"snapshot keys (", "snapshot .", "snapshot as"}) && tokens.accept("snapshot");
  apply.debezium = !apply.snapshot && accept_debezium(tokens);
  apply.source = apply.debezium ? debezium_source(tokens) : changes_source(tokens);
  if (!apply.debezium) {
    tokens.expect("keys");
    apply.keys = bracketed_names(tokens);
  }
  while (changes_clause(tokens, apply)) {
  }
  if (!tokens.accept("stored as scd type")) {
    tokens.fail("APPLY AS DELETE WHEN, SEQUENCE BY, COLUMNS * EXCEPT, TRACK HISTORY ON or STORED AS SCD TYPE",
                Hint{"SEQUENCE BY takes one column; a query after FROM can compute it"});
  }
  const Position position = tokens.position();
  const std::int64_t type = tokens.whole_number();
  if (type > 4) throw Error(ErrorCode::Unsupported, "the SCD type must be from 0 to 4", position);
  if (type < 2 && !apply.tracked.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("type {} keeps no history to track", type),
                Hint{"leave out TRACK HISTORY ON, or choose type 2, 3 or 4"}, position);
  }
  apply.type = static_cast<int>(type);
  return apply;
}

PipeBody pipe_body(TokenStream& tokens) {
  const Position position = tokens.position();
  if (tokens.accept("apply")) return {apply_changes(tokens), std::string(tokens.text_since(position))};
  if (!tokens.at_any({"insert", "with", "from"})) tokens.fail("INSERT INTO or APPLY CHANGES");
  Statement statement = query_or_change(tokens);
  auto* insert = std::get_if<Insert>(&statement);
  if (insert != nullptr && !insert->overwrite) return {std::move(*insert), std::string(tokens.text_since(position))};
  throw Error(ErrorCode::Unsupported, "a pipe's body must be one INSERT INTO, or APPLY CHANGES",
              Hint{"a pipe only adds what is new, to one table"}, position);
}

CreatePipe create_pipe(TokenStream& tokens) {
  CreatePipe pipe{.if_not_exists = tokens.accept("if not exists"), .name = table_name(tokens)};
  while (!tokens.accept("as")) {
    if (tokens.accept("every")) {
      pipe.every_seconds = period(tokens);
    } else if (tokens.accept("start at")) {
      pipe.start = place(tokens);
    } else if (tokens.accept_any({"properties", "tblproperties"})) {
      pipe.properties = properties(tokens);
    } else {
      tokens.fail("EVERY, START AT, PROPERTIES or AS");
    }
  }
  pipe.body = pipe_body(tokens);
  return pipe;
}

AlterPipe alter_pipe(TokenStream& tokens) {
  TableName name = table_name(tokens);
  if (tokens.accept("pause")) return {std::move(name), AlterPipe::Pause{true}};
  if (tokens.accept("resume")) return {std::move(name), AlterPipe::Pause{false}};
  if (tokens.accept("move to")) return {std::move(name), place(tokens)};
  if (tokens.accept("every")) return {std::move(name), AlterPipe::Schedule{period(tokens)}};
  if (tokens.accept("unschedule")) return {std::move(name), AlterPipe::Schedule{0}};
  if (tokens.accept("set properties")) return {std::move(name), AlterPipe::SetProperties{properties(tokens)}};
  if (tokens.accept("unset properties")) {
    return {std::move(name), AlterPipe::UnsetProperties{tokens.bracketed_list([&] { return tokens.string(); })}};
  }
  if (tokens.accept("set owner")) {
    if (tokens.accept("none")) return {std::move(name), AlterPipe::SetOwner{}};
    if (!tokens.accept("user")) tokens.fail("USER or NONE", Hint{"a pipe runs with one user's rights"});
    return {std::move(name),
            AlterPipe::SetOwner{tokens.at(Token::Kind::String) ? tokens.string() : tokens.spelled_name()}};
  }
  if (!tokens.accept("as")) {
    tokens.fail("PAUSE, RESUME, MOVE TO, EVERY, UNSCHEDULE, SET or UNSET PROPERTIES, SET OWNER, or AS");
  }
  return {std::move(name), pipe_body(tokens)};
}

PipeRows pipe_rows(TokenStream& tokens) {
  const Position position = tokens.position();
  if (!tokens.at(Token::Kind::String)) tokens.fail("the pipe's name in quotes");
  const std::string text = lower(trim(tokens.string()));
  const std::size_t dot = text.find('.');
  return {{dot == std::string::npos ? "" : text.substr(0, dot), text.substr(dot + 1), position}};
}

}  // namespace dipper::hiveql::grammar
