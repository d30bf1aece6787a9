#include "storage/hdfs/name_nodes.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/config/hadoop_settings.h"
#include "common/strings/text.h"
#include "net/address.h"
#include "storage/path.h"

namespace dipper::storage::hdfs {
namespace {

constexpr std::string_view kRpcKey = "dfs.namenode.rpc-address";
constexpr std::uint16_t kRpcPort = 8020;

net::Address address_in(std::string_view what, const std::string& text, std::uint16_t port) {
  if (std::optional<net::Address> address = net::Address::parse(text, port)) return std::move(*address);
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be {}", what, excerpt(text)), Hint{"write host:port"});
}

}  // namespace

std::vector<std::string> name_nodes(const std::string& root, const Properties& settings) {
  const std::string authority(base_name(root));
  const bool is_rpc = root.starts_with("hdfs:");
  const bool has_tls =
      root.starts_with("swebhdfs:") || (is_rpc && upper(text_setting(settings, "dfs.http.policy")) == "HTTPS_ONLY");
  const std::string scheme = has_tls ? "https" : "http";
  const std::string web_key = fmt::format("dfs.namenode.{}-address", scheme);
  const std::uint16_t web_port = has_tls ? 9871 : 9870;
  // A node's settings end in the same way, such as `.lake.nn1`. One may listen on every address of its host.
  const auto url_of = [&](const std::string& ending, const std::string& rpc_address) {
    const std::string key = web_key + ending;
    net::Address web = address_in(key, text_setting(settings, key, "0.0.0.0"), web_port);
    if (web.host != "0.0.0.0") return fmt::format("{}://{}", scheme, web.to_string());
    if (rpc_address.empty()) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("{} needs the setting {}", root, key),
                  Hint{"name the folder of hdfs-site.xml with HADOOP_CONF_DIR or --config"});
    }
    web.host = address_in(kRpcKey, rpc_address, kRpcPort).host;
    return fmt::format("{}://{}", scheme, web.to_string());
  };

  std::vector<std::string> endings = list_of(text_setting(settings, "dfs.ha.namenodes." + authority));
  for (std::string& node : endings) node = fmt::format(".{}.{}", authority, node);
  if (endings.empty() && std::ranges::count(list_of(text_setting(settings, "dfs.nameservices")), authority) > 0) {
    endings.push_back("." + authority);
  }
  std::vector<std::string> urls;
  for (const std::string& ending : endings) {
    urls.push_back(url_of(ending, text_setting(settings, std::string(kRpcKey) + ending)));
  }
  if (!urls.empty()) return urls;

  const net::Address named = address_in("a name node", authority, is_rpc ? kRpcPort : web_port);
  if (!is_rpc) return {fmt::format("{}://{}", scheme, named.to_string())};
  for (const auto& [key, value] : settings) {
    if (key.starts_with(kRpcKey) && net::Address::parse(trim(value), kRpcPort) == named) {
      return {url_of(key.substr(kRpcKey.size()), authority)};
    }
  }
  // The settings without an ending speak of the default cluster.
  const std::string default_store = text_setting(settings, "fs.defaultFS");
  if (!default_store.starts_with("hdfs:") || net::Address::parse(default_store, kRpcPort) == named) {
    return {url_of("", authority)};
  }
  return {fmt::format("{}://{}", scheme, net::Address{named.host, web_port}.to_string())};
}

bool share_name_node(const std::string& left, const std::string& right, const Properties& settings) try {
  const auto addresses_of = [&](const std::string& root) {
    std::vector<net::Address> addresses;
    for (const std::string& url : name_nodes(root, settings)) {
      std::ranges::move(address_in("a name node", url, 0).resolved(), std::back_inserter(addresses));
    }
    return addresses;
  };
  const std::vector<net::Address> ours = addresses_of(left);
  return std::ranges::find_first_of(ours, addresses_of(right)) != ours.end();
} catch (const Error&) {
  return false;
}

}  // namespace dipper::storage::hdfs
