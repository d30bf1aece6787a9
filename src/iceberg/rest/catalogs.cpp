#include "iceberg/rest/catalogs.h"

#include <set>

#include "iceberg/rest/catalog.h"

namespace dipper::iceberg::rest {

Catalog* Catalogs::find(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = open_.find(name); known != open_.end()) return known->second.get();
  Options options(name, settings_());
  if (!options.is_rest()) return nullptr;
  return open_.emplace(name, std::make_shared<Catalog>(std::move(options), files_, cancellation_)).first->second.get();
}

std::vector<std::string> Catalogs::names() {
  const Properties settings = settings_();
  std::set<std::string> names;
  for (const auto& [key, value] : settings) {
    const std::string name(catalog_of_setting(key));
    if (!name.empty() && Options(name, settings).is_rest()) names.insert(name);
  }
  return {names.begin(), names.end()};
}

}  // namespace dipper::iceberg::rest
