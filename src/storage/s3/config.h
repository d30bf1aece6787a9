#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "common/cancellation.h"
#include "common/config/properties.h"
#include "net/aws/keys.h"

namespace dipper::storage::s3 {

/// How to reach one bucket. Each option comes from the first of these sources that sets it: `fs.s3a.bucket.<name>.*`,
/// `fs.s3a.*`, AWS's environment variables, and the AWS profile.
struct Config {
  /// `lent` takes the place of every other source of keys, unless it is null. Throws InvalidArgument, Unsupported,
  /// Storage or Denied.
  Config(const Properties& given, std::string name, net::aws::KeySource lent = nullptr);

  /// The bucket's keys, which are empty for a public bucket. May ask one of AWS's services. Throws Error.
  [[nodiscard]] net::aws::Keys keys(const Cancellation& cancellation) const;
  /// The bucket's URL, which on AWS itself depends on the region.
  [[nodiscard]] std::string url(const std::string& in_region) const;
  /// Adds the whole configuration to `to`, as settings of this bucket, with the keys that are valid now.
  void carry(Properties& to, const Cancellation& cancellation) const;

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
  void choose_keys(bool takes_only_given);

  /// Null for a public bucket.
  net::aws::KeySource keys_;
};

}  // namespace dipper::storage::s3
