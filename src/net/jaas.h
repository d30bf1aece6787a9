#pragma once

#include <string>
#include <string_view>

#include "common/config/properties.h"

/// Java's syntax for logins. These throw InvalidArgument, and quote nothing of the text, which holds passwords.
namespace dipper::net {

struct LoginModule {
  /// The class without its package, such as `ScramLoginModule`.
  std::string name;
  Properties options;
};

/// Reads `Class flag name=value ... ;`. `setting` is for messages.
LoginModule parse_login_module(std::string_view setting, std::string_view text);
/// Reads the first module of one `entry { ... };` in a JAAS file.
LoginModule find_login_module(std::string_view setting, std::string_view file_text, std::string_view entry);

}  // namespace dipper::net
