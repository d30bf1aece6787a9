#include "storage/remote.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "common/config/duration.h"
#include "common/strings/utf8.h"

namespace dipper::storage {

Error Purpose::failure(ErrorCode code, std::string_view cause, std::string hint) const {
  return {code, utf8::repair(fmt::format("cannot {} {}: {}", verb, path, cause)), Hint{std::move(hint)}};
}

Retries::Retries(const Reach& reach, std::int64_t most, std::chrono::milliseconds first_pause, std::string hint)
    : cancellation_(reach.cancellation),
      most_(reach.patience == Patience::Full ? most : std::min<std::int64_t>(most, 2)),
      first_pause_(first_pause),
      hint_(std::move(hint)) {}

net::HttpReply Retries::run(const Purpose& purpose, const std::function<net::HttpReply()>& attempt) const {
  std::chrono::milliseconds pause = first_pause_;
  for (std::int64_t retries = 0;; ++retries) {
    try {
      cancellation_.check();
      return attempt();
    } catch (const net::ConnectionError& failure) {
      if (retries == most_) throw purpose.failure(ErrorCode::ServerUnreachable, failure.what(), hint_);
    }
    // Clients that were throttled together must not come back together.
    wait_out(pause * (50 + (std::random_device()() % 50)) / 100, cancellation_);
    pause = std::min<std::chrono::milliseconds>(pause * 2, first_pause_ * 32);
  }
}

net::HttpReply Retries::send(const Purpose& purpose, const std::string& server, net::HttpRequest request) const {
  request.is_bulk = true;
  try {
    return net::send(request, cancellation_);
  } catch (const net::ConnectionError& failure) {
    throw net::ConnectionError(fmt::format("{} cannot be reached: {}", server, failure.what()));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Cancelled) throw;
    throw purpose.failure(error.code(), error.what(), hint_);
  }
}

void RemoteReader::read(std::uint64_t offset, std::span<char> bytes) const {
  constexpr std::size_t kMostBytes = std::size_t{8} << 20;
  if (offset > stamp_.size || bytes.size() > stamp_.size - offset) {
    throw Error(ErrorCode::Storage, fmt::format("{} is cut short", utf8::repair(path_)));
  }
  const std::uint64_t end_begins = stamp_.size - std::min(stamp_.size, kEndBytes);
  if (offset >= end_begins && !bytes.empty()) {
    const std::scoped_lock lock(mutex_);
    if (end_.size() < stamp_.size - end_begins) end_ = fetch_all(end_begins, stamp_.size - end_begins);
    end_.copy(bytes.data(), bytes.size(), end_.size() - (stamp_.size - offset));
    return;
  }
  for (std::size_t done = 0; done < bytes.size(); done += kMostBytes) {
    std::ranges::copy(fetch_all(offset + done, std::min(bytes.size() - done, kMostBytes)), bytes.subspan(done).begin());
  }
}

std::string RemoteReader::fetch_all(std::uint64_t offset, std::size_t size) const {
  const Purpose purpose{"read", path_};
  std::string bytes = fetch(purpose, offset, size);
  if (bytes.size() == size) return bytes;
  throw purpose.failure(ErrorCode::Storage,
                        fmt::format("the store gave {} bytes for a range of {}", bytes.size(), size));
}

Error RemoteReader::changed_meanwhile(const Purpose& purpose) {
  return purpose.failure(ErrorCode::Storage, "another program replaced or removed it during the query",
                         "run the statement again");
}

}  // namespace dipper::storage
