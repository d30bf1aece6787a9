#include "net/aws/providers.h"

#include <aws/io/tls_channel_handler.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "net/aws/library.h"
#include "net/bundle.h"

namespace dipper::net::aws {
namespace {

using Trust = Handle<aws_tls_ctx, aws_tls_ctx_release>;

/// STS and single sign-on obey `https_proxy`, as S3 does. The container's and the instance's services are local.
constexpr proxy_env_var_settings kProxyVariables{.env_var_type = AWS_HPEV_ENABLE};

Trust trust_of(const Profile& profile) {
  const std::string file = profile.ca_file().empty() ? bundled_authorities() : profile.ca_file();
  aws_tls_ctx_options options{};
  aws_tls_ctx_options_init_default_client(&options, started_library());
  const Handle<aws_tls_ctx_options, aws_tls_ctx_options_clean_up> owner(&options);
  if (file.empty() ||
      aws_tls_ctx_options_override_default_trust_store_from_path(&options, nullptr, file.c_str()) == AWS_OP_SUCCESS) {
    if (Trust trust{aws_tls_client_ctx_new(started_library(), &options)}) return trust;
  }
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("cannot load the CA certificates {}: {}", file.empty() ? "of the system" : "in " + file,
                          aws_error_str(aws_last_error())),
              Hint{"set AWS_CA_BUNDLE to a PEM file"});
}

std::string_view session_of(const Role& role) {
  return role.session_name.empty() ? "dipper" : std::string_view(role.session_name);
}

std::string role_name(const Role& role) { return "the role " + role.arn; }
std::string profile_name(const Profile& profile) { return "the AWS profile " + excerpt(profile.name()); }

}  // namespace

Keys assume_role(const Role& role, const Keys& caller, const Profile& profile, const Cancellation& cancellation) {
  constexpr std::int64_t kHour = 3600;
  const Trust trust = trust_of(profile);
  const aws_credentials_provider_static_options own{.access_key_id = cursor(caller.id),
                                                    .secret_access_key = cursor(caller.secret),
                                                    .session_token = cursor(caller.token)};
  const Provider signer(aws_credentials_provider_new_static(started_library(), &own));
  const aws_credentials_provider_sts_options options{
      .bootstrap = bootstrap(),
      .tls_ctx = trust.get(),
      .creds_provider = signer.get(),
      .role_arn = cursor(role.arn),
      .session_name = cursor(session_of(role)),
      .external_id = cursor(role.external_id),
      .duration_seconds =
          static_cast<std::uint16_t>(role.seconds == 0 ? kHour : std::clamp(role.seconds, kHour / 4, 12 * kHour)),
      .proxy_ev_settings = &kProxyVariables,
      .profile_collection_cached = profile.files(),
      .profile_name_override = cursor(profile.name())};
  const Question question{role_name(role),
                          fmt::format("check that the role trusts {}, and that STS can be reached", caller.source)};
  return ask(Provider(aws_credentials_provider_new_sts(started_library(), &options)), question, cancellation);
}

Keys assume_role_by_token(const Role& role, const std::string& token_file, const Profile& profile,
                          const Cancellation& cancellation) {
  const Trust trust = trust_of(profile);
  const std::string region = profile.region().empty() ? "us-east-1" : profile.region();
  const aws_credentials_provider_sts_web_identity_options options{.bootstrap = bootstrap(),
                                                                  .config_profile_collection_cached = profile.files(),
                                                                  .tls_ctx = trust.get(),
                                                                  .proxy_ev_settings = &kProxyVariables,
                                                                  .profile_name_override = cursor(profile.name()),
                                                                  .region = cursor(region),
                                                                  .role_arn = cursor(role.arn),
                                                                  .role_session_name = cursor(session_of(role)),
                                                                  .token_file_path = cursor(token_file)};
  const Question question{role_name(role), fmt::format("check that the role trusts the web identity token in {}, and "
                                                       "that STS can be reached",
                                                       token_file)};
  return ask(Provider(aws_credentials_provider_new_sts_web_identity(started_library(), &options)), question,
             cancellation);
}

Keys keys_by_single_sign_on(const Profile& profile, const Cancellation& cancellation) {
  const Trust trust = trust_of(profile);
  const aws_credentials_provider_sso_options options{.profile_name_override = cursor(profile.name()),
                                                     .config_file_cached = profile.files(),
                                                     .bootstrap = bootstrap(),
                                                     .tls_ctx = trust.get(),
                                                     .proxy_ev_settings = &kProxyVariables};
  const Question question{"the single sign-on of " + profile_name(profile),
                          fmt::format("run aws sso login --profile {}", profile.name())};
  return ask(Provider(aws_credentials_provider_new_sso(started_library(), &options)), question, cancellation);
}

Keys keys_of_process(const Profile& profile, const Cancellation& cancellation) {
  const aws_credentials_provider_process_options options{.profile_to_use = cursor(profile.name()),
                                                         .config_profile_collection_cached = profile.files()};
  const Question question{"the credential_process of " + profile_name(profile),
                          "run its command yourself; it must succeed, and print the keys as JSON",
                          std::chrono::minutes(5)};  // It may wait for a person.
  return ask(Provider(aws_credentials_provider_new_process(started_library(), &options)), question, cancellation);
}

Keys keys_of_container(const Profile& profile, const Cancellation& cancellation) {
  const Trust trust = trust_of(profile);
  const aws_credentials_provider_ecs_environment_options options{.bootstrap = bootstrap(), .tls_ctx = trust.get()};
  const Question question{"the container's credential service",
                          "give the task or pod a role, and check the variables AWS_CONTAINER_*"};
  return ask(Provider(aws_credentials_provider_new_ecs_from_environment(started_library(), &options)), question,
             cancellation);
}

Keys keys_of_instance(const Cancellation& cancellation) {
  const aws_credentials_provider_imds_options options{.bootstrap = bootstrap()};
  // A machine outside AWS gets here too, so the wait is short.
  const Question question{"the instance metadata service",
                          "on EC2, give the instance a role; elsewhere, give keys in the settings, in AWS's variables "
                          "or in a profile",
                          std::chrono::seconds(4)};
  return ask(Provider(aws_credentials_provider_new_imds(started_library(), &options)), question, cancellation);
}

}  // namespace dipper::net::aws
