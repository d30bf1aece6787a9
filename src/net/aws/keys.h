#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "common/cancellation.h"

/// AWS's credentials, from the providers of its library `aws-c-auth`. The library starts only when a service is asked.
namespace dipper::net::aws {

struct Keys {
  std::string id;
  std::string secret;
  std::string token;
  /// Where the keys came from, for messages.
  std::string source;
  std::optional<std::chrono::system_clock::time_point> expiry;

  [[nodiscard]] bool empty() const { return id.empty() && secret.empty(); }
  /// Throws InvalidArgument if a part is missing, or could not stand in a header.
  void check() const;
  bool operator==(const Keys&) const = default;
};

/// Gives keys that are valid now. May ask a service, and throws Error. Thread-safe.
using KeySource = std::function<Keys(const Cancellation&)>;

struct Role {
  /// Empty for no role.
  std::string arn;
  std::string session_name;
  std::string external_id;
  /// 0 for an hour.
  std::int64_t seconds = 0;

  bool operator==(const Role&) const = default;
};

/// What settings say about whose keys to use. By default it is the machine's own identity.
struct Identity {
  /// These come before all others.
  Keys given;
  /// Empty for the one that `AWS_PROFILE` names, or the default.
  std::string profile;
  /// Whether the environment's keys and web identity come before the profile.
  bool reads_environment = true;
  /// Whether the container's service, or else the instance's, comes after the profile.
  bool asks_machine = true;
  /// A role to assume with the keys that are found.
  Role role;

  bool operator==(const Identity&) const = default;
};

/// The first provider in AWS's chain that is set up. A provider that fails never passes to the next, which would be
/// another identity. Temporary keys are shared in the process, and renewed before they expire. Null if no provider is
/// set up. Contacts nothing. Throws InvalidArgument, Unsupported or Storage.
KeySource find_keys(const Identity& identity);
/// As `find_keys`, but throws InvalidArgument in place of returning null. `purpose` is such as `AWS_MSK_IAM`.
KeySource require_keys(const Identity& identity, std::string_view purpose);

/// Whether the text is valid as the region in a host name.
bool is_region(std::string_view text);

}  // namespace dipper::net::aws
