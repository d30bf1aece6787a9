#include "net/aws/msk.h"

#include <aws/auth/signable.h>
#include <aws/auth/signing.h>
#include <aws/auth/signing_result.h>
#include <aws/common/encoding.h>
#include <aws/http/request_response.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "net/aws/library.h"

namespace dipper::net::aws {
namespace {

struct Signing {
  aws_http_message* request = nullptr;
  bool is_done = false;
};

void apply_signature(aws_signing_result* result, int /*error*/, void* to) noexcept {
  auto& signing = *static_cast<Signing*>(to);
  signing.is_done = result != nullptr && aws_apply_signing_result_to_http_request(signing.request, started_library(),
                                                                                  result) == AWS_OP_SUCCESS;
}

std::string in_url_base64(const std::string& text) {
  std::string encoded((text.size() * 2) + 8, 0);
  aws_byte_buf buffer = aws_byte_buf_from_empty_array(encoded.data(), encoded.size());
  const aws_byte_cursor plain = cursor(text);
  aws_base64_url_encode(&plain, &buffer);
  encoded.resize(buffer.len);
  return std::string(trim_end(encoded, "="));
}

}  // namespace

std::string msk_region(std::string_view host) {
  const std::string name = lower(host);
  const std::vector<std::string_view> labels = split(name, '.');
  const auto amazon = std::ranges::find(labels, "amazonaws");
  const bool has_region = amazon != labels.end() && amazon - labels.begin() >= 2 && amazon[-2].starts_with("kafka");
  return has_region && is_region(amazon[-1]) ? std::string(amazon[-1]) : "";
}

MskToken sign_msk_token(const Keys& keys, const std::string& region) {
  constexpr std::chrono::seconds kLife(900);
  const std::string host = fmt::format("kafka.{}.amazonaws.com", region);
  const Handle<aws_http_message, aws_http_message_release> request(aws_http_message_new_request(started_library()));
  aws_http_message_set_request_method(request.get(), cursor("GET"));
  aws_http_message_set_request_path(request.get(), cursor("/?Action=kafka-cluster%3AConnect"));
  aws_http_message_add_header(request.get(), {.name = cursor("host"), .value = cursor(host)});
  const Handle<aws_signable, aws_signable_destroy> signable(
      aws_signable_new_http_request(started_library(), request.get()));
  const Handle<aws_credentials, aws_credentials_release> credentials(
      aws_credentials_new(started_library(), cursor(keys.id), cursor(keys.secret), cursor(keys.token), UINT64_MAX));

  const auto expiry = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) + kLife;
  aws_signing_config_aws config{.config_type = AWS_SIGNING_CONFIG_AWS,
                                .algorithm = AWS_SIGNING_ALGORITHM_V4,
                                .signature_type = AWS_ST_HTTP_REQUEST_QUERY_PARAMS,
                                .region = cursor(region),
                                .service = cursor("kafka-cluster"),
                                .credentials = credentials.get(),
                                .expiration_in_seconds = kLife.count()};
  aws_date_time_init_now(&config.date);
  // Given the keys themselves, the library signs before it returns.
  Signing signing{request.get()};
  aws_sign_request_aws(started_library(), signable.get(), reinterpret_cast<aws_signing_config_base*>(&config),
                       apply_signature, &signing);
  aws_byte_cursor path{};
  if (!signing.is_done || aws_http_message_get_request_path(request.get(), &path) != AWS_OP_SUCCESS) {
    throw Error(ErrorCode::Internal, fmt::format("cannot sign a token for MSK: {}", aws_error_str(aws_last_error())));
  }
  return {in_url_base64(fmt::format("https://{}{}&User-Agent=dipper%2F{}", host, text_of(path), DIPPER_VERSION)),
          std::min<std::chrono::system_clock::time_point>(expiry, keys.expiry.value_or(expiry))};
}

}  // namespace dipper::net::aws
