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

/// Keeps each login for Kafka or a registry from the endpoints that its owner has not chosen. An endpoint is a broker,
/// or the scheme, host and port of a URL. docs/logins.md has the rule. Calls throw Error.
class Credentials {
 public:
  Credentials(Context& context, catalog::Catalog& catalog) : context_(context), catalog_(catalog) {}

  /// A table's own properties over the settings, without the credentials that its endpoints may not be sent. Brokers
  /// that are another spelling of the starting cluster give way to its own.
  Properties with_settings(const Properties& own);
  /// Notes that the user has written these in a table's definition.
  void choose_endpoints(const Properties& written);
  /// Throws Denied if a secret that one definition spells out would go to an endpoint that only the other names.
  void refuse_redirecting(const catalog::Table& before, const catalog::Table& after) const;

  /// The error, with a hint if it may come of a login that was withheld.
  [[nodiscard]] Error explained(const Error& error) const;

 private:
  /// Each may go wherever those before it may.
  enum class Source : std::uint8_t { Start, Reference, Session };
  enum class Peer : bool { Kafka, Registry };

  [[nodiscard]] std::optional<Source> source_of(const std::string& key, const std::string& value, const Properties& own,
                                                Peer peer) const;
  /// The lists of endpoints that may be sent a source's credentials. Without `with_chosen` it reads no catalog.
  std::vector<std::string> allowed(Source source, Peer peer, bool with_chosen);
  /// It may replace the brokers.
  bool may_send(Source source, Peer peer, Properties& properties);
  bool is_starting_cluster(const std::string& brokers);
  const std::vector<net::Address>& starting_brokers();

  Context& context_;
  catalog::Catalog& catalog_;
  std::optional<std::vector<net::Address>> starting_brokers_;
  /// The endpoints that were last refused a login.
  std::string refused_;
};

/// Takes the starting keys out of the settings for the stores, if a statement has named another endpoint of S3.
void withhold_s3_keys(const Settings& settings, Properties& stores);

}  // namespace dipper::execution
