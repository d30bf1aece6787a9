#pragma once

#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "storage/path.h"
#include "storage/storage.h"

namespace dipper::test {

/// Files in memory, which all copies of it share. Below s3a:// it acts as S3 does: nothing moves, and a folder that
/// was not made itself ends with its last file. Each call is a step, and so is the end of a file's writing.
class MemoryStorage final : public storage::Storage {
 public:
  using Files = std::map<std::string, std::string>;

  /// Lets so many steps pass, and has the next one throw Storage with no effect.
  void fail_at(int step) { disk_->steps_left = step; }
  /// Calls off the failure, and says whether it had come.
  bool recover() { return std::exchange(disk_->steps_left, kNever) == -1; }

  /// The bytes of every file below the folder, by relative path.
  [[nodiscard]] Files files(const std::string& folder) const {
    Files found;
    for (const auto& [path, node] : disk_->nodes) {
      if (node && storage::is_within(path, folder)) found[storage::relative(path, folder)] = node->bytes;
    }
    return found;
  }

  std::vector<storage::Entry> list(const std::string& folder) override {
    const auto lock = step();
    std::map<std::string, storage::Entry> by_name;
    for (const auto& [path, node] : disk_->nodes) {
      if (!path.starts_with(folder + "/")) continue;
      const std::string inner = path.substr(0, path.find('/', folder.size() + 1));
      by_name[inner] = *entry_at(inner);
    }
    std::vector<storage::Entry> entries;
    for (const auto& [path, entry] : by_name) entries.push_back(entry);
    return entries;
  }
  std::optional<storage::Entry> find(const std::string& path) override {
    const auto lock = step();
    return entry_at(path);
  }
  std::unique_ptr<storage::Reader> open(const std::string& path) override {
    const auto lock = step();
    return file_at(path) ? std::make_unique<Content>(*file_at(path)) : nullptr;
  }
  std::unique_ptr<storage::Writer> create(const std::string& path) override {
    const auto lock = step();
    if (storage::can_move(path)) put(path, content(""));
    return std::make_unique<Draft>(*this, path);
  }
  void make_folder(const std::string& path) override {
    const auto lock = step();
    put(path, std::nullopt);
  }
  void move(const std::string& from, const std::string& to) override {
    const auto lock = step();
    if (!storage::can_move(from)) throw std::logic_error("S3 cannot rename " + from);
    put(to, disk_->nodes.at(from));
    disk_->nodes.erase(from);
  }
  void copy(const std::string& from, const std::string& to, bool /*may_share*/) override {
    const auto lock = step();
    put(to, content(file_at(from).value().bytes));
  }
  void remove(const std::string& path) override {
    const auto lock = step();
    std::erase_if(disk_->nodes, [&](const auto& node) { return storage::is_within(node.first, path); });
  }
  void remove_if_empty(const std::string& folder) override {
    const auto lock = step();
    if (!file_at(folder) && !holds_any(folder)) disk_->nodes.erase(folder);
  }
  void sync(const std::string& /*folder*/) override { const auto lock = step(); }
  void carry(const std::string& /*path*/, Properties& /*settings*/) override {}

 private:
  static constexpr int kNever = -2;

  struct Content final : storage::Reader {
    Content(std::string text, std::int64_t time) : bytes(std::move(text)), modified(time) {}
    [[nodiscard]] storage::Stamp stamp() const override { return {bytes.size(), modified}; }
    void read(std::uint64_t offset, std::span<char> to) const override { bytes.copy(to.data(), to.size(), offset); }

    std::string bytes;
    std::int64_t modified;
  };

  struct Draft final : storage::Writer {
    Draft(MemoryStorage& in, std::string at) : owner(in), path(std::move(at)) {}
    void append(std::string_view more) override { bytes += more; }
    void finish() override {
      const auto lock = owner.step();
      owner.put(path, owner.content(bytes));
    }

    MemoryStorage& owner;
    std::string path;
    std::string bytes;
  };

  struct Disk {
    std::mutex mutex;
    /// A folder has no content.
    std::map<std::string, std::optional<Content>> nodes;
    std::int64_t clock = 0;
    int steps_left = kNever;
  };

  std::unique_lock<std::mutex> step() {
    std::unique_lock lock(disk_->mutex);
    if (disk_->steps_left < 0) return lock;
    if (--disk_->steps_left == -1) throw Error(ErrorCode::Storage, "the planned failure");
    return lock;
  }
  Content content(std::string bytes) { return {std::move(bytes), ++disk_->clock}; }
  void put(const std::string& path, std::optional<Content> node) {
    disk_->nodes[path] = std::move(node);
    if (storage::can_move(path) && path != "/") put(storage::parent(path), std::nullopt);
  }
  [[nodiscard]] std::optional<Content> file_at(const std::string& path) const {
    return disk_->nodes.contains(path) ? disk_->nodes.at(path) : std::nullopt;
  }
  [[nodiscard]] bool holds_any(const std::string& folder) const {
    const auto next = disk_->nodes.lower_bound(folder + "/");
    return next != disk_->nodes.end() && next->first.starts_with(folder + "/");
  }
  [[nodiscard]] std::optional<storage::Entry> entry_at(const std::string& path) const {
    if (!disk_->nodes.contains(path) && !holds_any(path)) return std::nullopt;
    const std::optional<Content> file = file_at(path);
    return storage::Entry{std::string(storage::base_name(path)), !file, false, file ? file->stamp() : storage::Stamp()};
  }

  std::shared_ptr<Disk> disk_ = std::make_shared<Disk>();
};

}  // namespace dipper::test
