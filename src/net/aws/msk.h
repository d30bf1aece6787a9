#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "net/aws/keys.h"

namespace dipper::net::aws {

/// What Amazon MSK takes as an OAUTHBEARER token: a signed URL, which any cluster in its region accepts.
struct MskToken {
  std::string text;
  std::chrono::system_clock::time_point expiry;
};

/// The region in a broker's name, such as `b-1.shop.ab12cd.c2.kafka.eu-west-1.amazonaws.com`. Empty if there is none.
std::string msk_region(std::string_view host);
/// Throws Internal.
MskToken sign_msk_token(const Keys& keys, const std::string& region);

}  // namespace dipper::net::aws
