#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dipper::net {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  /// Reads `host`, `host:port` or `[ipv6]:port`, after an optional `scheme://` and before an optional `/`.
  static std::optional<Address> parse(std::string_view text, std::uint16_t default_port);

  [[nodiscard]] std::string to_string() const;
  /// With the host in lower case, and then with each of its numeric addresses, if the resolver knows any.
  [[nodiscard]] std::vector<Address> resolved() const;
  bool operator==(const Address&) const = default;
};

}  // namespace dipper::net
