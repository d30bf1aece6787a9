#include "kafka/transactional_id.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "common/random_id.h"
#include "common/strings/text.h"

namespace dipper::kafka {
namespace {

constexpr std::string_view kFormat = "1";

std::filesystem::path path_of(const std::filesystem::path& folder, const Topic& topic, int number) {
  return folder / fmt::format("{:02x}-{}", fmt::join(std::as_bytes(std::span(topic.id)), ""), number);
}

}  // namespace

TransactionalId::TransactionalId(LockedFile file) : file_(std::move(file)) {
  const std::string text = file_.read();
  const std::vector<std::string_view> words = split(trim(text), ' ');
  if (words[0] != kFormat && parse_number<int>(words[0])) {
    throw Error(ErrorCode::Storage, fmt::format("a writer's file in the home folder has the format {}", words[0]),
                Hint{"use the later release of Dipper that wrote it"});
  }
  name_ = words.size() == 3 ? std::string(words[1]) : "dipper-" + random_id(24);
  open_ = words.back() == "open";
}

TransactionalId TransactionalId::take(const std::filesystem::path& folder, const Topic& topic) {
  for (int number = 0;; ++number) {
    if (auto file = LockedFile::try_lock(path_of(folder, topic, number))) return TransactionalId(std::move(*file));
  }
}

std::vector<TransactionalId> TransactionalId::abandoned(const std::filesystem::path& folder, const Topic& topic) {
  std::vector<TransactionalId> found;
  std::error_code ends_the_search;
  for (int number = 0; std::filesystem::exists(path_of(folder, topic, number), ends_the_search); ++number) {
    auto file = LockedFile::try_lock(path_of(folder, topic, number));
    if (!file) continue;
    if (TransactionalId id(std::move(*file)); id.open_) found.push_back(std::move(id));
  }
  return found;
}

void TransactionalId::set_open(bool open) {
  file_.write(fmt::format("{} {} {}\n", kFormat, name_, open ? "open" : "done"));
  open_ = open;
}

}  // namespace dipper::kafka
