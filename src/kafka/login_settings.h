#pragma once

#include <string_view>

#include "common/config/properties.h"

/// Which of a client's settings make up its login. A `name` has no `kafka.consumer.` or `kafka.producer.` in front.
namespace dipper::kafka {

inline constexpr std::string_view kConsumerPrefix = "kafka.consumer.";
inline constexpr std::string_view kProducerPrefix = "kafka.producer.";
inline constexpr std::string_view kConnectorPrefix = "connect.hive.security.";
inline constexpr std::string_view kMskMechanism = "AWS_MSK_IAM";

/// Under Java's name or librdkafka's.
bool is_login_setting(std::string_view name);
/// Whether a table's property is part of its login, and whether it says who logs in or proves that.
bool is_login_property(std::string_view key);
bool is_credential(std::string_view key);
/// Whether a setting asks for a login with the machine's AWS identity. Nothing else leads to such a login, so the
/// setting counts as a credential. The key may have a prefix.
bool asks_for_aws(std::string_view key, std::string_view value);
/// Throws InvalidArgument for a setting that would run a command or load code. The key may have a prefix.
void refuse_code_setting(std::string_view key, std::string_view value);

/// Adds the settings that `own` lacks. If it names a user, it takes no JAAS line, which would name another.
void fill_settings(Properties& own, Properties others);

/// The login that a table's properties give: the names under `prefix`, over those of a consumer, over `ssl.*`, and all
/// of `connect.hive.security.*`. Throws InvalidArgument or Unsupported.
Properties login_settings(const Properties& properties, std::string_view prefix);

}  // namespace dipper::kafka
