#include "server/postgres/conversation.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "common/strings/text.h"
#include "formats/results/encoder.h"
#include "hiveql/script.h"
#include "server/config.h"
#include "server/postgres/rows.h"
#include "server/postgres/types.h"

namespace dipper::server::postgres {
namespace {

template <typename Named>
Named& named(std::map<std::string, Named>& all, const std::string& name, std::string_view kind) {
  const auto found = all.find(name);
  if (found != all.end()) return found->second;
  throw Error(ErrorCode::UnknownName, fmt::format("there is no {} {}", kind, excerpt(name)));
}

std::vector<std::uint16_t> format_codes(Message& message) {
  std::vector<std::uint16_t> codes;
  for (int count = message.uint16(); count > 0; --count) codes.push_back(message.uint16());
  return codes;
}

/// No code means text, and a single one is for all.
bool means_binary(const std::vector<std::uint16_t>& codes, std::size_t index) {
  return !codes.empty() && codes[std::min(index, codes.size() - 1)] != 0;
}

std::string completion_tag(const std::string& command, std::uint64_t rows) {
  if (command == "INSERT") return fmt::format("INSERT 0 {}", rows);
  const bool counts = command == "SELECT" || command == "UPDATE" || command == "DELETE" || command == "MERGE";
  return counts ? fmt::format("{} {}", command, rows) : command;
}

}  // namespace

void Notices::add(const std::string& text) {
  constexpr std::size_t kMaxWaiting = 1000;
  const std::scoped_lock lock(mutex_);
  if (texts_.size() < kMaxWaiting) texts_.push_back(text);
}

void Notices::send(Wire& wire) {
  const std::scoped_lock lock(mutex_);
  for (const std::string& text : std::exchange(texts_, {})) wire.send_notice(text);
}

Conversation::Portal::~Portal() {
  if (begun && begun->job) begun->job->close();
}

bool Conversation::Portal::is_binary(std::size_t column) const { return means_binary(formats, column); }

void Conversation::cancel() {
  if (is_busy_) session_.cancel();
}

void Conversation::run(const std::stop_token& gone) {
  constexpr std::size_t kMaxQueuedBytes = std::size_t{64} << 10;
  send_ready();
  // After an error, the extended protocol passes over messages until the next Sync.
  for (bool is_skipping = false;;) {
    Message message = wire_.receive(kMaxMessageBytes);
    if (message.type == 'X') return;
    if (std::string_view("QPBDECSHF").find(message.type) == std::string_view::npos) {
      throw Error(ErrorCode::CorruptReply,
                  fmt::format("there is no message of the type {}", excerpt({&message.type, 1})));
    }
    session_.resume();
    is_busy_ = true;
    if (gone.stop_requested()) return;
    const bool ends_round = message.type == 'Q' || message.type == 'S' || message.type == 'F';
    try {
      current_text_.clear();
      if (!is_skipping) answer(message);
    } catch (const net::ConnectionError&) {
      throw;
    } catch (const std::exception& failure) {
      to_describe_.reset();
      notices_.send(wire_);
      wire_.send_error(session::as_error(failure), current_text_);
      is_skipping = true;
    }
    is_busy_ = false;
    if (ends_round) {
      is_skipping = false;
      send_ready();
    } else if (message.type == 'H' || wire_.queued() > kMaxQueuedBytes) {
      wire_.flush();
    }
  }
}

void Conversation::answer(Message& message) {
  const std::string name = message.type == 'E' ? message.text() : "";
  const std::optional<std::string> described = std::exchange(to_describe_, std::nullopt);
  const bool runs_described = message.type == 'E' && described == name;
  if (described && !runs_described) {
    const Portal& portal = named(portals_, *described, "portal");
    current_text_ = portal.statement.text;
    const bool has_job = portal.begun && portal.begun->job;
    send_description(has_job ? portal.begun->job->result().columns : statements_.describe(current_text_, portal.values),
                     portal);
  }
  switch (message.type) {
    case 'Q':
      return query(message.text());
    case 'P':
      return parse(message);
    case 'B':
      return bind(message);
    case 'D':
      if (message.bytes(1) == "S") return describe_statement(message.text());
      to_describe_ = message.text();
      return;
    case 'E':
      return execute(named(portals_, name, "portal"), message.int32(),
                     runs_described ? Description::Always : Description::None);
    case 'C':
      return close(message);
    case 'F':
      throw Error(ErrorCode::Unsupported, "functions cannot be called by their oid");
    default:
      return;
  }
}

void Conversation::query(const std::string& script) {
  std::istringstream stream(script);
  hiveql::ScriptReader reader(stream, parameters().quoting());
  std::size_t start = 0;
  bool is_empty = true;
  while (const std::optional<hiveql::ScriptStatement> statement = reader.next()) {
    is_empty = false;
    start = script.find(statement->text, start);
    Portal portal;
    portal.statement.text = statement->text;
    try {
      execute(portal, 0, Description::OfRows);
    } catch (const Error& error) {
      current_text_ = script;
      const std::optional<Position> at = error.position();
      throw at ? error.unplaced().at({start + at->offset}) : error;
    }
    start += statement->text.size();
  }
  if (is_empty) wire_.send('I');
}

void Conversation::check_room(std::size_t bytes) const {
  constexpr std::size_t kMaxKept = 2000;
  constexpr std::size_t kMaxKeptBytes = std::size_t{64} << 20;
  for (const auto& [name, statement] : prepared_) {
    bytes += name.size() + statement.text.size() + (4 * statement.types.size());
  }
  for (const auto& [name, portal] : portals_) {
    bytes += name.size() + portal.statement.text.size();
    for (const hiveql::Parameter& value : portal.values) bytes += sizeof value + (value.text ? value.text->size() : 0);
  }
  if (prepared_.size() + portals_.size() < kMaxKept && bytes <= kMaxKeptBytes) return;
  throw Error(ErrorCode::LimitExceeded, "the connection has 2,000 prepared statements and portals, or 64 MiB of them",
              Hint{"close those that you no longer need"});
}

void Conversation::parse(Message& message) {
  const std::string name = message.text();
  Prepared statement{message.text()};
  for (int count = message.uint16(); count > 0; --count) statement.types.push_back(message.int32());
  for (const hiveql::Token& token : tokens_of(statement.text, parameters().quoting())) {
    if (token.kind != hiveql::Token::Kind::Parameter) continue;
    statement.types.resize(
        std::max<std::size_t>(statement.types.size(), parse_number<std::uint16_t>(token.text).value_or(0)));
  }
  if (!name.empty()) check_room(statement.text.size());
  prepared_[name] = std::move(statement);
  wire_.send('1');
}

void Conversation::bind(Message& message) {
  const std::string name = message.text();
  const std::string source = message.text();
  const Prepared& statement = named(prepared_, source, "prepared statement");
  const std::vector<std::uint16_t> codes = format_codes(message);
  if (const std::size_t count = message.uint16(); count != statement.types.size()) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the statement has {} parameters, but {} were given", statement.types.size(), count));
  }
  std::vector<hiveql::Parameter> values;
  for (const std::int32_t oid : statement.types) {
    const std::int32_t size = message.int32();
    values.push_back(read_parameter(oid, size < 0 ? std::nullopt : std::optional(message.bytes(size)),
                                    means_binary(codes, values.size())));
    if (oid == 0 && is_jdbc_) type_jdbc_time(values.back());
  }
  std::vector<std::uint16_t> formats = format_codes(message);
  portals_.erase(name);
  if (!name.empty()) check_room(statement.text.size());
  Portal& portal = portals_[name];
  portal.statement = statement;
  portal.values = std::move(values);
  portal.formats = std::move(formats);
  wire_.send('2');
}

void Conversation::describe_statement(const std::string& name) {
  Prepared& statement = named(prepared_, name, "prepared statement");
  current_text_ = statement.text;
  std::vector<hiveql::Parameter> values;
  std::string types = int16(std::ssize(statement.types));
  for (const std::int32_t oid : statement.types) {
    values.push_back(open_parameter(oid));
    types += int32(oid != 0 ? oid : pg_type(Kind::String).oid);
  }
  const std::vector<Field> columns = statements_.describe(statement.text, std::move(values));
  statement.seems_rowless = columns.empty();
  wire_.send('t', types);
  send_description(columns, Portal());
}

void Conversation::close(Message& message) {
  const bool is_statement = message.bytes(1) == "S";
  is_statement ? prepared_.erase(message.text()) : portals_.erase(message.text());
  wire_.send('3');
}

void Conversation::execute(Portal& portal, std::int64_t max_rows, Description description) {
  current_text_ = portal.statement.text;
  if (!portal.begun) portal.begun = statements_.begin(portal.statement.text, portal.values);
  const auto& [job, command, deallocated] = *portal.begun;
  if (deallocated) {
    std::erase_if(prepared_,
                  [&](const auto& entry) { return deallocated == "all" || deallocated == lower(entry.first); });
  }
  const std::vector<Field> columns = job ? job->result().columns : std::vector<Field>();
  if (description == Description::Always || (description == Description::OfRows && !columns.empty())) {
    send_description(columns, portal);
  }

  std::uint64_t rows = job && columns.empty() ? job->status().stats.rows : 0;
  if (!columns.empty() && portal.statement.seems_rowless && description == Description::None) {
    job->close();
  } else if (!columns.empty()) {
    rows = send_rows(portal, *job, max_rows > 0 ? max_rows : UINT64_MAX);
    if (max_rows > 0 && std::cmp_equal(rows, max_rows)) return wire_.send('s');
  }
  notices_.send(wire_);
  command.empty() ? wire_.send('I') : wire_.send('C', c_text(completion_tag(command, rows)));
}

std::uint64_t Conversation::send_rows(const Portal& portal, session::Job& job, std::uint64_t most) {
  constexpr std::uint64_t kRowsAtOnce = 256;
  constexpr std::size_t kFlushBytes = std::size_t{64} << 10;
  const execution::Result& result = job.result();
  const session::Job::MakeEncoder make_encoder = [&] {
    std::vector<bool> is_binary;
    while (is_binary.size() < result.columns.size()) is_binary.push_back(portal.is_binary(is_binary.size()));
    return data_row_encoder(std::move(is_binary), result.zone);
  };
  const auto take = [&](const formats::EncodedRows& rows, std::size_t first, std::size_t count) {
    wire_.send_whole(rows.lanes[0].joined(first, count));
  };
  std::uint64_t sent = 0;
  while (sent < most) {
    const std::size_t count = job.fetch_encoded(make_encoder, std::min(most - sent, kRowsAtOnce), take);
    if (count == 0) break;
    sent += count;
    if (result.is_live || wire_.queued() > kFlushBytes) wire_.flush();
  }
  return sent;
}

void Conversation::send_description(const std::vector<Field>& columns, const Portal& portal) {
  if (columns.empty()) return wire_.send('n');
  if (columns.size() > INT16_MAX) throw Error(ErrorCode::LimitExceeded, "this protocol carries at most 32,767 columns");
  std::string body = int16(std::ssize(columns));
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const auto& [name, type] = columns[index];
    body += c_text(name) + int32(0) + int16(0) + int32(pg_type(type).oid) + int16(pg_type(type).size) +
            int32(type_modifier(type)) + int16(portal.is_binary(index) ? 1 : 0);
  }
  wire_.send('T', body);
}

void Conversation::send_ready() {
  if (!statements_.is_in_transaction()) portals_.clear();
  notices_.send(wire_);
  for (const auto& [name, value] : parameters().take_changes()) wire_.send('S', c_text(name) + c_text(value));
  wire_.send('Z', statements_.is_in_transaction() ? "T" : "I");
  wire_.flush();
}

}  // namespace dipper::server::postgres
