// Facts about the connection and the program.
#include "engine/functions/families.h"

namespace dipper::engine {
namespace {

Function fact(std::string_view names, std::string_view summary, std::string (*value)(const Dialect&)) {
  return {names, summary, {{"() -> string", [value](Binding& call) { return text_constant(value(call.dialect)); }}}};
}

}  // namespace

Functions connection_functions() {
  return {
      fact("current_user", "The user for whom the statement runs.",
           [](const Dialect& dialect) { return dialect.user; }),
      fact("logged_in_user", "The user who logged in, who may be acting for another.",
           [](const Dialect& dialect) { return dialect.real_user; }),
      fact("current_database current_schema", "The database that USE chose.",
           [](const Dialect& dialect) { return dialect.database; }),
      fact("current_catalog", "Always `hive`.", [](const Dialect& /*dialect*/) -> std::string { return "hive"; }),
      fact("version buildversion", "The Hive release whose answers Dipper gives, then Dipper's own.",
           [](const Dialect& /*dialect*/) -> std::string { return "4.1.0 dipper-" DIPPER_VERSION; }),
      {"uuid", "A random UUID.", {{"() -> string", native("CAST(uuid() AS varchar)")}}, Function::Use::Volatile},
  };
}

}  // namespace dipper::engine
