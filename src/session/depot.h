#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "catalog/catalog.h"
#include "lake/lake.h"
#include "session/shelf.h"

namespace dipper::session {

class State;

/// One statement's way to what is stored: the catalog that its settings choose, and the files as its user may reach
/// them. Waiting for either ends when the statement is cancelled.
class Depot {
 public:
  /// Only the state's settings, service and cancellation need be ready. Throws Storage or InvalidArgument.
  explicit Depot(State& state);

  [[nodiscard]] bool has_metastore() const { return metastore_ != nullptr; }
  catalog::Catalog& catalog() { return metastore_ ? *metastore_ : *shelf_.catalog; }
  [[nodiscard]] const std::filesystem::path& folder() const { return shelf_.folder; }
  /// For the user whose rights apply now.
  lake::Lake& lake();
  /// For the one whom a commit names.
  lake::Lake& lake_for(const std::string& user);
  storage::Storage& storage() { return lake().storage(); }
  /// As `storage::locate`, with `fs.defaultFS`.
  [[nodiscard]] std::string locate(std::string_view text) const;

  /// Gives the metastore what it still lacks, and settles the commits whose writers are gone. It also empties
  /// this machine's expired trash. It does so at a process's first statement, and whenever the metastore lacks
  /// something. Failures give notices.
  void recover_if_due();

 private:
  State& state_;
  Shelf& shelf_;
  std::unique_ptr<catalog::Catalog> metastore_;
  /// By the user for whom Dipper acts, which is empty for itself.
  std::map<std::string, lake::Lake> lakes_;
};

}  // namespace dipper::session
