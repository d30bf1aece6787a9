#pragma once

#include <string>

namespace dipper::execution {

struct User {
  /// For whom statements run.
  std::string name;
  /// Who logged in, and may be acting for another.
  std::string real_name;
  /// Sees and kills everyone's jobs.
  bool is_admin = false;
  /// Whether no rights are checked, even where others' are.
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
