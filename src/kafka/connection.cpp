#include "kafka/connection.h"

#include <utility>

namespace dipper::kafka {

void Connection::send(const FetchRequest& request) {
  request_ = request;
  if (is_open_ && handshake_.renew_if_due()) is_open_ = false;
  if (is_open_) send_fetch(request);
}

void Connection::send_fetch(const FetchRequest& request) {
  fetch_version_ = negotiate_fetch_version(handshake_.versions(), *request.topic);
  channel_.send(encode_fetch(channel_.next_header(), fetch_version_, request));
}

std::optional<FetchReply> Connection::receive(Buffer& bytes) {
  if (!request_) return std::nullopt;
  if (!is_open_) {
    if (!handshake_.advance()) return std::nullopt;
    is_open_ = true;
    send_fetch(*request_);
  }
  if (!channel_.receive()) return std::nullopt;
  std::swap(bytes, channel_.reply());
  const std::int32_t partition = request_->partition;
  request_.reset();
  has_failed_ = true;
  FetchReply reply = parse_fetch(bytes.view(), channel_.correlation_id(), fetch_version_, partition);
  has_failed_ = false;
  return reply;
}

Channel* Connection::channel_for_layout() { return handshake_.renew_if_due() ? nullptr : &channel_; }

bool Connection::go_idle() {
  channel_.reply() = Buffer();
  return is_open_ && !has_failed_ && !request_;
}

}  // namespace dipper::kafka
