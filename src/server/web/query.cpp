#include "server/web/query.h"

#include "common/os/spool.h"
#include "formats/results/row_printer.h"

namespace dipper::server::web {
namespace {

enum class Format : std::uint8_t { Json, JsonLines, Csv, Tsv, Spreadsheet, Parquet, Events };

Format format_of(const HttpRequest& request) {
  return static_cast<Format>(choice_property(request.parameters, "format",
                                             {"json", "jsonl", "csv", "tsv", "spreadsheet", "parquet", "events"}));
}

struct Printing {
  std::string type;
  formats::RowPrinter printer;
};

Printing printing_of(const formats::Printed& result, Format format) {
  using Form = formats::Delimited::Form;
  switch (format) {
    case Format::Json:
      return {"application/json", formats::json_printer(result, formats::JsonRows::Array)};
    case Format::JsonLines:
      return {"application/x-ndjson", formats::json_printer(result, formats::JsonRows::Lines)};
    case Format::Tsv:
      return {"text/tab-separated-values; charset=utf-8", formats::delimited_printer(result, {Form::Tsv})};
    case Format::Csv:
      return {"text/csv; charset=utf-8", formats::delimited_printer(result, {Form::Csv})};
    default:
      return {"text/csv; charset=utf-8",
              formats::delimited_printer(result, {.form = Form::Spreadsheet, .null_as_empty = true})};
  }
}

/// The first rows are fetched before the status is sent, so that most failures get a status of their own.
HttpReply rows_reply(const std::shared_ptr<Attended>& job, Format format) {
  const execution::Result& result = (*job)->result();
  if (result.columns.empty()) return json_reply({{"rows_written", (*job)->status().stats.rows}});
  auto [type, made] = printing_of(result.printed(), format);
  const auto printer = std::make_shared<formats::RowPrinter>(std::move(made));
  const auto print_next = [job, printer](std::string& text) {
    const bool has_more = job->print(*printer, text);
    if (!has_more) text += printer->end();
    return has_more;
  };
  constexpr std::size_t kHeldBytes = std::size_t{1} << 20;
  HttpReply reply{.type = std::move(type)};
  while (!result.is_live && reply.body.size() < kHeldBytes) {
    if (!print_next(reply.body)) return reply;
  }
  reply.stream = [print_next](const HttpWrite& write) {
    std::string text;
    for (bool has_more = true; has_more; text.clear()) {
      has_more = print_next(text);
      write(text);
    }
  };
  return reply;
}

/// The file is whole before it is sent, so that a slow client holds up none of the engine's threads.
HttpReply parquet_reply(const Call& call, session::Request request) {
  const auto file = std::make_shared<Spool>();
  const Attended job(call.session->write_parquet(std::move(request), *file), call.gone, 0);
  job.run();
  return {.type = "application/vnd.apache.parquet",
          .headers = {{"Dipper-Job", job->id()}},
          .stream = [file](const HttpWrite& write) { file->read(write); }};
}

HttpReply run_last(const Call& call, const Script& script, Format format) {
  session::Request request = script.request_for(script.statements.back());
  if (format == Format::Parquet) return parquet_reply(call, std::move(request));
  const auto job = std::make_shared<Attended>(call.session->prepare(std::move(request)), call.gone, script.limit);
  job->run();
  HttpReply reply = rows_reply(job, format);
  reply.headers["Dipper-Job"] = (*job)->id();
  return reply;
}

}  // namespace

HttpReply answer_query(const Call& call) {
  const Format format = format_of(call.request);
  if (format == Format::Parquet && call.request.parameters.contains("limit")) {
    throw Error(ErrorCode::InvalidArgument, "limit does not apply to Parquet", Hint{"give the query a LIMIT"});
  }
  Script script(call);
  if (format == Format::Events) return stream_events(call, std::move(script));
  const hiveql::ScriptStatement* statement = script.statements.data();
  try {
    for (; statement != &script.statements.back(); ++statement) {
      Attended job(call.session->prepare(script.request_for(*statement)), call.gone, script.limit);
      job.run();
      job.drain();
    }
    return run_last(call, script, format);
  } catch (const Error& error) {
    return json_reply({{"error", placed_error(error, *statement)}}, status_of(error));
  }
}

}  // namespace dipper::server::web
