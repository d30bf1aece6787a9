#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/cancellation.h"
#include "common/config/properties.h"
#include "net/http.h"
#include "security/ranger/engine.h"

namespace dipper::security::ranger {

/// Keeps the policies and roles up to date, from files or from Ranger Admin, with the last good copy in a folder.
/// Thread-safe.
class Source {
 public:
  static bool is_configured(const Properties& settings);

  /// Loads the policies and roles once before returning. A failed load gives a notice. Throws InvalidArgument.
  Source(const Properties& settings, std::filesystem::path folder, NoticeSink notice);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() { stopping_.request(); }

  [[nodiscard]] std::shared_ptr<const Engine> engine() const;

 private:
  /// The source and the last good copy of either the policies or the roles.
  struct Feed {
    std::string name;
    /// `file` is used if set, and otherwise `url`. Both may be empty. The known version is appended to the URL.
    std::string file;
    std::string url;

    std::optional<Document> document;
    std::string text;
    std::string complaint;
    std::filesystem::file_time_type changed;
  };

  /// Empty if nothing has changed.
  std::optional<std::string> fetch(Feed& feed) const;
  [[nodiscard]] Document read(const Feed& feed, std::string_view text) const;
  [[nodiscard]] std::filesystem::path copy_of(const Feed& feed) const;
  void restore(Feed& feed) const;
  bool refresh(Feed& feed) const;
  void publish();

  std::filesystem::path folder_;
  NoticeSink notice_;
  std::string service_;
  net::HttpLogin login_;
  Feed policies_{"policies"};
  Feed roles_{"roles"};
  Cancellation stopping_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Engine> engine_;
  std::jthread poller_;
};

}  // namespace dipper::security::ranger
