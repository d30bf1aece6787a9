#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/store.h"
#include "catalog/table.h"

namespace dipper::catalog {

/// A macro, or a function in a native library.
struct Function {
  std::string database;
  std::string name;
  std::vector<Column> parameters;
  /// Empty for a native function.
  std::string body;
  std::string library;
  std::string symbol;
};

class FunctionStore : public Store {
 public:
  using Store::Store;

  /// The functions of every database.
  std::vector<Function> list();
  std::optional<Function> find(const std::string& database, const std::string& name);
  virtual void add(const Function& function);
  void remove(const std::string& database, const std::string& name);
};

}  // namespace dipper::catalog
