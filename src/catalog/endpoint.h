#pragma once

#include <string>
#include <vector>

#include "catalog/store.h"

namespace dipper::catalog {

/// Brokers or a URL that someone has written in a table's definition.
struct ChosenEndpoint {
  std::string text;
  /// The principal who wrote the endpoint, or empty for the home folder's owner.
  std::string chooser;
};

class EndpointStore : public Store {
 public:
  using Store::Store;

  std::vector<ChosenEndpoint> list();
  void add(const ChosenEndpoint& endpoint);
};

}  // namespace dipper::catalog
