#include "storage/s3/objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "common/os/parallel.h"
#include "common/strings/text.h"
#include "storage/path.h"

namespace dipper::storage::s3 {
namespace {

std::string header(const net::HttpReply& reply, std::string_view name) {
  return find_property(reply.headers, name).value_or("");
}

class ObjectReader final : public RemoteReader {
 public:
  ObjectReader(std::shared_ptr<Client> client, const std::string& path, std::uint64_t size, const net::HttpReply& end)
      : RemoteReader(path, stamp_in(end, size), end.body), client_(std::move(client)), tag_(header(end, "etag")) {}

 protected:
  [[nodiscard]] std::string fetch(const Purpose& purpose, std::uint64_t offset, std::size_t size) const override {
    net::HttpReply reply =
        client_->send(purpose, {.key = client_->key_of(purpose.path),
                                .headers = {fmt::format("Range: bytes={}-{}", offset, offset + size - 1)},
                                .expected = {404, 416}});
    if (reply.status / 100 != 2 || header(reply, "etag") != tag_) throw changed_meanwhile(purpose);
    return std::move(reply.body);
  }

 private:
  std::shared_ptr<Client> client_;
  std::string tag_;
};

/// A multipart upload. Its object appears when it is finished.
class Upload {
 public:
  Upload(Client& client, const Purpose& purpose)
      : client_(client), purpose_(purpose), key_(client.key_of(purpose.path)) {
    client_.ask(purpose_, {"POST", key_, {{"uploads", ""}}, client_.config().encryption_headers, ""},
                "InitiateMultipartUploadResult", [&](pugi::xml_node begun) { id_ = begun.child_value("UploadId"); });
  }

  /// The request for a part, counted from 0, without its bytes.
  [[nodiscard]] Request part(std::size_t index) const {
    return {.method = "PUT", .key = key_, .query = {{"partNumber", std::to_string(index + 1)}, {"uploadId", id_}}};
  }

  /// Takes each part's ETag.
  void finish(const std::vector<std::string>& tags, std::uint64_t size) {
    pugi::xml_document document;
    pugi::xml_node list = document.append_child("CompleteMultipartUpload");
    for (std::size_t index = 0; index < tags.size(); ++index) {
      pugi::xml_node part = list.append_child("Part");
      part.append_child("PartNumber").text().set(std::to_string(index + 1));
      part.append_child("ETag").text().set(tags[index]);
    }
    std::ostringstream parts;
    document.save(parts, "", pugi::format_raw);
    const net::HttpReply reply = client_.send(
        purpose_,
        {.method = "POST", .key = key_, .query = {{"uploadId", id_}}, .body = parts.view(), .expected = {404}});
    // An attempt whose answer was lost may have finished the upload, or begun another.
    if (reply.status == 404 &&
        header(client_.send(purpose_, {.method = "HEAD", .key = key_}), "content-length") != std::to_string(size)) {
      throw purpose_.failure(ErrorCode::Storage, "another program ended its upload");
    }
    abort_uploads(client_, purpose_.path);
  }

 private:
  Client& client_;
  const Purpose& purpose_;
  std::string key_;
  std::string id_;
};

class ObjectWriter final : public Writer {
 public:
  ObjectWriter(std::shared_ptr<Client> client, std::string path) : client_(std::move(client)), path_(std::move(path)) {}

  void append(std::string_view bytes) override {
    const std::size_t part_bytes = client_->config().part_bytes;
    size_ += bytes.size();
    // Some servers demand parts of one size.
    while (waiting_.size() + bytes.size() > part_bytes) {
      const std::size_t room = part_bytes - waiting_.size();
      waiting_ += bytes.substr(0, room);
      bytes.remove_prefix(room);
      send_part();
    }
    waiting_ += bytes;
  }

  void finish() override {
    if (upload_) return send_part().finish(tags_, size_);
    client_->send(purpose_, {.method = "PUT",
                             .key = client_->key_of(path_),
                             .headers = client_->config().encryption_headers,
                             .body = waiting_});
  }

 private:
  Upload& send_part() {
    Upload& upload = upload_ ? *upload_ : upload_.emplace(*client_, purpose_);
    Request request = upload.part(tags_.size());
    request.body = waiting_;
    tags_.push_back(header(client_->send(purpose_, request), "etag"));
    waiting_.clear();
    return upload;
  }

  std::shared_ptr<Client> client_;
  std::string path_;
  Purpose purpose_{"write", path_};
  std::string waiting_;
  std::uint64_t size_ = 0;
  std::optional<Upload> upload_;
  std::vector<std::string> tags_;
};

}  // namespace

Stamp stamp_in(const net::HttpReply& reply, std::uint64_t size) {
  return {size, net::parse_http_date(header(reply, "last-modified")) * 1'000'000'000};
}

std::unique_ptr<Reader> open_object(std::shared_ptr<Client> client, const std::string& path) {
  // One request gives its size, its time and its end. An empty object has no end to give.
  Request request{.key = client->key_of(path),
                  .headers = {fmt::format("Range: bytes=-{}", RemoteReader::kEndBytes)},
                  .expected = {404, 416}};
  net::HttpReply reply = client->send({"read", path}, request);
  if (reply.status == 416) reply = client->send({"read", path}, {.key = request.key, .expected = {404}});
  if (reply.status == 404) return nullptr;
  const std::string range = header(reply, "content-range");
  const std::uint64_t size = parse_number<std::uint64_t>(base_name(range)).value_or(reply.body.size());
  return std::make_unique<ObjectReader>(std::move(client), path, size, reply);
}

std::unique_ptr<Writer> create_object(std::shared_ptr<Client> client, std::string path) {
  return std::make_unique<ObjectWriter>(std::move(client), std::move(path));
}

void copy_object(Client& client, const std::string& from, std::uint64_t size, const std::string& to) {
  constexpr std::uint64_t kMostParts = 10'000;
  const Purpose purpose{"copy a file to", to};
  const std::string source =
      fmt::format("x-amz-copy-source: /{}/{}", client.config().bucket, net::escape_path(client.key_of(from)));
  const std::uint64_t part_bytes = std::max<std::uint64_t>(client.config().part_bytes, (size / kMostParts) + 1);
  if (size <= part_bytes) {
    Request request{
        .method = "PUT", .key = client.key_of(to), .headers = client.config().encryption_headers, .body = ""};
    request.headers.push_back(source);
    client.send(purpose, request);
    return;
  }
  Upload upload(client, purpose);
  std::vector<std::string> tags((size + part_bytes - 1) / part_bytes);
  in_parallel(tags.size(), /*threads=*/4, [&](std::size_t index) {
    Request request = upload.part(index);
    request.headers = {source, fmt::format("x-amz-copy-source-range: bytes={}-{}", index * part_bytes,
                                           std::min((index + 1) * part_bytes, size) - 1)};
    request.body = "";
    client.ask(purpose, request, "CopyPartResult",
               [&](pugi::xml_node part) { tags[index] = part.child_value("ETag"); });
  });
  upload.finish(tags, size);
}

void abort_uploads(Client& client, const std::string& path) {
  const Purpose purpose{"clear away the uploads to", path};
  const std::string key = client.key_of(path);
  // Keys that may not list uploads leave them to the bucket's own rules.
  Request request{.query = {{"prefix", key}, {"uploads", ""}}, .expected = {403, 501}};
  for (bool has_more = true; std::exchange(has_more, false);) {
    client.ask(purpose, request, "ListMultipartUploadsResult", [&](pugi::xml_node page) {
      for (const pugi::xml_node upload : page.children("Upload")) {
        if (!is_within(upload.child_value("Key"), key)) continue;
        client.send(purpose, {.method = "DELETE",
                              .key = upload.child_value("Key"),
                              .query = {{"uploadId", upload.child_value("UploadId")}},
                              .expected = {403, 404}});
      }
      const Properties before = request.query;
      request.query["key-marker"] = page.child_value("NextKeyMarker");
      request.query["upload-id-marker"] = page.child_value("NextUploadIdMarker");
      has_more = page.child("IsTruncated").text().as_bool() && request.query != before;
    });
  }
}

}  // namespace dipper::storage::s3
