#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "common/error.h"
#include "execution/context.h"
#include "net/address.h"

namespace dipper::execution {

/// Sends a Kafka or registry login only to the endpoints that the login's owner has chosen; see docs/logins.md. An
/// endpoint is a broker, or the scheme, host and port of a URL. Calls throw Error.
class Credentials {
 public:
  Credentials(Context& context, catalog::Catalog& catalog) : context_(context), catalog_(catalog) {}

  /// Merges a table's properties over the settings, and removes the credentials that the table's endpoints may not
  /// receive. Brokers that are another spelling of the starting cluster are replaced by the starting brokers.
  Properties with_settings(const Properties& own);
  /// Records the endpoints that the user has written in a table's definition.
  void choose_endpoints(const Properties& written);
  /// Throws Denied if a literal secret kept from `before` would go to an endpoint that only `after` names.
  void refuse_redirecting(const catalog::Table& before, const catalog::Table& after) const;

  /// Returns the error, with a hint added if a withheld login may be the cause.
  [[nodiscard]] Error explained(const Error& error) const;

 private:
  /// Where a credential came from. Each source may go to every endpoint that the earlier sources may go to.
  enum class Source : std::uint8_t { Start, Reference, Session };
  enum class Peer : bool { Kafka, Registry };

  [[nodiscard]] std::optional<Source> source_of(const std::string& key, const std::string& value, const Properties& own,
                                                Peer peer) const;
  /// The lists of endpoints that may receive a source's credentials. Reads the catalog only if `with_chosen`.
  std::vector<std::string> allowed(Source source, Peer peer, bool with_chosen);
  /// May replace the brokers in `properties` with the starting brokers.
  bool may_send(Source source, Peer peer, Properties& properties);
  bool is_starting_cluster(const std::string& brokers);
  const std::vector<net::Address>& starting_brokers();

  Context& context_;
  catalog::Catalog& catalog_;
  std::optional<std::vector<net::Address>> starting_brokers_;
  /// The endpoints that were last refused a login.
  std::string refused_;
};

/// Removes the starting secrets of each REST catalog whose service a statement has moved, and bars the machine's AWS
/// identity from that service.
void withhold_catalog_secrets(const Settings& settings, Properties& stores);

/// Removes the starting S3 keys from `stores` if a statement has set a different S3 endpoint.
void withhold_s3_keys(const Settings& settings, Properties& stores);

}  // namespace dipper::execution
