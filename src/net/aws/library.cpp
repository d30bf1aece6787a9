#include "net/aws/library.h"

#include <aws/io/channel_bootstrap.h>
#include <aws/io/event_loop.h>
#include <aws/io/host_resolver.h>
#include <fmt/format.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "net/renewed.h"

namespace dipper::net::aws {
namespace {

struct Answer {
  std::mutex mutex;
  std::condition_variable arrived;
  bool has_arrived = false;
  Keys keys;
  int error = 0;
};

/// Only the first answer counts, since a provider may both call this and return its failure.
void take_answer(aws_credentials* credentials, int error, void* to) noexcept {
  auto& answer = *static_cast<Answer*>(to);
  const std::scoped_lock lock(answer.mutex);
  if (std::exchange(answer.has_arrived, true)) return;
  answer.error = error;
  if (credentials != nullptr) {
    answer.keys = {text_of(aws_credentials_get_access_key_id(credentials)),
                   text_of(aws_credentials_get_secret_access_key(credentials)),
                   text_of(aws_credentials_get_session_token(credentials))};
    const std::uint64_t seconds = aws_credentials_get_expiration_timepoint_seconds(credentials);
    if (seconds <= UINT32_MAX) answer.keys.expiry = after_ms({}, static_cast<std::int64_t>(seconds) * 1000);
  }
  answer.arrived.notify_all();
}

Error no_keys(ErrorCode code, const Question& question, std::string_view reason) {
  return {code, fmt::format("cannot get AWS keys from {}: {}", question.source, reason), Hint{question.hint}};
}

}  // namespace

aws_allocator* started_library() {
  static aws_allocator* const kAllocator = [] {
    aws_auth_library_init(aws_default_allocator());
    return aws_default_allocator();
  }();
  return kAllocator;
}

aws_client_bootstrap* bootstrap() {
  static aws_client_bootstrap* const kBootstrap = [] {
    aws_event_loop_group* loops = aws_event_loop_group_new_default(started_library(), 1, nullptr);
    if (loops == nullptr) {
      throw Error(ErrorCode::Internal, fmt::format("AWS's library cannot start: {}", aws_error_str(aws_last_error())));
    }
    const aws_host_resolver_default_options resolving{.max_entries = 8, .el_group = loops};
    const aws_client_bootstrap_options options{
        .event_loop_group = loops, .host_resolver = aws_host_resolver_new_default(started_library(), &resolving)};
    return aws_client_bootstrap_new(started_library(), &options);
  }();
  return kBootstrap;
}

Keys ask(Provider provider, const Question& question, const Cancellation& cancellation) {
  if (!provider) throw no_keys(ErrorCode::InvalidArgument, question, aws_error_str(aws_last_error()));
  const auto answer = std::make_shared<Answer>();
  // The library cannot cancel a request, and runs a credential_process on the caller's thread.
  std::thread([answer, asked = std::move(provider)] {
    if (aws_credentials_provider_get_credentials(asked.get(), take_answer, answer.get()) != AWS_OP_SUCCESS) {
      take_answer(nullptr, aws_last_error(), answer.get());
    }
    std::unique_lock lock(answer->mutex);
    answer->arrived.wait(lock, [&] { return answer->has_arrived; });
  }).detach();

  const Cancellation::Clock::time_point start = Cancellation::Clock::now();
  std::unique_lock lock(answer->mutex);
  while (!answer->arrived.wait_for(lock, std::chrono::milliseconds(50), [&] { return answer->has_arrived; })) {
    cancellation.check();
    cancellation.note_wait(start);
    if (Cancellation::Clock::now() - start > question.patience) {
      throw no_keys(ErrorCode::ServerUnreachable, question, "no answer came");
    }
  }
  if (answer->keys.empty()) {
    const bool is_of_network = answer->error >> AWS_ERROR_ENUM_STRIDE_BITS == AWS_C_IO_PACKAGE_ID;
    throw no_keys(is_of_network ? ErrorCode::ServerUnreachable : ErrorCode::ServerRefused, question,
                  aws_error_str(answer->error));
  }
  answer->keys.source = "the keys from " + question.source;
  answer->keys.check();
  return answer->keys;
}

}  // namespace dipper::net::aws
