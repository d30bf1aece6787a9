#include "server/http.h"

// A ticket from Active Directory can be far longer than the library allows by default.
#define CPPHTTPLIB_HEADER_MAX_LENGTH 65536  // NOLINT(cppcoreguidelines-macro-usage)
#define CPPHTTPLIB_MAX_LINE_LENGTH 65536    // NOLINT(cppcoreguidelines-macro-usage)
#include <fmt/format.h>
#include <httplib.h>

#include <exception>
#include <optional>

#include "common/error.h"
#include "common/strings/text.h"
#include "server/config.h"

namespace dipper::server {
namespace {

/// Gives cpp-httplib a connection that is already open, so that every frontend has the same TLS and limits.
class PeerStream final : public httplib::Stream {
 public:
  explicit PeerStream(net::Peer& peer) : peer_(peer) {}

  void allow(std::size_t bytes) { allowed_ = bytes; }
  /// The library would wait for the rest of a body that is not wanted, and may never come.
  void end_request() { allowed_.reset(); }
  void flush() { peer_.write(std::exchange(unsent_, {})); }

  ssize_t read(char* into, std::size_t size) override {
    if (!allowed_) return 0;
    if (allowed_ == 0) throw Error(ErrorCode::LimitExceeded, "an HTTP request is too long");
    flush();
    const std::size_t got = peer_.read_some({into, std::min(size, *allowed_)});
    *allowed_ -= got;
    return static_cast<ssize_t>(got);
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    unsent_.append(bytes, size);
    return static_cast<ssize_t>(size);
  }

  [[nodiscard]] bool is_readable() const override { return true; }
  [[nodiscard]] bool wait_readable() const override { return true; }
  [[nodiscard]] bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  [[nodiscard]] socket_t socket() const override { return peer_.descriptor(); }
  [[nodiscard]] time_t duration() const override { return 0; }

 private:
  net::Peer& peer_;
  std::optional<std::size_t> allowed_;
  std::string unsent_;
};

class Exchanges final : httplib::Server {
 public:
  Exchanges(net::Peer& peer, const HttpTimes& times, const std::function<HttpReply(const HttpRequest&)>& answer)
      : peer_(peer), stream_(peer), times_(times), answer_(answer) {
    set_keep_alive_timeout(std::chrono::ceil<std::chrono::seconds>(times.idle).count());
    svr_sock_ = peer.descriptor();  // Without one, the library takes the server to be stopping, and cuts streams off.
    set_keep_alive_max_count(INT32_MAX);
    set_payload_max_length(SIZE_MAX);  // The library would refuse a long body without a word.
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      if (request.method == "POST") return HandlerResponse::Unhandled;
      respond(request, response, nullptr);
      return HandlerResponse::Handled;
    });
    Post(".*", [this](const httplib::Request& request, httplib::Response& response,
                      const httplib::ContentReader& body) { respond(request, response, &body); });
    set_exception_handler([this](const httplib::Request&, httplib::Response& response, std::exception_ptr failure) {
      response.status = httplib::BadRequest_400;
      failure_ = std::move(failure);
    });
  }

  void run() {
    for (bool is_closed = false; !is_closed && was_accepted_;) {
      await_request();
      peer_.set_deadline(times_.head);
      stream_.allow(kMaxLoginBytes);
      was_accepted_ = false;
      process_request(stream_, peer_.address(), 0, "", 0, false, is_closed, nullptr);
      stream_.flush();
      if (failure_) std::rethrow_exception(failure_);
      peer_.set_patience(times_.idle);
    }
  }

 private:
  /// A browser keeps connections that it may never use again, which is no fault.
  void await_request() try { peer_.peek(); } catch (const net::ConnectionError&) {
    throw net::PeerClosed();
  }

  std::string read_body(const httplib::ContentReader& reader, std::uint64_t announced) {
    peer_.set_patience(times_.head);
    stream_.allow(2 * kMaxMessageBytes);
    std::string body;
    const auto add = [&](const char* bytes, std::size_t size) {
      return body.append(bytes, size).size() <= kMaxMessageBytes;
    };
    if (announced <= kMaxMessageBytes && reader(add)) return body;
    throw Error(ErrorCode::LimitExceeded,
                fmt::format("a request's body is malformed, or longer than {} MiB", kMaxMessageBytes >> 20));
  }

  void respond(const httplib::Request& request, httplib::Response& response, const httplib::ContentReader* body) {
    HttpRequest given{request.method, request.path, {request.params.begin(), request.params.end()}};
    for (const auto& [name, value] : request.headers) given.headers.emplace(lower(name), value);
    const std::uint64_t announced = request.get_header_value_u64("Content-Length");
    bool is_body_left = announced > 0 || request.has_header("Transfer-Encoding");
    given.read_body = [&]() -> std::string {
      if (!is_body_left || body == nullptr || request.is_multipart_form_data()) return "";
      is_body_left = false;
      return read_body(*body, announced);
    };
    HttpReply reply = answer_(given);
    stream_.end_request();
    // A body that nobody read must not be taken for the next request.
    was_accepted_ = reply.status < httplib::BadRequest_400 && !is_body_left;
    if (was_accepted_ || reply.stream) peer_.set_patience(times_.reader);
    response.status = reply.status;
    for (const auto& [name, value] : reply.headers) response.set_header(name, value);
    response.set_header("X-Content-Type-Options", "nosniff");
    if (!reply.stream) return response.set_content(std::move(reply.body), reply.type);
    const std::string type = reply.type;
    response.set_chunked_content_provider(type, [this, reply = std::move(reply)](std::size_t, httplib::DataSink& sink) {
      const HttpWrite write = [&](std::string_view bytes) { send_chunks(sink, bytes); };
      write(reply.body);
      stream_.flush();
      reply.stream(write);
      sink.done();
      return true;
    });
  }

  void send_chunks(httplib::DataSink& sink, std::string_view bytes) {
    constexpr std::size_t kChunkBytes = std::size_t{1} << 20;
    for (std::size_t at = 0; at < bytes.size(); at += kChunkBytes) {
      sink.write(&bytes[at], std::min(kChunkBytes, bytes.size() - at));
      stream_.flush();
    }
  }

  net::Peer& peer_;
  PeerStream stream_;
  HttpTimes times_;
  const std::function<HttpReply(const HttpRequest&)>& answer_;
  bool was_accepted_ = true;
  std::exception_ptr failure_;
};

}  // namespace

void serve_http(net::Peer& peer, const HttpTimes& times, const std::function<HttpReply(const HttpRequest&)>& answer) {
  Exchanges(peer, times, answer).run();
}

}  // namespace dipper::server
