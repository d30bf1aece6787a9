#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/config/properties.h"
#include "hiveql/reading.h"
#include "session/session.h"

namespace dipper::server::postgres {

/// PostgreSQL's own settings, which drivers set and read. The session keeps the settings that have a meaning in Dipper,
/// and the rest have no effect. A name may be in any letter case. Not thread-safe.
class Parameters {
 public:
  /// The session must outlive this object.
  explicit Parameters(session::Session& session) : session_(session) {}

  [[nodiscard]] static bool is_known(std::string_view name);
  /// An absent `value` restores the default. Throws Error.
  void set(std::string_view name, const std::optional<std::string>& value);
  /// Keyed by name in lower case.
  [[nodiscard]] Properties all() const;
  /// The parameters that are reported to clients and have changed since the last call.
  Properties take_changes();

  [[nodiscard]] hiveql::Quoting quoting() const;
  [[nodiscard]] bool is_read_only() const;

 private:
  session::Session& session_;
  Properties values_;
  Properties reported_;
};

}  // namespace dipper::server::postgres
