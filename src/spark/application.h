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
  /// A Python interpreter that has the package `dipper`.
  std::filesystem::path python;
  /// The file that receives the driver's output.
  std::filesystem::path log;
  /// The settings whose names begin with `spark.`.
  Properties settings;
  /// How long to wait for the master, and for an executor whenever there is none.
  std::chrono::milliseconds patience{};

  auto operator<=>(const Launch&) const = default;
};

/// A Spark driver process, which ends when this object is destroyed or this process is killed. Thread-safe.
class Application {
 public:
  /// Starts the driver without waiting for Spark. Throws ServerUnreachable.
  explicit Application(const Launch& launch);
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application();

  /// A channel for one request. Throws ServerUnreachable.
  Channel connect();
  /// True as soon as the driver can serve no more requests.
  [[nodiscard]] bool has_ended() const { return lifeline_.wait({}); }

 private:
  std::mutex mutex_;
  Channel lifeline_;
  pid_t process_;
};

/// Keeps a process's applications running between statements. Thread-safe.
class Applications {
 public:
  /// Before starting a new application, ends the unused applications, since they may hold all of a cluster's cores.
  std::shared_ptr<Application> get(const Launch& launch);

 private:
  std::mutex mutex_;
  std::map<Launch, std::shared_ptr<Application>> running_;
};

}  // namespace dipper::spark
