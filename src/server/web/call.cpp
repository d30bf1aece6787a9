#include "server/web/call.h"

#include <fmt/format.h>

namespace dipper::server::web {

using nlohmann::json;

std::string Call::require(std::string_view parameter) const {
  if (std::optional<std::string> value = find_property(request.parameters, parameter)) return std::move(*value);
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} needs the parameter {}", request.path, parameter),
              Hint{fmt::format("add {}=... to the URL", parameter)});
}

std::string json_line(const json& json) { return json.dump(-1, ' ', false, json::error_handler_t::replace) + "\n"; }

HttpReply json_reply(const json& json, int status) { return {status, json_line(json), "application/json"}; }

json json_object(const std::string& body) try {
  const auto limit_depth = [](int depth, json::parse_event_t /*event*/, const json& /*value*/) {
    if (depth > 2) throw Error(ErrorCode::InvalidArgument, "the body's JSON is nested deeper than any member can be");
    return true;
  };
  json object = json::parse(body, limit_depth);
  if (!object.is_object()) throw Error(ErrorCode::InvalidArgument, "the body's JSON is not an object");
  return object;
} catch (const json::parse_error& error) {
  // The library's own words quote the body, which can hold a secret.
  throw Error(ErrorCode::InvalidArgument, fmt::format("the body is not JSON, at byte {}", error.byte),
              Hint{"to send plain SQL, leave out Content-Type: application/json"});
} catch (const json::out_of_range&) {
  throw Error(ErrorCode::InvalidArgument, "the body's JSON has a number that is too large for a DOUBLE");
}

json error_object(const Error& error) {
  json object{{"message", error.what()}};
  if (!error.hint().empty()) object["hint"] = error.hint();
  return object;
}

int status_of(const Error& error) {
  switch (error.code()) {
    case ErrorCode::Denied:
      return 403;
    case ErrorCode::Cancelled:
    case ErrorCode::Conflict:
      return 409;
    case ErrorCode::Internal:
      return 500;
    case ErrorCode::Busy:
      return 503;
    case ErrorCode::TimedOut:
      return 504;
    default:
      return error.is_statements_fault() ? 400 : 502;
  }
}

}  // namespace dipper::server::web
