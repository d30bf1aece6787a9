#include "security/rights.h"

#include <array>

#include "catalog/grant.h"

namespace dipper::security {

const RightNames& names_of(Right right) {
  static constexpr auto kNames = std::to_array<RightNames>({
      {"USE", "", ""},
      {"SELECT", "SELECT", "select"},
      {"SELECT WITH GRANT OPTION", "SELECT", "select"},
      {"INSERT", "INSERT", "update"},
      {"UPDATE", "UPDATE", "update"},
      {"DELETE", "DELETE", "update"},
      {"TRUNCATE", "OWNER", "update"},
      {"INSERT", "INSERT", "alter"},
      {"DELETE", "DELETE", "alter"},
      {"REPAIR", "ADMIN", "alter"},
      {"INDEX", "OWNER", "index"},
      {"CREATE", "CREATE", "create"},
      {"ALTER", "OWNER", "alter"},
      {"DROP", "OWNER", "drop"},
  });
  return kNames.at(static_cast<std::size_t>(right));
}

std::string Object::granted() const {
  if (name.empty()) return catalog::database_object(database);
  return is_topic ? catalog::topic_object(name) : catalog::table_object(table_id);
}

}  // namespace dipper::security
