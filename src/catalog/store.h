#pragma once

namespace dipper::catalog {

class Records;

/// The base of a store that keeps one kind of definition in the home folder's SQLite file.
class Store {
 public:
  explicit Store(Records& records) : records_(&records) {}
  Store(const Store&) = default;
  Store& operator=(const Store&) = default;
  virtual ~Store() = default;

 protected:
  Records* records_;
};

}  // namespace dipper::catalog
