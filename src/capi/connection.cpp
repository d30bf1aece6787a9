// Connections, and the statements and functions that they are given.
#include <deque>
#include <span>

#include "capi/result.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/arrow.h"
#include "execution/starting_settings.h"
#include "hiveql/parser.h"
#include "session/session.h"

using namespace dipper;
using capi::at_boundary;

namespace {

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

Properties properties_of(const dipper_pair* pairs, std::size_t count) {
  Properties properties;
  for (const auto& [key, value] : std::span(pairs, count)) properties[key] = value;
  return properties;
}

session::Request request_of(dipper_text statement, std::span<const dipper_parameter> parameters) {
  session::Request request{std::string(capi::view(statement))};
  for (const auto& [type, text] : parameters) {
    request.reading.parameters.push_back({hiveql::parse_type(type)});
    if (text.data != nullptr) request.reading.parameters.back().text = capi::view(text);
  }
  return request;
}

}  // namespace

struct dipper_connection {  // NOLINT(readability-identifier-naming)
  explicit dipper_connection(const dipper_options& options)
      : service({.home = options.home != nullptr ? options.home : session::Service::default_home(),
                 .threads = options.threads,
                 .memory_bytes = options.memory_bytes,
                 .python = text_or_empty(options.python)},
                notice),
        session(service, execution::User::of_process(), settings_of(options), notice) {
    if (options.database != nullptr) session.use(options.database);
  }

  [[nodiscard]] execution::Settings settings_of(const dipper_options& options) const {
    Properties all =
        execution::starting_settings(std::nullopt, properties_of(options.client, options.client_count), notice);
    for (const auto& [key, value] : std::span(options.settings, options.setting_count)) {
      all[execution::normal_key(key)] = value;
    }
    return {all, execution::Settings::Secrets::Own};
  }

  std::mutex mutex;
  std::deque<std::string> notices;
  NoticeSink notice = [this](const std::string& text) {
    constexpr std::size_t kMostWaiting = 1000;
    const std::scoped_lock lock(mutex);
    if (notices.size() < kMostWaiting) notices.push_back(utf8::repair(text));
  };
  session::Service service;
  session::Session session;
};

dipper_error* dipper_connect(const dipper_options* options, dipper_connection** connection) {
  return at_boundary([&] { *connection = new dipper_connection(*options); });
}

void dipper_disconnect(dipper_connection* connection) { delete connection; }

const char* dipper_take_notice(dipper_connection* connection) {
  thread_local std::string taken;
  const std::scoped_lock lock(connection->mutex);
  if (connection->notices.empty()) return nullptr;
  taken = std::move(connection->notices.front());
  connection->notices.pop_front();
  return taken.c_str();
}

dipper_error* dipper_create_function(dipper_connection* connection, const char* name, const char* const* argument_types,
                                     std::size_t argument_count, const char* result_type,
                                     dipper_batch_function function, void* context) {
  return at_boundary([&] {
    std::vector<Field> parameters;
    for (const char* type : std::span(argument_types, argument_count)) {
      parameters.push_back({std::to_string(parameters.size()), hiveql::parse_type(type)});
    }
    const Type result = hiveql::parse_type(result_type);
    const auto body = [=](ArrowArray& arguments, ArrowArray& values) {
      ArrowSchema arguments_schema{};
      ArrowSchema result_schema{};
      engine::export_schema(parameters, arguments_schema);
      engine::export_schema({{"result", result}}, result_schema);
      const char* failure = function(context, &arguments_schema, &arguments, &result_schema, &values);
      if (failure != nullptr) throw Error(ErrorCode::InvalidArgument, utf8::repair(failure));
    };
    connection->session.add_function(lower(name), {lower(name), parameters, result, body});
  });
}

dipper_error* dipper_execute(dipper_connection* connection, dipper_text statement, const dipper_parameter* parameters,
                             std::size_t parameter_count, dipper_result** result) {
  return at_boundary([&] {
    *result = new dipper_result(connection->session.prepare(request_of(statement, {parameters, parameter_count})),
                                connection->service.jobs());
  });
}

dipper_error* dipper_divide(dipper_connection* connection, dipper_text query, const dipper_parameter* parameters,
                            std::size_t parameter_count, std::size_t slots, dipper_result** result) {
  return at_boundary([&] {
    *result = new dipper_result(connection->session.divide(request_of(query, {parameters, parameter_count}), slots),
                                connection->service.jobs());
  });
}
