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
#include "session/scratch.h"
#include "session/settings.h"
#include "session/user.h"

namespace dipper::session {

class Service;

/// What a statement starts from, and can change for later ones.
struct Preferences {
  Settings settings;
  std::string database = catalog::kDefaultDatabase;
  std::map<std::string, catalog::Function> temporary_functions;
  /// These are temporary too, and no name is in both.
  std::map<std::string, engine::HostFunction> host_functions;
  /// As SET ROLE gave it.
  std::string role = "all";
};

/// What a session keeps between its statements, several of which may be under way. Thread-safe.
class Workspace {
 public:
  Workspace(Service& of, User who, Settings settings)
      : service(of), user(std::move(who)), preferences_{std::move(settings)} {}

  [[nodiscard]] Preferences preferences() const;
  void change(const std::function<void(Preferences&)>& edit);

  /// Null until `make_scratch` has been called.
  [[nodiscard]] Scratch* scratch() const;
  Scratch& make_scratch(const std::filesystem::path& parent);

  /// True the first time for each text.
  bool is_new(const std::string& notice);

  /// By an index's folder, the offsets that it spared the last statement that used it.
  void note_skipped(std::map<std::string, std::int64_t> skipped);
  [[nodiscard]] std::optional<std::int64_t> last_skipped(const std::string& folder) const;

  Service& service;
  const User user;

 private:
  mutable std::mutex mutex_;
  Preferences preferences_;
  std::unique_ptr<Scratch> scratch_;
  std::set<std::string> noticed_;
  std::map<std::string, std::int64_t> last_skipped_;
};

}  // namespace dipper::session
