#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/os/file_lock.h"
#include "kafka/topic.h"

namespace dipper::kafka {

/// One of the ids under which a home writes to a topic. Writers that run at once hold different ones, so they do not
/// fence each other. Ids are used again, so that a writer can end the transaction of one that was killed.
/// Calls throw Storage.
class TransactionalId {
 public:
  /// The first that nobody holds.
  static TransactionalId take(const std::filesystem::path& folder, const Topic& topic);
  /// Those that nobody holds, and that may have a transaction open.
  static std::vector<TransactionalId> abandoned(const std::filesystem::path& folder, const Topic& topic);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Records whether a transaction may be open.
  void set_open(bool open);

 private:
  explicit TransactionalId(LockedFile file);

  LockedFile file_;
  std::string name_;
  bool open_ = false;
};

}  // namespace dipper::kafka
