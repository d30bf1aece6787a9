#include "server/web/listings.h"

#include <mutex>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/results/encoder.h"
#include "formats/results/row_printer.h"

namespace dipper::server::web {
namespace {

using nlohmann::json;
using session::Browser;

HttpReply listing(const Call& call, const char* member, const std::function<json(Browser&)>& find) {
  json found;
  std::mutex mutex;
  std::vector<std::string> notices;
  call.session->look(
      "GET " + call.request.path, [&](Browser& browser) { found = find(browser); },
      [&](const std::string& text) {
        const std::scoped_lock lock(mutex);
        notices.push_back(text);
      });
  return json_reply({{member, std::move(found)}, {"notices", notices}});
}

json table_object(const Browser::Table& table) {
  const char* stored_kind = table.is_view ? "view" : "files";
  return {{"database", table.database},
          {"name", table.name},
          {"kind", table.is_topic ? "topic" : stored_kind},
          {"is_sampled", table.is_sampled},
          {"comment", table.comment}};
}

/// The fields of a struct come as columns do, so that a client need not parse the type.
json column_object(const std::string& name, const Type& type) {
  json object{{"name", name}, {"type", type.name()}};
  if (type.kind != Kind::Struct) return object;
  for (const Field& field : type.fields) object["fields"].push_back(column_object(field.name, field.type));
  return object;
}

json details_object(const Browser::Details& details) {
  json object = table_object(details.table);
  object.update({{"query", details.table.query},
                 {"is_restricted", details.is_restricted},
                 {"topic", details.topic},
                 {"columns", json::array()},
                 {"logs", json::array()},
                 {"partitions", details.partitions}});
  for (const auto& [name, type, comment] : details.columns) {
    object["columns"].emplace_back(column_object(name, type))["comment"] = comment;
  }
  for (const auto& [partition, offsets] : details.logs) {
    object["logs"].push_back({{"partition", partition}, {"earliest", offsets.begin}, {"latest", offsets.end}});
  }
  return object;
}

}  // namespace

json objects_of(const execution::Result& result) {
  formats::RowPrinter printer = formats::json_printer(result.printed(), formats::JsonRows::Array);
  std::string text;
  for (formats::EncodedRows rows; result.rows->next_encoded(printer.encoder(), rows);) {
    text += printer.add(rows, rows.size);
  }
  text += printer.end();
  return json::parse(utf8::repair(text));
}

HttpReply list_databases(const Call& call) {
  return listing(call, "databases", [](Browser& browser) { return browser.databases(); });
}

HttpReply list_tables(const Call& call) {
  return listing(call, "tables", [&](Browser& browser) {
    json tables = json::array();
    for (const Browser::Table& table : browser.tables(lower(call.require("in")))) tables.push_back(table_object(table));
    return tables;
  });
}

HttpReply describe_table(const Call& call) {
  return listing(call, "table", [&](Browser& browser) {
    return details_object(browser.details(call.require("in"), call.require("name")));
  });
}

HttpReply list_topics(const Call& call) {
  return listing(call, "topics", [](Browser& browser) { return objects_of(browser.topics()); });
}

HttpReply list_jobs(const Call& call) {
  return listing(call, "jobs", [](Browser& browser) { return objects_of(browser.jobs()); });
}

HttpReply show_job_log(const Call& call) {
  return listing(call, "log", [&](Browser& browser) {
    json lines = json::array();
    for (const json& row : objects_of(browser.job_log(call.require("job")))) lines.push_back(row.front());
    return lines;
  });
}

HttpReply list_pipes(const Call& call, const Lags& lags) {
  return listing(call, "pipes", [&](Browser& browser) {
    json pipes = objects_of(browser.pipes());
    // One who may not see the lag may not see its past.
    for (json& pipe : pipes) pipe["lag_history"] = pipe["position"].is_null() ? Lags::History() : lags.of(pipe);
    return pipes;
  });
}

HttpReply list_indexes(const Call& call) {
  return listing(call, "indexes", [](Browser& browser) { return objects_of(browser.indexes()); });
}

HttpReply complete_word(const Call& call) {
  json body = json_object(call.request.read_body());
  body.emplace("after", "");
  if (!body["before"].is_string() || !body["after"].is_string()) {
    throw Error(ErrorCode::InvalidArgument, "the body needs the statement's text on each side of the cursor",
                Hint{R"(send {"before": "SELECT cou", "after": " FROM edits"})"});
  }
  const std::string before = body["before"];
  const auto [start, words] = call.session->complete(before + body["after"].get<std::string>(), before.size());
  return json_reply({{"typed", before.substr(start)}, {"words", words}});
}

}  // namespace dipper::server::web
