#include "net/aws/profile.h"

#include <aws/common/string.h>
#include <aws/sdkutils/aws_profile.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "common/config/environment.h"
#include "common/config/property_file.h"
#include "common/handle.h"
#include "common/strings/text.h"

namespace dipper::net::aws {
namespace {

using Collection = Handle<aws_profile_collection, aws_profile_collection_release>;

Handle<aws_string, aws_string_destroy> library_string(const std::string& text) {
  return Handle<aws_string, aws_string_destroy>(aws_string_new_from_c_str(aws_default_allocator(), text.c_str()));
}

/// Null if there is no such file.
Collection read_profiles(const char* variable, std::string_view file, aws_profile_source_type type) {
  const std::string home = environment_variable("HOME");
  std::string path = environment_variable(variable);
  if (path.empty()) path = fmt::format("~/.aws/{}", file);
  if (path.starts_with("~/")) path.replace(0, 1, home);
  if (std::error_code unknown; !std::filesystem::exists(path, unknown)) return nullptr;
  std::string text = read_setting_file(variable, path);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  std::ranges::replace(text, '\r', '\n');
  const aws_byte_buf buffer = aws_byte_buf_from_array(text.data(), text.size());
  Collection profiles(aws_profile_collection_new_from_buffer(aws_default_allocator(), &buffer, type));
  if (profiles) return profiles;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} is not a file of AWS's profiles", path),
              Hint{"it must begin with a [section], and each other line must be a section, a comment or name = value"});
}

}  // namespace

Profile::Profile(const std::string& name) : name_(name.empty() ? environment_variable("AWS_PROFILE") : name) {
  const Collection config = read_profiles("AWS_CONFIG_FILE", "config", AWS_PST_CONFIG);
  const Collection keys = read_profiles("AWS_SHARED_CREDENTIALS_FILE", "credentials", AWS_PST_CREDENTIALS);
  files_ = Collection(aws_profile_collection_new_from_merge(aws_default_allocator(), config.get(), keys.get()));
  if (name_.empty()) {
    name_ = "default";
  } else {
    require_existing();
  }
}

Profile Profile::sibling(const std::string& name) const {
  Profile other = *this;
  other.name_ = name;
  other.require_existing();
  return other;
}

void Profile::require_existing() const {
  if (aws_profile_collection_get_profile(files(), library_string(name_).get()) != nullptr) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("there is no AWS profile {}", excerpt(name_)),
              Hint{"check its name against ~/.aws/credentials, and the [profile NAME] lines in ~/.aws/config"});
}

std::string Profile::value(const std::string& key) const {
  const aws_profile* profile = aws_profile_collection_get_profile(files(), library_string(name_).get());
  if (profile == nullptr) return {};
  // AWS's own command line also takes a key that is spelt as its variable is.
  for (const std::string& spelling : {key, upper(key)}) {
    if (const aws_profile_property* found = aws_profile_get_property(profile, library_string(spelling).get())) {
      return aws_string_c_str(aws_profile_property_get_value(found));
    }
  }
  return {};
}

std::string Profile::setting(std::initializer_list<const char*> variables, const std::string& key) const {
  for (const char* variable : variables) {
    if (std::string text(trim(environment_variable(variable))); !text.empty()) return text;
  }
  return value(key);
}

}  // namespace dipper::net::aws
