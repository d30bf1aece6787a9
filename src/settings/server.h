#pragma once

#include <array>

#include "settings/setting.h"

namespace dipper::settings {

// The server.
inline constexpr Flag kAllowPlaintextPasswords{"dipper.server.allow.plaintext.passwords", false,
                                               "Takes passwords beyond loopback without TLS."};
inline constexpr Flag kAllowUnauthenticated{
    "dipper.server.allow.unauthenticated", false,
    "Without a login, admits other accounts and other machines, under any name that they claim."};
inline constexpr Number kAuditFileBytes{
    "dipper.server.audit.file.bytes", "67108864", 1, INT64_MAX,
    "The size at which [the audit trail](security.md#the-audit-trail) begins a new file."};
inline constexpr Number kAuditKeptBytes{"dipper.server.audit.kept.bytes", "4294967296", 1, INT64_MAX,
                                        "Past this size, the audit trail's oldest files are deleted."};
inline constexpr Text kAuditTopic{"dipper.server.audit.topic", "",
                                  "A topic of the `-b` cluster that also receives the audit trail."};
inline constexpr Text kServerDatabase{"dipper.server.database", "default",
                                      "The database in which a connection starts. `--database` sets it."};
inline constexpr Duration kJobsListedTime{"dipper.server.jobs.listed.time", "1h", std::chrono::seconds(1),
                                          "For how long the last 1,000 jobs that ended are listed."};
inline constexpr Text kLdapCaLocation{"dipper.server.ldap.ca.location", "",
                                      "The certificate authority of [the LDAP server](server-logins.md#ldap), as PEM."};
inline constexpr Flag kLdapStarttls{"dipper.server.ldap.starttls", false, "Secures an `ldap://` URL."};
inline constexpr Duration kLoginCheckInterval{
    "dipper.server.login.check.interval", "3s", std::chrono::seconds(1),
    "How often a password in use is [checked again](server-logins.md#when-a-login-ends). 0 is never."};
inline constexpr Number kMaxQueued{
    "dipper.server.max.queued", "100", 0, INT64_MAX,
    "The most large statements that may wait in [the queue](server.md#the-query-queue). The next is refused."};
inline constexpr Number kMaxRunning{
    "dipper.server.max.running", "", 1, INT32_MAX,
    "The most large statements that run at once. The default is one for each core, and at least 4."};
inline constexpr Number kMetastorePort{"dipper.server.metastore.port", "0", 0, UINT16_MAX, "`--metastore-port`"};
inline constexpr Text kPasswordFile{"dipper.server.password.file", "",
                                    "[A file of hashes](server-logins.md#a-password-file)."};
inline constexpr Number kPgPort{"dipper.server.pg.port", "0", 0, UINT16_MAX, "`--pg-port`"};
inline constexpr Number kServerPort{"dipper.server.port", "", 0, UINT16_MAX,
                                    "`--port`. It overrides Hive's key for the transport in use."};
inline constexpr Text kRangerCaLocation{"dipper.server.ranger.ca.location", "",
                                        "The certificate authority of [Ranger Admin](security.md#ranger), as PEM."};
inline constexpr Text kRangerPolicyFile{"dipper.server.ranger.policy.file", "",
                                        "An export of Ranger's policies, which may hold the roles too."};
inline constexpr Text kRangerRolesFile{"dipper.server.ranger.roles.file", "", "An export of Ranger's roles."};
inline constexpr Number kShortQueryRows{"dipper.server.short.query.rows", "100000", 0, INT64_MAX,
                                        "A query that reads at most this many rows skips the queue."};
inline constexpr Text kWebHosts{
    "dipper.server.web.hosts", "",
    "More [host names of the web port](http-api.md#cross-site-protection), with commas between."};
inline constexpr Duration kWebLagInterval{"dipper.server.web.lag.interval", "15s", std::chrono::seconds(1),
                                          "How often pipes' lag is noted for the console. 0 is never."};
inline constexpr Duration kGracefulStopTimeout{"hive.server2.graceful.stop.timeout", "60s", std::chrono::seconds(1),
                                               "For how long jobs may finish after SIGTERM."};
inline constexpr Duration kIdleOperationTimeout{"hive.server2.idle.operation.timeout", "15m",
                                                std::chrono::milliseconds(1),
                                                "A result that is not fetched for this long is freed."};
inline constexpr Duration kIdleSessionTimeout{"hive.server2.idle.session.timeout", "4h", std::chrono::milliseconds(1),
                                              "A connection that is idle for this long is closed."};
inline constexpr Text kBindHost{"hive.server2.thrift.bind.host", "127.0.0.1", "`--bind`"};
inline constexpr Text kHttpPath{"hive.server2.thrift.http.path", "cliservice", "The path of Hive's HTTP transport."};
inline constexpr Number kHttpPort{"hive.server2.thrift.http.port", "10001", 0, UINT16_MAX,
                                  "The port of Hive's HTTP transport."};
inline constexpr Duration kLoginTimeout{"hive.server2.thrift.login.timeout", "20s", std::chrono::seconds(1),
                                        "The time that a client has to log in."};
inline constexpr Number kMaxWorkerThreads{"hive.server2.thrift.max.worker.threads", "500", 1, INT32_MAX,
                                          "The most connections on each port."};
inline constexpr Number kThriftPort{"hive.server2.thrift.port", "10000", 0, UINT16_MAX,
                                    "The port of Hive's binary transport."};
inline constexpr Number kDefaultFetchSize{"hive.server2.thrift.resultset.default.fetch.size", "1000", 1, INT32_MAX,
                                          "Rows in one reply, unless the client says."};
inline constexpr Number kMaxFetchSize{"hive.server2.thrift.resultset.max.fetch.size", "10000", 1, INT32_MAX,
                                      "The most rows in one reply."};
inline constexpr Choice kTransportMode{"hive.server2.transport.mode", "binary", "binary|http|all",
                                       "Which of Hive's transports are open."};
inline constexpr Number kWebuiPort{"hive.server2.webui.port", "10002", 0, UINT16_MAX, "`--web-port`"};
inline constexpr Text kAdministrators{"hive.users.in.admin.role", "", "The administrators, with commas between."};
inline constexpr auto kServerSettings = std::to_array<const Setting*>({&kAllowPlaintextPasswords,
                                                                       &kAllowUnauthenticated,
                                                                       &kAuditFileBytes,
                                                                       &kAuditKeptBytes,
                                                                       &kAuditTopic,
                                                                       &kServerDatabase,
                                                                       &kJobsListedTime,
                                                                       &kLdapCaLocation,
                                                                       &kLdapStarttls,
                                                                       &kLoginCheckInterval,
                                                                       &kMaxQueued,
                                                                       &kMaxRunning,
                                                                       &kMetastorePort,
                                                                       &kPasswordFile,
                                                                       &kPgPort,
                                                                       &kServerPort,
                                                                       &kRangerCaLocation,
                                                                       &kRangerPolicyFile,
                                                                       &kRangerRolesFile,
                                                                       &kShortQueryRows,
                                                                       &kWebHosts,
                                                                       &kWebLagInterval,
                                                                       &kGracefulStopTimeout,
                                                                       &kIdleOperationTimeout,
                                                                       &kIdleSessionTimeout,
                                                                       &kBindHost,
                                                                       &kHttpPath,
                                                                       &kHttpPort,
                                                                       &kLoginTimeout,
                                                                       &kMaxWorkerThreads,
                                                                       &kThriftPort,
                                                                       &kDefaultFetchSize,
                                                                       &kMaxFetchSize,
                                                                       &kTransportMode,
                                                                       &kWebuiPort,
                                                                       &kAdministrators});

}  // namespace dipper::settings
