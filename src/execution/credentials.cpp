#include "execution/credentials.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/config/hadoop_settings.h"
#include "common/config/property_file.h"
#include "common/strings/text.h"
#include "iceberg/rest/options.h"
#include "kafka/login_settings.h"
#include "settings/topics.h"

namespace dipper::execution {
namespace {

constexpr const char* kBrokersKey = "kafka.bootstrap.servers";
constexpr const char* kAdministrator = "ROLE admin";
constexpr std::uint16_t kKafkaPort = 9092;

bool names_kafka(std::string_view key) { return key == kBrokersKey || key.ends_with(".token.endpoint.url"); }
bool names_registry(std::string_view key) { return key.ends_with("schema.registry.url"); }
bool is_for_registry(std::string_view key) { return key.find("schema.registry.") != std::string_view::npos; }

/// One spelling of a broker or of a URL's origin. Text that another parser could read otherwise stays as it is.
std::string endpoint_of(const std::string& text) {
  const std::string scheme = lower(text.substr(0, text.find("://")));
  const bool is_url = scheme == "http" || scheme == "https";
  const std::uint16_t web_port = scheme == "https" ? 443 : 80;
  const std::optional<net::Address> address = net::Address::parse(text, is_url ? web_port : kKafkaPort);
  if (!address || std::ranges::any_of(text, is_space) || text.find_first_of("@\\") != std::string::npos ||
      has_reference(text)) {
    return text;
  }
  return (is_url ? scheme + "://" : "") + lower(address->to_string());
}

std::set<std::string> endpoints_in(const std::vector<std::string>& lists) {
  std::set<std::string> endpoints;
  for (const std::string& list : lists) {
    for (const std::string& each : list_of(list)) endpoints.insert(endpoint_of(each));
  }
  return endpoints;
}

std::vector<std::string> values_where(const Properties& properties, bool (*is_wanted)(std::string_view key)) {
  std::vector<std::string> values;
  for (const auto& [key, value] : properties) {
    if (is_wanted(key)) values.push_back(value);
  }
  return values;
}

bool names_endpoint(std::string_view key) {
  return names_kafka(key) || names_registry(key) || key == settings::kTopicsRegistry.key ||
         key == settings::kLoginEndpoints.key;
}

std::vector<net::Address> resolved(const std::string& brokers) {
  std::vector<net::Address> all;
  for (const std::string& each : list_of(brokers)) {
    const std::optional<net::Address> address = net::Address::parse(each, kKafkaPort);
    if (address && !lower(each).starts_with("http")) std::ranges::move(address->resolved(), std::back_inserter(all));
  }
  return all;
}

/// A cluster that is not to be sent the settings' login is reached without their SASL, but still with their TLS.
void drop_unused_sasl(const Properties& own, Properties& properties) {
  const auto logs_in = [](const auto& entry) {
    return (kafka::is_credential(entry.first) && entry.first.find("ssl.") == std::string::npos) ||
           kafka::asks_for_aws(entry.first, entry.second);
  };
  if (std::ranges::any_of(properties, logs_in)) return;
  for (auto& [key, value] : properties) {
    const std::string protocol = upper(trim(value));
    if (key.ends_with(".security.protocol") && !own.contains(key) && protocol.starts_with("SASL_")) {
      value = protocol.substr(protocol.find('_') + 1);
    }
  }
}

/// Whether a setting holds a secret that the session has not written out itself.
bool is_borrowed_secret(const Settings& settings, const std::string& key, const std::string& value) {
  return holds_secret(key) && (!settings.is_changed(key) || has_reference(value));
}

}  // namespace

std::optional<Credentials::Source> Credentials::source_of(const std::string& key, const std::string& value,
                                                          const Properties& own, Peer peer) const {
  if (peer == Peer::Kafka ? !kafka::is_login_property(key) : !is_for_registry(key)) return std::nullopt;
  const bool is_starting = !own.contains(key) && !context_.settings.is_changed(key);
  // The machine's AWS identity is like a reference: whoever names it need not know the secret.
  if (kafka::asks_for_aws(key, value)) return is_starting ? Source::Start : Source::Reference;
  if (!is_starting && has_reference(value)) return Source::Reference;
  const bool is_credential = peer == Peer::Kafka ? kafka::is_credential(key)
                                                 : holds_secret(key) || key.ends_with(".key.location") ||
                                                       key.ends_with(".certificate.location");
  if (!is_credential || own.contains(key)) return std::nullopt;
  return is_starting ? Source::Start : Source::Session;
}

std::vector<std::string> Credentials::allowed(Source source, Peer peer, bool with_chosen) {
  const Properties start = context_.settings.at_start().all();
  const std::string& user = context_.identity.user;
  std::vector<std::string> lists = values_where(start, names_endpoint);
  if (user.empty()) lists.push_back(context_.settings.get(settings::kLoginEndpoints));
  const bool is_bound = !text_setting(start, peer == Peer::Kafka ? kBrokersKey : settings::kTopicsRegistry.key).empty();
  if (source == Source::Start && is_bound) return lists;
  if (source == Source::Session || user.empty()) {
    std::ranges::move(values_where(context_.settings.all(), names_endpoint), std::back_inserter(lists));
  }
  if (!with_chosen) return lists;
  for (catalog::ChosenEndpoint& chosen : catalog_.endpoints().list()) {
    if (chosen.chooser.empty() || (source != Source::Start && chosen.chooser == kAdministrator) ||
        (source == Source::Session && chosen.chooser == "USER " + user)) {
      lists.push_back(std::move(chosen.text));
    }
  }
  return lists;
}

const std::vector<net::Address>& Credentials::starting_brokers() {
  if (starting_brokers_) return *starting_brokers_;
  std::vector<net::Address>& brokers = starting_brokers_.emplace();
  try {
    const auto config = kafka::ClientConfig::for_consumer(context_.settings.at_start().all(), ignore_notice);
    for (const net::Address& each :
         context_.instance.clusters().get(config, ignore_notice)->brokers(context_.cancellation)) {
      std::ranges::move(each.resolved(), std::back_inserter(brokers));
    }
  } catch (const Error&) {
    context_.cancellation.check();  // A table of another cluster does not need this one.
  }
  return brokers;
}

bool Credentials::is_starting_cluster(const std::string& brokers) {
  const std::vector<net::Address> named = resolved(brokers);
  const auto has_any = [&](const std::vector<net::Address>& addresses) {
    return std::ranges::find_first_of(named, addresses) != named.end();
  };
  return has_any(resolved(context_.settings.at_start().find(kBrokersKey).value_or(""))) || has_any(starting_brokers());
}

bool Credentials::may_send(Source source, Peer peer, Properties& properties) {
  const auto are_among = [&](const std::vector<std::string>& lists) {
    return std::ranges::includes(
        endpoints_in(lists),
        endpoints_in(values_where(properties, peer == Peer::Kafka ? names_kafka : names_registry)));
  };
  if (are_among(allowed(source, peer, /*with_chosen=*/false))) return true;
  const std::vector<std::string> lists = allowed(source, peer, /*with_chosen=*/true);
  if (are_among(lists)) return true;
  const std::string brokers = text_setting(properties, kBrokersKey);
  const std::string cluster = text_setting(context_.settings.at_start().all(), kBrokersKey);
  if (peer == Peer::Registry || cluster.empty() || !is_starting_cluster(brokers)) return false;
  // A name that leads to the cluster now could lead elsewhere by the time that it is used.
  properties[kBrokersKey] = cluster;
  return are_among(lists);
}

Properties Credentials::with_settings(const Properties& own) {
  Properties properties = own;
  kafka::fill_settings(properties, context_.settings.for_tables());
  for (const Peer peer : {Peer::Kafka, Peer::Registry}) {
    const std::string endpoints =
        join(values_where(properties, peer == Peer::Kafka ? names_kafka : names_registry), ",");
    const bool is_unused = peer == Peer::Kafka ? !properties.contains(kBrokersKey) : endpoints.empty();
    for (const Source source : {Source::Start, Source::Reference, Source::Session}) {
      const auto is_of_source = [&](const auto& entry) {
        return source_of(entry.first, entry.second, own, peer) == source;
      };
      if (std::ranges::none_of(properties, is_of_source) || (!is_unused && may_send(source, peer, properties))) {
        continue;
      }
      std::erase_if(properties, is_of_source);
      if (is_unused) continue;
      refused_ = endpoints;
      if (peer == Peer::Kafka) drop_unused_sasl(own, properties);
    }
  }
  return properties;
}

void Credentials::choose_endpoints(const Properties& written) {
  const User& who = context_.session->user;
  const bool is_trusted = who.is_admin || who.is_servers_account || context_.checks_grants();
  const std::string chooser = is_trusted ? kAdministrator : "USER " + who.name;
  for (const auto& [key, value] : written) {
    if (names_kafka(key) || names_registry(key)) catalog_.endpoints().add({value, who.owns_home ? "" : chooser});
  }
}

void Credentials::refuse_redirecting(const catalog::Table& before, const catalog::Table& after) const {
  if (context_.session->user.owns_home) return;
  const Properties old = before.all_properties();
  const Properties now = after.all_properties();
  for (const auto& [key, value] : now) {
    const auto names = is_for_registry(key) ? names_registry : names_kafka;
    if (printable_value(key, value) == value || find_property(old, key) != value ||
        std::ranges::includes(endpoints_in(values_where(old, names)), endpoints_in(values_where(now, names)))) {
      continue;
    }
    throw Error(ErrorCode::Denied,
                fmt::format("the {} of `{}` would go to an endpoint that it was not given for", key, before.name),
                Hint{"unset that property first, and give it again with the new endpoint"});
  }
}

Error Credentials::explained(const Error& error) const {
  using enum ErrorCode;
  constexpr std::array kCauses{BrokerUnreachable, BrokerRefused, ServerRefused, InvalidArgument};
  if (refused_.empty() || std::ranges::count(kCauses, error.code()) == 0) return error;
  return {error.code(), error.what(),
          Hint{fmt::format("{}{}a login was not sent to {}, since it was not given for that; to allow it, start Dipper "
                           "with -b or -r for that, or list it in {}",
                           error.hint(), error.hint().empty() ? "" : "; ", excerpt(refused_),
                           settings::kLoginEndpoints.key)},
          error.position()};
}

void withhold_catalog_secrets(const Settings& settings, Properties& stores) {
  namespace rest = iceberg::rest;
  std::set<std::string, std::less<>> moved;
  for (const auto& [key, value] : stores) {
    const std::string name = lower(key);
    const bool leads_to_service = name.ends_with("uri") || name.ends_with(".endpoint") ||
                                  name.ends_with(".ca.location") || name.ends_with(".header.host");
    if (leads_to_service && key.starts_with(rest::kSettingPrefix) && settings.is_changed(key)) {
      moved.emplace(rest::catalog_of_setting(key));
    }
  }
  moved.erase("");
  std::erase_if(stores, [&](const auto& entry) {
    return moved.contains(rest::catalog_of_setting(entry.first)) &&
           is_borrowed_secret(settings, entry.first, entry.second);
  });
  for (const std::string& name : moved) stores[rest::Options(name, {}).key(rest::kGivenKeysOnly)] = "true";
}

void withhold_s3_keys(const Settings& settings, Properties& stores) {
  const auto is_moved = [&](const auto& entry) {
    return entry.first.starts_with("fs.s3a.") && entry.first.ends_with(".endpoint") && settings.is_changed(entry.first);
  };
  if (std::ranges::none_of(stores, is_moved)) return;
  std::erase_if(stores, [&](const auto& entry) {
    return entry.first.starts_with("fs.s3a.") && is_borrowed_secret(settings, entry.first, entry.second);
  });
  stores[storage::kS3GivenKeysOnly] = "true";
}

}  // namespace dipper::execution
