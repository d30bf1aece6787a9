#pragma once

#include <string>

namespace dipper::execution {

struct User {
  /// The user as whom statements run.
  std::string name;
  /// The user who logged in, who may be acting for another user.
  std::string real_name;
  /// Whether the user may see and kill everyone's jobs.
  bool is_admin = false;
  /// Whether the user is exempt from all checks of rights, even where other users are checked.
  bool owns_home = false;
  // For the audit trail.
  std::string address;
  std::string frontend;
  std::string session;
  /// Whether the client runs under the server's own account.
  bool is_servers_account = false;

  /// The account that runs the process, which has every right.
  static User of_process();
};

}  // namespace dipper::execution
