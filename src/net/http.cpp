#include "net/http.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "common/handle.h"
#include "common/strings/text.h"
#include "net/bundle.h"
#include "net/kerberos.h"

namespace dipper::net {
namespace {

using Easy = Handle<CURL, curl_easy_cleanup>;
using Multi = Handle<CURLM, curl_multi_cleanup>;
using CurlText = Handle<char, curl_free>;

struct Sink {
  std::string bytes;
  std::size_t limit = 0;
};

std::size_t receive(const char* data, std::size_t /*one*/, std::size_t size, void* to) noexcept {
  auto& sink = *static_cast<Sink*>(to);
  if (sink.bytes.size() + size > sink.limit) return CURL_WRITEFUNC_ERROR;
  sink.bytes.append(data, size);
  return size;
}

void set_login(CURL* easy, const HttpLogin& login) {
  for (const auto& [option, text] : {std::pair{CURLOPT_USERPWD, &login.user_info},
                                     {CURLOPT_XOAUTH2_BEARER, &login.bearer_token},
                                     {CURLOPT_CAINFO, login.ca_file.empty() ? &bundled_authorities() : &login.ca_file},
                                     {CURLOPT_SSLCERT, &login.certificate_file},
                                     {CURLOPT_SSLKEY, &login.key_file},
                                     {CURLOPT_KEYPASSWD, &login.key_password}}) {
    if (!text->empty()) curl_easy_setopt(easy, option, text->c_str());
  }
  if (std::ranges::any_of(login.bearer_token, [](char c) { return c <= ' '; })) {
    throw Error(ErrorCode::InvalidArgument, "a bearer token cannot hold a space, a line end or a non-ASCII character");
  }
  curl_easy_setopt(easy, CURLOPT_HTTPAUTH, login.bearer_token.empty() ? CURLAUTH_BASIC : CURLAUTH_BEARER);
}

/// libcurl keeps connections in a multi handle, which serves one thread at a time.
class IdleConnections {
 public:
  static IdleConnections& get() {
    static IdleConnections& idle = *new IdleConnections;  // Threads may still use it while the process ends.
    return idle;
  }

  Multi take() {
    const std::scoped_lock lock(mutex_);
    if (handles_.empty()) return Multi(curl_multi_init());
    Multi last = std::move(handles_.back());
    handles_.pop_back();
    return last;
  }

  void keep(Multi multi) {
    constexpr std::size_t kMostHandles = 64;
    const std::scoped_lock lock(mutex_);
    if (handles_.size() < kMostHandles) handles_.push_back(std::move(multi));
  }

 private:
  std::mutex mutex_;
  std::vector<Multi> handles_;
};

void set_timeouts(CURL* easy, const HttpRequest& request) {
  constexpr long kConnectMs = 5000;
  const long timeout = request.timeout.count();
  if (!request.is_bulk) return static_cast<void>(curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, timeout));
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, std::min(timeout, kConnectMs));
  curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 256L << 10);
}

curl_off_t bytes_moved(CURL* easy) {
  curl_off_t sent = 0;
  curl_off_t received = 0;
  curl_easy_getinfo(easy, CURLINFO_SIZE_UPLOAD_T, &sent);
  curl_easy_getinfo(easy, CURLINFO_SIZE_DOWNLOAD_T, &received);
  return sent + received;
}

/// As `curl_easy_perform`, which would notice a cancellation only once a second. Any byte counts as progress, since S3
/// sends only a space now and then while it copies.
CURLcode perform(CURL* easy, const HttpRequest& request, const Cancellation& cancellation) {
  using Clock = Cancellation::Clock;
  constexpr std::chrono::seconds kUsualSilence(1);
  Multi multi = request.is_bulk ? IdleConnections::get().take() : Multi(curl_multi_init());
  curl_multi_setopt(multi.get(), CURLMOPT_MAXCONNECTS, 8L);
  curl_multi_add_handle(multi.get(), easy);
  int running = 1;
  curl_off_t moved = 0;
  Clock::time_point last_moved = Clock::now();
  while (curl_multi_perform(multi.get(), &running) == CURLM_OK && running > 0 && !cancellation.requested()) {
    if (const curl_off_t now = bytes_moved(easy); std::exchange(moved, now) != now) last_moved = Clock::now();
    if (Clock::now() - last_moved > request.timeout && request.is_bulk) break;
    cancellation.note_wait(last_moved + kUsualSilence);
    curl_multi_poll(multi.get(), nullptr, 0, 50, nullptr);
  }
  const CURLMsg* done = curl_multi_info_read(multi.get(), &running);
  const CURLcode result = done != nullptr ? done->data.result : CURLE_OPERATION_TIMEDOUT;
  curl_multi_remove_handle(multi.get(), easy);
  if (request.is_bulk) IdleConnections::get().keep(std::move(multi));
  cancellation.check();
  return result;
}

bool may_pass(CURLcode code) {
  constexpr std::array kCodes{CURLE_OPERATION_TIMEDOUT, CURLE_GOT_NOTHING,  CURLE_SEND_ERROR,
                              CURLE_RECV_ERROR,         CURLE_PARTIAL_FILE, CURLE_HTTP2_STREAM};
  return std::ranges::count(kCodes, code) > 0;
}

}  // namespace

HttpReply send(const HttpRequest& request, const Cancellation& cancellation) {
  Handle<curl_slist, curl_slist_free_all> headers;
  for (const std::string& header : request.headers) headers.reset(curl_slist_append(headers.release(), header.c_str()));
  Sink sink{.limit = request.max_reply_bytes};
  std::array<char, CURL_ERROR_SIZE> reason{};

  const Easy owner(curl_easy_init());
  CURL* easy = owner.get();
  curl_easy_setopt(easy, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "dipper/" DIPPER_VERSION);
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &sink);
  if (request.body) {
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given above.
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body->empty() ? "" : request.body->data());
  }
  if (!request.method.empty()) curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "HEAD") curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
  set_timeouts(easy, request);
  set_login(easy, request.login);
  if (!request.aws_scope.empty()) curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, ("aws:amz:" + request.aws_scope).c_str());
  if (request.kerberos != nullptr) {
    request.kerberos->use_on_this_thread();
    curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
    curl_easy_setopt(easy, CURLOPT_USERNAME, request.kerberos->principal().c_str());
  }

  const CURLcode code = perform(easy, request, cancellation);
  const std::string cause = reason[0] != '\0' ? reason.data() : curl_easy_strerror(code);
  if (code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT || code == CURLE_SSL_CONNECT_ERROR) {
    throw NotConnected(cause);
  }
  if (may_pass(code)) throw ConnectionError(cause);
  const std::string place = request.url.substr(0, request.url.find('?'));  // A query may hold a token.
  if (code == CURLE_WRITE_ERROR) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("{} gives more than {} bytes", place, sink.limit));
  }
  if (code != CURLE_OK) throw Error(ErrorCode::ServerRefused, fmt::format("cannot fetch {}: {}", place, cause));
  HttpReply reply{.body = std::move(sink.bytes)};
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &reply.status);
  for (curl_header* header = nullptr; (header = curl_easy_nextheader(easy, CURLH_HEADER, -1, header)) != nullptr;) {
    reply.headers.emplace(lower(header->name), header->value);
  }
  return reply;
}

std::string escape_segment(const std::string& text) {
  return CurlText(curl_easy_escape(nullptr, text.c_str(), static_cast<int>(text.size()))).get();
}

std::string escape_path(std::string_view path) {
  std::vector<std::string> segments;
  for (const std::string_view segment : split(path, '/')) segments.push_back(escape_segment(std::string(segment)));
  return join(segments, "/");
}

std::string query_string(const Properties& parameters) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : parameters) pairs.push_back(key + "=" + escape_segment(value));
  return join(pairs, "&");
}

std::string unescape_value(std::string text) {
  std::ranges::replace(text, '+', ' ');
  int size = 0;
  const CurlText plain(curl_easy_unescape(nullptr, text.c_str(), static_cast<int>(text.size()), &size));
  return {plain.get(), static_cast<std::size_t>(size)};
}

std::int64_t parse_http_date(const std::string& text) { return curl_getdate(text.c_str(), nullptr); }

void check_url(std::string_view key, const std::string& url) {
  const Handle<CURLU, curl_url_cleanup> parsed(curl_url());
  const std::string start = lower(url.substr(0, 8));
  if ((start.starts_with("http://") || start == "https://") &&
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_DISALLOW_USER) == CURLUE_OK) {
    return;
  }
  // The URL is left out, because it may hold a password.
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} must be a URL without a user or password", key),
              Hint{"write it as http://host:port or https://host:port"});
}

}  // namespace dipper::net
