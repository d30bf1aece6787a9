#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "common/config/properties.h"

namespace dipper::security {

/// `hadoop.security.auth_to_local`, which turns a Kerberos principal into a user's name. Thread-safe.
class NameRules {
 public:
  /// Throws InvalidArgument.
  NameRules(const Properties& settings, std::string default_realm);

  /// Throws Denied.
  [[nodiscard]] std::string user_of(const std::string& principal) const;

 private:
  struct Rule {
    /// 0 for DEFAULT.
    std::size_t components = 0;
    std::string format;
    std::optional<std::string> filter;
    std::optional<std::string> from;
    std::string to;
    bool replaces_all = false;
    bool lowers = false;
  };

  static Rule take_rule(std::string_view& text);
  /// `parts` holds the realm, followed by the principal's components.
  [[nodiscard]] std::optional<std::string> apply(const Rule& rule, const std::vector<std::string>& parts) const;

  std::vector<Rule> rules_;
  std::string default_realm_;
  bool is_strict_;
};

}  // namespace dipper::security
