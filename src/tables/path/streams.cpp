#include "tables/path/streams.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>

#include <system_error>
#include <vector>

#include "common/os/descriptor.h"
#include "common/strings/text.h"
#include "storage/path.h"

namespace dipper::tables {
namespace {

Error stream_failure(const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  return {ErrorCode::Storage, fmt::format("cannot read {}: {}", excerpt(path), cause)};
}

void check_stdin(const CatalogScope& scope) {
  const Hint hint{"pipe the rows in, and give the statements with -e or -f"};
  if (scope.context.instance.stdin_has_script()) {
    throw Error(ErrorCode::InvalidArgument, "standard input holds the statements, so it cannot hold rows too", hint);
  }
  if (isatty(STDIN_FILENO) != 0) throw Error(ErrorCode::InvalidArgument, "standard input is a terminal", hint);
}

void drain(int stream, const std::string& path, storage::Writer& copy, const Cancellation& cancellation) {
  constexpr int kPatienceMs = 100;
  std::vector<char> block(std::size_t{1} << 20);
  while (true) {
    cancellation.check();
    pollfd waiting{.fd = stream, .events = POLLIN};
    if (poll(&waiting, 1, kPatienceMs) <= 0) continue;
    const ssize_t count = read(stream, block.data(), block.size());
    if (count == 0) return copy.finish();
    if (count < 0 && errno != EAGAIN && errno != EINTR) throw stream_failure(path);
    if (count > 0) copy.append({block.data(), static_cast<std::size_t>(count)});
  }
}

}  // namespace

bool names_stdin(const std::string& path) {
  return path == "/dev/stdin" || path == "/dev/fd/0" || path == "/proc/self/fd/0";
}

bool is_stream(const std::string& path) {
  struct stat status{};
  return names_stdin(path) || (stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode));
}

lake::File copy_of_stream(const CatalogScope& scope, const std::string& path) {
  const bool is_stdin = names_stdin(path);
  if (is_stdin) check_stdin(scope);
  struct stat status{};
  if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0) throw stream_failure(path);
  const bool is_named = !is_stdin && !starts_with_any(path, {"/dev/fd/", "/proc/"});
  execution::TemporaryTables& temporary = scope.stores.temporary_tables();
  storage::Storage& storage = temporary.lake().storage();
  const std::string copy =
      fmt::format("{}/stream-{}-{}{}/{}", temporary.folder(), status.st_dev, status.st_ino,
                  is_named ? scope.context.job_id : "", is_stdin ? "stdin" : storage::base_name(path));
  if (const std::optional<storage::Entry> entry = storage.find(copy)) return {copy, entry->stamp};

  const std::string part = copy + ".part";
  if (storage.find(part)) {
    throw Error(ErrorCode::Storage, fmt::format("an earlier statement has read part of {}", excerpt(path)));
  }
  const Descriptor opened(is_stdin ? -1 : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!is_stdin && !opened) throw stream_failure(path);
  drain(is_stdin ? STDIN_FILENO : opened.get(), path, *storage.create(part), scope.context.cancellation);
  storage.move(part, copy);
  return {copy, storage.find(copy).value().stamp};
}

}  // namespace dipper::tables
