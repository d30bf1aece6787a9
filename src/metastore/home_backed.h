#pragma once

#include "catalog/home.h"

namespace dipper::metastore {

/// A catalog that leaves to the home's all that a metastore has no place for. That must outlive it.
class HomeBacked : public catalog::Catalog {
 public:
  explicit HomeBacked(catalog::Home& of) : home(of) {}

  std::vector<catalog::Place> places() override { return home.places(); }

  catalog::CommitLog commit_log() override { return home.commit_log(); }
  void remove_commit(const std::string& id) override { home.remove_commit(id); }
  std::int64_t next_version() override { return home.next_version(); }

  std::vector<catalog::Pipe> pipes() override { return home.pipes(); }
  std::optional<catalog::Pipe> find_pipe(const std::string& database, const std::string& name) override {
    return home.find_pipe(database, name);
  }
  void remove_pipe(const std::string& database, const std::string& name) override { home.remove_pipe(database, name); }

  std::vector<catalog::Index> indexes(std::optional<std::int64_t> table_id) override { return home.indexes(table_id); }
  void put_index(const catalog::Index& index) override { home.put_index(index); }
  void remove_index(std::int64_t table_id, const std::string& name) override { home.remove_index(table_id, name); }

  std::vector<catalog::Function> functions() override { return home.functions(); }
  std::optional<catalog::Function> find_function(const std::string& database, const std::string& name) override {
    return home.find_function(database, name);
  }
  void remove_function(const std::string& database, const std::string& name) override {
    home.remove_function(database, name);
  }

  std::vector<catalog::Grant> grants_on(const std::string& object) override { return home.grants_on(object); }
  std::vector<catalog::Grant> grants_to(const std::string& principal, const std::string& prefix) override {
    return home.grants_to(principal, prefix);
  }
  std::vector<catalog::Grant> grants() override { return home.grants(); }
  void put_grant(const catalog::Grant& grant) override { home.put_grant(grant); }
  void remove_grant(const catalog::Grant& grant) override { home.remove_grant(grant); }

  std::vector<std::string> roles() override { return home.roles(); }
  void add_role(const std::string& name) override { home.add_role(name); }
  void remove_role(const std::string& name) override { home.remove_role(name); }

  std::vector<catalog::Mask> masks(std::optional<std::int64_t> table_id) override { return home.masks(table_id); }
  void put_mask(const catalog::Mask& mask) override { home.put_mask(mask); }
  void remove_mask(std::int64_t table_id, const std::string& column) override { home.remove_mask(table_id, column); }

  std::vector<catalog::TrashEntry> trash(std::int64_t expiry) override { return home.trash(expiry); }
  void put_trash(const catalog::TrashEntry& entry) override { home.put_trash(entry); }
  void remove_trash(const std::string& id) override { home.remove_trash(id); }

  std::vector<catalog::ChosenEndpoint> chosen_endpoints() override { return home.chosen_endpoints(); }
  void add_chosen_endpoint(const catalog::ChosenEndpoint& endpoint) override { home.add_chosen_endpoint(endpoint); }

 protected:
  catalog::Home& home;
};

}  // namespace dipper::metastore
