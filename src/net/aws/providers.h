#pragma once

#include <string>

#include "net/aws/keys.h"
#include "net/aws/profile.h"

/// Each function asks one of the library's providers for new keys, and throws as `ask` does. The profile gives the
/// region and the trusted authorities.
namespace dipper::net::aws {

Keys assume_role(const Role& role, const Keys& caller, const Profile& profile, const Cancellation& cancellation);
Keys assume_role_by_token(const Role& role, const std::string& token_file, const Profile& profile,
                          const Cancellation& cancellation);
Keys keys_by_single_sign_on(const Profile& profile, const Cancellation& cancellation);
Keys keys_of_process(const Profile& profile, const Cancellation& cancellation);
Keys keys_of_container(const Profile& profile, const Cancellation& cancellation);
Keys keys_of_instance(const Cancellation& cancellation);

}  // namespace dipper::net::aws
