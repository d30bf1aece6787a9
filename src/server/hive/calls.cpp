#include "server/hive/calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/strings/text.h"
#include "server/hive/column_sets.h"
#include "server/hive/listings.h"
#include "server/hive/schema.h"
#include "server/hive/states.h"
#include "server/log.h"
#include "settings/queries.h"
#include "settings/server.h"

namespace dipper::server::hive {
namespace {

using namespace std::chrono_literals;
using session::Phase;

// The protocol's version n travels as n - 1.
constexpr std::int32_t kOldestVersion = 5;
constexpr std::int32_t kNewestVersion = 10;

enum class OperationKind : std::uint8_t {
  Statement,
  Types,
  Catalogs,
  Databases,
  Tables,
  TableTypes,
  Columns,
  Functions
};

Ticket ticket_of(const wire::Identifier& identifier) { return {identifier.id, identifier.secret}; }

wire::Identifier identifier_of(const Ticket& ticket) {
  wire::Identifier identifier;
  identifier.id = ticket.id;
  identifier.secret = ticket.secret;
  return identifier;
}

/// A job's status keeps its failure.
void run_quietly(session::Job& job) noexcept {
  try {
    job.run();
  } catch (const std::exception&) {
    return;
  }
}

void apply_setting(session::Session& session, std::string_view key, const std::string& value) {
  if (key == "use:database") return session.use(value);
  if (key.starts_with("set:")) key.remove_prefix(key.find(':') + 1);
  session.set(key, value);
}

/// One call. Each method fills its reply, or throws Error.
class Call {
 public:
  Call(const Caller& caller, const ServerContext& server, Handles& handles)
      : caller_(caller), server_(server), handles_(handles) {}

  void open_session(const wire::OpenRequest& request, wire::OpenReply& reply) try {
    reply.version = std::min(request.version, kNewestVersion);
    reply.settings[settings::kDefaultFetchSize.key] = std::to_string(server_.config.default_fetch_rows);
    if (request.version < kOldestVersion) {
      throw Error(ErrorCode::Unsupported, "the driver's protocol is older than version 6",
                  Hint{"use one for Hive 0.13 or later"});
    }
    const std::string user = !caller_.user.empty() ? caller_.user
                                                   : server_.config.logins
                                                         .by_password(request.user.empty() ? "anonymous" : request.user,
                                                                      "", caller_.origin.address)
                                                         ->user();
    std::string target = caller_.target;
    for (const char* key : {"hive.server2.proxy.user", "set:hiveconf:hive.server2.proxy.user"}) {
      if (target.empty() && request.settings.contains(key)) target = request.settings.at(key);
    }
    const auto client = std::make_shared<Client>(Ticket::random(), caller_, reply.version,
                                                 server_.open_session(caller_.origin, user, target));
    for (const auto& [key, value] : request.settings) apply_setting(*client->session, key, value);
    handles_.add(client);
    reply.__isset.session = true;
    reply.session.identifier = identifier_of(client->ticket);
  } catch (const Error& error) {
    server_.note_refusal(caller_.origin, error);
    throw;
  }

  void close_session(const wire::SessionRequest& request, wire::StatusReply& /*reply*/) {
    handles_.close(*client(request));
  }
  void set_client_info(const wire::SessionRequest& request, wire::StatusReply& /*reply*/) { client(request); }

  void refuse_token(const wire::SessionRequest& request, wire::StatusReply& /*reply*/) {
    client(request);
    throw Error(ErrorCode::Denied, "Dipper gives and takes no delegation tokens",
                Hint{"log in with real credentials, and act for another with hive.server2.proxy.user"});
  }

  void get_info(const wire::InfoRequest& request, wire::InfoReply& reply) {
    enum : std::uint16_t {
      ServerName = 13,
      Product = 17,
      Version = 18,
      ColumnLength = 30,
      DatabaseLength = 32,
      TableLength = 35,
      Keywords = 10006
    };
    reply.value.__set_text("");
    client(request);
    switch (request.kind) {
      case ServerName:
        return reply.value.__set_text("Hive");
      case Product:
        return reply.value.__set_text("Apache Hive");
      case Version:
        return reply.value.__set_text("4.1.0");
      case Keywords:
        return reply.value.__set_text(
            "DATABASES,JOBS,LATERAL,LIMIT,PARTITIONED,PIPE,PIPES,RLIKE,SHOW,TABLES,TBLPROPERTIES,TOPICS");
      case ColumnLength:
      case DatabaseLength:
      case TableLength:
        reply.value = {};
        return reply.value.__set_length(128);
      default:
        throw Error(ErrorCode::Unsupported, fmt::format("GetInfo has no answer for the key {}", request.kind));
    }
  }

  void execute(const wire::ExecuteRequest& request, wire::OperationReply& reply) {
    const std::shared_ptr<Client> owner = client(request);
    session::Request statement{.text = request.statement,
                               .settings = {request.settings.begin(), request.settings.end()}};
    if (request.timeout_seconds > 0) {
      statement.settings[settings::kQueryTimeout.key] = std::to_string(request.timeout_seconds);
    }
    const bool has_headings = owner->session->settings().get(settings::kUniqueColumnNames);
    const auto operation = std::make_shared<Operation>(owner, owner->session->prepare(std::move(statement)));
    operation->statement = request.statement;
    operation->has_headings = has_headings;
    begin(operation, OperationKind::Statement, request.is_async, reply);
  }

  template <Listing kListing, OperationKind kKind, typename Request>
  void list(const Request& request, wire::OperationReply& reply) {
    Wanted wanted;
    if constexpr (requires { request.name; }) wanted = {request.database, request.name};
    if constexpr (requires { request.column; }) wanted.column = request.column;
    if constexpr (requires { request.table_types; }) wanted.table_types = request.table_types;
    const std::shared_ptr<Client> owner = client(request);
    const auto job =
        owner->session->browse(method, [wanted](session::Browser& browser) { return kListing(browser, wanted); });
    begin(std::make_shared<Operation>(owner, job), kKind, /*is_async=*/false, reply);
  }

  /// A cancel waits behind this on the same connection, so the wait is short.
  void get_state(const wire::OperationRequest& request, wire::StateReply& reply) {
    const std::shared_ptr<Operation> found = operation(request);
    reply =
        state_reply(*found->job, found->job->await(Phase::Fetching, 250ms), found->statement, request.wants_progress);
  }

  void get_id(const wire::OperationRequest& request, wire::IdReply& reply) { reply.id = operation(request)->job->id(); }
  void cancel(const wire::OperationRequest& request, wire::StatusReply& /*reply*/) {
    operation(request)->job->cancel();
  }
  void close(const wire::OperationRequest& request, wire::StatusReply& /*reply*/) {
    handles_.close(*operation(request));
  }

  void get_schema(const wire::OperationRequest& request, wire::SchemaReply& reply) {
    const std::shared_ptr<Operation> found = operation(request);
    await_result(*found);
    reply.__set_schema(schema_of(found->job->result(), found->has_headings, found->client->version));
  }

  void fetch(const wire::FetchRequest& request, FetchReply& reply) {
    enum : std::uint8_t { Next = 0, First = 4, Log = 1 };
    const std::shared_ptr<Operation> found = operation(request);
    const bool is_log = request.source == Log;
    if (request.orientation != Next && (request.orientation != First || (!is_log && found->rows_sent > 0))) {
      throw Error(ErrorCode::Unsupported, "rows are computed as they are fetched, so a result cannot go back",
                  Hint{"ask for a forward-only result, or run the query again"});
    }
    ColumnSet fetched;
    if (is_log) {
      if (request.orientation == First) found->log_lines_sent = 0;
      fetched = line_rows(found->job->log(found->log_lines_sent));
      found->log_lines_sent += fetched.count;
    } else {
      await_result(*found);
      const std::int64_t most = request.max_rows > 0 ? request.max_rows : server_.config.default_fetch_rows;
      fetched = fetch_rows(*found->job, std::min(most, server_.config.max_fetch_rows));
      reply.first = found->rows_sent.fetch_add(fetched.count);
    }
    reply.has_more = !is_log && fetched.count > 0;
    reply.rows = std::move(fetched);
  }

  std::string method;

 private:
  std::shared_ptr<Client> client(const auto& request) {
    return handles_.client(ticket_of(request.session.identifier), caller_);
  }
  std::shared_ptr<Operation> operation(const auto& request) {
    return handles_.operation(ticket_of(request.operation.identifier), caller_);
  }

  static void await_result(const Operation& operation) {
    session::Job::Status status;
    while (status.phase < Phase::Fetching) status = operation.job->await(Phase::Fetching, 1min);
    if (status.error) throw Error(*status.error);
  }

  /// A statement that does not compile gets no handle. One that takes long to compile gets it first, to be cancelled
  /// by.
  void begin(const std::shared_ptr<Operation>& operation, OperationKind kind, bool is_async,
             wire::OperationReply& reply) {
    session::Job& job = *operation->job;
    if (is_async) {
      operation->thread = std::jthread(run_quietly, std::ref(job));
    } else {
      run_quietly(job);
    }
    const session::Job::Status status = job.await(Phase::Queued, 2s);
    if (status.error && (!is_async || !status.is_compiled)) {
      reply.status = failure_status(*status.error, operation->statement, status.is_compiled);
      return;
    }
    handles_.add(operation);
    reply.__isset.operation = true;
    reply.operation.identifier = identifier_of(operation->ticket);
    reply.operation.kind = static_cast<std::int32_t>(kind);
    reply.operation.has_rows = status.has_rows;
    if (status.phase == Phase::Finished) reply.operation.__set_rows_written(static_cast<double>(status.stats.rows));
  }

  const Caller& caller_;
  const ServerContext& server_;
  Handles& handles_;
};

using Method = std::function<std::string(Call&, net::IncomingMessage&)>;

template <typename Request, typename Reply>
Method method(void (Call::*make)(const Request&, Reply&)) {
  return [make](Call& call, net::IncomingMessage& incoming) {
    Request request;
    incoming.read_argument(&request);
    Reply reply;
    try {
      (call.*make)(request, reply);
    } catch (const std::exception& failure) {
      const Error error = session::as_error(failure);
      if constexpr (requires { reply.status; }) {
        reply.status = failure_status(error);
      } else {
        return net::exception_message(incoming.head(), net::Fault::Protocol, full_text(error));
      }
    }
    return net::reply_message(incoming.head(), reply);
  };
}

const std::map<std::string_view, Method>& methods() {
  using enum OperationKind;
  using wire::SessionRequest;
  using wire::TablesRequest;
  static const std::map<std::string_view, Method> kMethods{
      {"OpenSession", method(&Call::open_session)},
      {"CloseSession", method(&Call::close_session)},
      {"SetClientInfo", method(&Call::set_client_info)},
      {"GetInfo", method(&Call::get_info)},
      {"ExecuteStatement", method(&Call::execute)},
      {"GetOperationStatus", method(&Call::get_state)},
      {"GetQueryId", method(&Call::get_id)},
      {"CancelOperation", method(&Call::cancel)},
      {"CloseOperation", method(&Call::close)},
      {"GetResultSetMetadata", method(&Call::get_schema)},
      {"FetchResults", method(&Call::fetch)},
      {"GetTypeInfo", method(&Call::list<list_types, Types, SessionRequest>)},
      {"GetCatalogs", method(&Call::list<list_catalogs, Catalogs, SessionRequest>)},
      {"GetSchemas", method(&Call::list<list_databases, Databases, TablesRequest>)},
      {"GetTables", method(&Call::list<list_tables, Tables, TablesRequest>)},
      {"GetTableTypes", method(&Call::list<list_table_types, TableTypes, SessionRequest>)},
      {"GetColumns", method(&Call::list<list_columns, Columns, wire::ColumnsRequest>)},
      {"GetFunctions", method(&Call::list<list_functions, Functions, TablesRequest>)},
      {"GetPrimaryKeys", method(&Call::list<list_primary_keys, Functions, SessionRequest>)},
      {"GetCrossReference", method(&Call::list<list_foreign_keys, Functions, SessionRequest>)},
      {"GetDelegationToken", method(&Call::refuse_token)},
      {"CancelDelegationToken", method(&Call::refuse_token)},
      {"RenewDelegationToken", method(&Call::refuse_token)},
  };
  return kMethods;
}

}  // namespace

std::string answer_call(net::IncomingMessage& call, const Caller& caller, const ServerContext& server,
                        Handles& handles) {
  const auto found = methods().find(call.head().method);
  if (found == methods().end()) {
    call.read_argument(nullptr);
    return net::exception_message(call.head(), net::Fault::UnknownMethod,
                                  fmt::format("Invalid method name: {}", excerpt(call.head().method)));
  }
  Call making(caller, server, handles);
  making.method = call.head().method;
  return found->second(making, call);
}

}  // namespace dipper::server::hive
