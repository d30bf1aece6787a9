#pragma once

#include <aws/auth/credentials.h>

#include <chrono>
#include <string>
#include <string_view>

#include "common/handle.h"
#include "net/aws/keys.h"

/// What the users of `aws-c-auth` share.
namespace dipper::net::aws {

using Provider = Handle<aws_credentials_provider, aws_credentials_provider_release>;

/// Starts the library at the first call.
aws_allocator* started_library();
/// Starts the library's thread for connections at the first call. Throws Internal.
aws_client_bootstrap* bootstrap();

inline aws_byte_cursor cursor(std::string_view text) { return aws_byte_cursor_from_array(text.data(), text.size()); }
inline std::string text_of(aws_byte_cursor bytes) { return {reinterpret_cast<const char*>(bytes.ptr), bytes.len}; }

/// Whom a provider asks, as messages put it.
struct Question {
  /// Such as `the role arn:aws:iam::1:role/r`.
  std::string source;
  std::string hint;
  std::chrono::seconds patience{60};
};

/// Waits for the keys of a provider. A null provider is one that this thread has just failed to make. Throws
/// ServerRefused, ServerUnreachable, InvalidArgument or Cancelled.
Keys ask(Provider provider, const Question& question, const Cancellation& cancellation);

}  // namespace dipper::net::aws
