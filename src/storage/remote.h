#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "net/http.h"
#include "storage/storage.h"

/// Code that the remote stores, which are reached over HTTP, have in common.
namespace dipper::storage {

/// How one store is reached. Of the references, only `cancellation` must outlive the objects built from a Reach.
struct Reach {
  /// Such as `s3a://bucket`.
  std::string root;
  const Properties& settings;
  const Cancellation& cancellation;
  Patience patience;
};

/// What a request is for, such as to `list` a folder. Used in error messages.
struct Purpose {
  std::string_view verb;
  const std::string& path;

  [[nodiscard]] Error failure(ErrorCode code, std::string_view cause, std::string hint = {}) const;
};

/// Retries a request, with growing pauses. Thread-safe.
class Retries {
 public:
  /// `hint` goes into the error that is thrown after the last attempt fails.
  Retries(const Reach& reach, std::int64_t most, std::chrono::milliseconds first_pause, std::string hint);

  /// Repeats `attempt` while it throws ConnectionError. Throws ServerUnreachable when no retries are left.
  net::HttpReply run(const Purpose& purpose, const std::function<net::HttpReply()>& attempt) const;
  /// Sends a bulk request once. `server`, such as `S3 at host:9000`, names the server in a failure's message.
  [[nodiscard]] net::HttpReply send(const Purpose& purpose, const std::string& server, net::HttpRequest request) const;

 private:
  const Cancellation& cancellation_;
  std::int64_t most_;
  std::chrono::milliseconds first_pause_;
  std::string hint_;
};

/// Reads ranges of a file in a remote store. The file's end, where Parquet has its footer, is fetched only once.
class RemoteReader : public Reader {
 public:
  static constexpr std::uint64_t kEndBytes = 32 << 10;

  /// `end` is the file's last bytes, if they are known.
  RemoteReader(std::string path, Stamp stamp, std::string end = {})
      : path_(std::move(path)), stamp_(stamp), end_(std::move(end)) {}

  [[nodiscard]] Stamp stamp() const final { return stamp_; }
  [[nodiscard]] bool is_remote() const final { return true; }
  void read(std::uint64_t offset, std::span<char> bytes) const final;

 protected:
  [[nodiscard]] virtual std::string fetch(const Purpose& purpose, std::uint64_t offset, std::size_t size) const = 0;
  static Error changed_meanwhile(const Purpose& purpose);

 private:
  [[nodiscard]] std::string fetch_all(std::uint64_t offset, std::size_t size) const;

  std::string path_;
  Stamp stamp_;
  mutable std::mutex mutex_;
  mutable std::string end_;
};

}  // namespace dipper::storage
