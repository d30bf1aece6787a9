// Calls to built-in and users' functions, with their DISTINCT, FILTER, WITHIN GROUP and OVER.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "engine/functions/call.h"
#include "engine/functions/conversion.h"
#include "engine/functions/inferred_text.h"
#include "engine/functions/registry.h"
#include "engine/functions/repeating.h"
#include "engine/query/translator.h"

namespace dipper::engine {
namespace {

using hiveql::Call;
using hiveql::FrameBound;
using hiveql::Window;
using Use = Function::Use;

void check_place(const Call& call, Use use, const Scope& scope, bool gives_rows) {
  const auto refuse = [&](std::string_view reason, std::string hint = {}) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} {}", call.name, reason), Hint{std::move(hint)});
  };
  if (gives_rows && use != Use::Table) {
    refuse("is not a table function",
           "LATERAL VIEW takes explode, posexplode, inline, stack, json_tuple or parse_url_tuple");
  }
  if (!gives_rows && use == Use::Table) {
    refuse("gives rows, so it cannot stand beside or inside other expressions", "use LATERAL VIEW");
  }
  if (use != Use::Aggregate && use != Use::Window && (call.over || call.distinct || call.filter)) {
    refuse("is not an aggregate, so it takes no DISTINCT, FILTER or OVER");
  }
  if (!call.within_group.empty() && !call.name.starts_with("percentile")) refuse("does not take WITHIN GROUP");
  if (call.ignore_nulls && use != Use::Window) refuse("does not take IGNORE NULLS");
  if (use == Use::Window && !call.over) refuse("needs OVER");
  if (call.over && scope.windows == nullptr) {
    refuse("cannot take OVER here", "compute it in a subquery, or filter on it with QUALIFY");
  }
  if (use == Use::Aggregate && !call.over && (scope.grouping == nullptr || scope.grouping->table.empty())) {
    refuse("is an aggregate, which cannot stand here",
           "filter on aggregates with HAVING, and nest them through a subquery");
  }
}

bool reads_column_of(const Scope& scope, const hiveql::Expr& expr) {
  bool found = scope.find(expr) != nullptr;
  hiveql::for_each_child(expr, [&](const hiveql::Expr& child) { found = found || reads_column_of(scope, child); });
  return found;
}

/// DuckDB would move an aggregate that reads only an enclosing query's columns into that query.
void check_aggregates_own_rows(const Call& call, const Scope& scope) {
  for (const Scope* each = &scope; each != nullptr; each = each->environment.outer) {
    const auto reads = [&](const hiveql::Expr& argument) { return reads_column_of(*each, argument); };
    if (std::ranges::none_of(call.arguments, reads)) continue;
    if (each == &scope) return;
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} reads only columns of an enclosing query", call.name),
                Hint{"check the subquery's FROM, or compute the aggregate in the enclosing query"});
  }
}

/// Empty if the expression has a subquery.
std::optional<std::size_t> most_uses_of_a_name(const hiveql::Expr& whole) {
  std::map<std::string, std::size_t> uses;
  std::size_t most = 0;
  bool has_subquery = false;
  const std::function<void(const hiveql::Expr&)> count = [&](const hiveql::Expr& expr) {
    if (const auto* name = expr.as<hiveql::Name>()) most = std::max(most, ++uses[name->name]);
    has_subquery = has_subquery || expr.as<hiveql::Subquery>() != nullptr;
    hiveql::for_each_child(expr, count);
  };
  count(whole);
  return has_subquery ? std::nullopt : std::optional(most);
}

/// Fills in what a window leaves to the named windows that it builds on.
Window complete(Window window, const std::vector<hiveql::NamedWindow>& named) {
  for (std::size_t steps = 0; !window.base.empty(); ++steps) {
    const auto found = std::ranges::find(named, window.base, &hiveql::NamedWindow::name);
    if (found == named.end() || steps > named.size()) {
      throw Error(ErrorCode::UnknownName,
                  fmt::format("the window `{}` is not defined, or builds on itself", window.base),
                  Hint{"define it in a WINDOW clause"});
    }
    const Window& base = found->window;
    if (window.partition_by.empty()) window.partition_by = base.partition_by;
    if (window.order_by.empty()) window.order_by = base.order_by;
    if (!window.frame) window.frame = base.frame;
    window.base = base.base;
  }
  return window;
}

std::string frame_bound(const FrameBound& bound, bool in_seconds) {
  if (bound.side == FrameBound::Side::Current) return "CURRENT ROW";
  const std::int64_t count = std::min<std::int64_t>(bound.distance.value_or(0), INT32_MAX * std::int64_t{1'000'000});
  const std::string distance = in_seconds ? fmt::format("to_seconds({})", count) : std::to_string(count);
  return (bound.distance ? distance : "UNBOUNDED") +
         (bound.side == FrameBound::Side::Preceding ? " PRECEDING" : " FOLLOWING");
}

/// A key on which DuckDB measures a RANGE as Hive does: a date in days, a time in seconds, and no overflow.
Typed measurable(const Typed& key) {
  if (key.type.kind == Kind::Date) return {fmt::format("({} - DATE '1970-01-01')", key.sql), Kind::BigInt};
  if (key.type.is_integer()) return native_cast(key, Kind::BigInt);
  if (key.type.is_numeric() || key.type.is_time()) return key;
  throw Error(ErrorCode::WrongType, fmt::format("a RANGE cannot be measured in {}", key.type.name()), Hint{"use ROWS"});
}

}  // namespace

Typed Translator::function_call(const Call& call, const Scope& scope, bool gives_rows) {
  if (call.name == "grouping" || call.name == "grouping__id") return grouping_bits(call, scope);
  const Use use = use_of(call.name, scope.environment);
  check_place(call, use, scope, gives_rows);
  if (call.name == "in") return in_list(call, scope);
  Scope inner = use == Use::Aggregate && !call.over ? scope.ungrouped() : scope;
  if (call.over) inner.windows = nullptr;
  std::vector<Typed> values = arguments(call, inner);
  decode_keys(call, inner, values);
  if (use == Use::Aggregate && !call.over && scope.environment.outer != nullptr) check_aggregates_own_rows(call, scope);
  const AggregateSink sink = [&](const AggregateCall& request) { return aggregate(request, call, scope); };
  if (find_function(call.name) != nullptr) return engine::call(call.name, std::move(values), dialect_, sink);

  const UserFunction& function = user_function(call.name, scope.environment).value();
  if (const auto* native = std::get_if<NativeFunction>(&function)) {
    result_.libraries.insert(native->library);
    return native->call(call.name, std::move(values), dialect_, sink);
  }
  if (const auto* host = std::get_if<HostFunction>(&function)) return host->call(std::move(values), dialect_);
  return macro(call.name, std::get<Macro>(function), std::move(values));
}

Function::Use Translator::use_of(const std::string& name, const Environment& environment) {
  if (name == "grouping__id") return Use::Scalar;
  if (const Function* built_in = find_function(name)) return built_in->use;
  if (const std::optional<UserFunction>& function = user_function(name, environment)) {
    const auto* native = std::get_if<NativeFunction>(&*function);
    return native != nullptr && native->is_aggregate() ? Use::Aggregate : Use::Scalar;
  }
  throw unknown_function(name, names_.function_names());
}

const std::optional<UserFunction>& Translator::user_function(const std::string& name, const Environment& environment) {
  const auto [place, is_new] = user_functions_.try_emplace({environment.database, name});
  if (is_new) place->second = names_.function(name, environment.database);
  return place->second;
}

/// An empty name means that the macro is being made, so its positions are the statement's own.
Typed Translator::macro(const std::string& name, const Macro& macro, std::vector<Typed> arguments) {
  std::vector<std::string> described;
  for (const Field& parameter : macro.parameters) described.push_back(parameter.type.name() + " " + parameter.name);
  if (arguments.size() != macro.parameters.size()) {
    throw Error(ErrorCode::WrongType, fmt::format("{} cannot take {} arguments", name, arguments.size()),
                Hint{fmt::format("call it as {}({})", name, dipper::join(described, ", "))});
  }
  const Environment environment{macro.database};
  const auto body = [&](std::vector<Typed> values) {
    std::vector<Column> parameters;
    for (const Field& parameter : macro.parameters) {
      Typed& given = values[parameters.size()];
      Typed value = convert(given, parameter.type, dialect_);
      value.literal = false;
      value.copies = given.copies;
      value.has_subplan = given.has_subplan;
      parameters.push_back({"", parameter.name, std::move(value)});
    }
    return expression(macro.body, {environment, parameters});
  };
  if (name.empty()) return body(std::move(arguments));
  const Nested nested(*this, Nested::kExpression, "macro " + name);
  Typed result = within_definition("macro " + name, [&] {
    const std::optional<std::size_t> times = most_uses_of_a_name(macro.body);
    return times > 1 && !arguments.empty() ? with_repeated(std::move(arguments), *times, body)
                                           : body(std::move(arguments));
  });
  // A macro's text is copied again by each macro around it, so all expansions together get a few times the limit.
  constexpr std::size_t kMostCopies = 4;
  macro_bytes_ += result.sql.size();
  check_size(macro_bytes_ / kMostCopies);
  return result;
}

std::vector<Typed> Translator::arguments(const Call& call, const Scope& scope) {
  std::vector<Typed> values;
  for (const hiveql::SortKey& key : call.within_group) {
    values.push_back(expression(*key.expression, scope));
    // The fraction from the top of x is the fraction from the bottom of -x, negated.
    if (key.descending) values.back() = engine::call("negative", {values.back()}, dialect_);
  }
  for (const hiveql::Expr& argument : call.arguments) {
    const auto* star = argument.as<hiveql::Star>();
    if (star == nullptr) {
      values.push_back(expression(argument, scope));
      continue;
    }
    if (call.name == "count" && !call.distinct) continue;
    for (const Column& column : scope.columns) {
      if (column.reach == Column::Reach::Everywhere && (star->table.empty() || star->table == column.table)) {
        values.push_back(scope.read(column));
      }
    }
  }
  return values;
}

Typed Translator::aggregate(const AggregateCall& request, const Call& call, const Scope& scope) {
  const bool distinct = call.distinct || request.distinct;
  std::string sql = fmt::format("{}({}{}", request.function, distinct ? "DISTINCT " : "", sql_list(request.arguments));
  if (request.keeps_order && !call.over && !distinct && !scope.grouping->ordinal.empty()) {
    sql += " ORDER BY " + scope.grouping->ordinal;
  }
  sql += call.ignore_nulls || request.ignore_nulls ? " IGNORE NULLS)" : ")";
  if (call.filter) {
    sql += fmt::format(" FILTER (WHERE {})", condition(*call.filter, call.over ? scope : scope.ungrouped()).sql);
  }
  Typed result{call.over ? sql + over(*call.over, scope) : scope.grouping->add_aggregate(sql), request.type};
  if (call.within_group.empty() || !call.within_group[0].descending) return result;
  result.sql = fmt::format(fmt::runtime(result.type.is_nested() ? "list_transform({}, lambda x: 0 - x)" : "(0 - {})"),
                           result.sql);
  return result;
}

std::string Translator::over(Window window, const Scope& scope) {
  parts_.has_subplan = true;
  window = complete(std::move(window), *scope.windows);
  Scope inner = scope;
  inner.windows = nullptr;
  const auto& frame = window.frame;
  const bool measured = frame && !frame->rows && (frame->start.distance || frame->end.distance);
  if (measured && window.order_by.size() != 1) {
    throw Error(ErrorCode::InvalidArgument, "a RANGE with a distance needs exactly one ORDER BY key", Hint{"use ROWS"});
  }

  std::vector<Typed> keys;
  for (const auto& key : window.partition_by) keys.push_back(expression(*key, inner));
  std::string sql = keys.empty() ? "" : "PARTITION BY " + sql_list(keys);
  // DuckDB turns a window without an order into a join with the partitions' totals, whatever its frame.
  const auto is_edge = [](const FrameBound& bound) {
    return bound.side != FrameBound::Side::Current && !bound.distance;
  };
  if (!keys.empty() && window.order_by.empty() && frame && frame->rows &&
      !(is_edge(frame->start) && is_edge(frame->end))) {
    sql += " ORDER BY " + keys[0].sql;
  }
  keys.clear();
  for (const hiveql::SortKey& key : window.order_by) {
    keys.push_back(measured ? measurable(expression(*key.expression, inner))
                            : in_value_order(expression(*key.expression, inner)));
    keys.back().sql += direction(key);
  }
  if (!keys.empty()) sql += " ORDER BY " + sql_list(keys);
  if (frame) {
    const auto& [rows, start, end] = *frame;
    if (start.side > end.side || (!start.distance && start.side == FrameBound::Side::Following) ||
        (!end.distance && end.side == FrameBound::Side::Preceding)) {
      throw Error(ErrorCode::InvalidArgument, "the window's frame ends before it starts");
    }
    const bool in_seconds = measured && keys[0].type.is_time();
    sql += fmt::format(" {} BETWEEN {} AND {}", rows ? "ROWS" : "RANGE", frame_bound(start, in_seconds),
                       frame_bound(end, in_seconds));
  }
  return fmt::format(" OVER ({})", sql);
}

}  // namespace dipper::engine
