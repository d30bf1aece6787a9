// Passwords as salted hashes in a file, in the form that htpasswd writes.
#include <crypt.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <mutex>
#include <set>
#include <thread>

#include "common/config/hadoop_settings.h"
#include "common/config/property_file.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "net/secrets.h"
#include "security/passwords.h"
#include "settings/server.h"

namespace dipper::security {
namespace {

constexpr const char* kHashAdvice = "a line is USER:HASH, with a hash from openssl passwd -6, htpasswd -B or mkpasswd";

class PasswordFile final : public Passwords {
 public:
  PasswordFile(std::string path, NoticeSink notice) : path_(std::move(path)), notice_(std::move(notice)) {
    static_cast<void>(hashes());
  }

  [[nodiscard]] std::optional<Accepted> check(const std::string& user, const std::string& password) const override {
    const Properties all = hashes();
    if (all.empty() || password.find('\0') != std::string::npos) return std::nullopt;
    // An unknown user takes as long as a known one.
    const std::string hash = find_property(all, user).value_or(all.begin()->second);
    if (!is_hash_of(hash, password) || !all.contains(user)) return std::nullopt;
    return Accepted{user, [this, user, hash] {
                      if (has_line(user, hash)) return true;
                      // An editor may be in the middle of saving the file.
                      std::this_thread::sleep_for(std::chrono::milliseconds(100));
                      return has_line(user, hash);
                    }};
  }

 private:
  static bool is_hash_of(const std::string& hash, const std::string& password) {
    const auto room = std::make_unique<crypt_data>();
    const char* computed = crypt_r(password.c_str(), hash.c_str(), room.get());
    return computed != nullptr && net::are_same_secret(computed, hash);
  }

  [[nodiscard]] bool has_line(const std::string& user, const std::string& hash) const {
    std::error_code unknown;
    return (std::filesystem::exists(path_, unknown) || unknown) && find_property(hashes(), user) == hash;
  }

  /// Of two lines for one user, the later counts, as a new password is usually appended.
  [[nodiscard]] Properties hashes() const {
    constexpr std::array kStrongKinds{"$y$", "$7$", "$6$", "$5$", "$2a$", "$2b$", "$2y$"};
    std::string text = read_setting_file(settings::kPasswordFile.key, path_);
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    Properties all;
    std::set<std::string> faults;
    std::size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
      ++number;
      if (trim(line).empty() || trim(line).starts_with('#')) continue;
      const std::vector<std::string_view> fields = split(line, ':');
      const std::string_view hash = fields.size() > 1 ? trim(fields[1]) : "";
      if (std::ranges::none_of(kStrongKinds, [&](const char* kind) { return hash.starts_with(kind); })) {
        faults.insert(
            fmt::format("line {} of {} has no strong hash, so it is passed over; {}", number, path_, kHashAdvice));
      } else if (!all.insert_or_assign(std::string(trim(fields[0])), hash).second) {
        faults.insert(fmt::format("line {} of {} repeats a user, whose earlier line is passed over", number, path_));
      }
    }
    const std::scoped_lock lock(mutex_);
    for (const std::string& fault : faults) {
      if (!reported_.contains(fault)) notice_(fault);
    }
    reported_ = std::move(faults);
    return all;
  }

  std::string path_;
  NoticeSink notice_;
  mutable std::mutex mutex_;
  mutable std::set<std::string> reported_;
};

}  // namespace

std::unique_ptr<Passwords> password_file(const Properties& settings, const NoticeSink& notice) {
  using std::filesystem::perms;
  const std::string path = settings::kPasswordFile.read(settings);
  if (path.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} must name the file", settings::kPasswordFile.key),
                Hint{kHashAdvice});
  }
  auto file = std::make_unique<PasswordFile>(path, notice);
  if ((std::filesystem::status(path).permissions() & perms::others_all) != perms::none) {
    std::error_code failure;
    std::filesystem::permissions(path, perms::others_all, std::filesystem::perm_options::remove, failure);
    notice(failure ? fmt::format("the password file is open to everyone; run chmod 600 {}", path)
                   : fmt::format("the password file {} was open to everyone, and is now closed to them", path));
  }
  return file;
}

}  // namespace dipper::security
