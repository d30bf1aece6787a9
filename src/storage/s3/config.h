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

/// S3 credentials. Every member is empty for a public bucket.
struct Keys {
  std::string id;
  std::string secret;
  std::string token;
  /// Where the keys came from, for messages.
  std::string source;
};

/// How to reach one bucket. Each option comes from the first of these sources that sets it: `fs.s3a.bucket.<name>.*`,
/// `fs.s3a.*`, AWS's environment variables, and the AWS profile.
struct Config {
  /// Throws InvalidArgument, Unsupported or Storage.
  Config(const Properties& given, std::string name);

  /// The bucket's credentials. May ask the instance metadata service. Throws Error.
  [[nodiscard]] Keys keys(const Cancellation& cancellation) const;
  /// The bucket's URL, which on AWS itself depends on the region.
  [[nodiscard]] std::string url(const std::string& in_region) const;
  /// Adds the whole configuration to `to`, as settings of this bucket.
  void carry(Properties& to) const;

  std::string bucket;
  /// The bucket's settings under the general `fs.s3a.*` names, with the values from the variables and the profile.
  Properties settings;
  /// The endpoint's URL, with its scheme. Empty for AWS.
  std::string endpoint;
  std::string region;
  std::string ca_file;
  bool is_path_style;
  /// The headers for a request that creates an object.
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

/// Whether the text is valid as the region in a host name.
bool is_region(std::string_view text);

/// The role's keys, from the container's credential service or else the EC2 instance's. The keys are cached for a
/// minute. Throws ServerUnreachable or ServerRefused. Thread-safe.
Keys instance_keys(const Cancellation& cancellation);

}  // namespace dipper::storage::s3
