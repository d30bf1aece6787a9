#include "security/proxy_users.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "common/config/hadoop_settings.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "net/listener.h"

namespace dipper::security {
namespace {

constexpr std::string_view kProxyPrefix = "hadoop.proxyuser.";

/// As the characters 0 and 1. Empty if it is no address.
std::string bits_of(const std::string& address) {
  const bool is_long = address.find(':') != std::string::npos;
  std::array<unsigned char, 16> bytes{};
  if (inet_pton(is_long ? AF_INET6 : AF_INET, address.c_str(), bytes.data()) != 1) return "";
  std::string bits;
  for (std::size_t index = 0; index < (is_long ? 16U : 4U); ++index) bits += fmt::format("{:08b}", bytes.at(index));
  return bits;
}

/// Empty if the range is not valid.
std::optional<bool> is_in_range(const std::string& range, const std::string& address) {
  const std::size_t slash = range.find('/');
  const std::string network = bits_of(range.substr(0, slash));
  const auto length = parse_number<std::size_t>(std::string_view(range).substr(slash + 1));
  if (network.empty() || !length || *length > network.size()) return std::nullopt;
  const std::string client = bits_of(address);
  return client.size() == network.size() && client.starts_with(network.substr(0, *length));
}

/// A name counts only if it leads to the address, since anyone can make an address lead to a name.
bool is_host(const std::string& entry, const std::string& address) {
  if (entry.find('/') != std::string::npos) return is_in_range(entry, address).value_or(false);
  return entry.find('*') == std::string::npos && std::ranges::count(net::addresses_of(entry), address) > 0;
}

}  // namespace

ProxyUsers::ProxyUsers(const Properties& settings) : settings_(settings), groups_(settings) {
  for (const auto& [key, value] : settings_) {
    if (!key.starts_with(kProxyPrefix) || !key.ends_with(".hosts")) continue;
    for (const std::string& entry : list_of(value)) {
      if (entry.find('/') == std::string::npos || is_in_range(entry, "")) continue;
      throw Error(ErrorCode::InvalidArgument, fmt::format("{} in {} is not a range of addresses", excerpt(entry), key),
                  Hint{"write one like 10.4.0.0/16"});
    }
  }
}

void ProxyUsers::check(const std::string& real_user, const std::string& target, const std::string& address) const {
  const auto key = [&](std::string_view name) { return fmt::format("{}{}.{}", kProxyPrefix, real_user, name); };
  const auto list = [&](std::string_view name) { return list_of(text_setting(settings_, key(name))); };
  const auto refuse = [&](std::string why) {
    throw Error(ErrorCode::Denied, fmt::format("Failed to validate proxy privilege of {} for {}", real_user, target),
                Hint{std::move(why)});
  };
  const std::vector<std::string> everyone{"*"};
  const std::vector<std::string> hosts = list("hosts");
  if (hosts != everyone &&
      std::ranges::none_of(hosts, [&](const std::string& host) { return is_host(host, address); })) {
    refuse(fmt::format("{} does not list the address {}", key("hosts"), address));
  }
  const std::vector<std::string> users = list("users");
  const std::vector<std::string> groups = list("groups");
  if (users == everyone || groups == everyone || std::ranges::count(users, target) > 0) return;
  if (!groups.empty() && std::ranges::find_first_of(groups, groups_.of(target)) != groups.end()) return;
  refuse(fmt::format("neither {} nor {} covers that user", key("users"), key("groups")));
}

}  // namespace dipper::security
