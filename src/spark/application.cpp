#include "spark/application.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>

#include "common/error.h"
#include "common/handle.h"

namespace dipper::spark {
namespace {

/// It gets a process group of its own, which Ctrl-C does not reach, and none of this process's locks or sockets.
pid_t spawn_driver(const Launch& launch, const Descriptor& input) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  const Handle<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> files_owner(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, launch.log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const Handle<posix_spawnattr_t, posix_spawnattr_destroy> attributes_owner(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  std::array<std::string, 4> words{launch.python, "-P", "-m", "dipper.spark.driver"};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  pid_t process = 0;
  const int problem = posix_spawnp(&process, arguments[0], &files, &attributes, arguments.data(), environ);
  if (problem == 0) return process;
  throw Error(
      ErrorCode::ServerUnreachable,
      fmt::format("cannot start Spark's driver with {}: {}", words[0], std::generic_category().message(problem)),
      Hint{"keep lib/dipper beside the program's folder, or SET spark.pyspark.driver.python to a Python that "
           "has the package dipper"});
}

}  // namespace

Application::Application(const Launch& launch) : process_(spawn_driver(launch, lifeline_.open())) {
  lifeline_.send_json({{"version", DIPPER_VERSION},
                       {"settings", launch.settings},
                       {"patience", std::chrono::duration<double>(launch.patience).count()},
                       {"log", launch.log}});
}

Application::~Application() {
  lifeline_ = {};
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

Channel Application::connect() {
  Channel channel;
  const Descriptor end = channel.open();
  const std::scoped_lock lock(mutex_);
  lifeline_.send(end);
  return channel;
}

std::shared_ptr<Application> Applications::get(const Launch& launch) {
  std::vector<std::shared_ptr<Application>> ended;  // They are waited for after the lock is released.
  const std::scoped_lock lock(mutex_);
  if (const auto found = running_.find(launch); found != running_.end() && !found->second->has_ended()) {
    return found->second;
  }
  std::erase_if(running_, [&](const auto& entry) {
    if (entry.second.use_count() > 1 && entry.first != launch) return false;
    ended.push_back(entry.second);
    return true;
  });
  return running_.emplace(launch, std::make_shared<Application>(launch)).first->second;
}

}  // namespace dipper::spark
