// HDFS's folders and files, through WebHDFS.
#include "storage/hdfs/hdfs.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/os/spool.h"
#include "storage/hdfs/client.h"
#include "storage/path.h"

namespace dipper::storage::hdfs {
namespace {

Entry entry_of(const nlohmann::json& status) {
  return {.name = status.at("pathSuffix"),
          .is_folder = status.at("type") == "DIRECTORY",
          .stamp = {status.at("length"),
                    static_cast<std::int64_t>(status.at("modificationTime").get<std::uint64_t>() * 1'000'000)}};
}

class FileReader final : public RemoteReader {
 public:
  FileReader(std::shared_ptr<Client> client, std::string path, Stamp stamp, std::string inner)
      : RemoteReader(std::move(path), stamp), client_(std::move(client)), inner_(std::move(inner)) {}

 protected:
  [[nodiscard]] std::string fetch(const Purpose& purpose, std::uint64_t offset, std::size_t size) const override {
    std::unique_lock lock(mutex_);
    std::string url = data_node_;
    lock.unlock();
    net::HttpReply reply = client_->send(
        purpose, {"GET", "OPEN", inner_, {{"offset", std::to_string(offset)}, {"length", std::to_string(size)}}}, &url);
    if (reply.status == 404) throw changed_meanwhile(purpose);
    lock.lock();
    data_node_ = std::move(url);
    return std::move(reply.body);
  }

 private:
  std::shared_ptr<Client> client_;
  std::string inner_;
  mutable std::mutex mutex_;
  mutable std::string data_node_;
};

/// An append cannot safely be sent again, so the bytes wait in a nameless file here, and go in one request.
class FileWriter final : public Writer {
 public:
  FileWriter(std::shared_ptr<Client> client, std::string path) : client_(std::move(client)), path_(std::move(path)) {}

  void append(std::string_view bytes) override { spool_.append(bytes); }

  void finish() override {
    spool_.read([&](std::string_view bytes) {
      const Purpose purpose{"write", path_};
      const Request request{"PUT", "CREATE", client_->inner(path_), {{"overwrite", "true"}}, bytes};
      if (client_->send(purpose, request).status != 201) {
        throw purpose.failure(ErrorCode::Storage, "its folder was removed");
      }
    });
  }

 private:
  std::shared_ptr<Client> client_;
  std::string path_;
  Spool spool_;
};

class Cluster final : public Storage {
 public:
  explicit Cluster(const Reach& reach) : client_(std::make_shared<Client>(reach)) {}

  std::vector<Entry> list(const std::string& folder) override {
    const Purpose purpose{"list", folder};
    Request request{"GET", "LISTSTATUS_BATCH", client_->inner(folder)};
    std::vector<Entry> entries;
    for (bool has_more = true; std::exchange(has_more, false);) {
      const bool exists = client_->ask(purpose, request, [&](const nlohmann::json& answer) {
        const nlohmann::json& page = answer.at("DirectoryListing");
        for (const nlohmann::json& status : page.at("partialListing").at("FileStatuses").at("FileStatus")) {
          if (entries.emplace_back(entry_of(status)).name.empty()) {
            throw purpose.failure(ErrorCode::Storage, "it is a file");
          }
        }
        has_more = page.at("remainingEntries") != 0;
      });
      if (!exists && !entries.empty()) {
        throw purpose.failure(ErrorCode::Storage, "another program removed it meanwhile", "run the statement again");
      }
      if (has_more &&
          (entries.empty() || std::exchange(request.query["startafter"], entries.back().name) == entries.back().name)) {
        throw purpose.failure(ErrorCode::ServerRefused, "the server cuts the listing short, and offers no next page");
      }
    }
    return entries;
  }

  std::optional<Entry> find(const std::string& path) override {
    std::optional<Entry> entry;
    look_at({"use", path},
            [&](const nlohmann::json& status) { entry.emplace(entry_of(status)).name = base_name(path); });
    return entry;
  }

  std::unique_ptr<Reader> open(const std::string& path) override {
    std::unique_ptr<Reader> reader;
    look_at({"read", path}, [&](const nlohmann::json& status) {
      // By its inode, a file is still found when it has moved.
      const std::int64_t inode = status.value("fileId", std::int64_t{0});
      const std::string inner = inode > 0 ? fmt::format("/.reserved/.inodes/{}", inode) : client_->inner(path);
      reader = std::make_unique<FileReader>(client_, path, entry_of(status).stamp, inner);
    });
    return reader;
  }

  std::unique_ptr<Writer> create(const std::string& path) override {
    return std::make_unique<FileWriter>(client_, path);
  }

  void make_folder(const std::string& path) override { make_by({"PUT", "MKDIRS", client_->inner(path)}, path); }
  void make_private_folder(const std::string& path) override {
    make_by({"PUT", "MKDIRS", client_->inner(path), {{"permission", "700"}}}, path);
  }

  void move(const std::string& from, const std::string& to) override {
    const Purpose purpose{"move a file to", to};
    const Request request{
        "PUT", "RENAME", client_->inner(from), {{"destination", client_->inner(to)}, {"renameoptions", "OVERWRITE"}}};
    if (client_->send(purpose, request).status != 404) return;
    make_folder(parent(to));
    // An attempt whose answer was lost may have moved it.
    if (client_->send(purpose, request).status != 404 || find(to)) return;
    throw purpose.failure(ErrorCode::Storage, from + " does not exist");
  }

  void copy(const std::string& from, const std::string& to, bool /*may_share*/) override {
    copy_between(*this, from, *this, to);
  }

  void remove(const std::string& path) override {
    client_->send({"remove", path}, {"DELETE", "DELETE", client_->inner(path), {{"recursive", "true"}}});
  }

  void remove_if_empty(const std::string& folder) override {
    client_->send({"remove", folder},
                  {.method = "DELETE", .operation = "DELETE", .path = client_->inner(folder), .may_be_refused = true});
  }

  void sync(const std::string& /*folder*/) override {}
  void carry(const std::string& /*path*/, Properties& settings) override { client_->carry(settings); }

 private:
  void make_by(const Request& request, const std::string& path) {
    const Purpose purpose{"make the folder", path};
    bool is_made = false;
    client_->ask(purpose, request, [&](const nlohmann::json& answer) { is_made = answer.at("boolean"); });
    if (!is_made) throw purpose.failure(ErrorCode::Storage, "the name node refuses");
  }

  void look_at(const Purpose& purpose, const std::function<void(const nlohmann::json&)>& take) {
    client_->ask(purpose, {"GET", "GETFILESTATUS", client_->inner(purpose.path)},
                 [&](const nlohmann::json& answer) { take(answer.at("FileStatus")); });
  }

  std::shared_ptr<Client> client_;
};

}  // namespace
}  // namespace dipper::storage::hdfs

namespace dipper::storage {

std::shared_ptr<Storage> hdfs_cluster(const Reach& reach) { return std::make_shared<hdfs::Cluster>(reach); }

}  // namespace dipper::storage
