#include "engine/files/orc/file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "lake/transactional_folder.h"
#include "settings/orc.h"

namespace dipper::engine::duck::orcfile {

OpenFile::OpenFile(std::unique_ptr<storage::Reader> file, const std::string& path)
    : file_(std::move(file)), bytes_(*file_) {
  // One request fetches the usual tail, and all of a small file.
  constexpr std::uint64_t kEndBytes = 256 << 10;
  const std::uint64_t size = file_->stamp().size;
  bytes_.announce({{size - std::min(size, kEndBytes), std::min(size, kEndBytes)}});
  tail_ = reading(path, [&] { return Tail::read(bytes_); });

  constexpr auto kEventFields = std::to_array<std::string_view>(
      {"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"});
  if (std::ranges::equal(tail_.root.parts, kEventFields, equals_ignoring_case, &StoredColumn::name)) {
    throw lake::transactional_table(fmt::format("{} is a file", utf8::repair(path)));
  }
}

bool OpenFile::is_julian(const Properties& properties) const {
  // Only the Java library knows the Julian calendar.
  return !tail_.is_proleptic.value_or(tail_.writer != orc::ORC_JAVA_WRITER ||
                                      settings::kOrcAssumesProleptic.read(properties));
}

}  // namespace dipper::engine::duck::orcfile
