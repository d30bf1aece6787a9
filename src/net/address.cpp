#include "net/address.h"

#include <fmt/format.h>
#include <netdb.h>

#include <array>

#include "common/handle.h"
#include "common/strings/text.h"

namespace dipper::net {

std::optional<Address> Address::parse(std::string_view text, std::uint16_t default_port) {
  if (const std::size_t scheme = text.find("://"); scheme < text.find('/')) text.remove_prefix(scheme + 3);
  text = text.substr(0, text.find('/'));
  const std::size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  const auto port =
      colon == std::string_view::npos ? default_port : parse_number<std::uint16_t>(text.substr(colon + 1));
  const std::string_view host = trim(text.substr(0, colon), "[]");
  return port && !host.empty() ? std::optional(Address{std::string(host), *port}) : std::nullopt;
}

std::string Address::to_string() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

std::vector<Address> Address::resolved() const {
  std::vector<Address> all{{lower(host), port}};
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) return all;
  const Handle<addrinfo, freeaddrinfo> owner(first);
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    std::array<char, NI_MAXHOST> digits{};
    if (getnameinfo(found->ai_addr, found->ai_addrlen, digits.data(), digits.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      all.push_back({digits.data(), port});
    }
  }
  return all;
}

}  // namespace dipper::net
