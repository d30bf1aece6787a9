#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/format.h"

namespace dipper::formats::json {

class TokenIndex;

/// Finds the columns that hold all the objects that it has been shown.
class Inference {
 public:
  Inference();
  ~Inference();

  /// False, and nothing is learnt, unless the value is one JSON object.
  bool add(std::string_view value);
  /// The columns, none of which has a `reserved` name, with the properties that read them.
  [[nodiscard]] Declaration declaration(const std::vector<Field>& reserved) const;

 private:
  struct Seen;
  class Naming;

  std::unique_ptr<Seen> root_;
  std::unique_ptr<TokenIndex> index_;
  /// How many more keys may be remembered.
  int room_ = 20'000;
};

}  // namespace dipper::formats::json
