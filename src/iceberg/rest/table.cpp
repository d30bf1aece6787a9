#include "iceberg/rest/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/config/duration.h"

namespace dipper::iceberg::rest {
namespace {

constexpr std::chrono::seconds kMoment(1);

/// The commit that makes a staged table, with what was done to it since.
std::string creating_commit(const TableMetadata& staged, const TableUpdate& update) {
  Json commit = Json::parse(
      TableUpdate(staged.location, staged.schema(), staged.spec().fields, staged.properties).rest_request());
  for (Json& each : commit["updates"]) {
    if (each["action"] == "assign-uuid") each["uuid"] = staged.uuid;
  }
  const Json later = Json::parse(update.rest_request());
  for (const Json& each : later["updates"]) commit["updates"].push_back(each);
  return dump(commit);
}

}  // namespace

Table::Table(Client& client, const Files& files, std::string path, std::string name, const Json& loaded, bool is_staged)
    : client_(client), files_(files), path_(std::move(path)), name_(std::move(name)), is_staged_(is_staged) {
  refresh(loaded);
}

Request Table::loading(const std::string& path, const std::string& name) {
  return {.verb = "load the table", .subject = name, .path = path, .expected = {404}};
}

MetadataPtr Table::metadata_in(const Json& reply, const Request& request) {
  const Json& text = member_of(reply, "metadata");
  if (!text.is_string()) throw client_.bad_reply(request);
  const std::string location = text_in(reply, "metadata-location");
  if (MetadataPtr known = latest(); known && !location.empty() && known->metadata_location == location) return known;
  return std::make_shared<const TableMetadata>(parse_metadata(text.get_ref<const std::string&>(), location));
}

bool Table::refresh(const Json& loaded) {
  const MetadataPtr metadata = metadata_in(loaded, loading(path_, name_));
  VendedKeys vended = vended_keys(loaded, client_.config(), *metadata);
  const std::scoped_lock lock(mutex_);
  if (metadata_ && !metadata_->uuid.empty() && metadata_->uuid != metadata->uuid) return false;
  metadata_ = metadata;
  received_ = Clock::now();
  is_unread_ = true;
  has_credentials_endpoint_ = properties_in(loaded, "config").contains("client.refresh-credentials-endpoint");
  folders_ = vended.options;
  keys_.set(std::move(vended));
  return true;
}

MetadataPtr Table::latest() {
  const std::scoped_lock lock(mutex_);
  return metadata_;
}

bool Table::is_recent() {
  const std::scoped_lock lock(mutex_);
  return Clock::now() - received_ < kMoment;
}

Error Table::gone() const {
  return {ErrorCode::UnknownTable, fmt::format("the table {} was dropped or renamed during the statement", name_)};
}

MetadataPtr Table::fetch() {
  const Reply reply = client_.send(loading(path_, name_));
  if (!reply.is_success() || !refresh(reply.json)) throw gone();
  return latest();
}

MetadataPtr Table::load() {
  std::unique_lock lock(mutex_);
  if (!is_staged_ && !(is_unread_ && Clock::now() - received_ < kMoment)) {
    lock.unlock();
    fetch();
    lock.lock();
  }
  is_unread_ = false;
  return metadata_;
}

MetadataPtr Table::outcome_of(const TableUpdate& update, int attempts) {
  const SnapshotPtr added = update.result().current_snapshot();
  const bool adds_snapshot = added && !update.base()->find_snapshot(added->id);
  const bool creates = update.base()->metadata_location.empty();
  for (int attempt = 0; attempt < attempts && (adds_snapshot || creates); ++attempt) {
    try {
      wait_out(std::chrono::milliseconds(250) * attempt, client_.cancellation());
      MetadataPtr now = fetch();
      if (!adds_snapshot || now->find_snapshot(added->id)) return now;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::UnknownTable) break;
    }
  }
  return nullptr;
}

MetadataPtr Table::commit(const TableUpdate& update) {
  constexpr int kChecks = 3;
  std::unique_lock lock(mutex_);
  const bool creates = is_staged_;
  if (!creates && update.is_empty()) return metadata_;
  is_unread_ = false;
  lock.unlock();
  const Request request{.verb = "commit to the table",
                        .subject = name_,
                        .path = path_,
                        .method = "POST",
                        .body = creates ? creating_commit(*update.base(), update) : update.rest_request(),
                        .expected = {404, 409}};
  MetadataPtr committed;
  Reply reply;
  try {
    reply = client_.send(request);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::OutcomeUnknown) committed = outcome_of(update, kChecks);
    if (!committed) throw;
  }
  if (reply.status == 404) throw creates ? Error(ErrorCode::UnknownName, reply.complaint) : gone();
  if (reply.status == 409) {
    // A proxy that sent the commit twice would make it conflict with itself.
    committed = outcome_of(update, 1);
    if (!committed) throw Error(creates ? ErrorCode::AlreadyExists : ErrorCode::Conflict, reply.complaint);
  }
  try {
    if (!committed) committed = metadata_in(reply.json, request);
  } catch (const Error& error) {
    // Any other error would tell the caller to delete the commit's files.
    committed = outcome_of(update, 1);
    if (!committed) throw Error(ErrorCode::OutcomeUnknown, error.what(), Hint{"the commit has probably been made"});
  }
  lock.lock();
  is_staged_ = false;
  is_unread_ = false;
  received_ = Clock::now();
  return metadata_ = committed;
}

VendedKeys Table::fetch_keys() {
  std::unique_lock lock(mutex_);
  const std::string path = has_credentials_endpoint_ ? path_ + "/credentials" : path_;
  lock.unlock();
  const Reply reply = client_.send({.verb = "renew the keys of the table", .subject = name_, .path = path});
  return vended_keys(reply.json, client_.config(), *latest());
}

storage::Storage& Table::storage() {
  const std::scoped_lock lock(mutex_);
  if (folders_.empty()) return files_.usual();
  std::unique_ptr<storage::Storage>& opened = storages_[folders_];
  if (opened) return *opened;
  std::vector<storage::FolderKeys> folders;
  for (const auto& [folder, options] : folders_) {
    const auto keys = [this, name = folder](const Cancellation& cancellation) {
      VendedKeys vended = keys_.get(cancellation, [&] { return fetch_keys(); });
      if (vended.keys.contains(name)) return std::move(vended.keys[name]);
      throw Error(ErrorCode::ServerRefused, fmt::format("the catalog no longer gives keys for the table {}", name_));
    };
    folders.push_back({folder, options, keys});
  }
  return *(opened = files_.with_keys(folders));
}

}  // namespace dipper::iceberg::rest
