#include "execution/temporary_tables.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "catalog/home.h"
#include "common/error.h"
#include "common/random_id.h"

namespace dipper::execution {
namespace {

constexpr std::string_view kPrefix = "dipper-session-";
/// The file beside a session's folder, which is locked before that is made.
constexpr std::string_view kLockSuffix = ".lock";

std::string make_folder(const std::filesystem::path& parent, std::optional<LockedFile>& owner) {
  std::string folder;
  while (!owner) {
    folder = parent / (std::string(kPrefix) + random_id());
    owner = LockedFile::try_lock(folder + std::string(kLockSuffix));
  }
  if (mkdir(folder.c_str(), S_IRWXU) == 0) return folder;
  throw Error(ErrorCode::Storage, fmt::format("cannot make {}: {}", folder, std::generic_category().message(errno)),
              Hint{"SET hive.exec.scratchdir to another folder"});
}

void remove_folder(const std::string& folder) {
  std::error_code problem;
  std::filesystem::remove_all(folder, problem);
  if (!problem) std::filesystem::remove(folder + std::string(kLockSuffix), problem);
}

}  // namespace

TemporaryTables::TemporaryTables(const std::filesystem::path& parent)
    : folder_(make_folder(parent, owner_)),
      catalog_(catalog::open_memory_catalog()),
      lake_(
          *catalog_, [](const auto&... /*whoever*/) { return storage::local_storage(/*durable=*/false); },
          folder_ + "/locks") {
  sweep(parent);
}

TemporaryTables::~TemporaryTables() { remove_folder(folder_); }

void TemporaryTables::sweep(const std::filesystem::path& parent) {
  std::error_code ends_the_sweep;
  for (const auto& entry : std::filesystem::directory_iterator(parent, ends_the_sweep)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kPrefix) || !name.ends_with(kLockSuffix)) continue;
    try {
      if (const auto owner = LockedFile::try_lock(entry.path())) remove_folder(parent / entry.path().stem());
    } catch (const Error&) {
      continue;  // It is another user's.
    }
  }
}

}  // namespace dipper::execution
