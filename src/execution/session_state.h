#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "catalog/catalog.h"
#include "engine/functions/host.h"
#include "execution/settings.h"
#include "execution/temporary_tables.h"
#include "execution/user.h"

namespace dipper::execution {

class Instance;

/// What a statement starts from, and can change for later ones.
struct SessionConfig {
  Settings settings;
  std::string database = catalog::kDefaultDatabase;
  std::map<std::string, catalog::Function> temporary_functions;
  /// These are temporary too, and no name is in both.
  std::map<std::string, engine::HostFunction> host_functions;
  /// As SET ROLE gave it.
  std::string role = "all";
};

/// What a session keeps between its statements, several of which may be under way. Thread-safe.
class SessionState {
 public:
  SessionState(Instance& of, User who, Settings settings)
      : instance(of), user(std::move(who)), config_{std::move(settings)} {}

  [[nodiscard]] SessionConfig config() const;
  void change(const std::function<void(SessionConfig&)>& edit);

  /// Null until `make_temporary_tables` has been called.
  [[nodiscard]] TemporaryTables* temporary_tables() const;
  TemporaryTables& make_temporary_tables(const std::filesystem::path& parent);

  /// True the first time for each text.
  bool is_new(const std::string& notice);

  /// By an index's folder, the offsets that it spared the last statement that used it.
  void note_skipped(std::map<std::string, std::int64_t> skipped);
  [[nodiscard]] std::optional<std::int64_t> last_skipped(const std::string& folder) const;

  Instance& instance;
  const User user;

 private:
  mutable std::mutex mutex_;
  SessionConfig config_;
  std::unique_ptr<TemporaryTables> temporary_;
  std::set<std::string> noticed_;
  std::map<std::string, std::int64_t> last_skipped_;
};

}  // namespace dipper::execution
