// Chooses a provider. The library's own default chain lacks single sign-on, and passes over a provider that fails.
#include "net/aws/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/config/environment.h"
#include "common/strings/text.h"
#include "net/aws/providers.h"
#include "net/renewed.h"

namespace dipper::net::aws {
namespace {

/// A provider, or none. Two with the same `identity` give the same keys. The identity may hold secrets.
struct Link {
  std::string identity;
  KeySource keys;

  explicit operator bool() const { return keys != nullptr; }
};

std::string variable(const char* name) { return std::string(trim(environment_variable(name))); }

Link fixed(const Keys& keys) {
  if (keys.empty()) return {};
  keys.check();
  return {join({keys.id, keys.secret, keys.token}, "\n"), [keys](const Cancellation& /*unused*/) { return keys; }};
}

Link renewed(const std::vector<std::string>& parts, const KeySource& fetch) {
  const std::string identity = join(parts, "\n");
  return {identity, [shared = Renewed<Keys>::named(identity), fetch](const Cancellation& cancellation) {
            return shared->get(cancellation, [&] { return fetch(cancellation); });
          }};
}

Link from_variables() {
  return fixed({variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN"),
                "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"});
}

Link from_web_identity(const Role& role, const std::string& file, const Profile& profile) {
  if (role.arn.empty() || file.empty()) return {};
  return renewed({"web identity", role.arn, role.session_name, file},
                 [=](const Cancellation& stop) { return assume_role_by_token(role, file, profile, stop); });
}

Link from_container(const Profile& profile) {
  const std::string place =
      variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") + variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
  if (place.empty()) return {};
  return renewed({"container", place}, [=](const Cancellation& stop) { return keys_of_container(profile, stop); });
}

Link from_instance() {
  if (equals_ignoring_case(variable("AWS_EC2_METADATA_DISABLED"), "true")) return {};
  return renewed({"instance"}, keys_of_instance);
}

Link assuming(const Role& role, const Link& caller, const Profile& profile) {
  return renewed({"role", role.arn, role.session_name, role.external_id, std::to_string(role.seconds), caller.identity},
                 [=](const Cancellation& stop) { return assume_role(role, caller.keys(stop), profile, stop); });
}

Error bad_profile(ErrorCode code, const Profile& profile, std::string_view fault, std::string hint) {
  return {code, fmt::format("the AWS profile {} {}", excerpt(profile.name()), fault), Hint{std::move(hint)}};
}

Error unsupported_login(const Profile& profile, std::string_view key) {
  return bad_profile(
      ErrorCode::Unsupported, profile, fmt::format("has {}, which Dipper does not support", key),
      "use another profile whose credential_process is aws configure export-credentials --profile " + profile.name());
}

/// The profile's keys before it assumes any role.
Link own_keys(const Profile& profile) {
  if (const std::string account = profile.value("sso_account_id"); !account.empty()) {
    return renewed({"single sign-on", profile.name(), account, profile.value("sso_role_name")},
                   [=](const Cancellation& stop) { return keys_by_single_sign_on(profile, stop); });
  }
  if (Link keys =
          fixed({profile.value("aws_access_key_id"), profile.value("aws_secret_access_key"),
                 profile.value("aws_session_token"), "the keys of the AWS profile " + excerpt(profile.name())})) {
    return keys;
  }
  if (const std::string command = profile.value("credential_process"); !command.empty()) {
    return renewed({"process", command}, [=](const Cancellation& stop) { return keys_of_process(profile, stop); });
  }
  if (!profile.value("login_session").empty()) throw unsupported_login(profile, "login_session");
  return {};
}

Link from_credential_source(const Profile& profile) {
  const std::string source = lower(profile.value("credential_source"));
  if (source == "environment") return from_variables();
  if (source == "ecscontainer") return from_container(profile);
  return source == "ec2instancemetadata" ? from_instance() : Link();
}

/// `seen` has the profiles that lead to this one.
Link from_profile(const Profile& profile, std::set<std::string> seen) {
  const Role role{profile.value("role_arn"), profile.value("role_session_name"), profile.value("external_id"),
                  parse_number<std::int64_t>(profile.value("duration_seconds")).value_or(0)};
  // As in AWS's own programs, a source profile's keys come before its role.
  if (role.arn.empty() || (!seen.empty() && !profile.value("aws_access_key_id").empty())) return own_keys(profile);
  if (Link web = from_web_identity(role, profile.value("web_identity_token_file"), profile)) return web;
  if (!profile.value("mfa_serial").empty()) throw unsupported_login(profile, "mfa_serial");
  if (!seen.insert(profile.name()).second) {
    throw bad_profile(ErrorCode::InvalidArgument, profile, "is its own source_profile, and has no keys",
                      "end the chain of profiles at one that has keys");
  }
  const std::string source = profile.value("source_profile");
  if (const Link caller =
          source.empty() ? from_credential_source(profile) : from_profile(profile.sibling(source), seen)) {
    return assuming(role, caller, profile);
  }
  throw bad_profile(ErrorCode::InvalidArgument, profile, "has a role_arn, but no keys to assume it with",
                    "give it a source_profile or a credential_source that has keys");
}

Link first_link(const Identity& identity, const Profile& profile) {
  Link link = fixed(identity.given);
  if (!link && identity.reads_environment) link = from_variables();
  if (!link && identity.reads_environment) {
    link = from_web_identity({variable("AWS_ROLE_ARN"), variable("AWS_ROLE_SESSION_NAME")},
                             variable("AWS_WEB_IDENTITY_TOKEN_FILE"), profile);
  }
  if (!link) link = from_profile(profile, {});
  if (!link && identity.asks_machine) link = from_container(profile);
  if (!link && identity.asks_machine) link = from_instance();
  return link;
}

}  // namespace

void Keys::check() const {
  const auto is_unfit = [](char c) { return c <= ' '; };
  if (id.empty() || secret.empty() || std::ranges::any_of(id + token, is_unfit)) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("one of {} is missing or malformed", source));
  }
}

KeySource find_keys(const Identity& identity) {
  const Profile profile(identity.profile);
  const Link link = first_link(identity, profile);
  return link && !identity.role.arn.empty() ? assuming(identity.role, link, profile).keys : link.keys;
}

KeySource require_keys(const Identity& identity, std::string_view purpose) {
  if (KeySource keys = find_keys(identity)) return keys;
  throw Error(ErrorCode::InvalidArgument, fmt::format("there are no AWS keys for {}", purpose),
              Hint{"set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; or give this machine a role"});
}

bool is_region(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return is_letter(c) || is_digit(c) || c == '-'; });
}

}  // namespace dipper::net::aws
