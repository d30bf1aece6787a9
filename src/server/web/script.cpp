#include "server/web/script.h"

#include <fmt/format.h>

#include <sstream>

#include "common/strings/text.h"

namespace dipper::server::web {
namespace {

using nlohmann::json;

hiveql::Parameter parameter_of(const json& value) {
  if (value.is_null()) return {Kind::Void};
  if (value.is_string()) return {Kind::String, value.get<std::string>()};
  if (value.is_boolean()) return {Kind::Boolean, value.dump()};
  if (value.is_number_float()) return {Kind::Double, value.dump()};
  if (parse_number<std::int64_t>(value.dump())) return {Kind::BigInt, value.dump()};
  throw Error(ErrorCode::InvalidArgument, "a parameter must be null, a boolean, a string, or a number that fits BIGINT",
              Hint{"send it as a string, and CAST it in the statement"});
}

/// Takes the parameters from a body of JSON.
std::string text_of(const HttpRequest& request, hiveql::Reading& reading) {
  std::string body = request.read_body();
  if (!lower(request.header("content-type")).starts_with("application/json")) return body;
  json object = json_object(body);
  object.emplace("parameters", json::array());
  if (object.size() != 2 || !object["sql"].is_string() || !object["parameters"].is_array()) {
    throw Error(ErrorCode::InvalidArgument, "the body's JSON has other members than it should",
                Hint{R"(send {"sql": "SELECT ?", "parameters": [1]})"});
  }
  for (const json& value : object["parameters"]) reading.parameters.push_back(parameter_of(value));
  return object["sql"];
}

}  // namespace

Script::Script(const Call& call)
    : limit(integer_property(call.request.parameters, "limit", INT64_MAX, 0, INT64_MAX)),
      common_{.is_read_only = boolean_property(call.request.parameters, "read_only", false)} {
  constexpr std::size_t kMaxStatements = 10'000;
  for (const auto& [key, value] : call.request.parameters) {
    if (key.find(':') != std::string::npos) common_.settings[key] = value;
  }
  std::istringstream text(text_of(call.request, common_.reading));
  has_secret = hide_secrets(text.str()) != text.view();
  hiveql::ScriptReader reader(text);
  while (std::optional<hiveql::ScriptStatement> statement = reader.next()) {
    statements.push_back(std::move(*statement));
    if (statements.size() > kMaxStatements) {
      throw Error(ErrorCode::LimitExceeded, fmt::format("a request may hold {} statements", kMaxStatements),
                  Hint{"send several, in one session"});
    }
  }
  if (statements.empty()) {
    throw Error(ErrorCode::InvalidArgument, "the request holds no statement",
                Hint{"send SQL as the body, as curl --data-binary does"});
  }
  if (statements.size() > 1 && !common_.reading.parameters.empty()) {
    throw Error(ErrorCode::InvalidArgument, "a request with parameters may hold only one statement",
                Hint{"send several, in one session"});
  }
}

session::Request Script::request_for(const hiveql::ScriptStatement& statement) const {
  session::Request request = common_;
  request.text = statement.text;
  return request;
}

json placed_error(const Error& error, const hiveql::ScriptStatement& statement) {
  json object = error_object(error);
  const auto [line, column] = statement.place_of(error.position().value_or(Position()));
  object["line"] = line;
  if (error.position()) object["column"] = column;
  return object;
}

void Attended::run() const try { job_->run(); } catch (const std::exception& failure) {
  throw session::as_error(failure);
}

bool Attended::print(formats::RowPrinter& printer, std::string& text) {
  const auto take = [&](const formats::EncodedRows& rows, std::size_t /*first*/, std::size_t count) {
    text += printer.add(rows, std::min<std::uint64_t>(count, left_));
  };
  return advance([&] { return job_->fetch_encoded([&] { return printer.encoder(); }, SIZE_MAX, take); });
}

void Attended::drain() {
  while (advance([&] { return job_->fetch(SIZE_MAX, [](const auto&... /*unwanted*/) {}); })) {
  }
}

bool Attended::advance(const std::function<std::size_t()>& fetch) try {
  // A live result would wait for the row that tells whether it was cut.
  const bool may_go_on = left_ > 0 || !job_->result().is_live;
  if (const std::size_t count = !is_cut_ && may_go_on ? fetch() : 0; count > 0) {
    is_cut_ = count > left_;
    left_ -= std::min<std::uint64_t>(count, left_);
    return true;
  }
  job_->close();
  return false;
} catch (const std::exception& failure) {
  throw session::as_error(failure);
}

}  // namespace dipper::server::web
