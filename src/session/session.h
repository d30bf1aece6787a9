#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "common/properties.h"
#include "session/result.h"
#include "session/service.h"

namespace dipper::session {

class State;

/// An Error with its place in a script.
class ScriptError : public Error {
 public:
  struct Place {
    std::string script;
    /// From 1.
    std::size_t line = 1;
    /// That line after substitution and without secrets, and the offset of the fault in it. Empty if it has no one
    /// place.
    std::string text;
    std::size_t offset = 0;
  };

  ScriptError(const Error& error, Place place) : Error(error), place_(std::make_shared<Place>(std::move(place))) {}
  [[nodiscard]] const Place& place() const { return *place_; }

 private:
  std::shared_ptr<const Place> place_;
};

/// Takes what statements give.
class Output {
 public:
  virtual ~Output() = default;

  /// Pulls all of a result's rows, and returns their number. Called only for a result with columns.
  virtual std::uint64_t write(Result& result) = 0;
  /// Called after each statement that succeeds.
  virtual void finish(const Result& result, const Stats& stats) = 0;
};

/// One user's connection: settings, a current database and temporary objects. It is the only way to run a statement.
/// Only `cancel` and `progress` may be called from another thread. Notices may come from any thread.
class Session {
 public:
  Session(Service& service, std::string user, NoticeSink notice);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// As SET and USE do. They throw Error.
  void set(std::string_view key, const std::string& value);
  void use(const std::string& database);
  [[nodiscard]] const std::string& database() const;

  /// Runs each statement as soon as it has been read, and stops at the first failure. Throws ScriptError.
  void run(std::istream& script, const std::string& name, Output& output);

  /// Fails the running statement, or the next one, with Cancelled.
  void cancel();
  /// Forgets a `cancel` that came too late for its statement.
  void resume();
  [[nodiscard]] Progress progress();

  /// The words that may finish the one that ends at `cursor`, as they must be typed, and where that word begins.
  struct Completions {
    std::size_t start = 0;
    std::vector<std::string> words;
  };
  Completions complete(std::string_view statement, std::size_t cursor);

 private:
  void run_statement(const std::string& text, Output& output);
  void run_file(const std::string& path, Output& output);

  std::unique_ptr<State> state_;
  int script_depth_ = 0;
  /// Of the running statement, or the clock's epoch.
  std::atomic<std::chrono::steady_clock::time_point> began_;
};

/// Opens a script. Throws Storage.
std::unique_ptr<std::istream> open_script(const std::string& path);

/// The reference page of the built-in functions, in Markdown.
std::string function_reference();

}  // namespace dipper::session
