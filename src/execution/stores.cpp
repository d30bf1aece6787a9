#include "execution/stores.h"

#include "common/config/environment.h"
#include "execution/credentials.h"
#include "execution/rest_namespaces.h"
#include "iceberg/rest/catalogs.h"
#include "metastore/catalog.h"
#include "settings/files.h"
#include "storage/path.h"

namespace dipper::execution {
namespace {

/// The settings of the stores and the metastore, with what the server says of its own login.
Properties lake_settings(Context& context) {
  static const std::string kOwnName = User::of_process().name;
  Properties settings = context.settings.for_lake();
  if (!context.session->user.owns_home) {
    withhold_s3_keys(context.settings, settings);
    withhold_catalog_secrets(context.settings, settings);
  }
  settings.merge(Properties(context.instance.own_login()));
  const std::string named = environment_variable("HADOOP_USER_NAME");
  settings[storage::kHdfsUser] = named.empty() ? kOwnName : named;
  return settings;
}

Properties acting_for(const std::string& user, Properties settings) {
  if (!user.empty()) settings[storage::kHdfsActingFor] = user;
  return settings;
}

}  // namespace

Stores::Stores(Context& context)
    : context_(context),
      local_(context.instance.catalog_for(context.settings)),
      temporary_(context.session->temporary_tables()) {
  if (context.settings.has_metastore()) {
    const auto notice = [&context](const std::string& text) {
      if (context.notice) context.notice_once()(text);
    };
    metastore_ = metastore::open_catalog(*local_.catalog, folder() / "locks", lake_settings(context),
                                         context.cancellation, notice);
  }
  const auto with_keys = [this](const std::vector<storage::FolderKeys>& folders) {
    return storage::open_storage(acting_for(lake().user(), lake_settings(context_)), folders, context_.cancellation);
  };
  rest_catalogs_ = std::make_shared<iceberg::rest::Catalogs>(
      [this] { return lake_settings(context_); },
      iceberg::rest::Files{[this]() -> storage::Storage& { return storage(); }, with_keys}, context.cancellation);
  with_rest_catalogs_ =
      with_rest_namespaces(metastore_ ? *metastore_ : *local_.catalog, *local_.catalog, *rest_catalogs_);
}

catalog::Catalog& Stores::catalog() { return *with_rest_catalogs_; }

lake::Lake& Stores::lake() {
  const User& own = context_.session->user;
  const std::string user = context_.instance.checks_grants() || own.owns_home ? context_.owner() : own.name;
  return lake_for(context_.instance.acts_for_users() ? user : "");
}

lake::Lake& Stores::lake_for(const std::string& user) {
  if (const auto known = lakes_.find(user); known != lakes_.end()) return known->second;
  const auto open = [this, settings = lake_settings(context_)](const std::string& other, storage::Patience patience) {
    static const Cancellation kNever;
    return storage::open_storage(acting_for(other, settings),
                                 patience == storage::Patience::Full ? context_.cancellation : kNever, patience);
  };
  return lakes_.try_emplace(user, catalog(), open, folder() / "locks", user).first->second;
}

std::string Stores::locate(std::string_view text) const {
  return storage::locate(text, context_.settings.find("fs.defaultFS").value_or(""));
}

bool Stores::recover_once() {
  if (local_.is_recovered.test_and_set()) return false;
  // A server must start while its metastore is down.
  if (context_.instance.access_control() == nullptr) deliver_outbox();
  lake().tidy(context_.notice_once());
  return true;
}

void Stores::deliver_outbox() {
  if (std::exchange(has_tried_outbox_, true) || !has_metastore() || local_.catalog->outbox().list().empty()) return;
  catalog().catch_up();
  lake().tidy(context_.notice_once());
}

TemporaryTables& Stores::temporary_tables() {
  if (temporary_ != nullptr) return *temporary_;
  std::string chosen = context_.settings.get(settings::kScratchDir);
  // A cluster's hive-site.xml names a folder in HDFS.
  if (!chosen.empty() && !storage::store_of(locate(chosen)).empty()) chosen.clear();
  temporary_ = &context_.session->make_temporary_tables(chosen.empty()
                                                            ? context_.instance.home() / TemporaryTables::kDefaultFolder
                                                            : std::filesystem::path(storage::locate_here(chosen)));
  return *temporary_;
}

std::vector<catalog::Catalog*> Stores::catalogs() {
  return temporary_ != nullptr ? std::vector{&catalog(), &temporary_->catalog()} : std::vector{&catalog()};
}

void Stores::transact(const std::function<void()>& work) {
  // The stored catalog commits first, because the one in memory cannot fail to.
  catalogs().back()->transact([&] { catalog().transact(work); });
}

lake::Lake& Stores::lake_at(const std::string& location) {
  return temporary_ != nullptr && storage::is_within(location, temporary_->folder()) ? temporary_->lake() : lake();
}

}  // namespace dipper::execution
