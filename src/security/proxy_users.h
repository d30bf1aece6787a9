#pragma once

#include <string>

#include "common/config/properties.h"
#include "security/groups.h"

namespace dipper::security {

/// `hadoop.proxyuser.*`: who may act for whom, and from where. Thread-safe.
class ProxyUsers {
 public:
  /// Throws InvalidArgument.
  explicit ProxyUsers(const Properties& settings);

  /// `address` is a numeric IP address. Throws Denied, or as Groups does.
  void check(const std::string& real_user, const std::string& target, const std::string& address) const;

 private:
  Properties settings_;
  Groups groups_;
};

}  // namespace dipper::security
