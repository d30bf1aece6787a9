#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "net/http.h"
#include "storage/storage.h"

/// What the stores behind HTTP have in common.
namespace dipper::storage {

/// How one store is reached. Only the cancellation must outlive what is made of it.
struct Reach {
  /// Such as `s3a://bucket`.
  std::string root;
  const Properties& settings;
  const Cancellation& cancellation;
  Patience patience;
};

/// What a request is for, such as to `list` a folder, for messages.
struct Purpose {
  std::string_view verb;
  const std::string& path;

  [[nodiscard]] Error failure(ErrorCode code, std::string_view cause, std::string hint = {}) const;
};

/// Tries a request again, after ever longer pauses. Thread-safe.
class Retries {
 public:
  /// `hint` is for when the last attempt has failed.
  Retries(const Reach& reach, std::int64_t most, std::chrono::milliseconds first_pause, std::string hint);

  /// Repeats it while it throws ConnectionError, and in the end throws ServerUnreachable.
  net::HttpReply run(const Purpose& purpose, const std::function<net::HttpReply()>& attempt) const;
  /// Sends a bulk request once. A failure names the server, which is such as `S3 at host:9000`.
  [[nodiscard]] net::HttpReply send(const Purpose& purpose, const std::string& server, net::HttpRequest request) const;

 private:
  const Cancellation& cancellation_;
  std::int64_t most_;
  std::chrono::milliseconds first_pause_;
  std::string hint_;
};

/// Reads ranges of a file. Its end, where Parquet has its footer, is fetched once.
class FarReader : public Reader {
 public:
  static constexpr std::uint64_t kEndBytes = 32 << 10;

  /// `end` is the file's last bytes, if they are known.
  FarReader(std::string path, Stamp stamp, std::string end = {})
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
