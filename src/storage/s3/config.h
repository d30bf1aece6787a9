#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/cancellation.h"
#include "common/config/properties.h"

namespace dipper::storage::s3 {

/// All are empty for a bucket that is open to everyone.
struct Keys {
  std::string id;
  std::string secret;
  std::string token;
  /// Where they came from, for messages.
  std::string source;
};

/// How to reach one bucket. Each matter is settled by `fs.s3a.bucket.<name>.*`, `fs.s3a.*`, AWS's variables or its
/// profile, whichever speaks of it first.
struct Config {
  /// Throws InvalidArgument, Unsupported or Storage.
  Config(const Properties& given, std::string name);

  /// May ask the instance service. Throws Error.
  [[nodiscard]] Keys keys(const Cancellation& cancellation) const;
  /// Of the bucket, which on AWS itself depends on its region.
  [[nodiscard]] std::string url(const std::string& in_region) const;
  /// Adds all of it as settings of the bucket.
  void carry(Properties& to) const;

  std::string bucket;
  /// Under the names that serve for every bucket, and with what the variables and the profile say.
  Properties settings;
  /// With its scheme. Empty for AWS.
  std::string endpoint;
  std::string region;
  std::string ca_file;
  bool is_path_style;
  /// For a request that makes an object.
  std::vector<std::string> encryption_headers;
  std::size_t part_bytes;
  std::int64_t retries;
  std::chrono::milliseconds first_pause;
  std::chrono::milliseconds timeout;

 private:
  void choose_keys(const Properties& profile);

  Keys keys_;
  bool asks_instance_ = false;
};

/// Whether the text can stand for a region in a host's name.
bool is_region(std::string_view text);

/// The role's keys, from the service of the container or else of the EC2 instance. They are kept for a minute.
/// Throws ServerUnreachable or ServerRefused. Thread-safe.
Keys instance_keys(const Cancellation& cancellation);

}  // namespace dipper::storage::s3
