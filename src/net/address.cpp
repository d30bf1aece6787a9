#include "net/address.h"

#include <fmt/format.h>

#include "common/text.h"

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

}  // namespace dipper::net
