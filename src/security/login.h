#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

namespace dipper::security {

/// A user's login, valid until `end` is called. Thread-safe.
class Login {
 public:
  /// A login with a parent also ends when the parent ends.
  explicit Login(std::string user, std::string id = {}, std::shared_ptr<const Login> parent = nullptr)
      : user_(std::move(user)), id_(std::move(id)), parent_(std::move(parent)) {
    if (parent_) on_parents_end_.emplace(parent_->ended(), [source = end_]() mutable { source.request_stop(); });
  }

  [[nodiscard]] const std::string& user() const { return user_; }
  /// The key for finding the login again. Empty if the login is not kept.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] std::stop_token ended() const { return end_.get_token(); }
  [[nodiscard]] bool has_ended() const { return end_.stop_requested(); }
  void end() { end_.request_stop(); }

 private:
  std::string user_;
  std::string id_;
  std::shared_ptr<const Login> parent_;
  std::stop_source end_;
  std::optional<std::stop_callback<std::function<void()>>> on_parents_end_;
};

}  // namespace dipper::security
