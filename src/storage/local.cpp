// Files on this machine.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "common/error.h"
#include "common/os/descriptor.h"
#include "common/os/disk_reserve.h"
#include "common/strings/utf8.h"
#include "storage/path.h"
#include "storage/storage.h"

namespace dipper::storage {
namespace {

[[noreturn]] void fail(std::string_view action, const std::string& path, int problem = errno) {
  std::string hint;
  if (is_disk_full(problem)) hint = kFullDiskHint;
  if (problem == EACCES || problem == EPERM || problem == EROFS) hint = "check the permissions of its folder";
  if (problem == ENAMETOOLONG) hint = "a folder's name, such as a partition's key=value, can have 255 bytes";
  throw Error(ErrorCode::Storage,
              fmt::format("cannot {} {}: {}", action, utf8::repair(path), std::generic_category().message(problem)),
              Hint{hint});
}

Stamp stamp_of(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size), (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

class LocalReader final : public Reader {
 public:
  LocalReader(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {
    struct stat status{};
    if (fstat(file_.get(), &status) != 0) fail("read", path_);
    stamp_ = stamp_of(status);
  }

  [[nodiscard]] Stamp stamp() const override { return stamp_; }

  void read(std::uint64_t offset, std::span<char> bytes) const override {
    while (!bytes.empty()) {
      const ssize_t count = pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0) fail("read", path_);
      if (count == 0) throw Error(ErrorCode::Storage, fmt::format("{} is cut short", utf8::repair(path_)));
      bytes = bytes.subspan(count);
      offset += count;
    }
  }

 private:
  std::string path_;
  Descriptor file_;
  Stamp stamp_;
};

class LocalWriter final : public Writer {
 public:
  LocalWriter(std::string path, Descriptor file, bool durable)
      : path_(std::move(path)), file_(std::move(file)), durable_(durable) {}

  void append(std::string_view bytes) override {
    if (!file_.write_all(bytes)) fail("write", path_);
    unstarted_ += bytes.size();
    if (!durable_ || unstarted_ < kWriteBackBytes) return;
    // The disk works while the next bytes are made, so `finish` has little to wait for. It also reports any failure.
    sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    unstarted_ = 0;
  }

  void finish() override {
    if (durable_ && fsync(file_.get()) != 0) fail("write", path_);
  }

 private:
  static constexpr std::size_t kWriteBackBytes = std::size_t{8} << 20;

  std::string path_;
  Descriptor file_;
  bool durable_;
  /// The bytes that the disk has not been asked to write yet.
  std::size_t unstarted_ = 0;
};

class LocalStorage final : public Storage {
 public:
  explicit LocalStorage(bool durable) : durable_(durable) {}

  std::vector<Entry> list(const std::string& folder) override {
    std::vector<Entry> entries;
    std::error_code problem;
    for (std::filesystem::directory_iterator next(folder, problem), end; next != end; next.increment(problem)) {
      if (std::optional<Entry> entry = find(next->path())) entries.push_back(std::move(*entry));
    }
    if (problem && problem.value() != ENOENT) fail("list", folder, problem.value());
    std::ranges::sort(entries, {}, &Entry::name);
    return entries;
  }

  std::optional<Entry> find(const std::string& path) override {
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) {
      if (errno != ENOENT) fail("use", path);
      return std::nullopt;
    }
    const bool is_link = S_ISLNK(status.st_mode);
    if (is_link && stat(path.c_str(), &status) != 0) status = {};
    return Entry{std::string(base_name(path)), S_ISDIR(status.st_mode), is_link, stamp_of(status)};
  }

  std::unique_ptr<Reader> open(const std::string& path) override {
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file) return std::make_unique<LocalReader>(path, std::move(file));
    if (errno != ENOENT) fail("read", path);
    return nullptr;
  }

  std::unique_ptr<Writer> create(const std::string& path) override {
    int number = -1;
    const auto attempt = [&] {
      number = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
      return number >= 0;
    };
    if (!with_folder(path, attempt)) fail("write", path);
    return std::make_unique<LocalWriter>(path, Descriptor(number), durable_);
  }

  void make_folder(const std::string& path) override { make_with_mode(path, ACCESSPERMS); }
  void make_private_folder(const std::string& path) override { make_with_mode(path, S_IRWXU); }

  void move(const std::string& from, const std::string& to) override {
    if (!with_folder(to, [&] { return std::rename(from.c_str(), to.c_str()) == 0; })) fail("move a file to", to);
  }

  void copy(const std::string& from, const std::string& to, bool may_share) override {
    const auto share = [&] { return linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW) == 0; };
    if (!may_share || !with_folder(to, share)) copy_between(*this, from, *this, to);
  }

  void remove(const std::string& path) override {
    std::error_code problem;
    std::filesystem::remove_all(path, problem);
    if (problem && problem.value() != ENAMETOOLONG && problem.value() != ENOTDIR) fail("remove", path, problem.value());
  }

  void remove_if_empty(const std::string& folder) override { rmdir(folder.c_str()); }

  void sync(const std::string& folder) override {
    if (!durable_) return;
    const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (opened ? fsync(opened.get()) != 0 : errno != ENOENT && errno != ENAMETOOLONG && errno != ENOTDIR) {
      fail("write", folder);
    }
  }

  void carry(const std::string& /*path*/, Properties& /*settings*/) override {}

 private:
  void make_with_mode(const std::string& path, mode_t mode) {
    if (with_folder(path, [&] { return mkdir(path.c_str(), mode) == 0; })) return sync(parent(path));
    if (errno != EEXIST) fail("make the folder", path);
  }

  /// Runs a call that makes `path`. Another process may remove the empty folder above it at any moment.
  template <typename Attempt>
  bool with_folder(const std::string& path, Attempt attempt) {
    for (int tries = 0; !attempt(); ++tries) {
      if (errno != ENOENT || tries == 5) return false;
      make_folder(parent(path));
    }
    return true;
  }

  bool durable_;
};

}  // namespace

std::unique_ptr<Storage> local_storage(bool durable) { return std::make_unique<LocalStorage>(durable); }

}  // namespace dipper::storage
