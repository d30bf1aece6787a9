#include "formats/schema/location.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "net/http.h"
#include "storage/path.h"
#include "storage/storage.h"

namespace dipper::formats {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{16} << 20;

std::optional<std::string> read_url(std::string_view key, const std::string& url, const Cancellation& cancellation) {
  net::check_url(key, url);
  try {
    net::HttpReply reply = net::send({.url = url, .max_reply_bytes = kMaxBytes}, cancellation);
    if (reply.status == 200) return std::move(reply.body);
    if (reply.status == 404) return std::nullopt;
    throw Error(ErrorCode::ServerRefused, fmt::format("{} answered with HTTP status {}", url, reply.status),
                Hint{fmt::format("check {}", key)});
  } catch (const net::ConnectionError& failure) {
    throw Error(ErrorCode::ServerUnreachable, fmt::format("cannot fetch {}: {}", url, failure.what()),
                Hint{fmt::format("check {}", key)});
  }
}

std::optional<std::string> read_file(storage::Storage& storage, const std::string& path) {
  const std::optional<storage::Entry> entry = storage.find(path);
  const std::unique_ptr<storage::Reader> file = entry && !entry->is_folder ? storage.open(path) : nullptr;
  if (!file) return std::nullopt;
  if (file->stamp().size > kMaxBytes) {
    throw Error(ErrorCode::LimitExceeded, fmt::format("the schema {} has more than {} bytes", path, kMaxBytes));
  }
  std::string bytes(file->stamp().size, '\0');
  file->read(0, bytes);
  return bytes;
}

}  // namespace

std::optional<std::string> read_location(std::string_view key, const std::string& location,
                                         const Properties& properties, const Cancellation& cancellation) {
  if (is_web_location(location)) return read_url(key, location, cancellation);
  return read_file(*storage::open_storage(properties, cancellation), storage::locate(location));
}

bool is_web_location(std::string_view location) {
  const std::string start = lower(location.substr(0, 8));
  return start.starts_with("http:/") || start.starts_with("https:/");
}

std::string require_location(std::string_view key, const std::string& location, const Properties& properties,
                             const Cancellation& cancellation) {
  if (auto bytes = read_location(key, location, properties, cancellation)) return std::move(*bytes);
  throw Error(ErrorCode::Storage, fmt::format("there is no schema to read at {}", location),
              Hint{fmt::format("check {}", key)});
}

}  // namespace dipper::formats
