// Passwords as salted hashes in a file, in the form that htpasswd writes.
#include <crypt.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "common/error.h"
#include "common/hadoop_settings.h"
#include "common/property_file.h"
#include "common/text.h"
#include "net/secrets.h"
#include "security/passwords.h"

namespace dipper::security {
namespace {

constexpr std::string_view kPasswordFileKey = "dipper.server.password.file";
constexpr const char* kHashAdvice = "a line is USER:HASH, with a hash from openssl passwd -6, htpasswd -B or mkpasswd";

class PasswordFile final : public Passwords {
 public:
  explicit PasswordFile(std::string path) : path_(std::move(path)) { static_cast<void>(hashes()); }

  [[nodiscard]] std::string check(const std::string& user, const std::string& password) const override {
    const Properties all = hashes();
    if (all.empty() || password.find('\0') != std::string::npos) return "";
    // An unknown user takes as long as a known one.
    const std::string hash = find_property(all, user).value_or(all.begin()->second);
    const auto room = std::make_unique<crypt_data>();
    const char* computed = crypt_r(password.c_str(), hash.c_str(), room.get());
    return computed != nullptr && net::are_same_secret(computed, hash) && all.contains(user) ? user : "";
  }

 private:
  [[nodiscard]] Properties hashes() const {
    constexpr std::array kStrongKinds{"$y$", "$7$", "$6$", "$5$", "$2a$", "$2b$", "$2y$"};
    std::string text = read_setting_file(kPasswordFileKey, path_);
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    Properties all;
    std::size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      if (trim(line).empty() || trim(line).starts_with('#')) continue;
      const std::vector<std::string_view> fields = split(line, ':');
      const std::string_view hash = fields.size() > 1 ? trim(fields[1]) : "";
      const bool is_strong =
          std::ranges::any_of(kStrongKinds, [&](const char* kind) { return hash.starts_with(kind); });
      if (is_strong && all.emplace(trim(fields[0]), hash).second) continue;
      throw Error(ErrorCode::InvalidArgument,
                  fmt::format("line {} of {} {}", number, path_, is_strong ? "repeats a user" : "has no strong hash"),
                  Hint{kHashAdvice});
    }
    return all;
  }

  std::string path_;
};

}  // namespace

std::unique_ptr<Passwords> password_file(const Properties& settings, const NoticeSink& notice) {
  using std::filesystem::perms;
  const std::string path = text_setting(settings, kPasswordFileKey);
  if (path.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} must name the file", kPasswordFileKey), Hint{kHashAdvice});
  }
  auto file = std::make_unique<PasswordFile>(path);
  if ((std::filesystem::status(path).permissions() & perms::others_all) != perms::none) {
    notice(fmt::format("the password file is open to everyone; run chmod 600 {}", path));
  }
  return file;
}

}  // namespace dipper::security
