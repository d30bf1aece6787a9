#pragma once

#include <nlohmann/json.hpp>

#include <memory>
#include <stop_token>
#include <string>

#include "server/http.h"
#include "session/session.h"

namespace dipper::server::web {

/// A request to the API from a user who has logged in.
struct Call {
  const HttpRequest& request;
  std::shared_ptr<session::Session> session;
  /// Signalled when the client hangs up, or the client's login ends.
  std::stop_token gone;

  /// A parameter of the URL. Throws InvalidArgument.
  [[nodiscard]] std::string require(std::string_view parameter) const;
};

/// The JSON on one line. Bytes that are not UTF-8 are replaced.
std::string json_line(const nlohmann::json& json);
HttpReply json_reply(const nlohmann::json& json, int status = 200);
/// Throws InvalidArgument unless the body is an object.
nlohmann::json json_object(const std::string& body);

/// An object with the `message`, and any `hint`.
nlohmann::json error_object(const Error& error);
int status_of(const Error& error);

}  // namespace dipper::server::web
