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

/// The configuration that a statement starts from, and can change for later statements.
struct SessionConfig {
  Settings settings;
  std::string database = catalog::kDefaultDatabase;
  std::map<std::string, catalog::Function> temporary_functions;
  /// Host functions are temporary too. No name is both here and in `temporary_functions`.
  std::map<std::string, engine::HostFunction> host_functions;
  /// The role, as SET ROLE gave it.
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

  /// Records, by index folder, how many offsets each index skipped in the last statement that used the index.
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
