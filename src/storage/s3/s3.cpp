// A bucket as folders and files. A folder exists while a key lies below it, or an empty object marks it.
#include "storage/s3/s3.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/os/parallel.h"
#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "storage/path.h"
#include "storage/s3/objects.h"

namespace dipper::storage::s3 {
namespace {

/// From such as `2031-04-09T07:00:00.000Z`.
std::int64_t listed_time(std::string text) {
  text.resize(std::string_view("2031-04-09T07:00:00").size());
  const auto part = [&](std::size_t at, std::size_t size) {
    return parse_number<int>(text.substr(at, size)).value_or(1);
  };
  const calendar::DateTime time{{part(0, 4), part(5, 2), part(8, 2)}, part(11, 2), part(14, 2), part(17, 2)};
  return time.valid() && time.date.year > 1900 && time.date.year < 2200 ? time.micros() * 1000 : 0;
}

class Bucket final : public Storage {
 public:
  Bucket(const Reach& reach, net::aws::KeySource lent) : client_(std::make_shared<Client>(reach, std::move(lent))) {}

  std::vector<Entry> list(const std::string& folder) override {
    std::vector<Entry> entries = below({"list", folder}, "/");
    // Older programs mark a folder with an object beside it.
    std::erase_if(entries, [](const Entry& entry) { return entry.name.empty() || entry.name.ends_with("_$folder$"); });
    std::ranges::sort(entries, {}, &Entry::name);
    return entries;
  }

  std::optional<Entry> find(const std::string& path) override {
    const Purpose purpose{"use", path};
    const bool is_root = client_->key_of(path).empty();
    // The answer to HEAD cannot say why it refuses, but that to the listing can.
    if (std::optional<Entry> file = is_root ? std::nullopt : find_object(purpose)) return file;
    if (below(purpose, "/", 1).empty() && !is_root) return std::nullopt;
    return Entry{.name = std::string(base_name(path)), .is_folder = true};
  }

  std::unique_ptr<Reader> open(const std::string& path) override { return open_object(client_, path); }
  std::unique_ptr<Writer> create(const std::string& path) override { return create_object(client_, path); }

  void make_folder(const std::string& path) override {
    if (client_->key_of(path).empty()) return;
    client_->send(
        {"make the folder", path},
        {.method = "PUT", .key = prefix_of(path), .headers = client_->config().encryption_headers, .body = ""});
  }

  void move(const std::string& from, const std::string& /*to*/) override {
    throw Purpose{"move", from}.failure(ErrorCode::Internal, "S3 cannot rename");
  }

  void copy(const std::string& from, const std::string& to, bool /*may_share*/) override {
    const std::optional<Entry> source = find_object({"read", from});
    source ? copy_object(*client_, from, source->stamp.size, to) : copy_between(*this, from, *this, to);
  }

  void remove(const std::string& path) override {
    const Purpose purpose{"remove", path};
    if (find_object(purpose)) return remove_key(purpose, client_->key_of(path));
    abort_uploads(*client_, path);
    const std::vector<Entry> all = below(purpose, "");
    in_parallel(all.size(), lanes_to(path),
                [&](std::size_t at) { remove_key(purpose, prefix_of(path) + all[at].name); });
    if (!all.empty()) remove_if_empty(path);
  }

  void remove_if_empty(const std::string& folder) override {
    const Purpose purpose{"remove", folder};
    const auto is_mark = [](const Entry& entry) { return entry.name.empty(); };
    if (!client_->key_of(folder).empty() && std::ranges::all_of(below(purpose, "/", 2), is_mark)) {
      client_->send(purpose, {.method = "DELETE", .key = prefix_of(folder), .expected = {403, 404, 409}});
    }
  }

  void sync(const std::string& /*folder*/) override {}
  void carry(const std::string& /*path*/, Properties& settings) override { client_->carry(settings); }

 private:
  [[nodiscard]] std::string prefix_of(const std::string& folder) const {
    const std::string key = client_->key_of(folder);
    return key.empty() ? key : key + "/";
  }

  std::optional<Entry> find_object(const Purpose& purpose) {
    const net::HttpReply reply =
        client_->send(purpose, {.method = "HEAD", .key = client_->key_of(purpose.path), .expected = {403, 404}});
    const auto size = parse_number<std::uint64_t>(find_property(reply.headers, "content-length").value_or(""));
    if (reply.status != 200 || !size) return std::nullopt;
    return Entry{.name = std::string(base_name(purpose.path)), .stamp = stamp_in(reply, *size)};
  }

  void remove_key(const Purpose& purpose, const std::string& key) {
    client_->send(purpose, {.method = "DELETE", .key = key, .expected = {404}});
  }

  /// What lies in the purpose's folder, or without a delimiter at any depth. Its own mark has no name.
  std::vector<Entry> below(const Purpose& purpose, const std::string& delimiter, std::size_t enough = SIZE_MAX) {
    constexpr std::size_t kPageKeys = 1000;
    const std::string prefix = prefix_of(purpose.path);
    Request request{.query = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", prefix}}};
    request.query["max-keys"] = std::to_string(std::min(enough, kPageKeys));
    if (!delimiter.empty()) request.query["delimiter"] = delimiter;
    std::vector<Entry> entries;
    for (bool has_more = true; has_more && entries.size() < enough;) {
      client_->ask(purpose, request, "ListBucketResult", [&](pugi::xml_node page) {
        const auto name_in = [&](const char* text) {
          const std::string key =
              std::string_view(page.child_value("EncodingType")) == "url" ? net::unescape_value(text) : text;
          if (key.starts_with(prefix)) return key.substr(prefix.size());
          throw purpose.failure(ErrorCode::ServerRefused, "the server lists the key " + excerpt(key) + " in it");
        };
        for (const pugi::xml_node object : page.children("Contents")) {
          if (!parse_number<std::uint64_t>(object.child_value("Size"))) {
            throw purpose.failure(ErrorCode::ServerRefused, "the server lists an object without its size");
          }
          const Stamp stamp{object.child("Size").text().as_ullong(), listed_time(object.child_value("LastModified"))};
          entries.push_back({.name = name_in(object.child_value("Key")), .stamp = stamp});
        }
        for (const pugi::xml_node inner : page.children("CommonPrefixes")) {
          entries.push_back({std::string(trim_end(name_in(inner.child_value("Prefix")), "/")), /*is_folder=*/true});
        }
        const std::string next = page.child_value("NextContinuationToken");
        has_more = page.child("IsTruncated").text().as_bool(/*def=*/!next.empty());
        if (has_more && (std::exchange(request.query["continuation-token"], next) == next || next.empty())) {
          throw purpose.failure(ErrorCode::ServerRefused, "the server cuts the listing short, and offers no next page");
        }
      });
    }
    // A URL cannot name such a key: it would lead to another object.
    std::erase_if(entries, [](const Entry& entry) {
      return std::ranges::any_of(split(entry.name, '/'),
                                 [](std::string_view part) { return part == "." || part == ".."; });
    });
    return entries;
  }

  std::shared_ptr<Client> client_;
};

}  // namespace
}  // namespace dipper::storage::s3

namespace dipper::storage {

std::shared_ptr<Storage> s3_bucket(const Reach& reach, net::aws::KeySource lent) {
  return std::make_shared<s3::Bucket>(reach, std::move(lent));
}

}  // namespace dipper::storage
