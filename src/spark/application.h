#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "common/config/properties.h"
#include "spark/channel.h"

/// Runs stages on Apache Spark, through a driver in Python.
namespace dipper::spark {

/// How an application is started.
struct Launch {
  /// One that has the package `dipper`.
  std::filesystem::path python;
  /// Gets the driver's output.
  std::filesystem::path log;
  /// Those that begin `spark.`.
  Properties settings;
  /// For the master, and for an executor whenever there is none.
  std::chrono::milliseconds patience{};

  auto operator<=>(const Launch&) const = default;
};

/// A driver process. It ends when this object does, and also if this process is killed. Thread-safe.
class Application {
 public:
  /// Does not wait for Spark. Throws ServerUnreachable.
  explicit Application(const Launch& launch);
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application();

  /// A channel for one request. Throws ServerUnreachable.
  Channel connect();
  /// The driver says so as soon as it can serve no more.
  [[nodiscard]] bool has_ended() const { return lifeline_.wait({}); }

 private:
  std::mutex mutex_;
  Channel lifeline_;
  pid_t process_;
};

/// Keeps a process's applications warm. Thread-safe.
class Applications {
 public:
  /// To start one, it ends those that no statement uses, since they may hold all of a cluster's cores.
  std::shared_ptr<Application> get(const Launch& launch);

 private:
  std::mutex mutex_;
  std::map<Launch, std::shared_ptr<Application>> running_;
};

}  // namespace dipper::spark
