#pragma once

#include <initializer_list>
#include <memory>
#include <string>

struct aws_profile_collection;

namespace dipper::net::aws {

/// One profile in AWS's `config` and `credentials` files, as they were when it was read.
class Profile {
 public:
  /// An empty name stands for `AWS_PROFILE`, or else the default profile, which need not exist. Throws InvalidArgument
  /// or Storage.
  explicit Profile(const std::string& name);

  /// Another profile in the same files. Throws InvalidArgument.
  [[nodiscard]] Profile sibling(const std::string& name) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Empty if the profile lacks the key.
  [[nodiscard]] std::string value(const std::string& key) const;
  /// The first of the environment variables that has a value, or else the key's value.
  [[nodiscard]] std::string setting(std::initializer_list<const char*> variables, const std::string& key) const;
  [[nodiscard]] std::string region() const { return setting({"AWS_REGION", "AWS_DEFAULT_REGION"}, "region"); }
  [[nodiscard]] std::string ca_file() const { return setting({"AWS_CA_BUNDLE"}, "ca_bundle"); }
  /// Both files, merged, for the library's providers.
  [[nodiscard]] aws_profile_collection* files() const { return files_.get(); }

 private:
  void require_existing() const;

  std::string name_;
  std::shared_ptr<aws_profile_collection> files_;
};

}  // namespace dipper::net::aws
